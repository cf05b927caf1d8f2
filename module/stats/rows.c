// SPDX-License-Identifier: GPL-2.0
/* The table of rows behind a breakdown. */
#include <linux/vmalloc.h>

#include "stats/budget.h"
#include "stats/rows.h"
#include "stats/tables.h"

#define RETIRED BIT_ULL(63)

struct iolat_kick iolat_crowded_kick;

static struct iolat_row *fixed_row(struct iolat_breakdown *table, unsigned int which)
{
	return &table->rows[table->nr_keys + which];
}

static struct iolat_row *claim_row(struct iolat_breakdown *table, const struct iolat_key *key)
{
	unsigned int n, i = iolat_first_probe(table, key->value);
	u64 held;

	/* The device has grown since the scale was set. */
	if (table->by == IOLAT_BY_OFFSET && key->value >= table->nr_keys)
		return NULL;
	/* A removed cgroup can still write back. If it got a new row, its counts would go back. */
	if (key->css && READ_ONCE(table->has_retired) && !iolat_css_is_online(key->css))
		return NULL;

	for (n = 0; n < min(table->nr_keys, IOLAT_MAX_PROBES);
	     n++, i = (i + 1) & (table->nr_keys - 1)) {
		/* Pairs with iolat_row_fold(). */
		held = atomic64_read_acquire(&table->keys[i]) ?:
			       atomic64_cmpxchg(&table->keys[i], 0, key->value + 1);
		if (held == key->value + 1)
			return &table->rows[i];
		if (held)
			continue;

		atomic_inc(&table->nr_used);
		if (key->css && iolat_css_tryget(key->css))
			WRITE_ONCE(table->rows[i].css, key->css);
		else if (key->css)
			WRITE_ONCE(table->rows[i].is_gone, true);
		return &table->rows[i];
	}
	return NULL;
}

bool iolat_rows_exceed(const struct iolat_breakdown *table, unsigned int keys, unsigned int cells,
		       unsigned int eighths)
{
	return 8 * keys > eighths * table->nr_keys ||
	       8 * cells > eighths * iolat_breakdowns[table->by].nr_cells;
}

static noinline bool claim_cell(struct iolat_breakdown *table, struct iolat_row *row,
				enum iolat_op op)
{
	const struct iolat_breakdown_info *info = &iolat_breakdowns[table->by];
	unsigned int i;

	for_each_clear_bit(i, table->used_cells, info->nr_cells) {
		if (test_and_set_bit(i, table->used_cells))
			continue;
		if (cmpxchg(&row->cell[op], NULL, &table->cells[i]))
			clear_bit(i, table->used_cells);
		if (info->names_owners &&
		    iolat_rows_exceed(table, atomic_read(&table->nr_used),
				      bitmap_weight(table->used_cells, info->nr_cells),
				      IOLAT_CROWDED_EIGHTHS))
			iolat_kick(&iolat_crowded_kick);
		return true;
	}
	return false;
}

/* A cgroup keeps its id, but gets another css, when the io controller is switched off and on. */
static noinline void revive(struct iolat_row *row, struct cgroup_subsys_state *css)
{
	if (!iolat_css_is_online(css) || !iolat_css_tryget(css))
		return;
	/* A row that still holds its old css stays gone, so that the next I/O tries again. */
	if (cmpxchg(&row->css, NULL, css)) {
		iolat_css_put(css);
		return;
	}
	/*
	 * If the css has just gone offline, this store may undo the one in observe(), so the css
	 * is tested again. Even if observe() drops the row's reference, RCU keeps the css alive.
	 */
	smp_store_mb(row->is_gone, false);
	if (!iolat_css_is_online(css))
		WRITE_ONCE(row->is_gone, true);
}

struct iolat_row *iolat_rows_prepare(struct iolat_breakdown *table, struct iolat_row *row,
				     const struct iolat_key *key, enum iolat_op op)
{
	struct iolat_row *other = fixed_row(table, IOLAT_ROW_OTHER);

	row = row ?: claim_row(table, key) ?: other;
	/* A process can change its name. A reader that races with that may see a mix of both. */
	if (key->process && unlikely(!iolat_process_equal(&row->process, key->process)) &&
	    row < fixed_row(table, 0))
		row->process = *key->process;

	if (key->css && unlikely(READ_ONCE(row->is_gone)))
		revive(row, key->css);

	return READ_ONCE(row->cell[op]) || claim_cell(table, row, op) ? row : other;
}

void iolat_row_read(const struct iolat_row *row, unsigned int ops, u64 *counters, unsigned int nr)
{
	const struct iolat_cell *cell;
	unsigned int op;

	for (op = 0; op < IOLAT_NR_OPS; op++) {
		cell = ops & BIT(op) ? READ_ONCE(row->cell[op]) : NULL;
		if (cell)
			iolat_cell_read(cell, counters, nr);
	}
}

u64 iolat_row_key(const struct iolat_breakdown *table, unsigned int i)
{
	return (atomic64_read(&table->keys[i]) & ~RETIRED) - 1;
}

bool iolat_row_is_retired(const struct iolat_breakdown *table, unsigned int i)
{
	return atomic64_read(&table->keys[i]) & RETIRED;
}

void iolat_row_retire(struct iolat_breakdown *table, unsigned int i)
{
	WRITE_ONCE(table->has_retired, true);
	/* Whoever misses the key from now on must see the flag. */
	atomic64_fetch_or(RETIRED, &table->keys[i]);
}

static void fold_cell(struct iolat_breakdown *table, struct iolat_cell *cell, enum iolat_op op)
{
	struct iolat_cell *gone = fixed_row(table, IOLAT_ROW_GONE)->cell[op];
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(cell->counter); n++)
		atomic64_add(atomic64_xchg(&cell->counter[n], 0), &gone->counter[n]);
	cell->demand = (struct iolat_demand){};
	clear_bit_unlock(cell - table->cells, table->used_cells);
}

bool iolat_row_fold(struct iolat_breakdown *table, unsigned int i)
{
	struct iolat_row *row = &table->rows[i];
	struct cgroup_subsys_state *css = row->css;
	unsigned int op;

	raw_spin_lock(&table->lock);
	if (table->reading_until && time_before(jiffies, table->reading_until)) {
		raw_spin_unlock(&table->lock);
		return false;
	}
	table->reading_until = 0;
	for (op = 0; op < IOLAT_NR_OPS; op++)
		if (row->cell[op])
			fold_cell(table, row->cell[op], op);
	*row = (struct iolat_row){ .uses = row->uses + 1 };
	table->nr_folded++;
	atomic_dec(&table->nr_used);
	atomic64_set_release(&table->keys[i], 0);
	raw_spin_unlock(&table->lock);

	if (css)
		iolat_css_put(css);
	return true;
}

void iolat_row_add_percpu(struct iolat_breakdown *table, struct iolat_row *row, enum iolat_op op,
			  u64 limit_bytes)
{
	struct iolat_cell_counts __percpu *percpu =
		iolat_percpu_alloc(sizeof(*percpu), limit_bytes);

	raw_spin_lock(&table->lock);
	row->cell[op]->percpu = percpu;
	raw_spin_unlock(&table->lock);
	/* Other CPUs must see the counters zeroed. This pairs with the I/O path's READ_ONCE(). */
	smp_store_release(&row->percpu[op], percpu);
}

/* The retired counters no longer change, so they are added up before the lock is taken. */
void iolat_row_fold_percpu(struct iolat_breakdown *table, struct iolat_cell *cell)
{
	struct iolat_cell_counts __percpu *percpu = cell->percpu;
	static struct iolat_cell_counts sum;
	unsigned int i;

	memset(&sum, 0, sizeof(sum));
	iolat_cell_read_percpu(percpu, sum.counter, IOLAT_NR_CELL_COUNTERS);

	raw_spin_lock(&table->lock);
	for (i = 0; i < IOLAT_NR_CELL_COUNTERS; i++)
		atomic64_add(sum.counter[i], &cell->counter[i]);
	cell->percpu = NULL;
	raw_spin_unlock(&table->lock);
	iolat_percpu_free(percpu, sizeof(*percpu));
}

struct iolat_breakdown *iolat_rows_alloc(enum iolat_by by, sector_t capacity)
{
	const struct iolat_breakdown_info *info = &iolat_breakdowns[by];
	unsigned int nr_cells = info->nr_cells + IOLAT_NR_FIXED_ROWS * IOLAT_NR_OPS;
	unsigned int i, nr_rows = info->nr_keys + IOLAT_NR_FIXED_ROWS;
	struct iolat_breakdown *table;

	table = iolat_vzalloc(struct_size(table, cells, nr_cells) + nr_rows * sizeof(*table->rows) +
			      info->nr_keys * sizeof(*table->keys));
	if (!table)
		return NULL;

	table->keys = (atomic64_t *)&table->cells[nr_cells];
	table->rows = (struct iolat_row *)&table->keys[info->nr_keys];
	table->nr_keys = info->nr_keys;
	table->by = by;
	/* The keys of the other breakdowns are small and dense, and their rows stay in order. */
	table->hash_factor = info->names_owners ? GOLDEN_RATIO_64 : BIT_ULL(32);
	table->offset_shift = order_base_2(DIV_ROUND_UP(capacity, info->nr_keys));
	table->generation = iolat_next_generation();
	raw_spin_lock_init(&table->lock);
	refcount_set(&table->refs, 1);
	for (i = 0; i < IOLAT_NR_FIXED_ROWS * IOLAT_NR_OPS; i++)
		fixed_row(table, i / IOLAT_NR_OPS)->cell[i % IOLAT_NR_OPS] =
			&table->cells[info->nr_cells + i];
	return table;
}

static void free_table(struct rcu_head *rcu)
{
	struct iolat_breakdown *table = container_of(rcu, struct iolat_breakdown, rcu);
	struct iolat_row *row;
	unsigned int op;

	for (row = table->rows; row < fixed_row(table, IOLAT_NR_FIXED_ROWS); row++) {
		if (row->css)
			iolat_css_put(row->css);
		for (op = 0; op < IOLAT_NR_OPS; op++)
			if (row->cell[op])
				iolat_percpu_free(row->cell[op]->percpu,
						  sizeof(struct iolat_cell_counts));
	}
	vfree(table);
}

void iolat_rows_put(struct iolat_breakdown *table)
{
	if (table && refcount_dec_and_test(&table->refs))
		call_rcu(&table->rcu, free_table);
}
