/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A device's I/O split by cgroup, process and so on. Each I/O goes to exactly one row of each
 * table that is on, so the rows add up to the device.
 *
 * The first I/O with a new key takes a row, and the first of each op in a row takes a cell, which
 * has the counters. Both are claimed atomically, with no lock.
 *
 * A row is reused in two steps; control/reuse.c decides when. Retiring it hides its key from the
 * I/O path. A grace period later, its counts are folded into the row "gone", and it is free.
 *
 * One race is tolerated. If two CPUs bring the same new key at the moment that a row is freed,
 * the key can get two rows. Each I/O is still counted once, and the rows have different serials.
 */
#ifndef _IOLAT_ROWS_H
#define _IOLAT_ROWS_H

#include <linux/hash.h>

#include "compat/compat.h"
#include "stats/cell.h"
#include "stats/kick.h"

/**
 * struct iolat_row - the I/O that has one key
 * @cell: for each op that it has seen
 * @percpu: for each op, the per-CPU counters of its cell until they are retired, or NULL
 * @css: its cgroup, with a reference, until that is seen to have been removed
 * @process: its process, as of the latest I/O
 * @uses: how often it has been freed; under iolat_breakdown.lock
 * @is_gone: its cgroup or process no longer exists
 * @activity: one more than the updates of its cells, by which control/reuse.c notices I/O
 * @active_at: the jiffy at which it last did
 */
struct iolat_row {
	struct iolat_cell *cell[IOLAT_NR_OPS];
	struct iolat_cell_counts __percpu *percpu[IOLAT_NR_OPS];
	struct cgroup_subsys_state *css;
	struct iolat_process process;
	u32 uses;
	bool is_gone;
	u64 activity;
	unsigned long active_at;
};

/* The rows that have no key. They have all their cells from the start. */
enum { IOLAT_ROW_NONE, IOLAT_ROW_OTHER, IOLAT_ROW_GONE, IOLAT_NR_FIXED_ROWS };

#define IOLAT_MAX_CELLS 512
/* A key that finds no row in this many tries goes to the row "other". */
#define IOLAT_MAX_PROBES 128U

/**
 * struct iolat_breakdown - the table of one breakdown on one device
 * @keys: for each of @rows, 0 if it is free, or else its key plus one and a bit if it is retired
 * @rows: @nr_keys rows, and then the fixed ones
 * @nr_keys: a power of two
 * @by: the breakdown
 * @hash_factor: spreads the keys over @rows; see iolat_first_probe()
 * @offset_shift: from a sector to its key
 * @has_retired: a row has been retired
 * @generation: changes when the table is replaced
 * @since_ns: when it began counting
 * @rcu: for freeing
 * @lock: held to read a row that can be reused, and to fold counts; the I/O path never takes it
 * @refs: one for its device, and one for the sweep while that is at this table
 * @nr_folded: how many rows have been folded; under @lock
 * @reading_until: a reader asks that nothing be folded before this jiffy, or 0; under @lock
 * @nr_used: how many keys have rows
 * @used_cells: which of @cells are taken
 * @cells: those for the keys, and then those of the fixed rows
 */
struct iolat_breakdown {
	atomic64_t *keys;
	struct iolat_row *rows;
	unsigned int nr_keys;
	enum iolat_by by;
	u64 hash_factor;
	unsigned int offset_shift;
	bool has_retired;
	u64 generation;
	u64 since_ns;
	struct rcu_head rcu;

	raw_spinlock_t lock ____cacheline_aligned;
	refcount_t refs;
	u64 nr_folded;
	unsigned long reading_until;
	atomic_t nr_used;
	DECLARE_BITMAP(used_cells, IOLAT_MAX_CELLS);
	struct iolat_cell cells[];
};

/* What an I/O is filed under. */
struct iolat_key {
	u64 value; /* below 2^63 - 1, or IOLAT_NONE */
	struct cgroup_subsys_state *css; /* if the value is a cgroup's id */
	const struct iolat_process *process; /* if the value is a process's key */
};

/* The sweep of control/reuse.c. A table whose rows can be reused kicks it when it is crowded. */
extern struct iolat_kick iolat_crowded_kick;

/* @capacity is in sectors, and sets the scale of the breakdown by offset. */
struct iolat_breakdown *iolat_rows_alloc(enum iolat_by by, sector_t capacity);
/* @table may be NULL. It is freed an RCU grace period after its last reference has gone. */
void iolat_rows_put(struct iolat_breakdown *table);

/*
 * For the I/O path, when @row from iolat_row_of() is not ready. Returns the row of the key, with
 * a cell for @op. That may be the row "other".
 */
struct iolat_row *iolat_rows_prepare(struct iolat_breakdown *table, struct iolat_row *row,
				     const struct iolat_key *key, enum iolat_op op);

static __always_inline unsigned int iolat_first_probe(const struct iolat_breakdown *table, u64 key)
{
	return (key * table->hash_factor >> 32) & (table->nr_keys - 1);
}

/* A freed row leaves a hole, so a key is looked for to the end of its window. */
static __always_inline struct iolat_row *iolat_row_of(struct iolat_breakdown *table, u64 key)
{
	unsigned int n = 0, i = iolat_first_probe(table, key);

	if (unlikely(key == IOLAT_NONE))
		return &table->rows[table->nr_keys + IOLAT_ROW_NONE];
	/* Pairs with iolat_row_fold(). */
	while (unlikely(atomic64_read_acquire(&table->keys[i]) != key + 1)) {
		if (++n == min(table->nr_keys, IOLAT_MAX_PROBES))
			return NULL;
		i = (i + 1) & (table->nr_keys - 1);
	}
	return &table->rows[i];
}

/* Tells whether @row, which may be NULL, can count an I/O as it is. */
static __always_inline bool iolat_row_is_ready(const struct iolat_row *row, enum iolat_op op,
					       const struct iolat_process *process)
{
	return likely(row && READ_ONCE(row->cell[op]) && !READ_ONCE(row->is_gone) &&
		      (!process || iolat_process_equal(&row->process, process)));
}

/* Add the first @nr counters of the ops in the mask @ops to @counters. */
void iolat_row_read(const struct iolat_row *row, unsigned int ops, u64 *counters, unsigned int nr);
/* Returns IOLAT_NONE if row @i is free. */
u64 iolat_row_key(const struct iolat_breakdown *table, unsigned int i);
bool iolat_row_is_retired(const struct iolat_breakdown *table, unsigned int i);

/* Tells whether more than @eighths of the keys or of the cells are in use. */
bool iolat_rows_exceed(const struct iolat_breakdown *table, unsigned int keys, unsigned int cells,
		       unsigned int eighths);
#define IOLAT_CROWDED_EIGHTHS 5

/* The rest is for the sweep alone, so only one task ever rearranges a table. */

/* Give a cell per-CPU counters, if there is memory. This may wait for I/O. */
void iolat_row_add_percpu(struct iolat_breakdown *table, struct iolat_row *row, enum iolat_op op,
			  u64 limit_bytes);
/* Call this a grace period after they were retired, by clearing iolat_row.percpu. */
void iolat_row_fold_percpu(struct iolat_breakdown *table, struct iolat_cell *cell);
/* The row must have no per-CPU counters. */
void iolat_row_retire(struct iolat_breakdown *table, unsigned int i);
/* Call this a grace period later. Returns false if a reader has asked for time. */
bool iolat_row_fold(struct iolat_breakdown *table, unsigned int i);

#endif /* _IOLAT_ROWS_H */
