// SPDX-License-Identifier: GPL-2.0
/* iolat: always-on latency histograms for block devices. */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "debugfs.h"
#include "discover.h"
#include "grow.h"
#include "netlink.h"
#include "settings.h"

static void stop_probes(void)
{
	iolat_settings_exit();
	tracepoint_synchronize_unregister();
	iolat_grow_exit();
}

/* Once no disk is tracked. One grace period serves all of them. */
static void free_the_rest(void)
{
	iolat_debugfs_exit();
	iolat_dev_table_free();
	rcu_barrier();
	WARN_ON(iolat_percpu_bytes());
}

static int __init iolat_init(void)
{
	int err;

	iolat_counters_init();
	iolat_grow_init();
	iolat_debugfs_init();
	iolat_settings_init();

	err = iolat_discover_init();
	if (err)
		goto err_discover;
	err = iolat_netlink_init();
	if (err)
		goto err_netlink;
	return 0;

err_netlink:
	iolat_discover_exit();
err_discover:
	stop_probes();
	free_the_rest();
	return err;
}

static void __exit iolat_exit(void)
{
	iolat_netlink_exit();
	iolat_discover_exit();
	stop_probes();
	free_the_rest();
}

module_init(iolat_init);
module_exit(iolat_exit);

MODULE_DESCRIPTION("Always-on block I/O latency histograms");
MODULE_LICENSE("GPL");
MODULE_VERSION(IOLAT_VERSION);
