/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_OUTLIERS_H
#define _IOLAT_OUTLIERS_H

#include <linux/atomic.h>

#include "stats/io.h"

/*
 * A ring of one device's latest outliers of one kind.
 *
 * Outliers are numbered from 1, so the last number is the generation's count of
 * them, and a reader knows exactly how many it has missed. Writers never wait:
 * a writer that finds its slot in use leaves a gap in the numbers.
 */
#define IOLAT_OUTLIER_SLOTS 128

struct iolat_outlier {
	u64 seq;
	struct iolat_io io;
};

struct iolat_outlier_ring {
	atomic64_t last_seq;
	struct iolat_caller *callers; /* one for each slot, or NULL; see counters.h */
	struct iolat_outlier slots[IOLAT_OUTLIER_SLOTS];
	u32 cpus[IOLAT_OUTLIER_SLOTS]; /* in a slot, each would be padded to 64 bits */
};

/* Every new outlier kicks this. An interface that wakes its readers supplies the work. */
extern struct iolat_kick iolat_outlier_kick;

/* @caller is ignored unless the ring keeps callers. */
void iolat_outliers_add(struct iolat_outlier_ring *ring, const struct iolat_io *io,
			const struct iolat_caller *caller);

/* A reader's copy of an outlier. */
struct iolat_event {
	struct iolat_outlier outlier;
	u32 cpu;
	struct iolat_caller caller;
};

/* Copy the outliers after number @after, oldest first, and return how many. May sleep. */
unsigned int iolat_outliers_read(struct iolat_outlier_ring *ring, u64 after, u64 last,
				 struct iolat_event *events);

#endif /* _IOLAT_OUTLIERS_H */
