// SPDX-License-Identifier: GPL-2.0
/*
 * Handing out per-CPU counters. Each op of a device can claim them, and so can each cell of a
 * breakdown by cgroup, process or user. A run ranks the claimants by their rate of I/O, with every
 * op above every cell, and gives counters to as many as the cap allows. It retires the counters of
 * the others, and folds those a grace period later.
 *
 * The ops have a run when the I/O path kicks for one, and every PERIOD while any has a block or
 * wants one. Only the runs that the sweep of reuse.c makes include the cells.
 *
 * Allocating can wait for I/O, so a run holds no lock that a disk or a reader could wait for.
 */
#include "control/control.h"

#define PERIOD (5 * HZ)
/* The delay bounds the cost of ops that keep asking for a block and are refused. */
#define KICK_DELAY (HZ / 10)

/* An op or a cell is busy at these rates. An op is judged over at least BUSY_MIN_IOS. */
#define BUSY_OP_IOPS 20
#define BUSY_CELL_IOPS 256
#define BUSY_MIN_IOS 128
/* A claimant that has not been busy for this long gives its counters back. */
#define QUIET_SECONDS 60U

/* Replacing a block here leaves 2^31 more I/Os on one CPU in which to get that done. */
#define WORN_UPDATES BIT_ULL(31)
/* A full block is replaced at this age, if more than one I/O in MISS_RATIO finds no slot. */
#define MIN_AGE (10 * HZ)
#define MISS_RATIO 64

/* Rates are ranked in the log-linear buckets that also serve for times: cells first, then ops. */
#define NR_RANKS (2 * IOLAT_TIME_BUCKETS)
#define NO_RANK (-1)

/* A claimant is either @op, or else the cell for @which in a @row of @table. */
struct claimant {
	struct iolat_demand *demand;
	s64 cost;
	struct iolat_op_counters *op;
	struct iolat_breakdown *table;
	struct iolat_row *row;
	enum iolat_op which;
};

typedef bool visit_fn(const struct claimant *claimant);

/**
 * struct plan - who is to have per-CPU counters after this run
 * @limit_bytes: the cap on per-CPU memory
 * @wanted: for each rank, the bytes that its claimants want, whether or not they have them
 * @held: for each rank, the bytes that they have
 * @all_held: the bytes that all claimants of this run have
 * @cutoff: claimants above this rank get counters, and those below it lose theirs
 * @spare: at @cutoff, so many more bytes are given; or if it is negative, taken back
 * @with_cells: the cells take part
 */
static struct plan {
	u64 limit_bytes;
	s64 wanted[NR_RANKS];
	s64 held[NR_RANKS];
	s64 all_held;
	int cutoff;
	s64 spare;
	bool with_cells;
} plan;

static DEFINE_MUTEX(plan_lock);

static bool has_counters(const struct claimant *c)
{
	return c->op ? !!iolat_op_block(c->op) : !!c->row->percpu[c->which];
}

static bool has_retired(const struct claimant *c)
{
	return c->op ? !!c->op->retired : !has_counters(c) && c->row->cell[c->which]->percpu;
}

static bool is_busy(const struct claimant *c)
{
	return c->demand->rate >= (c->op ? BUSY_OP_IOPS : BUSY_CELL_IOPS);
}

static void note_rate(const struct claimant *c, u32 updates, u32 elapsed)
{
	struct iolat_demand *demand = c->demand;

	demand->rate = min_t(u64, (u64)(updates - demand->updates) * HZ / elapsed, U32_MAX);
	demand->updates = updates;
	demand->sampled_at = jiffies;
	if (is_busy(c))
		demand->busy_at = demand->sampled_at;
}

static void sample_op(const struct claimant *c)
{
	struct iolat_op_counters *op = c->op;
	u64 shared = atomic64_read(&op->shared.updates), most = 0;
	u32 updates, ios, elapsed = jiffies - op->demand.sampled_at;
	struct iolat_block *block = iolat_op_block(op);

	/* Ops that compete for memory are rated over a second or more, so that bursts do not win. */
	if (elapsed < (block || op->is_refused ? HZ : 1))
		return;
	updates = shared + iolat_block_updates(block, &most);
	updates += iolat_block_updates(op->retired, &most);
	ios = updates - op->demand.updates;
	if (ios < BUSY_MIN_IOS && elapsed <= BUSY_MIN_IOS * HZ / BUSY_OP_IOPS)
		return;

	note_rate(c, updates, elapsed);
	op->needs_new_block = most >= WORN_UPDATES ||
			      (block && iolat_block_is_full(block) &&
			       (shared - op->shared_updates) * MISS_RATIO > ios &&
			       time_after(jiffies, op->block_at + MIN_AGE));
	op->shared_updates = shared;
}

static void sample_cell(const struct claimant *c)
{
	u64 updates = 0;

	BUILD_BUG_ON(IOLAT_CELL_UPDATES != 0);
	iolat_cell_read(c->row->cell[c->which], &updates, 1);
	note_rate(c, updates, HZ);
}

/* A row with per-CPU counters cannot be reused, so it must lose them in time for that. */
static unsigned int quiet_seconds_of_cell(const struct claimant *c)
{
	unsigned int i = c->row - c->table->rows, nr_keys = c->table->nr_keys;

	if (READ_ONCE(c->row->is_gone) || i == nr_keys + IOLAT_ROW_GONE ||
	    (i < nr_keys && iolat_row_is_retired(c->table, i)))
		return 0;
	return min_not_zero(iolat_breakdowns[c->table->by].idle_seconds, QUIET_SECONDS);
}

/* A claimant that has counters counts double, so that two like ones do not keep trading them. */
static int rank_of(const struct claimant *c)
{
	u32 quiet_time = (c->op ? QUIET_SECONDS : quiet_seconds_of_cell(c)) * HZ;
	const struct iolat_demand *demand = c->demand;
	bool has = has_counters(c);

	if (!quiet_time || (has ? demand->sampled_at - demand->busy_at > quiet_time : !is_busy(c)))
		return NO_RANK;
	return iolat_time_bucket((u64)demand->rate << has) + (c->op ? IOLAT_TIME_BUCKETS : 0);
}

/* Returns true if the claimant needs the rest of the run. */
static bool survey(const struct claimant *c)
{
	s64 held = has_counters(c) ? c->cost : 0;
	int rank;

	if (c->op)
		sample_op(c);
	else
		sample_cell(c);
	rank = rank_of(c);
	plan.all_held += held;
	if (rank != NO_RANK) {
		plan.wanted[rank] += c->cost;
		plan.held[rank] += held;
	}
	return held || has_retired(c) || rank != NO_RANK || (c->op && c->op->is_refused);
}

static void find_cutoff(void)
{
	s64 room = plan.limit_bytes - iolat_percpu_bytes() + plan.all_held;

	for (plan.cutoff = NR_RANKS - 1; plan.cutoff && plan.wanted[plan.cutoff] <= room;)
		room -= plan.wanted[plan.cutoff--];
	plan.spare = room - plan.held[plan.cutoff];
}

/* Retire the claimant's counters, if it has any. With @allocate, try to give it new ones. */
static void replace_counters(const struct claimant *c, bool allocate)
{
	if (c->op) {
		iolat_op_set_block(c->op, allocate ? iolat_block_alloc(plan.limit_bytes) : NULL);
		c->op->block_at = jiffies;
		c->op->needs_new_block = false;
	} else if (allocate) {
		/* Cells leave half of the cap free, so that an op seldom has to wait for memory. */
		iolat_row_add_percpu(c->table, c->row, c->which, plan.limit_bytes / 2);
	} else {
		WRITE_ONCE(c->row->percpu[c->which], NULL);
	}
}

/* Returns true if the claimant has retired counters. */
static bool retire(const struct claimant *c)
{
	int rank = rank_of(c);

	if (!has_counters(c) || has_retired(c))
		return has_retired(c);

	if (rank < plan.cutoff || (rank == plan.cutoff && plan.spare < 0))
		replace_counters(c, false);
	else if (c->op && c->op->needs_new_block)
		/* With no room for both, the op is on shared counters until the old block is freed. */
		replace_counters(c, true);
	if (rank == plan.cutoff && !has_counters(c))
		plan.spare += c->cost;
	return has_retired(c);
}

static bool fold(const struct claimant *c)
{
	if (!has_retired(c))
		return false;
	if (c->op)
		iolat_op_fold(c->op);
	else
		iolat_row_fold_percpu(c->table, c->row->cell[c->which]);
	return true;
}

static bool grant(const struct claimant *c)
{
	int rank = has_counters(c) ? NO_RANK : rank_of(c);

	if (!has_retired(c) &&
	    (rank > plan.cutoff || (rank == plan.cutoff && plan.spare >= c->cost))) {
		plan.spare -= rank == plan.cutoff ? c->cost : 0;
		replace_counters(c, true);
	}
	if (c->op)
		WRITE_ONCE(c->op->is_refused, rank != NO_RANK && !has_counters(c));
	return false;
}

/* These three call @visit for each of their claimants, and return whether any call was true. */
static bool visit_ops(visit_fn *visit)
{
	struct claimant c = { .cost = iolat_percpu_cost(sizeof(struct iolat_tally)) };
	struct iolat_counters *counters;
	struct iolat_dev *dev;
	unsigned int id, which;
	bool result = false;

	for (id = 0; (dev = iolat_dev_get_next(&id)); id++) {
		counters = iolat_dev_get_counters(dev);
		iolat_for_each_op(c.op, counters, which) {
			c.demand = &c.op->demand;
			result |= visit(&c);
		}
		/* A retired block must leave the fast path too, before its grace period begins. */
		raw_spin_lock(&dev->lock);
		iolat_update_fast_path(dev);
		raw_spin_unlock(&dev->lock);
		iolat_counters_put(counters);
		iolat_dev_put(dev);
		cond_resched();
	}
	return result;
}

static bool visit_cells(visit_fn *visit)
{
	struct claimant c = { .cost = iolat_percpu_cost(sizeof(struct iolat_cell_counts)) };
	struct iolat_cell *cell;
	unsigned int place, i;
	bool result = false;

	iolat_for_each_owner_table(c.table, place) {
		for (i = 0; i < c.table->nr_keys + IOLAT_NR_FIXED_ROWS; i++) {
			if (i < c.table->nr_keys && !atomic64_read(&c.table->keys[i]))
				continue;
			c.row = &c.table->rows[i];
			for (c.which = 0; c.which < IOLAT_NR_OPS; c.which++) {
				cell = READ_ONCE(c.row->cell[c.which]);
				c.demand = cell ? &cell->demand : NULL;
				result |= cell && visit(&c);
			}
			cond_resched();
		}
	}
	return result;
}

static bool visit_all(visit_fn *visit)
{
	bool result = visit_ops(visit);

	return (plan.with_cells && visit_cells(visit)) || result;
}

static void run(bool with_cells)
{
	mutex_lock(&plan_lock);
	memset(&plan, 0, sizeof(plan));
	plan.limit_bytes = (u64)READ_ONCE(iolat_params.max_memory_mb) << 20;
	plan.with_cells = with_cells && visit_cells(survey);
	if (visit_ops(survey) || plan.with_cells) {
		find_cutoff();
		if (visit_all(retire)) {
			synchronize_rcu();
			visit_all(fold);
		}
		visit_all(grant);
		iolat_kick_later(&iolat_promotion_kick, PERIOD);
	}
	mutex_unlock(&plan_lock);
}

void iolat_promote_with_cells(void)
{
	run(true);
}

static void promote_ops(void)
{
	run(false);
}

void iolat_promote_init(void)
{
	iolat_kick_init(&iolat_promotion_kick, promote_ops, KICK_DELAY);
}
