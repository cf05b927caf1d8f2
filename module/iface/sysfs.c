// SPDX-License-Identifier: GPL-2.0
/* The files in /sys/block/<disk>/iolat/. */
#include <linux/capability.h>
#include <linux/sysfs.h>

#include "iface/iface.h"

/**
 * struct iolat_file - one sysfs file
 * @attr: what sysfs knows
 * @show: prints it from a snapshot, which holds @op alone if @has_op
 * @store: parses and applies a write
 * @per: what a pattern makes one file for
 * @has_op: it belongs to an op, not to the whole device
 * @scans: it tells of I/O in flight, or of the state
 * @needs: the IOLAT_NEEDS_* of its op without which it has no value
 * @op: its op
 * @index: its figure, phase or breakdown
 * @name: room for the full name
 */
struct iolat_file {
	struct attribute attr;
	int (*show)(const struct iolat_file *file, const struct iolat_snapshot *snap, char *buf);
	int (*store)(const struct iolat_file *file, struct iolat_dev *dev, const char *buf);
	enum { ONCE, PER_FIGURE, PER_PHASE, PER_BREAKDOWN } per;
	bool has_op;
	bool scans;
	unsigned int needs;
	enum iolat_op op;
	unsigned int index;
	char name[32];
};

#define to_iolat_file(a) container_of(a, struct iolat_file, attr)

static int emit_numbers(char *buf, const u64 *numbers, unsigned int n)
{
	unsigned int i;
	int len = 0;

	for (i = 0; i < n; i++)
		len += sysfs_emit_at(buf, len, "%llu%c", numbers[i], i + 1 < n ? ' ' : '\n');
	return len;
}

/* Define the show function of a file that holds one number, which is @value if that is @known. */
#define NUMBER_SHOW(name, known, value)                                                          \
	static int name##_show(const struct iolat_file *file, const struct iolat_snapshot *snap, \
			       char *buf)                                                        \
	{                                                                                        \
		return (known) ? sysfs_emit(buf, "%llu\n", (u64)(value)) : -ENODATA;             \
	}

NUMBER_SHOW(figure, true, snap->op->figure[file->index])
NUMBER_SHOW(time, true, snap->op->totals.time[file->index].sum_ns)
NUMBER_SHOW(inflight, snap->inflight.known, snap->inflight.count)
NUMBER_SHOW(stuck, snap->inflight.known, snap->inflight.stuck)
NUMBER_SHOW(oldest, snap->inflight.known, snap->inflight.oldest_ns)
NUMBER_SHOW(stale, true, snap->inflight.stale)
NUMBER_SHOW(state_ns, snap->inflight.has_state, snap->inflight.state_ns)
NUMBER_SHOW(stuck_threshold, true, snap->stuck_threshold_ns)
NUMBER_SHOW(by, true, snap->breakdowns >> file->index & 1)
NUMBER_SHOW(generation, true, snap->generation)
NUMBER_SHOW(enabled, true, snap->enabled)

static int hist_show(const struct iolat_file *file, const struct iolat_snapshot *snap, char *buf)
{
	u64 folded[IOLAT_LOG2_BUCKETS] = {};
	unsigned int i;

	for (i = 0; i < IOLAT_TIME_BUCKETS; i++)
		folded[iolat_bucket_log2(i)] +=
			iolat_hist_bucket(&snap->op->totals.time[file->index], i);
	return emit_numbers(buf, folded, ARRAY_SIZE(folded));
}

static int size_show(const struct iolat_file *file, const struct iolat_snapshot *snap, char *buf)
{
	return emit_numbers(buf, &snap->op->totals.sum[IOLAT_SUM_SIZE], IOLAT_SIZE_BUCKETS);
}

static int stat_show(const struct iolat_file *file, const struct iolat_snapshot *snap, char *buf)
{
	const u64 *figure = snap->op->figure;
	const u64 line[] = {
		snap->generation,
		figure[IOLAT_FIGURE_COUNT],
		figure[IOLAT_FIGURE_BYTES],
		figure[IOLAT_FIGURE_ERRORS],
		figure[IOLAT_FIGURE_UNTIMED],
		figure[IOLAT_FIGURE_OUTLIERS],
		snap->op->totals.time[IOLAT_PHASE_TOTAL].sum_ns,
	};

	return emit_numbers(buf, line, ARRAY_SIZE(line));
}

static int threshold_store(const struct iolat_file *file, struct iolat_dev *dev, const char *buf)
{
	u64 ns;
	int err = kstrtou64(buf, 10, &ns);

	if (!err)
		iolat_set_threshold(dev, file->has_op ? (int)file->op : IOLAT_THRESHOLD_STUCK, ns);
	return err;
}

static int blind_until_show(const struct iolat_file *file, const struct iolat_snapshot *snap,
			    char *buf)
{
	u64 ns = max(snap->waits_blind_until_ns, snap->fsync_blind_until_ns);

	return ns == IOLAT_STILL_BLIND ? -ENODATA : emit_numbers(buf, &ns, 1);
}

static int enabled_store(const struct iolat_file *file, struct iolat_dev *dev, const char *buf)
{
	bool on;

	return iolat_parse_switch(buf, &on) ?: iolat_set_enabled(dev, on);
}

static int state_show(const struct iolat_file *file, const struct iolat_snapshot *snap, char *buf)
{
	if (!snap->inflight.has_state)
		return -ENODATA;
	return sysfs_emit(buf, "%s\n", iolat_state_names[snap->inflight.state]);
}

static int by_store(const struct iolat_file *file, struct iolat_dev *dev, const char *buf)
{
	bool on;

	return iolat_parse_switch(buf, &on) ?:
		       iolat_set_breakdowns(dev, BIT(file->index), on << file->index);
}

static int reset_store(const struct iolat_file *file, struct iolat_dev *dev, const char *buf)
{
	return sysfs_streq(buf, "1") ? iolat_reset(dev) : -EINVAL;
}

static ssize_t file_show(struct kobject *kobj, struct attribute *attr, char *buf)
{
	const struct iolat_file *file = to_iolat_file(attr);
	struct iolat_snapshot *snap;
	struct iolat_dev *dev;
	int len;

	/* Root can make a write-only file readable. */
	if (!file->show)
		return -EIO;

	dev = iolat_folder_get_dev(kobj);
	if (!dev)
		return -ENODEV;
	snap = iolat_snapshot(dev, file->op, file->has_op, file->scans);
	iolat_dev_put(dev);
	if (!snap)
		return -ENOMEM;

	len = file->needs && file->needs & ~snap->op->known ? -ENODATA :
							      file->show(file, snap, buf);
	kvfree(snap);
	return len;
}

static ssize_t file_store(struct kobject *kobj, struct attribute *attr, const char *buf, size_t len)
{
	const struct iolat_file *file = to_iolat_file(attr);
	struct iolat_dev *dev;
	int err;

	/* The file's mode would also let in a user namespace that maps root. */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (!file->store)
		return -EIO;

	dev = iolat_folder_get_dev(kobj);
	if (!dev)
		return -ENODEV;
	err = file->store(file, dev, buf);
	iolat_dev_put(dev);
	return err ?: len;
}

#define FILE(_name, _mode, ...)                                           \
	{                                                                 \
		.attr = { .name = (_name), .mode = (_mode) }, __VA_ARGS__ \
	}
#define OP_FILE(_name, mode, ...) FILE(_name, mode, .has_op = true, __VA_ARGS__)

/* A pattern stands for one file or several, and for those again for each op if it has one. */
static const struct iolat_file patterns[] = {
	OP_FILE("", 0444, .show = figure_show, .per = PER_FIGURE),
	OP_FILE("_sum_ns", 0444, .show = time_show, .per = PER_PHASE),
	OP_FILE("_hist", 0444, .show = hist_show, .per = PER_PHASE),
	OP_FILE("size_hist", 0444, .show = size_show, .needs = IOLAT_NEEDS_BLOCK_IO),
	OP_FILE("stat", 0444, .show = stat_show, .needs = IOLAT_NEEDS_TIMING),
	FILE("inflight", 0444, .show = inflight_show, .scans = true),
	FILE("stuck", 0444, .show = stuck_show, .scans = true),
	FILE("oldest_ns", 0444, .show = oldest_show, .scans = true),
	FILE("stale", 0444, .show = stale_show, .scans = true),
	FILE("state", 0444, .show = state_show, .scans = true),
	FILE("state_ns", 0444, .show = state_ns_show, .scans = true),
	FILE("stuck_threshold_ns", 0644, .show = stuck_threshold_show, .store = threshold_store),
	FILE("by_", 0644, .show = by_show, .store = by_store, .per = PER_BREAKDOWN),
	FILE("generation", 0444, .show = generation_show),
	FILE("blind_until_ns", 0444, .show = blind_until_show),
	FILE("enabled", 0644, .show = enabled_show, .store = enabled_store),
	FILE("reset", 0200, .store = reset_store),
};

#define FILES_PER_OP (IOLAT_NR_FIGURES + 2 * IOLAT_NR_ALL_PHASES + 2)

static struct iolat_file
	files[IOLAT_NR_ALL_OPS * FILES_PER_OP + IOLAT_NR_BY + ARRAY_SIZE(patterns)];
static struct attribute *attrs[ARRAY_SIZE(files) + 1];

static void init_file(struct iolat_file *file, const struct iolat_file *pattern, enum iolat_op op,
		      unsigned int index)
{
	const char *name = pattern->attr.name, *op_name = iolat_op_names[op];
	const struct iolat_field_info *field;

	*file = *pattern;
	file->attr.name = file->name;
	file->op = op;
	file->index = index;

	if (file->per == PER_FIGURE || file->per == PER_PHASE) {
		field = file->per == PER_PHASE ? &iolat_phases[index] : &iolat_figures[index];
		file->needs = field->needs;
		snprintf(file->name, sizeof(file->name), "%s_%s%s", op_name, field->name, name);
	} else if (file->per == PER_BREAKDOWN) {
		snprintf(file->name, sizeof(file->name), "%s%s", name,
			 iolat_breakdowns[index].name);
	} else if (file->has_op) {
		snprintf(file->name, sizeof(file->name), "%s_%s", op_name, name);
	} else {
		file->attr.name = name;
	}

	if (file->per == PER_FIGURE && index == IOLAT_FIGURE_THRESHOLD_NS) {
		file->attr.mode = 0644;
		file->store = threshold_store;
	}
}

void iolat_sysfs_init(void)
{
	static const unsigned int counts[] = {
		[ONCE] = 1,
		[PER_FIGURE] = IOLAT_NR_FIGURES,
		[PER_PHASE] = IOLAT_NR_ALL_PHASES,
		[PER_BREAKDOWN] = IOLAT_NR_BY,
	};
	const struct iolat_file *pattern;
	unsigned int nr_ops, nth, n = 0;

	for (pattern = patterns; pattern < patterns + ARRAY_SIZE(patterns); pattern++) {
		nr_ops = pattern->has_op ? IOLAT_NR_ALL_OPS : 1;
		for (nth = 0; nth < nr_ops * counts[pattern->per]; nth++, n++) {
			if (WARN_ON(n == ARRAY_SIZE(files)))
				return;
			init_file(&files[n], pattern, nth % nr_ops, nth / nr_ops);
			attrs[n] = &files[n].attr;
		}
	}
}

/* A device has no files for what it can never know. It exists, as it is just being added. */
static umode_t file_mode(struct kobject *kobj, struct attribute *attr, int n)
{
	const struct iolat_file *file = to_iolat_file(attr);
	struct iolat_dev *dev = iolat_folder_get_dev(kobj);
	bool visible = !(file->needs & ~iolat_dev_can_know(dev, file->op));

	iolat_dev_put(dev);
	return visible ? attr->mode : 0;
}

int iolat_sysfs_add(struct iolat_dev *dev, struct gendisk *disk)
{
	static const struct sysfs_ops ops = { .show = file_show, .store = file_store };
	static const struct kobj_type type = { .release = iolat_folder_free, .sysfs_ops = &ops };
	static const struct attribute_group group = { .attrs = attrs, .is_visible = file_mode };

	return iolat_folder_add(dev, disk, &type, &group);
}
