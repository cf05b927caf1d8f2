// SPDX-License-Identifier: GPL-2.0
/* A device's breakdowns: the key that an I/O has in each, and switching them on and off. */
#include <linux/ktime.h>

#include "device/account.h"
#include "device/control.h"

static u64 class_of(const struct iolat_origin *origin)
{
	u8 flags = iolat_io_flags(origin->opf);

	if (flags & IOLAT_IO_READAHEAD)
		return IOLAT_CLASS_READAHEAD;
	/* As op_is_sync(): somebody waits for every other read, and for every flush. */
	if (origin->op == IOLAT_OP_READ || origin->op == IOLAT_OP_FLUSH ||
	    flags & (IOLAT_IO_SYNC | IOLAT_IO_FUA) || origin->opf & (__force u32)REQ_PREFLUSH)
		return IOLAT_CLASS_SYNC;
	return IOLAT_CLASS_BACKGROUND;
}

/* @process is NULL if it is not known. */
static __always_inline struct iolat_key key_of(struct iolat_dev *dev,
					       const struct iolat_breakdown *table,
					       const struct iolat_origin *origin,
					       const struct iolat_process *process)
{
	struct iolat_key key = { .value = IOLAT_NONE };
	struct gendisk *disk;

	switch (table->by) {
	case IOLAT_BY_PROCESS:
		if (process)
			key = (struct iolat_key){ .value = process->key, .process = process };
		break;
	case IOLAT_BY_USER:
		if (process)
			key.value = process->uid;
		break;
	case IOLAT_BY_PARTITION:
		/* A disk is freed through RCU, so the I/O path may look at one that is going. */
		disk = READ_ONCE(dev->disk);
		if (disk && origin->bio)
			key.value = iolat_partno(disk, origin->bio, origin->sector);
		break;
	case IOLAT_BY_CLASS:
		key.value = class_of(origin);
		break;
	case IOLAT_BY_OFFSET:
		if (origin->sector != IOLAT_NONE)
			key.value = origin->sector >> table->offset_shift;
		break;
	default:
		key.css = iolat_bio_css(origin->bio);
		if (key.css)
			key.value = iolat_css_id(key.css);
	}
	return key;
}

void iolat_breakdown_add(struct iolat_dev *dev, const struct iolat_origin *origin, u32 bytes,
			 const struct iolat_sample *io, u64 threshold_ns)
{
	unsigned long tables = READ_ONCE(dev->tables);
	const struct iolat_process *process = NULL;
	struct iolat_breakdown *table;
	struct iolat_process found;
	struct iolat_row *row;
	struct iolat_key key;

	if (!io || !io->admit_ns)
		tables &= ~BIT(IOLAT_BY_WAITER);
	if (tables & IOLAT_BY_SUBMITTER && iolat_submitter_find(origin->bio, &found))
		process = &found;

	for (; tables; tables &= tables - 1) {
		table = rcu_dereference_sched(dev->breakdown[__ffs(tables)]);
		if (unlikely(!table))
			continue;
		key = key_of(dev, table, origin, process);
		row = iolat_row_of(table, key.value);
		if (!iolat_row_is_ready(row, origin->op, key.process))
			row = iolat_rows_prepare(table, row, &key, origin->op);
		iolat_cell_add_any(row->cell[origin->op], READ_ONCE(row->percpu[origin->op]), bytes,
				   io, threshold_ns);
	}
}

bool iolat_breakdown_add_cgroup(struct iolat_dev *dev, struct bio *bio, enum iolat_op op, u32 bytes,
				u64 ns)
{
	struct iolat_breakdown *table = rcu_dereference_sched(dev->breakdown[IOLAT_BY_CGROUP]);
	struct cgroup_subsys_state *css;
	struct iolat_row *row;

	if (unlikely(!table))
		return false;
	css = iolat_bio_css(bio);
	row = iolat_row_of(table, css ? iolat_css_id(css) : IOLAT_NONE);
	if (!iolat_row_is_ready(row, op, NULL))
		return false;
	iolat_cell_add_ordinary(row->cell[op], READ_ONCE(row->percpu[op]), bytes, ns);
	return true;
}

void iolat_breakdown_replace(struct iolat_dev *dev, enum iolat_by by, struct iolat_breakdown *table)
{
	struct iolat_breakdown *old = iolat_dereference(dev->breakdown[by]);

	if (table)
		table->since_ns = ktime_get_ns();
	rcu_assign_pointer(dev->breakdown[by], table);
	iolat_rows_put(old);
	if (table && iolat_breakdowns[by].names_owners)
		iolat_kick_later(&iolat_crowded_kick, HZ);

	assign_bit(by, &dev->tables, table);
	/* I/O that has waited is on the slow path anyway. */
	assign_bit(IOLAT_HAS_BREAKDOWN, &dev->flags, dev->tables & ~BIT(IOLAT_BY_WAITER));
}

/* While there is a breakdown by process or by user, outliers name their process too. */
struct iolat_breakdown *iolat_breakdown_alloc(struct iolat_dev *dev, enum iolat_by by,
					      struct iolat_counters *counters)
{
	if (BIT(by) & IOLAT_BY_SUBMITTER && iolat_counters_add_callers(counters, false))
		return NULL;
	return iolat_rows_alloc(by, get_capacity(dev->disk));
}

int iolat_breakdown_get(struct iolat_dev *dev, enum iolat_by by)
{
	struct iolat_breakdown *table;
	int err;

	if ((by == IOLAT_BY_PARTITION && !IOLAT_BIOS_KNOW_PARTITION) ||
	    (by == IOLAT_BY_WAITER && iolat_is_plain()))
		return -EOPNOTSUPP;

	if (!dev->breakdown_users[by]) {
		table = iolat_breakdown_alloc(dev, by, dev->counters);
		if (!table)
			return -ENOMEM;
		iolat_breakdown_replace(dev, by, table);
		err = iolat_submitters_update(dev);
		if (err) {
			iolat_breakdown_replace(dev, by, NULL);
			return err;
		}
	}
	dev->breakdown_users[by]++;
	return 0;
}

void iolat_breakdown_put(struct iolat_dev *dev, enum iolat_by by)
{
	if (--dev->breakdown_users[by])
		return;
	iolat_breakdown_replace(dev, by, NULL);
	iolat_submitters_update(dev);
}

/* @place counts the breakdowns of all device ids. */
struct iolat_breakdown *iolat_next_owner_table(struct iolat_breakdown *table, unsigned int *place)
{
	struct iolat_dev *dev;
	bool more = true;
	unsigned int by;

	iolat_rows_put(table);
	for (table = NULL; !table && more; ++*place) {
		by = *place % IOLAT_NR_BY;
		if (!iolat_breakdowns[by].names_owners)
			continue;
		cond_resched();
		rcu_read_lock_sched();
		more = *place / IOLAT_NR_BY < iolat_dereference(iolat_devs)->size;
		dev = iolat_dev_by_id(*place / IOLAT_NR_BY);
		table = dev ? rcu_dereference_sched(dev->breakdown[by]) : NULL;
		if (table && !refcount_inc_not_zero(&table->refs))
			table = NULL;
		rcu_read_unlock_sched();
	}
	return table;
}
