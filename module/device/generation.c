// SPDX-License-Identifier: GPL-2.0
/*
 * Counters are replaced rather than cleared: another CPU in the middle of an
 * increment would write the old value back.
 */
#include <linux/ktime.h>
#include <linux/vmalloc.h>

#include "device/breakdown.h"
#include "device/generation.h"

int iolat_generation_prepare(struct iolat_dev *dev)
{
	unsigned int by;

	dev->next_counters = iolat_dev_alloc_counters();
	if (!dev->next_counters)
		return -ENOMEM;
	for (by = 0; by < IOLAT_NR_BY; by++) {
		if (!dev->breakdown_users[by])
			continue;
		dev->next_breakdown[by] = iolat_breakdown_alloc(dev, by, dev->next_counters);
		if (!dev->next_breakdown[by]) {
			iolat_generation_cancel(dev);
			return -ENOMEM;
		}
	}
	return 0;
}

void iolat_generation_cancel(struct iolat_dev *dev)
{
	unsigned int by;

	for (by = 0; by < IOLAT_NR_BY; by++) {
		vfree(dev->next_breakdown[by]);
		dev->next_breakdown[by] = NULL;
	}
	iolat_counters_put(dev->next_counters);
	dev->next_counters = NULL;
}

void iolat_generation_begin(struct iolat_dev *dev)
{
	struct iolat_counters *old = dev->counters;
	unsigned int by;

	for (by = 0; by < IOLAT_NR_BY; by++) {
		iolat_breakdown_replace(dev, by, dev->next_breakdown[by]);
		dev->next_breakdown[by] = NULL;
	}
	if (iolat_counters_any_timed(old))
		WRITE_ONCE(dev->was_timed, true);

	raw_spin_lock(&dev->lock);
	dev->counters = dev->next_counters;
	if (rcu_access_pointer(dev->live))
		rcu_assign_pointer(dev->live, dev->counters);
	dev->since_ns = ktime_get_ns();
	dev->until_ns = dev->since_ns;
	iolat_update_fsync_span(dev, dev->since_ns);
	raw_spin_unlock(&dev->lock);

	dev->next_counters = NULL;
	iolat_counters_put(old);
}
