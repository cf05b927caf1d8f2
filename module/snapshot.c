// SPDX-License-Identifier: GPL-2.0
/* Copying a device's state for its readers. */
#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "snapshot.h"

const char *const iolat_op_names[IOLAT_NR_OPS] = {
	[IOLAT_OP_READ] = "read",
	[IOLAT_OP_WRITE] = "write",
	[IOLAT_OP_FLUSH] = "flush",
	[IOLAT_OP_DISCARD] = "discard",
};

static void copy_op(struct iolat_dev *dev, enum iolat_op op, struct iolat_op_snapshot *out)
{
	const struct iolat_op_counters *counters = &dev->counters->op[op];

	iolat_op_read(counters, &out->tally);
	out->op = op;
	out->count = iolat_tally_count(&out->tally, IOLAT_PHASE_TOTAL);
	out->max_ns = atomic64_read(&counters->max_ns);
	out->threshold_ns = READ_ONCE(dev->threshold_ns[op]);
}

struct iolat_snapshot *iolat_snapshot(struct iolat_dev *dev, enum iolat_op first,
				      unsigned int nr_ops)
{
	struct iolat_snapshot *snap;
	unsigned int i, noio;

	/* A disk's removal waits for sysfs readers, so they must not wait for I/O. */
	noio = memalloc_noio_save();
	snap = kvmalloc(struct_size(snap, op, nr_ops), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	memalloc_noio_restore(noio);
	if (!snap)
		return NULL;

	memcpy(snap->name, dev->name, sizeof(snap->name));
	snap->devt = dev->devt;
	snap->nr_phases = dev->has_phases ? IOLAT_NR_PHASES : 1;
	snap->nr_ops = nr_ops;

	mutex_lock(&dev->lock);
	snap->enabled = READ_ONCE(dev->enabled);
	snap->tracking = rcu_access_pointer(dev->live);
	snap->generation = dev->counters->generation;
	snap->timestamp_ns = ktime_get_ns();
	snap->span_ns = (snap->tracking ? snap->timestamp_ns : dev->until_ns) - dev->since_ns;
	for (i = 0; i < nr_ops; i++)
		copy_op(dev, first + i, &snap->op[i]);
	mutex_unlock(&dev->lock);
	return snap;
}
