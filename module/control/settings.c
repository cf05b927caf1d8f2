// SPDX-License-Identifier: GPL-2.0
/* The thresholds of a device, and the settings with which it starts. */
#include <linux/time64.h>

#include "control/control.h"

#define DEFAULT_STUCK_NS NSEC_PER_SEC

static void store_threshold(struct iolat_dev *dev, unsigned int which, u64 ns)
{
	raw_spin_lock(&dev->lock);
	WRITE_ONCE(dev->threshold_ns[which], ns);
	iolat_update_fast_path(dev);
	raw_spin_unlock(&dev->lock);
}

/*
 * A hidden NVMe path sends no uevents, so no udev rule can set its thresholds. It follows
 * its namespace in each threshold that has not been set on the path itself.
 */
static void inherit_thresholds(struct iolat_dev *path, struct iolat_dev *head)
{
	unsigned int which;

	for (which = 0; which < IOLAT_NR_THRESHOLDS; which++)
		if (!(path->own_thresholds & BIT(which)))
			store_threshold(path, which, head->threshold_ns[which]);
}

void iolat_set_threshold(struct iolat_dev *dev, unsigned int which, u64 ns)
{
	mutex_lock(&iolat_lock);
	dev->own_thresholds |= BIT(which);
	store_threshold(dev, which, ns);
	/* A namespace that has gone must not reach the paths of a new one with its name. */
	if (dev->disk)
		iolat_multipath_visit(dev, inherit_thresholds);
	mutex_unlock(&iolat_lock);
}

void iolat_settings_init(struct iolat_dev *dev)
{
	unsigned int op;

	for (op = 0; op < IOLAT_NR_ALL_OPS; op++)
		store_threshold(dev, op, READ_ONCE(iolat_params.default_threshold_ns));
	store_threshold(dev, IOLAT_THRESHOLD_STUCK, DEFAULT_STUCK_NS);
	iolat_multipath_visit(dev, inherit_thresholds);
	WRITE_ONCE(dev->enabled, READ_ONCE(iolat_params.default_enabled));
}
