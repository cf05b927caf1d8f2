/* SPDX-License-Identifier: GPL-2.0 */
/* The output of iolat diff. */
#ifndef IOLAT_TOOL_VIEW_DIFF_H
#define IOLAT_TOOL_VIEW_DIFF_H

#include "view/view.h"

struct diff_format {
	unsigned int ops;
	enum iolat_phase phase;
	struct percentiles percentiles;
};

void view_diff(struct view *view, const struct report *before, const struct report *after,
	       const struct diff_format *format);

#endif
