// SPDX-License-Identifier: GPL-2.0
/*
 * Stands between iolat and all that it allocates with, and refuses the nth call from
 * now, in whatever task. starvation.py renames those imports of iolat.ko to starved_*.
 *
 * The kernel's own injection cannot show that each site was reached: kvmalloc() gets over
 * one failure, and most failures hit the callers of iolat.
 */
#include <linux/blkdev.h>
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>
#include <net/genetlink.h>

#include "detected.h"

/* Counts down to the refusal. */
static atomic_t nth;
module_param_named(nth, nth.counter, int, 0644);

/* The call that was last refused. */
static char site[KSYM_SYMBOL_LEN];
module_param_string(site, site, sizeof(site), 0444);

/* 1 stalls the next call, as if its task got no CPU time. It then reads 2, until 0 is written. */
static atomic_t stall;
module_param_named(stall, stall.counter, int, 0644);

static bool refuse(unsigned long caller)
{
	if (atomic_cmpxchg(&stall, 1, 2) == 1)
		while (atomic_read(&stall))
			msleep(20);
	if (atomic_dec_if_positive(&nth))
		return false;
	snprintf(site, sizeof(site), "%pS", (void *)caller);
	return true;
}

/* The arguments and the result of each are in registers, and are only passed on. */
typedef long call_fn(long a, long b, long c, long d, long e);

#define STARVE(name, refusal)                                                                \
	static void *real_##name = name;                                                     \
	call_fn starved_##name;                                                              \
	long starved_##name(long a, long b, long c, long d, long e)                          \
	{                                                                                    \
		return refuse(_RET_IP_) ? refusal : ((call_fn *)real_##name)(a, b, c, d, e); \
	}                                                                                    \
	EXPORT_SYMBOL_GPL(starved_##name)

/* Kbuild lists these. */
ALLOCATORS

#if defined(IOLAT_HAVE_BLK_ALLOC_DISK_LIMITS)
STARVE(__blk_alloc_disk, -ENOMEM);
#elif defined(IOLAT_HAVE_BLK_ALLOC_DISK)
STARVE(__blk_alloc_disk, 0);
#endif
STARVE(genl_register_family, -ENOMEM);
STARVE(tracepoint_probe_register, -ENOMEM);
STARVE(register_kprobe, -ENOMEM);
STARVE(register_kretprobe, -ENOMEM);
STARVE(kobject_add, -ENOMEM);
STARVE(kobject_rename, -ENOMEM);
STARVE(kobject_move, -ENOMEM);
STARVE(sysfs_create_group, -ENOMEM);
STARVE(debugfs_create_dir, -ENOMEM);
STARVE(debugfs_create_file, -ENOMEM);
STARVE(debugfs_create_file_unsafe, -ENOMEM);

MODULE_DESCRIPTION("iolat tests: refuse one of iolat's allocations");
MODULE_LICENSE("GPL");
