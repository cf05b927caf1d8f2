/* SPDX-License-Identifier: GPL-2.0 */
/* What only device-mapper knows: the mode of a thin pool, the progress of dm-raid, and snapshots. */
#ifndef IOLAT_TOOL_SOURCE_MAPPER_H
#define IOLAT_TOOL_SOURCE_MAPPER_H

#include "base/messages.h"
#include "model/interval.h"

/* What an md array is doing, whether md or dm-raid runs it. */
struct array_status {
	char action[16]; /* as in md's sync_action; empty if there is no array with redundancy */
	uint64_t degraded;
	uint64_t done_sectors;
	uint64_t total_sectors; /* 0 unless an action runs */
};

struct mapped {
	struct state state; /* of a pool */
	struct array_status array;
	bool is_snapshot;

	/* The rest is what was last asked of a pool. */
	struct pool_query *query; /* NULL once it is answered */
	uint32_t event_nr; /* the pool's count of events when it was asked */
	unsigned int mode; /* the answer, as the kind of a state */
	bool knows_mode;
	bool was_silent; /* the user has been told that it does not answer */
};

/* It starts out zeroed, but for @messages. */
struct mapper {
	struct messages *messages;
	struct mapped *devices; /* by the index of the disk */
	size_t count;
	int control;
	bool is_open;
	bool is_refused;
};

/*
 * Ask about the disk of @sample, once in each interval. The calls of an interval share @began_ns, and
 * wait for a tenth of a second after it at most. Returns NULL if there is nothing to learn.
 */
const struct mapped *mapper_read(struct mapper *mapper, const struct sample *sample,
				 uint64_t began_ns);
void mapper_close(struct mapper *mapper);

/* These take the status line of a target. The first returns the kind of a state. */
unsigned int parse_pool_status(const char *line);
struct array_status parse_raid_status(const char *line);

#endif
