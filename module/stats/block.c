// SPDX-License-Identifier: GPL-2.0
/* Allocating the per-CPU counters of an op, and adding them up. tally.h writes them. */
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "stats/block.h"
#include "stats/budget.h"

struct iolat_block iolat_no_block;

struct iolat_block *iolat_block_alloc(u64 limit_bytes)
{
	struct iolat_tally __percpu *tally = iolat_percpu_alloc(sizeof(*tally), limit_bytes);
	struct iolat_block *block = tally ? kzalloc(sizeof(*block), IOLAT_GFP_OPTIONAL) : NULL;

	BUILD_BUG_ON(sizeof(*tally) != SZ_4K || sizeof(*block) > SZ_4K);
	if (!block) {
		iolat_percpu_free(tally, sizeof(*tally));
		return NULL;
	}
	block->tally = tally;
	memset64((u64 *)block->slot, IOLAT_NO_SLOT, sizeof(block->slot) / sizeof(s64));
	refcount_set(&block->refs, 1);
	return block;
}

void iolat_block_put(struct iolat_block *block)
{
	if (!block || !refcount_dec_and_test(&block->refs))
		return;
	iolat_percpu_free(block->tally, sizeof(struct iolat_tally));
	kfree(block);
}

/* The fast path always adds a time that is not 0, so one cache line tells an idle CPU. */
static bool is_used(const struct iolat_tally *tally)
{
	return READ_ONCE(tally->nr_slow) || READ_ONCE(tally->sum[IOLAT_SUM_DISK]) ||
	       READ_ONCE(tally->sum[IOLAT_SUM_UNSPLIT]);
}

u64 iolat_block_updates(const struct iolat_block *block, u64 *most)
{
	const struct iolat_tally *tally;
	u64 updates, all = 0;
	unsigned int cpu;

	if (!block)
		return 0;
	for_each_possible_cpu(cpu) {
		tally = per_cpu_ptr(block->tally, cpu);
		updates = is_used(tally) ? iolat_updates(tally->sum) : 0;
		*most = max(*most, updates);
		all += updates;
	}
	return all;
}

/* On most CPUs, the rows of rare times are empty. A race at worst misses a count being added. */
static __always_inline bool has_counts(const u32 *row)
{
	const u64 *word = (const u64 *)row;

	/* This tests two buckets with each load. */
	return data_race(word[0] | word[1] | word[2] | word[3] | word[4] | word[5] | word[6] |
			 word[7]);
}

static void add_tally(struct iolat_block_totals *totals, const struct iolat_tally *tally)
{
	unsigned int first, i;

	for (i = 0; i < IOLAT_NR_SUMS; i++)
		totals->sum[i] += READ_ONCE(tally->sum[i]);
	for (first = 0; first < totals->nr_buckets; first += IOLAT_STEPS)
		if (has_counts(&tally->bucket[first]))
			for (i = first; i < first + IOLAT_STEPS; i++)
				totals->bucket[i] += READ_ONCE(tally->bucket[i]);
}

void iolat_block_read(const struct iolat_block *block, const struct cpumask *cpus,
		      struct iolat_block_totals *totals)
{
	const struct iolat_tally *tally;
	unsigned int cpu;

	totals->nr_buckets = min(atomic_read(&block->nr_wanted), IOLAT_SLOTS) * IOLAT_STEPS;
	memset(totals->sum, 0, sizeof(totals->sum));
	memset(totals->bucket, 0, totals->nr_buckets * sizeof(totals->bucket[0]));
	for_each_cpu(cpu, cpus) {
		tally = per_cpu_ptr(block->tally, cpu);
		if (!is_used(tally))
			continue;
		add_tally(totals, tally);
		cond_resched();
	}
}
