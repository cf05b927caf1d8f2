// SPDX-License-Identifier: GPL-2.0
/* The settings of a device: its thresholds, and the breakdowns that are persistently on. */
#include <linux/time64.h>

#include "device/account.h"
#include "device/control.h"

#define DEFAULT_STUCK_NS NSEC_PER_SEC

static void store_threshold(struct iolat_dev *dev, unsigned int which, u64 ns)
{
	raw_spin_lock(&dev->lock);
	WRITE_ONCE(dev->threshold_ns[which], ns);
	iolat_update_fast_limits(dev);
	raw_spin_unlock(&dev->lock);
}

static void inherit_thresholds(struct iolat_dev *path, const struct iolat_dev *head)
{
	unsigned int which;

	if (!iolat_dev_is_path_of(path, head))
		return;
	for (which = 0; which < IOLAT_NR_THRESHOLDS; which++)
		if (!(path->own_thresholds & BIT(which)))
			store_threshold(path, which, head->threshold_ns[which]);
}

/*
 * A hidden NVMe path sends no uevents, so no udev rule can set its thresholds. It follows
 * its namespace in each threshold that has not been set on the path itself.
 */
static void share_thresholds(struct iolat_dev *dev)
{
	struct iolat_dev *other;
	unsigned int id;

	if (dev->kind != IOLAT_KIND_HEAD && !dev->head_name[0])
		return;
	iolat_for_each_dev(other, id) {
		inherit_thresholds(dev, other);
		inherit_thresholds(other, dev);
	}
}

void iolat_set_threshold(struct iolat_dev *dev, unsigned int which, u64 ns)
{
	mutex_lock(&iolat_lock);
	dev->own_thresholds |= BIT(which);
	store_threshold(dev, which, ns);
	/* A namespace that has gone must not reach the paths of a new one with its name. */
	if (dev->disk)
		share_thresholds(dev);
	mutex_unlock(&iolat_lock);
}

static void put_breakdowns(struct iolat_dev *dev, unsigned int mask)
{
	unsigned int by;

	for (by = 0; by < IOLAT_NR_BY; by++)
		if (mask & BIT(by))
			iolat_breakdown_put(dev, by);
}

static int switch_breakdowns(struct iolat_dev *dev, unsigned int wanted)
{
	unsigned int by, added = wanted & ~dev->breakdowns;
	int err;

	for (by = 0; by < IOLAT_NR_BY; by++) {
		err = added & BIT(by) ? iolat_breakdown_get(dev, by) : 0;
		if (err) {
			put_breakdowns(dev, added & (BIT(by) - 1));
			return err;
		}
	}
	put_breakdowns(dev, dev->breakdowns & ~wanted);
	WRITE_ONCE(dev->breakdowns, wanted);
	return 0;
}

int iolat_set_breakdowns(struct iolat_dev *dev, unsigned int mask, unsigned int on)
{
	int err;

	mutex_lock(&iolat_lock);
	err = dev->disk ? switch_breakdowns(dev, (dev->breakdowns & ~mask) | (on & mask)) : -ENODEV;
	mutex_unlock(&iolat_lock);
	return err;
}

void iolat_settings_init(struct iolat_dev *dev)
{
	unsigned int op;

	for (op = 0; op < IOLAT_NR_ALL_OPS; op++)
		store_threshold(dev, op, READ_ONCE(iolat_params.default_threshold_ns));
	store_threshold(dev, IOLAT_THRESHOLD_STUCK, DEFAULT_STUCK_NS);
	share_thresholds(dev);
	WRITE_ONCE(dev->enabled, READ_ONCE(iolat_params.default_enabled));
}

void iolat_settings_exit(struct iolat_dev *dev)
{
	put_breakdowns(dev, dev->breakdowns);
}
