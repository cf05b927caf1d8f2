/* SPDX-License-Identifier: GPL-2.0 */
/* What all text output shares. Views take the model, and know of no source and no command line. */
#ifndef IOLAT_TOOL_VIEW_VIEW_H
#define IOLAT_TOOL_VIEW_VIEW_H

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

/* The lines under a table, which say what its figures lack or would hide. */

/* The remarks of the last report and of this one, as a line for each. It starts zeroed. */
struct remarked {
	char *before, *now;
};

/* Call this after each report. With @forget, the next one makes every remark, and all is freed. */
void remarked_turn(struct remarked *remarked, bool forget);

/* A line about a disk. Scripts get it on stderr, away from the fields. */
PRINTF(3, 4) void view_remark(const struct view *view, const char *label, const char *format, ...);
/* A remark if the disk is not running, or in a past interval was not. */
void view_state(const struct view *view, const struct interval *interval, const char *label,
		const struct sample *sample);

/* A remark on each of @ops whose waits are a real part of its latency. @label names the disk. */
void view_waits(const struct view *view, const char *label, const struct sample *sample,
		unsigned int ops);

/* Say once, on stderr, which of the HAS_* bits in @figures the selected disks lack, and why. */
void view_missing(struct view *view, const struct selection *selection, unsigned int figures);

/* A remark on each selected disk that is not running. */
void view_stopped(const struct view *view, const struct selection *selection);

/* The same, and one on each that has stuck I/O. */
void view_stuck(const struct view *view, const struct selection *selection);
/* One remark that names a few, or @all, of the disks whose I/O in flight is unknown. */
void view_unknown(const struct view *view, const char *const *labels, size_t count, bool all);

#endif
