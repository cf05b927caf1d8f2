/* SPDX-License-Identifier: GPL-2.0 */
/* The list of devices: what each has lately been like, and their order. docs/watch.md has the rules. */
#ifndef IOLAT_TOOL_WATCH_BOARD_H
#define IOLAT_TOOL_WATCH_BOARD_H

#include "watch/player.h"

#define HISTORY 60

/* From the least to the gravest. */
enum trouble {
	TROUBLE_NONE,
	TROUBLE_WAITS,
	TROUBLE_OUTLIERS,
	TROUBLE_SLOW, /* against its peers, or against its own history */
	TROUBLE_ERRORS,
	TROUBLE_STUCK,
	TROUBLE_STOPPED,
	NR_TROUBLES
};

/* The columns of numbers. */
enum gauge {
	GAUGE_IOPS,
	GAUGE_BANDWIDTH,
	GAUGE_UTILIZATION,
	GAUGE_P50,
	GAUGE_P99,
	GAUGE_MAX,
	GAUGE_WAIT,
	GAUGE_STUCK,
	NR_GAUGES,
	/* The list can be sorted by any gauge, or in these two ways. */
	ORDER_WORST = NR_GAUGES,
	ORDER_NAME,
	NR_ORDERS
};

struct gauge_info {
	const char *name;
	struct statistic
		statistic; /* of the chosen phase, unless it names another than the total */
};

extern const struct gauge_info gauge_table[NR_ORDERS];

/* What the user has chosen to see. */
struct lens {
	unsigned int ops;
	enum iolat_phase phase;
	enum gauge order;
	char filter[64];
};

/* What is remembered of a disk from one interval to the next. */
struct track {
	float mean_ns[HISTORY]; /* the latest first; 0 with no I/O, and infinite while it hangs */
	float steady_ns; /* the latest mean that was a real change */
	enum trouble trouble; /* in the latest interval */
	enum trouble rank; /* the gravest of the last few intervals */
	unsigned int rank_left;
};

struct board_line {
	const struct entry *entry;
	const struct track *track;
	double key;
};

/* A zeroed board is empty. Its lines borrow from the interval that was added last. */
struct board {
	struct track *tracks; /* by the index of the disk */
	size_t nr_tracks;
	struct selection disks;
	struct board_line *lines;
	size_t count;
};

void board_add(struct board *board, const struct interval *interval, const struct player *player,
	       const struct lens *lens);
/* Make the lines: the selected disks that match the filter, in order. */
void board_arrange(struct board *board, const struct lens *lens);
struct value board_gauge(const struct board *board, const struct sample *sample, enum gauge gauge,
			 const struct lens *lens);
/* By what factor the disk is slower than its peers at any of @ops, or 0. */
uint64_t board_peer_factor(const struct entry *entry, unsigned int ops);
void board_clear(struct board *board);

#endif
