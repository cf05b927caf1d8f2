// SPDX-License-Identifier: GPL-2.0
/* iolat: always-on latency histograms for block devices. */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "debugfs.h"
#include "discover.h"
#include "grow.h"
#include "holds.h"
#include "inflight.h"
#include "netlink.h"
#include "pass_down.h"
#include "pending.h"
#include "settings.h"
#include "sysfs.h"

/*
 * A module whose init fails is freed even if it is in use, so nothing that can
 * fail comes after a user could have opened something.
 */
static int __init iolat_init(void)
{
	int err = iolat_discover_init() ?: iolat_netlink_init();

	if (err)
		return err;

	iolat_counters_init();
	iolat_pass_down_init();
	iolat_grow_init();
	iolat_nl_wake_ups_init();
	iolat_holds_init();
	iolat_sysfs_init();
	iolat_debugfs_init();
	iolat_settings_init();
	iolat_discover_start();
	return 0;
}

static void __exit iolat_exit(void)
{
	/* First whatever counts I/O, and the work that it asks for. */
	iolat_settings_exit();
	tracepoint_synchronize_unregister();
	iolat_pending_exit();
	iolat_grow_exit();
	iolat_nl_wake_ups_exit();

	/* Then the readers, and the work that they ask for. */
	iolat_netlink_exit();
	iolat_discover_stop();
	iolat_folder_flush();
	iolat_inflight_exit();
	iolat_holds_exit();
	iolat_debugfs_exit();
	iolat_dev_table_free();

	/* One grace period serves all the devices. */
	rcu_barrier();
	WARN_ON(iolat_percpu_bytes());
}

module_init(iolat_init);
module_exit(iolat_exit);

MODULE_DESCRIPTION("Always-on block I/O latency histograms");
MODULE_LICENSE("GPL");
MODULE_VERSION(IOLAT_VERSION);
