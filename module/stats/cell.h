/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counters of one op in one row of a breakdown. They are atomic, and a busy cell also has a
 * copy for each CPU. That copy leaves in the same two steps as the block of an op in counters.h.
 */
#ifndef _IOLAT_CELL_H
#define _IOLAT_CELL_H

#include "stats/tally.h"

enum iolat_cell_sum {
	IOLAT_CELL_UPDATES,
	IOLAT_CELL_BYTES,
	IOLAT_CELL_TOTAL_NS,
	IOLAT_CELL_UNTIMED,
	IOLAT_CELL_OUTLIERS,
	IOLAT_CELL_ADMIT_NS,
	IOLAT_CELL_WAITED_OUTLIERS, /* only the wait made them outliers */
	IOLAT_CELL_LIMITED_COUNT,
	IOLAT_CELL_LIMITED_NS,

	IOLAT_NR_CELL_SUMS
};

/* An I/O that did not wait is in the first histogram alone, and one that did is in the others. */
enum iolat_cell_hist {
	IOLAT_CELL_UNWAITED,
	IOLAT_CELL_TOTAL,
	IOLAT_CELL_ADMIT,
	IOLAT_CELL_FULL,

	IOLAT_NR_CELL_HISTS
};

/* The place of a histogram's first bucket. The sums come before the histograms. */
#define IOLAT_CELL_HIST(hist) (IOLAT_NR_CELL_SUMS + IOLAT_LOG2_BUCKETS * (hist))
#define IOLAT_NR_CELL_COUNTERS IOLAT_CELL_HIST(IOLAT_NR_CELL_HISTS)

struct iolat_cell_counts {
	u64 counter[IOLAT_NR_CELL_COUNTERS];
};

/**
 * struct iolat_cell - the I/O of one op that has one key
 * @counter: what was not counted in @percpu
 * @percpu: the copy of each CPU until it is folded, or NULL; under iolat_breakdown.lock
 * @demand: how busy it is
 */
struct iolat_cell {
	atomic64_t counter[IOLAT_NR_CELL_COUNTERS];
	struct iolat_cell_counts __percpu *percpu;
	struct iolat_demand demand;
} ____cacheline_aligned;

/* Add the first @nr counters of a cell to @counters. */
void iolat_cell_read(const struct iolat_cell *cell, u64 *counters, unsigned int nr);
/* Add the I/O that did not wait to the other histograms, so that those have all the I/O. */
void iolat_cell_complete(struct iolat_cell_counts *counts);
/* Add the first @nr counters of every CPU to @counters. */
void iolat_cell_read_percpu(const struct iolat_cell_counts __percpu *percpu, u64 *counters,
			    unsigned int nr);

/* The rest is the I/O path. It counts in @percpu, or in @cell if that is NULL. */
static __always_inline void iolat_cell_add(struct iolat_cell *cell,
					   struct iolat_cell_counts __percpu *percpu,
					   size_t counter, u64 amount)
{
	if (percpu)
		this_cpu_add(percpu->counter[counter], amount);
	else
		atomic64_add(amount, &cell->counter[counter]);
}

static __always_inline size_t iolat_cell_bucket(enum iolat_cell_hist hist, u64 ns)
{
	return IOLAT_CELL_HIST(hist) + __fls(min(ns, IOLAT_LAST_NS) | 1);
}

/* Count an I/O that was timed, did not wait and is no outlier. */
static __always_inline void iolat_cell_add_ordinary(struct iolat_cell *cell,
						    struct iolat_cell_counts __percpu *percpu,
						    u32 bytes, u64 ns)
{
	iolat_cell_add(cell, percpu, IOLAT_CELL_UPDATES, 1);
	iolat_cell_add(cell, percpu, IOLAT_CELL_BYTES, bytes);
	iolat_cell_add(cell, percpu, IOLAT_CELL_TOTAL_NS, ns);
	iolat_cell_add(cell, percpu, iolat_cell_bucket(IOLAT_CELL_UNWAITED, ns), 1);
}

/* Count any completion. */
void iolat_cell_add_any(struct iolat_cell *cell, struct iolat_cell_counts __percpu *percpu,
			const struct iolat_sample *io, u64 threshold_ns);

#endif /* _IOLAT_CELL_H */
