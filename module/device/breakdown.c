// SPDX-License-Identifier: GPL-2.0
/* Counting an I/O in a device's breakdowns, under the key that it has in each. */
#include "device/account.h"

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

void iolat_breakdown_add(struct iolat_dev *dev, const struct iolat_origin *origin,
			 const struct iolat_sample *io, u64 threshold_ns)
{
	unsigned long tables = READ_ONCE(dev->tables);
	const struct iolat_process *process = NULL;
	struct iolat_breakdown *table;
	struct iolat_process found;
	struct iolat_row *row;
	struct iolat_key key;

	if (!io->admit_ns)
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
		iolat_cell_add_any(row->cell[origin->op], READ_ONCE(row->percpu[origin->op]), io,
				   threshold_ns);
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
