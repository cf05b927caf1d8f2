/* SPDX-License-Identifier: GPL-2.0 */
/* The output of iolat check. */
#ifndef IOLAT_TOOL_VIEW_VERDICTS_H
#define IOLAT_TOOL_VIEW_VERDICTS_H

#include <sys/utsname.h>

#include "model/verdict.h"
#include "view/view.h"

/* @module_version is NULL if no module is loaded. */
void view_verdicts(const struct view *view, const struct verdicts *verdicts,
		   const struct utsname *kernel, const char *module_version);

#endif
