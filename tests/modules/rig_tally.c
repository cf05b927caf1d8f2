// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the per-CPU counters of every op look as if more had happened than a guest can do. Load
 * it while no I/O is running. Each CPU gets a copy of what the first has counted, or else the
 * first gets more counts in its first bucket that has any.
 */
#include <linux/module.h>

#include "device/device.h"

/* The address of iolat_devs, which iolat does not export. */
static unsigned long devs;
module_param(devs, ulong, 0);
static unsigned int more;
module_param(more, uint, 0);

static void change(struct iolat_block *block)
{
	struct iolat_tally *first = per_cpu_ptr(block->tally, 0);
	u32 *bucket = first->bucket;
	unsigned int cpu;

	if (!more) {
		for_each_possible_cpu(cpu)
			memmove(per_cpu_ptr(block->tally, cpu), first, sizeof(*first));
		return;
	}
	while (!*bucket)
		bucket++;
	*bucket += more;
	first->sum[IOLAT_SUM_SIZELESS] += more;
}

static int __init rig_init(void)
{
	struct iolat_dev_table *table = *(struct iolat_dev_table **)devs;
	struct iolat_dev *dev;
	unsigned int id, op;

	for (id = 0; id < table->size; id++) {
		dev = rcu_dereference_raw(table->slot[id]);
		for (op = 0; dev->disk && op < IOLAT_NR_OPS; op++)
			if (iolat_op_block(&dev->counters->op[op]))
				change(iolat_op_block(&dev->counters->op[op]));
	}
	return 0;
}

static void __exit rig_exit(void)
{
}

module_init(rig_init);
module_exit(rig_exit);

MODULE_DESCRIPTION("iolat tests: add to the per-CPU counters");
MODULE_LICENSE("GPL");
