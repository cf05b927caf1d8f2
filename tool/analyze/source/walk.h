/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Going through a range of recordings in steps. A window is made of whole intervals, so
 * its real ends are near those of its step, or farther apart where the intervals are long.
 */
#ifndef IOLAT_TOOL_SOURCE_WALK_H
#define IOLAT_TOOL_SOURCE_WALK_H

#include "source/recording.h"

struct part {
	struct period interval;
	const struct recording *recording;
};

/* The caller sets the first three members, and in the end frees @parts. */
struct walk {
	const struct library *library;
	struct visit visit; /* the range, the step, and what to read; no callback is called */
	uint64_t origin_ns; /* a time at which a step begins */
	struct part *parts;
	size_t count;

	/* These describe the last window: its parts, and its ends. */
	size_t first;
	size_t next;
	uint64_t start_ns;
	uint64_t end_ns;
};

/* Find the parts of the whole range, or with @outer those of the last window of that walk. */
void walk_plan(struct walk *walk, const struct walk *outer);
bool walk_next(struct walk *walk, struct interval *window);

#endif
