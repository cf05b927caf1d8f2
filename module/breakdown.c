// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "breakdown.h"

/* Bounds the search for a row. Past it, a key goes to the row "other". */
#define MAX_PROBES 32U

/* Powers of two. */
static const unsigned int keyed_rows[IOLAT_NR_BY] = {
	[IOLAT_BY_CGROUP] = 256,
	[IOLAT_BY_PARTITION] = 64,
	[IOLAT_BY_CLASS] = 4,
	[IOLAT_BY_OFFSET] = 128,
};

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

static u64 key_of(struct iolat_dev *dev, enum iolat_by by, const struct iolat_breakdown *table,
		  const struct iolat_origin *origin)
{
	/* A disk is freed through RCU, so the I/O path may still look at one that is going. */
	struct gendisk *disk = READ_ONCE(dev->disk);

	switch (by) {
	case IOLAT_BY_CGROUP:
		return iolat_bio_cgroup_id(origin->bio) ?: IOLAT_NONE;
	case IOLAT_BY_PARTITION:
		return disk && origin->bio ? iolat_partno(disk, origin->bio, origin->sector) :
					     IOLAT_NONE;
	case IOLAT_BY_CLASS:
		return class_of(origin);
	default:
		return origin->sector == IOLAT_NONE ? IOLAT_NONE :
						      origin->sector >> table->offset_shift;
	}
}

static struct iolat_row *row_of(struct iolat_breakdown *table, enum iolat_by by, u64 key)
{
	/* Other keys are small and dense. */
	unsigned int i, start = by == IOLAT_BY_CGROUP ? hash_64(key, 32) : key;
	struct iolat_row *row;
	u64 held;

	if (key == IOLAT_NONE)
		return &table->row[IOLAT_ROW_NONE];
	/* The device has grown since the scale was set. */
	if (by == IOLAT_BY_OFFSET && key >= keyed_rows[by])
		return &table->row[IOLAT_ROW_OTHER];

	for (i = 0; i < min(keyed_rows[by], MAX_PROBES); i++) {
		row = &table->row[IOLAT_ROW_FIRST_KEYED + ((start + i) & (keyed_rows[by] - 1))];
		held = atomic64_read(&row->key) ?: atomic64_cmpxchg(&row->key, 0, key + 1);
		if (!held || held == key + 1)
			return row;
	}
	return &table->row[IOLAT_ROW_OTHER];
}

static void add_to_row(struct iolat_row *row, const struct iolat_sample *io, bool outlier)
{
	u64 total = iolat_elapsed(io->start_ns, io->end_ns);

	if (!io->start_ns) {
		atomic64_inc(&row->untimed);
		return;
	}
	atomic64_add(total, &row->sum_ns);
	atomic64_inc(&row->bucket[min(iolat_log2(total | 1), IOLAT_LOG2_BUCKETS - 1U)]);
	if (outlier)
		atomic64_inc(&row->outliers);
}

void iolat_breakdown_add(struct iolat_dev *dev, const struct iolat_origin *origin, u32 bytes,
			 const struct iolat_sample *io, bool outlier)
{
	struct iolat_breakdown *table;
	struct iolat_row *row;
	unsigned int by;

	for (by = 0; by < IOLAT_NR_BY; by++) {
		table = rcu_dereference_sched(dev->breakdown[by]);
		if (!table)
			continue;
		row = row_of(table, by, key_of(dev, by, table, origin));
		atomic64_add(bytes, &row->bytes);
		if (io)
			add_to_row(row, io, outlier);
	}
}

static struct iolat_breakdown *table_alloc(struct iolat_dev *dev, enum iolat_by by)
{
	unsigned int noio, nr_rows = IOLAT_ROW_FIRST_KEYED + keyed_rows[by];
	sector_t per_row = DIV_ROUND_UP(get_capacity(dev->disk), keyed_rows[by]);
	struct iolat_breakdown *table;

	noio = memalloc_noio_save();
	table = kvzalloc(struct_size(table, row, nr_rows), GFP_KERNEL | __GFP_NOWARN);
	memalloc_noio_restore(noio);
	if (!table)
		return NULL;

	table->generation = iolat_next_generation();
	table->offset_shift = order_base_2(per_row);
	table->nr_rows = nr_rows;
	return table;
}

static void table_free(struct rcu_head *rcu)
{
	kvfree(container_of(rcu, struct iolat_breakdown, rcu));
}

static void table_replace(struct iolat_dev *dev, enum iolat_by by, struct iolat_breakdown *table)
{
	struct iolat_breakdown *old = iolat_dereference(dev->breakdown[by]);
	bool any = false;

	if (table)
		table->since_ns = ktime_get_ns();
	rcu_assign_pointer(dev->breakdown[by], table);
	if (old)
		call_rcu(&old->rcu, table_free);

	for (by = 0; by < IOLAT_NR_BY; by++)
		any |= !!rcu_access_pointer(dev->breakdown[by]);
	assign_bit(IOLAT_BROKEN_DOWN, &dev->flags, any);
}

int iolat_breakdown_get(struct iolat_dev *dev, enum iolat_by by)
{
	struct iolat_breakdown *table;

	if (by == IOLAT_BY_PARTITION && !IOLAT_BIOS_KNOW_PARTITION)
		return -EOPNOTSUPP;

	if (!dev->breakdown_users[by]) {
		table = table_alloc(dev, by);
		if (!table)
			return -ENOMEM;
		table_replace(dev, by, table);
	}
	dev->breakdown_users[by]++;
	return 0;
}

void iolat_breakdown_put(struct iolat_dev *dev, enum iolat_by by)
{
	if (!--dev->breakdown_users[by])
		table_replace(dev, by, NULL);
}

int iolat_breakdown_prepare(struct iolat_dev *dev)
{
	unsigned int by;

	for (by = 0; by < IOLAT_NR_BY; by++) {
		if (!dev->breakdown_users[by])
			continue;
		dev->next_breakdown[by] = table_alloc(dev, by);
		if (!dev->next_breakdown[by])
			return -ENOMEM;
	}
	return 0;
}

void iolat_breakdown_cancel(struct iolat_dev *dev)
{
	unsigned int by;

	for (by = 0; by < IOLAT_NR_BY; by++) {
		kvfree(dev->next_breakdown[by]);
		dev->next_breakdown[by] = NULL;
	}
}

void iolat_breakdown_begin(struct iolat_dev *dev)
{
	unsigned int by;

	for (by = 0; by < IOLAT_NR_BY; by++) {
		table_replace(dev, by, dev->next_breakdown[by]);
		dev->next_breakdown[by] = NULL;
	}
}
