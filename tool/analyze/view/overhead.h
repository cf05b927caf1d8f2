/* SPDX-License-Identifier: GPL-2.0 */
/* The output of 'iolat overhead'. */
#ifndef IOLAT_TOOL_VIEW_OVERHEAD_H
#define IOLAT_TOOL_VIEW_OVERHEAD_H

#include "analysis/overhead.h"
#include "view/view.h"

/* A line for a round that has just ended. JSON has the rounds in the result instead. */
void view_round(const struct view *view, const struct experiment *experiment, size_t index);
void view_overhead(struct view *view, const struct experiment *experiment);

#endif
