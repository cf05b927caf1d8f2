// SPDX-License-Identifier: GPL-2.0
/* iolat/<disk>/ in debugfs: tables for people, with no promise of stability. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#include "iface/iface.h"
#include "probe/pending.h"

static struct dentry *root;

/*
 * The usual debugfs proxy would make a disk's removal wait for a reader's page
 * faults. These files do without it, and guard only the step to the device.
 */
static int show_dev(struct seq_file *m, int (*show)(struct seq_file *m, struct iolat_dev *dev))
{
	struct dentry *dentry = m->file->f_path.dentry;
	struct iolat_dev *dev = m->private;
	int err = debugfs_file_get(dentry);

	if (err)
		return err;
	refcount_inc(&dev->refs);
	debugfs_file_put(dentry);

	err = show(m, dev);
	iolat_dev_put(dev);
	return err;
}

static void show_bucket(struct seq_file *m, const struct iolat_op_snapshot *op, unsigned int bucket,
			unsigned long phases)
{
	unsigned int phase;
	bool empty = true;

	for_each_set_bit(phase, &phases, IOLAT_NR_ALL_PHASES)
		empty &= !iolat_hist_bucket(&op->totals.time[phase], bucket);
	if (empty)
		return;

	seq_printf(m, "%12llu %12llu", iolat_bucket_first_ns(bucket), iolat_bucket_last_ns(bucket));
	for_each_set_bit(phase, &phases, IOLAT_NR_ALL_PHASES)
		seq_printf(m, " %12llu", iolat_hist_bucket(&op->totals.time[phase], bucket));
	seq_putc(m, '\n');
}

static void show_op_table(struct seq_file *m, const struct iolat_op_snapshot *op)
{
	unsigned long phases = 0;
	unsigned int i;

	if (!op->known)
		return;
	seq_printf(m, "\n%s: count %llu, untimed %llu, outliers %llu, max_ns %llu\n",
		   iolat_op_names[op->op], op->figure[IOLAT_FIGURE_COUNT],
		   op->figure[IOLAT_FIGURE_UNTIMED], op->figure[IOLAT_FIGURE_OUTLIERS],
		   op->figure[IOLAT_FIGURE_MAX_NS]);
	if (!op->figure[IOLAT_FIGURE_COUNT])
		return;

	seq_printf(m, "%12s %12s", "first_ns", "last_ns");
	for (i = 0; i < IOLAT_NR_ALL_PHASES; i++) {
		if (iolat_field_exists(&iolat_phases[i], op->known)) {
			phases |= BIT(i);
			seq_printf(m, " %12s", iolat_phases[i].name);
		}
	}
	seq_putc(m, '\n');
	for (i = 0; i < IOLAT_TIME_BUCKETS; i++)
		show_bucket(m, op, i, phases);
}

static int show_histograms(struct seq_file *m, struct iolat_dev *dev)
{
	struct iolat_snapshot *snap = iolat_snapshot(dev, 0, IOLAT_NR_ALL_OPS, false);
	unsigned int op;

	if (!snap)
		return -ENOMEM;

	seq_printf(m, "generation %llu, %s\n", snap->generation,
		   snap->tracking ? "tracking" : "not tracking");
	for (op = 0; op < IOLAT_NR_ALL_OPS; op++)
		show_op_table(m, &snap->op[op]);
	kvfree(snap);
	return 0;
}

struct scratch {
	struct iolat_totals totals;
	struct iolat_block_totals block;
};

static u64 count_on(struct iolat_op_counters *op, bool shared, const struct cpumask *cpus,
		    struct scratch *scratch)
{
	iolat_op_read_part(op, shared, cpus, &scratch->totals, &scratch->block);
	return iolat_hist_count(&scratch->totals.time[IOLAT_PHASE_TOTAL]);
}

static void show_op_cpus(struct seq_file *m, struct iolat_counters *counters, enum iolat_op op,
			 struct scratch *scratch)
{
	u64 count = count_on(&counters->op[op], true, cpu_none_mask, scratch);
	unsigned int cpu;

	seq_printf(m, "%-8s %-7s %12llu\n", iolat_op_names[op], "shared", count);
	for_each_possible_cpu(cpu) {
		count = count_on(&counters->op[op], false, cpumask_of(cpu), scratch);
		if (count)
			seq_printf(m, "%-8s cpu%-4u %12llu\n", iolat_op_names[op], cpu, count);
		cond_resched();
	}
}

static int show_percpu(struct seq_file *m, struct iolat_dev *dev)
{
	struct scratch *scratch = kvmalloc(sizeof(*scratch), GFP_KERNEL | __GFP_NOWARN);
	struct iolat_counters *counters;
	unsigned int op;

	if (!scratch)
		return -ENOMEM;

	seq_printf(m, "%-8s %-7s %12s\n", "op", "where", "count");
	counters = iolat_dev_get_counters(dev);
	for (op = 0; op < IOLAT_NR_OPS; op++)
		show_op_cpus(m, counters, op, scratch);
	iolat_counters_put(counters);
	kvfree(scratch);
	return 0;
}

static int show_memory(struct seq_file *m, struct iolat_dev *dev)
{
	struct iolat_counters *counters = iolat_dev_get_counters(dev);
	u64 shared = sizeof(*dev) + sizeof(*counters), blocks = 0;
	struct iolat_op_counters *op;
	unsigned int which;

	shared += iolat_pool_grown_bytes(&counters->pool);
	if (READ_ONCE(counters->fsync))
		shared += sizeof(*counters->fsync);
	if (READ_ONCE(counters->total_ring.callers))
		shared += IOLAT_CALLERS_BYTES;
	iolat_for_each_op(op, counters, which)
		blocks += !!rcu_access_pointer(op->block) + !!READ_ONCE(op->retired);
	iolat_counters_put(counters);

	seq_printf(m, "shared_bytes %llu\npercpu_bytes %llu\n",
		   shared + blocks * sizeof(struct iolat_block),
		   blocks * iolat_percpu_cost(sizeof(struct iolat_tally)));
	return 0;
}

#define DEFINE_DEVICE_FILE(name)                                 \
	static int name##_show(struct seq_file *m, void *unused) \
	{                                                        \
		return show_dev(m, show_##name);                 \
	}                                                        \
	DEFINE_SHOW_ATTRIBUTE(name)

DEFINE_DEVICE_FILE(histograms);
DEFINE_DEVICE_FILE(percpu);
DEFINE_DEVICE_FILE(memory);

static int pending_bios_show(struct seq_file *m, void *unused)
{
	seq_printf(m, "%u\n", iolat_pending_count());
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(pending_bios);

void iolat_debugfs_add(struct iolat_dev *dev)
{
	char name[DISK_NAME_LEN];

	/* The name is spelled as in sysfs. */
	strscpy(name, dev->name, sizeof(name));
	strreplace(name, '/', '!');

	dev->debugfs = debugfs_create_dir(name, root);
	debugfs_create_file_unsafe("histograms", 0444, dev->debugfs, dev, &histograms_fops);
	debugfs_create_file_unsafe("percpu", 0444, dev->debugfs, dev, &percpu_fops);
	debugfs_create_file_unsafe("memory", 0444, dev->debugfs, dev, &memory_fops);
}

void iolat_debugfs_remove(struct iolat_dev *dev)
{
	debugfs_remove_recursive(dev->debugfs);
}

void iolat_debugfs_init(void)
{
	root = debugfs_create_dir("iolat", NULL);
	debugfs_create_file("pending_bios", 0444, root, NULL, &pending_bios_fops);
}

void iolat_debugfs_exit(void)
{
	debugfs_remove_recursive(root);
}
