/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_BREAKDOWN_H
#define _IOLAT_BREAKDOWN_H

#include "count.h"

/*
 * A device's I/O split by cgroup, partition, class or offset. Each I/O goes to
 * exactly one row of each table that is on, so the rows add up to the device.
 * A row is taken for good by the first I/O with its key.
 */
struct iolat_row {
	atomic64_t key; /* plus one; 0 while the row is free */
	atomic64_t bytes;
	atomic64_t untimed;
	atomic64_t outliers;
	atomic64_t sum_ns;
	atomic64_t bucket[IOLAT_LOG2_BUCKETS];
};

/* The rows before those with keys. */
enum { IOLAT_ROW_NONE, IOLAT_ROW_OTHER, IOLAT_ROW_FIRST_KEYED };

struct iolat_breakdown {
	struct rcu_head rcu;
	u64 generation;
	u64 since_ns;
	unsigned int offset_shift; /* from a sector to its key */
	unsigned int nr_rows;
	struct iolat_row row[];
};

/* For the I/O path. @io is NULL for a completion that does not end its I/O. */
void iolat_breakdown_add(struct iolat_dev *dev, const struct iolat_origin *origin, u32 bytes,
			 const struct iolat_sample *io, bool outlier);

/* Under iolat_lock. A table exists while it has users. */
int iolat_breakdown_get(struct iolat_dev *dev, enum iolat_by by);
void iolat_breakdown_put(struct iolat_dev *dev, enum iolat_by by);

/* Their part of each step in generation.h. Cancel a prepare that has failed, too. */
int iolat_breakdown_prepare(struct iolat_dev *dev);
void iolat_breakdown_cancel(struct iolat_dev *dev);
void iolat_breakdown_begin(struct iolat_dev *dev);

#endif /* _IOLAT_BREAKDOWN_H */
