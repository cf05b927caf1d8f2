/* SPDX-License-Identifier: GPL-2.0 */
/* Writing the intervals of a live source to a recording, for record and for run. */
#ifndef IOLAT_TOOL_CMD_RECORDER_H
#define IOLAT_TOOL_CMD_RECORDER_H

#include "cmd/input.h"
#include "store/queue.h"

struct recorder {
	struct source *source;
	struct writer writer;
	struct queue queue;
	char *boot;
	char *kernel;
	size_t disks_sent;
	bool held_up;
	unsigned int lacks_said;

	/* Of the interval that is being recorded. */
	struct selection disks;
	struct batch batch;
};

/* @query, with all that a recording needs. */
struct query recorder_query(struct query query);
/* This exits on an error. @keep_ns is 0 to keep every detail. */
void recorder_start(struct recorder *recorder, struct input *input, const char *path,
		    uint64_t keep_ns);
/*
 * Add @count intervals to @recorder and to @total, either of which may be NULL. A stop signal ends
 * this early, and so does an error, which stays in the messages of @input.
 */
void take_intervals(struct input *input, uint64_t count, struct recorder *recorder,
		    struct interval *total);
/* Wait until everything has been written. */
void recorder_finish(struct recorder *recorder);

#endif
