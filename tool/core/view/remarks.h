/* SPDX-License-Identifier: GPL-2.0 */
/* The lines under a table, which say what its figures lack or would hide. */
#ifndef IOLAT_TOOL_VIEW_REMARKS_H
#define IOLAT_TOOL_VIEW_REMARKS_H

#include "view/view.h"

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
