// SPDX-License-Identifier: GPL-2.0
/*
 * Marks the kretprobe on a function as the kernel does when that probe's pool is empty, or with
 * nested=1 the kprobe, as when that is reached within another's handler.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

static char *symbol;
module_param(symbol, charp, 0);
static bool nested;
module_param(nested, bool, 0);

static int __init miss_init(void)
{
	static struct kprobe own;
	struct kprobe *other;
	int err;

	own.symbol_name = symbol;
	err = register_kprobe(&own);
	if (err)
		return err;
	/* The probes at one address share a list, with the newest first. */
	other = list_next_entry(&own, list);
	if (other != &own && nested)
		other->nmissed++;
	else if (other != &own)
		container_of(other, struct kretprobe, kp)->nmissed++;
	unregister_kprobe(&own);
	return other == &own ? -ENOENT : 0;
}
module_init(miss_init);

static void __exit miss_exit(void)
{
}
module_exit(miss_exit);

MODULE_DESCRIPTION("iolat tests: make a kretprobe report a missed call");
MODULE_LICENSE("GPL");
