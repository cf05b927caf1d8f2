/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_SNAPSHOT_H
#define _IOLAT_SNAPSHOT_H

#include "device.h"

struct iolat_op_snapshot {
	enum iolat_op op;
	u64 count;
	u64 max_ns;
	u64 threshold_ns;
	struct iolat_tally tally;
};

/* A copy of a device's state, all of one generation. Every interface shows this. */
struct iolat_snapshot {
	char name[DISK_NAME_LEN];
	char head_name[DISK_NAME_LEN];
	dev_t devt;
	bool enabled;
	bool tracking;
	unsigned int nr_phases;
	u64 generation;
	u64 timestamp_ns;
	u64 span_ns;
	u64 stuck_threshold_ns;
	unsigned int breakdowns;
	struct iolat_inflight inflight; /* only if it was asked for */
	unsigned int nr_ops;
	struct iolat_op_snapshot op[];
};

extern const char *const iolat_op_names[IOLAT_NR_OPS];

/* Returns NULL without memory. Free it with kvfree(). */
struct iolat_snapshot *iolat_snapshot(struct iolat_dev *dev, enum iolat_op first,
				      unsigned int nr_ops, bool with_inflight);

#endif /* _IOLAT_SNAPSHOT_H */
