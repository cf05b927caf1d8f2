/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_SNAPSHOT_H
#define _IOLAT_SNAPSHOT_H

#include "device/device.h"
#include "stats/read.h"
#include "stats/tables.h"

/* Only the figures and phases that exist under @known are filled in. */
struct iolat_op_snapshot {
	enum iolat_op op;
	unsigned int known; /* IOLAT_NEEDS_* */
	u64 figure[IOLAT_NR_FIGURES];
	struct iolat_totals totals;
};

/* A copy of a device's state, all of one generation. Every interface reads such a copy. */
struct iolat_snapshot {
	char name[DISK_NAME_LEN];
	char head_name[DISK_NAME_LEN];
	dev_t devt;
	bool enabled;
	bool tracking;
	u64 generation;
	u64 timestamp_ns;
	u64 span_ns;
	u64 waits_blind_until_ns; /* see iolat_note_sight(); 0 if that was before this generation */
	u64 fsync_blind_until_ns;
	u64 stuck_threshold_ns;
	unsigned int breakdowns;
	unsigned int shared_ops; /* a bit for each of its busy ops that has no per-CPU counters */
	struct iolat_inflight inflight; /* only if it was asked for */
	unsigned int nr_ops;
	struct iolat_op_snapshot op[];
};

/* Returns what is known of a device's block I/O now, as IOLAT_NEEDS_*, and fills in the array. */
unsigned int iolat_dev_knows(const struct iolat_dev *dev, u64 blind_until_ns[IOLAT_NR_FEATURES]);
/* Returns what can be known of an op at best. */
unsigned int iolat_dev_can_know(const struct iolat_dev *dev, enum iolat_op op);

/* Returns NULL without memory. Free it with kvfree(). */
struct iolat_snapshot *iolat_snapshot(struct iolat_dev *dev, enum iolat_op first,
				      unsigned int nr_ops, bool with_inflight);

#endif /* _IOLAT_SNAPSHOT_H */
