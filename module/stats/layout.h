/* SPDX-License-Identifier: GPL-2.0 */
/* What is counted for an op. The shared and the per-CPU counters both hold these figures. */
#ifndef _IOLAT_LAYOUT_H
#define _IOLAT_LAYOUT_H

#include <linux/atomic.h>

#include "iolat_buckets.h"

/*
 * Most I/O does not wait, and much of it is issued at once. Such an I/O has the same time in
 * several phases, and that time is stored only once. read.c adds these histograms up to the
 * phases that users see. It never subtracts, so no bucket runs backwards.
 */
enum iolat_stored {
	IOLAT_STORED_DIRECT, /* the only time of a request that spent none waiting or queued */
	IOLAT_STORED_TOTAL, /* of other I/O that did not wait */
	IOLAT_STORED_DISK,
	IOLAT_STORED_QUEUE,
	IOLAT_STORED_WAITED_TOTAL, /* this and the next two are of I/O that waited */
	IOLAT_STORED_ADMIT,
	IOLAT_STORED_FULL,

	IOLAT_NR_STORED
};

/*
 * The fast path adds only to sums in the first cache line, and to a size. No sum is stored that
 * others add up to: read.c works out the total and full times from their parts, which are in ns.
 */
enum iolat_sum {
	IOLAT_SUM_BYTES,
	IOLAT_SUM_DISK,
	IOLAT_SUM_QUEUE,
	IOLAT_SUM_UNSPLIT, /* the total time of I/O that has no issue time */
	IOLAT_SUM_ADMIT,
	IOLAT_SUM_ERRORS,
	IOLAT_SUM_UNTIMED,
	IOLAT_SUM_OUTLIERS,
	IOLAT_SUM_WAITED_OUTLIERS, /* only the wait made them outliers */
	IOLAT_SUM_LIMITED_COUNT,
	IOLAT_SUM_LIMITED_NS,
	IOLAT_SUM_SIZELESS, /* completions that were empty, or did not end their I/O */
	IOLAT_SUM_SIZE, /* a count for each power of two; read.c cuts this to IOLAT_SIZE_BUCKETS */

	IOLAT_NR_SUMS = IOLAT_SUM_SIZE + 32 - IOLAT_SIZE_SHIFT
};

/* An update is a completion of any kind. Each has either a size or none, so these count them. */
static inline u64 iolat_updates(const u64 sum[IOLAT_NR_SUMS])
{
	unsigned int i;
	u64 updates = 0;

	for (i = IOLAT_SUM_SIZELESS; i < IOLAT_NR_SUMS; i++)
		updates += READ_ONCE(sum[i]);
	return updates;
}

/*
 * A row is the IOLAT_STEPS buckets of one power of two. A device uses few of its rows, so a row
 * takes memory only once it has a count.
 */
#define IOLAT_TIME_ROWS (IOLAT_TIME_BUCKETS / IOLAT_STEPS)

/*
 * This is array[index], for the fast path. Distributions build with UBSAN, whose tests of subscripts
 * would add a third to that path. It has none for an array of unknown length. Sparse would lose
 * the address space in that cast.
 */
#ifdef __CHECKER__
#define iolat_at(array, index) ((array)[index])
#else
#define iolat_at(array, index) ((*(typeof(typeof(*(array))[]) *)(array))[index])
#endif

/* Visit each row whose bit is set in @rows. */
#define iolat_for_each_row(row, rows, left) \
	for ((left) = (rows); (left) && ((row) = __ffs(left), true); (left) &= (left)-1)

/* Counts stay exact without this memory, so it is not worth waking the OOM killer for. */
#define IOLAT_GFP_OPTIONAL (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

#endif /* _IOLAT_LAYOUT_H */
