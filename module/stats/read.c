// SPDX-License-Identifier: GPL-2.0
/*
 * Adding up the counters of an op. Writers are not held up, so an I/O that completes meanwhile may
 * be in some counters and not yet in others. The next read has all of it.
 *
 * A reader skips the CPUs and the rows that have counted nothing, and writes to no cache line that
 * the I/O path uses.
 */
#include "stats/read.h"

#define PHASE(name) BIT(IOLAT_PHASE_##name)

/* For each stored histogram, the phases in which its I/O took that time, and those that took 0. */
static const struct {
	unsigned long same;
	unsigned long zero;
} phases_of[IOLAT_NR_STORED] = {
	[IOLAT_STORED_DIRECT] = { PHASE(TOTAL) | PHASE(DISK) | PHASE(FULL),
				  PHASE(QUEUE) | PHASE(ADMIT) },
	[IOLAT_STORED_TOTAL] = { PHASE(TOTAL) | PHASE(FULL), PHASE(ADMIT) },
	[IOLAT_STORED_DISK] = { PHASE(DISK) },
	[IOLAT_STORED_QUEUE] = { PHASE(QUEUE) },
	[IOLAT_STORED_WAITED_TOTAL] = { PHASE(TOTAL) },
	[IOLAT_STORED_ADMIT] = { PHASE(ADMIT) },
	[IOLAT_STORED_FULL] = { PHASE(FULL) },
};

static void add_row(struct iolat_totals *totals, enum iolat_stored hist, unsigned int row,
		    const u64 *counts)
{
	unsigned int phase, i;
	u64 *to, count = 0;

	for (i = 0; i < IOLAT_STEPS; i++)
		count += counts[i];
	for_each_set_bit(phase, &phases_of[hist].same, IOLAT_NR_ALL_PHASES) {
		to = iolat_hist_row(&totals->time[phase], row);
		for (i = 0; i < IOLAT_STEPS; i++)
			to[i] += counts[i];
	}
	for_each_set_bit(phase, &phases_of[hist].zero, IOLAT_NR_ALL_PHASES)
		iolat_hist_row(&totals->time[phase], 0)[0] += count;
}

static void add_shared(struct iolat_totals *totals, const struct iolat_shared *shared)
{
	unsigned int hist, row, i;
	u64 counts[IOLAT_STEPS];
	const atomic64_t *from;
	unsigned long left;

	for (i = 0; i < IOLAT_NR_SUMS; i++)
		totals->sum[i] += atomic64_read(&shared->sum[i]);
	for (hist = 0; hist < IOLAT_NR_STORED; hist++) {
		iolat_for_each_row(row, READ_ONCE(shared->wanted[hist]), left) {
			from = iolat_shared_row(shared, hist, row);
			if (!from)
				continue;
			for (i = 0; i < IOLAT_STEPS; i++)
				counts[i] = atomic64_read(&from[i]);
			add_row(totals, hist, row, counts);
		}
	}
}

static void add_block(struct iolat_totals *totals, const struct iolat_block *block,
		      const struct iolat_block_totals *from)
{
	unsigned int hist, row, i;
	unsigned long left;
	const u64 *counts;

	for (i = 0; i < IOLAT_NR_SUMS; i++)
		totals->sum[i] += from->sum[i];
	for (hist = 0; hist < IOLAT_NR_STORED; hist++) {
		iolat_for_each_row(row, READ_ONCE(block->wanted[hist]), left) {
			counts = iolat_block_row(block, from, hist, row);
			if (counts)
				add_row(totals, hist, row, counts);
		}
	}
}

static void derive_sums(struct iolat_hist *time, u64 *sum)
{
	u64 total = sum[IOLAT_SUM_QUEUE] + sum[IOLAT_SUM_DISK] + sum[IOLAT_SUM_UNSPLIT];
	unsigned int i, last_size = IOLAT_SUM_SIZE + IOLAT_SIZE_BUCKETS - 1;

	time[IOLAT_PHASE_TOTAL].sum_ns = total;
	time[IOLAT_PHASE_DISK].sum_ns = sum[IOLAT_SUM_DISK];
	time[IOLAT_PHASE_QUEUE].sum_ns = sum[IOLAT_SUM_QUEUE];
	time[IOLAT_PHASE_ADMIT].sum_ns = sum[IOLAT_SUM_ADMIT];
	time[IOLAT_PHASE_FULL].sum_ns = sum[IOLAT_SUM_ADMIT] + total;
	for (i = IOLAT_NR_SUMS - 1; i > last_size; i--) {
		sum[last_size] += sum[i];
		sum[i] = 0;
	}
}

static struct iolat_block *get_block(struct iolat_block *block)
{
	if (block)
		refcount_inc(&block->refs);
	return block;
}

void iolat_op_read_part(struct iolat_op_counters *op, bool with_shared, const struct cpumask *cpus,
			struct iolat_totals *totals, struct iolat_block_totals *scratch)
{
	struct iolat_block *blocks[2];
	unsigned int phase, i;

	memset(totals->sum, 0, sizeof(totals->sum));
	for (phase = 0; phase < IOLAT_NR_ALL_PHASES; phase++)
		iolat_hist_init(&totals->time[phase]);
	/* Every op starts on the shared counters, and most ops of most devices never do. */
	if (!atomic64_read(&op->shared.updates))
		return;

	raw_spin_lock(&op->lock);
	if (with_shared)
		add_shared(totals, &op->shared);
	blocks[0] = get_block(rcu_dereference_protected(op->block, lockdep_is_held(&op->lock)));
	blocks[1] = get_block(op->retired);
	raw_spin_unlock(&op->lock);

	for (i = 0; i < ARRAY_SIZE(blocks); i++) {
		if (!blocks[i])
			continue;
		iolat_block_read(blocks[i], cpus, scratch);
		add_block(totals, blocks[i], scratch);
		iolat_block_put(blocks[i]);
	}
	derive_sums(totals->time, totals->sum);
}
