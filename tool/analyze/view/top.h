/* SPDX-License-Identifier: GPL-2.0 */
/* The output of iolat top. */
#ifndef IOLAT_TOOL_VIEW_TOP_H
#define IOLAT_TOOL_VIEW_TOP_H

#include "analysis/ranking.h"
#include "model/blocked.h"
#include "view/view.h"

struct top_format {
	struct statistic sort;
	uint64_t limit; /* of the rows of each table; 0 for none */
	bool verbose; /* cgroups keep their paths */
	size_t left_out; /* how many active disks lie beneath the selected ones */
	size_t remarks; /* how many lines the caller prints afterwards */
};

/* The line above a table, which also clears a screen that is redrawn. */
void view_top_title(const struct view *view, const struct interval *interval, const char *what,
		    const char *by);
/* How many of a table's @count rows to print, if @other_lines are on the screen besides. */
size_t view_top_rows(const struct view *view, const struct top_format *format, size_t count,
		     size_t other_lines);
/* The line below a table of which only @shown rows were printed. */
void view_top_rest(const struct view *view, const struct top_format *format, size_t count,
		   size_t shown);
/* The rankings are those of @selection. */
void view_top(struct view *view, const struct selection *selection, const struct ranking *ranking,
	      const struct ranking *beside, const struct top_format *format);

/* What tasks waited for: iolat top --by wait and --by file. */

/* @by is BY_WAIT or BY_FILE. If @of_disks, only the mounts on the selected disks count. */
void view_blocked(struct view *view, const struct selection *selection, unsigned int by,
		  bool of_disks, const struct top_format *format);

#endif
