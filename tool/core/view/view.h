/* SPDX-License-Identifier: GPL-2.0 */
/* What all text output shares. Views take the model, and know of no source and no command line. */
#ifndef IOLAT_TOOL_VIEW_VIEW_H
#define IOLAT_TOOL_VIEW_VIEW_H

#include <stdio.h>

#include "analysis/report.h"
#include "base/parse.h"

#define MAX_COLUMNS (MAX_PERCENTILES + 16 + IOLAT_NR_ALL_PHASES * IOLAT_NR_ALL_OPS)

struct style {
	bool scripted; /* -H */
	bool exact; /* -p */
	bool json; /* -j */
	bool header_once; /* -n */
};

struct view {
	struct style style;
	FILE *out;
	bool colour;
	bool redraw; /* it may take the whole screen */
	const char *const *omitted; /* if set, the titles of columns to leave out, up to a NULL */

	/* These are carried from one report to the next. */
	bool printed;
	bool header_printed;
	unsigned int missed; /* the HAS_* bits whose absence has been explained */
	unsigned int lacked; /* likewise a mask of enum who_lack */
	struct remarked *remarked; /* if set, a remark is not repeated while its cause lasts */
	enum { NAMES_COMM = 1, NAMES_FILE = 2 } names; /* the optional columns of single I/Os */
	size_t widths[MAX_COLUMNS];
};

struct view view_for(FILE *out, struct style style);

/* A line that begins with @lead, and says what a past interval covers. */
void view_range(const struct view *view, const char *lead, const struct interval *interval);
/* Say that nothing was recorded between two reports. */
void view_gap(struct view *view, uint64_t from_ns, uint64_t to_ns);
/* An allocated label, which without -H is indented by the disk's depth in a tree. */
char *view_name(const struct view *view, const struct entry *entry);
/*
 * Without -H, a shared subtree is shown only once. Returns whether @entry is left out for that
 * reason. If it is the top of such a subtree, @line is the allocated text to show instead.
 */
bool view_folds(const struct view *view, const struct report *report, const struct entry *entry,
		char **line);

#endif
