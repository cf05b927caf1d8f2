/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_BREAKDOWN_H
#define _IOLAT_BREAKDOWN_H

#include "device/device.h"
#include "stats/rows.h"

/* For the I/O path. @io is NULL for a completion that does not end its I/O. */
void iolat_breakdown_add(struct iolat_dev *dev, const struct iolat_origin *origin, u32 bytes,
			 const struct iolat_sample *io, u64 threshold_ns);
/* Returns false if it has counted nothing. */
bool iolat_breakdown_add_cgroup(struct iolat_dev *dev, struct bio *bio, enum iolat_op op, u32 bytes,
				u64 ns);

/*
 * The breakdown by cgroup is the one that stays on for months, so it has a fast path. That is for
 * an I/O that took @ns, did not wait and is no outlier. Returns false if it has counted nothing.
 */
static __always_inline bool iolat_breakdown_add_fast(struct iolat_dev *dev, struct bio *bio,
						     enum iolat_op op, u32 bytes, u64 ns)
{
	return (READ_ONCE(dev->tables) & ~BIT(IOLAT_BY_WAITER)) == BIT(IOLAT_BY_CGROUP) &&
	       iolat_breakdown_add_cgroup(dev, bio, op, bytes, ns);
}

/* Under iolat_lock. A table exists while it has users. */
int iolat_breakdown_get(struct iolat_dev *dev, enum iolat_by by);
void iolat_breakdown_put(struct iolat_dev *dev, enum iolat_by by);
/* Also under iolat_lock: make a table to go with @counters, and put it or NULL in place. */
struct iolat_breakdown *iolat_breakdown_alloc(struct iolat_dev *dev, enum iolat_by by,
					      struct iolat_counters *counters);
void iolat_breakdown_replace(struct iolat_dev *dev, enum iolat_by by,
			     struct iolat_breakdown *table);

struct iolat_breakdown *iolat_next_owner_table(struct iolat_breakdown *previous,
					       unsigned int *place);

/* Visit each table of cgroups, processes or users, with a reference and no lock. Do not break out. */
#define iolat_for_each_owner_table(table, place) \
	for ((place) = 0, (table) = NULL; ((table) = iolat_next_owner_table(table, &(place)));)

#endif /* _IOLAT_BREAKDOWN_H */
