/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adding one I/O to the tallies of an op. This is the I/O path: it runs in any context
 * and must not sleep, allocate, lock or log.
 */
#ifndef _IOLAT_TALLY_H
#define _IOLAT_TALLY_H

#include <linux/percpu.h>

#include "stats/counters.h"

/* A shorter wait is only the CPU time of the block layer, and counts as 0. */
#define IOLAT_MIN_WAIT_NS 4000

/**
 * struct iolat_sample - one completed I/O
 * @start_ns: when it was created, or 0 if that is unknown
 * @issue_ns: when it was last given to the driver, or 0
 * @end_ns: when it completed
 * @bytes: the bytes that have not been counted by iolat_tally_partial()
 * @size: its whole size
 * @failed: it ended with an error
 * @admit_ns: how long it waited before @start_ns; 0, or at least IOLAT_MIN_WAIT_NS
 * @limited_ns: the part of that wait which io.max caused
 */
struct iolat_sample {
	u64 start_ns;
	u64 issue_ns;
	u64 end_ns;
	u32 bytes;
	u32 size;
	bool failed;
	u64 admit_ns;
	u64 limited_ns;
};

/* Stamps come from several CPUs and from cached clocks, so they can be out of order. */
static __always_inline u64 iolat_elapsed(u64 from_ns, u64 to_ns)
{
	s64 ns = to_ns - from_ns;

	return ns > 0 ? ns : 0;
}

/* This is the slow path, which can count any I/O. */
void iolat_tally_io(struct iolat_op_counters *op, const struct iolat_sample *io, u64 threshold_ns);
/* Count the bytes and the error of a completion that does not end its I/O. */
void iolat_tally_partial(struct iolat_op_counters *op, u32 bytes, bool failed);

/*
 * The rest is the fast path, which nearly every I/O takes. Such an I/O succeeded, has not waited,
 * and is neither an outlier nor the slowest so far, and its rows have slots in the op's block.
 * The functions return false if they have not counted the I/O, and it needs the slow path.
 *
 * A completion can interrupt another on the same CPU, which a plain increment would not survive.
 */

static __always_inline bool iolat_is_ordinary(struct iolat_op_counters *op, u64 total)
{
	/* The limit may be changing. Without READ_ONCE(), the test compiles to one instruction. */
	return likely(total <= data_race(op->fast_limit_ns));
}

/*
 * Find the bucket of a time from IOLAT_STEPS to IOLAT_LAST_NS in a block. Distributions build with
 * UBSAN, which cannot see those bounds and would add a third to the fast path. So these three
 * functions mask the shift, which is free, and use pointers instead of subscripts.
 */
static __always_inline bool iolat_find_bucket(const struct iolat_block *block,
					      enum iolat_stored hist, u64 ns, long *index)
{
	size_t shift = __fls(ns) - IOLAT_STEP_BITS;

	/* The row may be getting its slot. The shifted time is the step with a leading one. */
	*index = data_race(*(block->slot[hist] + shift + 1)) + (ns >> (shift & 63));
	return likely(*index >= 0);
}

static __always_inline void iolat_add_time(struct iolat_tally __percpu *tally,
					   enum iolat_stored hist, long index, u64 ns)
{
	this_cpu_add(tally->sum[IOLAT_SUM_TIME + hist], ns);
	this_cpu_inc(*(tally->bucket + index - IOLAT_STEPS));
}

static __always_inline void iolat_add_size(struct iolat_tally __percpu *tally, size_t bytes,
					   size_t bucket)
{
	this_cpu_inc(tally->sum[IOLAT_SUM_UPDATES]);
	this_cpu_add(tally->sum[IOLAT_SUM_BYTES], bytes);
	this_cpu_inc(*(tally->sum + IOLAT_SUM_SIZE + bucket));
}

/* Count an I/O that has one time: @hist is IOLAT_STORED_DIRECT, or for a bio IOLAT_STORED_TOTAL. */
static __always_inline bool iolat_tally_one_time(struct iolat_op_counters *op,
						 struct iolat_block *block, enum iolat_stored hist,
						 u64 ns, size_t bytes, size_t size_bucket)
{
	struct iolat_tally __percpu *tally;
	long index;

	if (unlikely(ns < IOLAT_STEPS) || !iolat_is_ordinary(op, ns) ||
	    !iolat_find_bucket(block, hist, ns, &index))
		return false;

	tally = block->tally;
	iolat_add_size(tally, bytes, size_bucket);
	iolat_add_time(tally, hist, index, ns);
	return true;
}

static __always_inline bool iolat_tally_three_times(struct iolat_op_counters *op,
						    struct iolat_block *block, s64 queue, s64 disk,
						    size_t bytes)
{
	long total_index, disk_index, queue_index;
	struct iolat_tally __percpu *tally;
	u64 total = (u64)queue + disk;

	if (unlikely(queue < IOLAT_STEPS) || unlikely(disk < IOLAT_STEPS) ||
	    !iolat_is_ordinary(op, total) ||
	    !iolat_find_bucket(block, IOLAT_STORED_TOTAL, total, &total_index) ||
	    !iolat_find_bucket(block, IOLAT_STORED_DISK, disk, &disk_index) ||
	    !iolat_find_bucket(block, IOLAT_STORED_QUEUE, queue, &queue_index))
		return false;

	tally = block->tally;
	iolat_add_time(tally, IOLAT_STORED_TOTAL, total_index, total);
	iolat_add_time(tally, IOLAT_STORED_DISK, disk_index, disk);
	iolat_add_time(tally, IOLAT_STORED_QUEUE, queue_index, queue);
	iolat_add_size(tally, bytes, __fls(bytes) - IOLAT_SIZE_SHIFT);
	return true;
}

/*
 * @bytes must be whole sectors and below 32 MiB. A missing stamp is 0. It gives a time that is
 * negative or as long as the uptime, and is refused like a stamp that is out of order.
 */
static __always_inline bool iolat_tally_request(struct iolat_op_counters *op, u64 start_ns,
						u64 issue_ns, u64 end_ns, size_t bytes)
{
	struct iolat_block *block = rcu_dereference_sched(op->block);

	if (unlikely(!block))
		return false;
	if (issue_ns == start_ns)
		return iolat_tally_one_time(op, block, IOLAT_STORED_DIRECT, end_ns - start_ns,
					    bytes, __fls(bytes) - IOLAT_SIZE_SHIFT);
	return iolat_tally_three_times(op, block, issue_ns - start_ns, end_ns - issue_ns, bytes);
}

static __always_inline bool iolat_tally_bio(struct iolat_op_counters *op, u64 start_ns, u64 end_ns,
					    u32 bytes)
{
	struct iolat_block *block = rcu_dereference_sched(op->block);

	return likely(block && bytes) &&
	       iolat_tally_one_time(op, block, IOLAT_STORED_TOTAL, end_ns - start_ns, bytes,
				    iolat_size_bucket(bytes));
}

#endif /* _IOLAT_TALLY_H */
