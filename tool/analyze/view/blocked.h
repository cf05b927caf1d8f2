/* SPDX-License-Identifier: GPL-2.0 */
/* What tasks waited for: iolat top --by wait and --by file. */
#ifndef IOLAT_TOOL_VIEW_BLOCKED_H
#define IOLAT_TOOL_VIEW_BLOCKED_H

#include "model/blocked.h"
#include "view/top.h"

/* @by is BY_WAIT or BY_FILE. If @of_disks, only the mounts on the selected disks count. */
void view_blocked(struct view *view, const struct selection *selection, unsigned int by,
		  bool of_disks, const struct top_format *format);

#endif
