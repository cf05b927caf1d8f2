// SPDX-License-Identifier: GPL-2.0
/*
 * iolat: always-on latency histograms for block devices.
 *
 * This file follows disks as they come and go, and starts and stops the layers in order. An
 * interface on the block class hears of every disk, present and future, and hears of a new
 * disk before its first I/O.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "iface/iface.h"
#include "iface/netlink.h"
#include "probe/held.h"

static const struct device_type *disk_device_type;

/* The block class also holds partitions. */
static bool is_disk(struct device *device)
{
	return device->type == disk_device_type;
}

static int track(struct gendisk *disk)
{
	struct iolat_dev *dev = iolat_adopt(disk);
	int err;

	if (IS_ERR(dev))
		return PTR_ERR(dev);

	err = iolat_sysfs_add(dev, disk);
	if (err) {
		iolat_release(dev);
		return err;
	}
	iolat_debugfs_add(dev);
	return 0;
}

static int disk_added(IOLAT_CLASS_ARGS(device))
{
	unsigned int noio;
	int err;

	if (!is_disk(device))
		return 0;

	noio = memalloc_noio_save();
	err = track(dev_to_disk(device));
	memalloc_noio_restore(noio);
	if (err) {
		atomic_inc(&iolat_untracked_disks);
		pr_warn_ratelimited("cannot track %s: %pe\n", dev_name(device), ERR_PTR(err));
	}
	return 0;
}

static void disk_removed(IOLAT_CLASS_ARGS(device))
{
	struct iolat_dev *dev;
	unsigned int noio;

	if (!is_disk(device))
		return;

	dev = iolat_dev_get_by_disk(dev_to_disk(device));
	if (!dev) {
		atomic_dec(&iolat_untracked_disks);
		return;
	}

	noio = memalloc_noio_save();
	iolat_debugfs_remove(dev);
	iolat_folder_remove(dev);
	iolat_release(dev);
	memalloc_noio_restore(noio);
	iolat_dev_put(dev);
}

static struct class_interface interface = {
	.add_dev = disk_added,
	.remove_dev = disk_removed,
};

static int __init find_block_class(void)
{
	/* Neither the class nor the type is exported, but any disk points to both. */
	struct gendisk *disk = iolat_alloc_disk();

	if (IS_ERR_OR_NULL(disk))
		return -ENOMEM;
	interface.class = disk_to_dev(disk)->class;
	disk_device_type = disk_to_dev(disk)->type;
	iolat_free_disk(disk);
	return 0;
}

/*
 * The kernel frees a module whose init fails even if the module is in use. So every step that
 * can fail comes before a user could have opened anything.
 */
static int __init iolat_init(void)
{
	int err = find_block_class() ?: (iolat_is_plain() ? 0 : iolat_held_init());

	if (err)
		return err;
	err = iolat_netlink_init();
	if (err) {
		if (!iolat_is_plain())
			iolat_held_exit();
		return err;
	}

	iolat_counters_init();
	iolat_reserve_init();
	iolat_probes_init();
	iolat_promote_init();
	iolat_reuse_init();
	iolat_nl_wake_ups_init();
	iolat_nl_leases_init();
	iolat_sysfs_init();
	iolat_debugfs_init();
	iolat_tracking_init();
	if (iolat_is_plain())
		pr_info("plain mode: waits, io.max, fsync and states are not measured\n");
	/* This fails only for a class that is not registered. */
	WARN_ON(class_interface_register(&interface));
	return 0;
}

static void __exit iolat_exit(void)
{
	/* First stop the probes, and then the work that they ask for. */
	iolat_tracking_exit();
	iolat_probes_exit();
	iolat_kick_exit(&iolat_outlier_kick);

	/* Next stop the readers, and then the work that they or the devices ask for. */
	iolat_netlink_exit();
	class_interface_unregister(&interface);
	iolat_folder_flush();
	iolat_inflight_exit();
	/* The sweep promotes, and promotion draws on the reserve, so they stop in this order. */
	iolat_kick_exit(&iolat_crowded_kick);
	iolat_kick_exit(&iolat_promotion_kick);
	iolat_reserve_exit();
	iolat_nl_leases_exit();
	iolat_debugfs_exit();
	iolat_dev_table_free();
	if (!iolat_is_plain())
		iolat_held_exit();

	/* One grace period serves all the devices. */
	rcu_barrier();
	WARN_ON(iolat_percpu_bytes());
}

module_init(iolat_init);
module_exit(iolat_exit);

MODULE_DESCRIPTION("Always-on block I/O latency histograms");
MODULE_LICENSE("GPL");
MODULE_VERSION(IOLAT_VERSION);
