// SPDX-License-Identifier: GPL-2.0
/* Allocating counters, and moving their counts. tally.h writes them, and read.c adds them up. */
#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "stats/budget.h"
#include "stats/counters.h"
#include "stats/kick.h"

struct iolat_kick iolat_promotion_kick;

static atomic64_t last_generation;

/*
 * No clock is sure to advance across a reboot, so generations count up from a
 * random number. It has 52 bits, so that a double holds a generation exactly.
 */
void iolat_counters_init(void)
{
	atomic64_set(&last_generation, get_random_u64() >> 12);
}

u64 iolat_next_generation(void)
{
	return atomic64_inc_return(&last_generation);
}

struct iolat_op_counters *iolat_counters_of(struct iolat_counters *counters, enum iolat_op which)
{
	struct iolat_fsync_counters *fsync = READ_ONCE(counters->fsync);

	if (which < IOLAT_NR_OPS)
		return &counters->op[which];
	return which == IOLAT_OP_FSYNC && fsync ? &fsync->op : NULL;
}

struct iolat_outlier_ring *iolat_counters_ring(struct iolat_counters *counters,
					       enum iolat_ring which)
{
	struct iolat_fsync_counters *fsync = READ_ONCE(counters->fsync);

	if (which == IOLAT_RING_FSYNC)
		return fsync ? &fsync->ring : NULL;
	return which == IOLAT_RING_FULL ? &counters->full_ring : &counters->total_ring;
}

static void init_op(struct iolat_op_counters *op, struct iolat_pool *pool)
{
	raw_spin_lock_init(&op->lock);
	op->shared.pool = pool;
	op->demand.sampled_at = jiffies;
}

struct iolat_counters *iolat_counters_alloc(void)
{
	struct iolat_counters *counters = iolat_vzalloc(sizeof(*counters));
	struct iolat_op_counters *op;
	unsigned int which;

	if (!counters)
		return NULL;

	counters->generation = iolat_next_generation();
	refcount_set(&counters->refs, 1);
	iolat_pool_init(&counters->pool);
	iolat_for_each_op(op, counters, which)
		init_op(op, &counters->pool);
	return counters;
}

/* It has one caller at a time. */
int iolat_counters_add_fsync(struct iolat_counters *counters)
{
	struct iolat_fsync_counters *fsync;

	if (counters->fsync)
		return 0;
	fsync = iolat_vzalloc(sizeof(*fsync));
	if (!fsync)
		return -ENOMEM;

	init_op(&fsync->op, &counters->pool);
	fsync->ring.callers = fsync->callers;
	/* This pairs with the READ_ONCE() of each user. */
	smp_store_release(&counters->fsync, fsync);
	return 0;
}

int iolat_counters_add_callers(struct iolat_counters *counters, bool on_io_path)
{
	struct iolat_caller *callers, **place = &counters->total_ring.callers;

	if (READ_ONCE(counters->full_ring.callers))
		return 0;
	if (on_io_path) {
		iolat_reserve_give(IOLAT_SPARE_CALLERS, (void **)place);
	} else {
		callers = iolat_vzalloc(IOLAT_CALLERS_BYTES);
		if (cmpxchg(place, NULL, callers))
			vfree(callers);
	}
	callers = READ_ONCE(*place);
	if (!callers)
		return -ENOMEM;
	/* Even if another CPU put the array in place, this one needs it in both rings on return. */
	smp_store_release(&counters->full_ring.callers, callers + IOLAT_OUTLIER_SLOTS);
	return 0;
}

static void counters_free(struct rcu_head *rcu)
{
	struct iolat_counters *counters = container_of(rcu, struct iolat_counters, rcu);
	struct iolat_op_counters *op;
	unsigned int which;

	iolat_for_each_op(op, counters, which) {
		iolat_block_put(iolat_op_block(op));
		iolat_block_put(op->retired);
	}
	iolat_pool_free(&counters->pool);
	vfree(counters->total_ring.callers);
	vfree(counters->fsync);
	vfree(counters);
}

void iolat_counters_put(struct iolat_counters *counters)
{
	if (refcount_dec_and_test(&counters->refs))
		call_rcu(&counters->rcu, counters_free);
}

void iolat_op_set_block(struct iolat_op_counters *op, struct iolat_block *block)
{
	raw_spin_lock(&op->lock);
	WRITE_ONCE(op->retired, iolat_op_block(op));
	rcu_assign_pointer(op->block, block);
	raw_spin_unlock(&op->lock);
}

static bool claim_rows(struct iolat_shared *shared, const struct iolat_block *block)
{
	unsigned int hist, row;
	unsigned long left;

	for (hist = 0; hist < IOLAT_NR_STORED; hist++)
		iolat_for_each_row(row, block->wanted[hist], left)
			if (!iolat_shared_row(shared, hist, row) &&
			    !iolat_shared_claim(shared, hist, row))
				return false;
	return true;
}

static void add_to_shared(struct iolat_shared *shared, const struct iolat_block *block,
			  const struct iolat_block_totals *totals)
{
	unsigned int hist, row, i;
	unsigned long left;
	const u64 *from;
	atomic64_t *to;

	atomic64_add(iolat_updates(totals->sum), &shared->updates);
	for (i = 0; i < IOLAT_NR_SUMS; i++)
		atomic64_add(totals->sum[i], &shared->sum[i]);
	for (hist = 0; hist < IOLAT_NR_STORED; hist++) {
		iolat_for_each_row(row, block->wanted[hist], left) {
			from = iolat_block_row(block, totals, hist, row);
			to = iolat_shared_row(shared, hist, row);
			for (i = 0; from && i < IOLAT_STEPS; i++)
				atomic64_add(from[i], &to[i]);
		}
	}
}

/* The block itself is left as it is, since a reader from before the fold may still be adding it. */
void iolat_op_fold(struct iolat_op_counters *op)
{
	static struct iolat_block_totals totals;
	struct iolat_block *block = op->retired;

	iolat_reserve_fill();
	iolat_block_read(block, cpu_possible_mask, &totals);

	raw_spin_lock(&op->lock);
	if (claim_rows(&op->shared, block)) {
		add_to_shared(&op->shared, block, &totals);
		WRITE_ONCE(op->retired, NULL);
	}
	raw_spin_unlock(&op->lock);
	if (op->retired)
		return;

	/* These updates did find a slot in a block. */
	op->shared_updates += iolat_updates(totals.sum);
	iolat_block_put(block);
}

bool iolat_counters_any_timed(struct iolat_counters *counters)
{
	unsigned int op;

	for (op = 0; op < IOLAT_NR_OPS; op++)
		if (atomic64_read(&counters->op[op].max_ns))
			return true;
	return false;
}
