/* SPDX-License-Identifier: GPL-2.0 */
/* Windows of recordings. */
#ifndef IOLAT_SOURCE_REPLAY_H
#define IOLAT_SOURCE_REPLAY_H

#include "data/io.h"
#include "options.h"
#include "source/recording.h"

struct replay {
	struct library library;
	uint64_t from_ns; /* what was asked for, and nothing else is read */
	uint64_t to_ns;
	uint64_t start_ns; /* what is recorded of that */
	uint64_t end_ns;
	bool widened; /* that is more, as its detail has been merged away */
	uint64_t sampled_ns; /* the interval that it was recorded at */
};

struct part {
	struct interval interval;
	const struct recording *recording;
};

struct walk {
	const struct replay *replay;
	uint64_t step_ns;
	uint64_t origin_ns;
	struct part *parts;
	size_t count;

	/* Of the last window. */
	size_t first;
	size_t next;
	uint64_t start_ns;
	uint64_t end_ns;
};

/* Of the files, range and devices of @options. Exits if nothing is recorded there. */
void replay_open(struct replay *replay, const struct options *options);
void replay_close(struct replay *replay);
struct window replay_whole(const struct replay *replay);

/*
 * Go through the range in steps. A window is made of whole intervals, so its real
 * ends are near those of its step, or farther apart where the intervals are long.
 * A copy of a walk can be taken again, and is not freed.
 */

/* The steps count from the start. One of 0 is the whole range. */
struct walk replay_walk_reports(const struct replay *replay, uint64_t step_ns);
/* In steps that are quick to read. */
struct walk replay_walk_columns(const struct replay *replay, uint64_t step_ns);
/* The last window of @outer, in finer steps. */
struct walk walk_into(const struct walk *outer, uint64_t step_ns);
/* Such a step, for at most that many columns. */
uint64_t replay_step_ns(const struct replay *replay, unsigned int columns);
bool walk_next(struct walk *walk, struct window *window);
void walk_free(struct walk *walk);

typedef void ios_fn(struct io_list *list, void *data);
/* Pass on the selected devices' outliers, in order and in lists of a bounded length. */
void replay_ios(const struct replay *replay, ios_fn *on_ios, void *data);

#endif
