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
 * @bytes: the bytes that no partial completion has counted
 * @size: its whole size
 * @failed: it ended with an error
 * @is_partial: the completion does not end its I/O, and has only @bytes and @failed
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
	bool is_partial;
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

/*
 * The rest is the fast path, which nearly every I/O takes. Such an I/O succeeded, has not waited,
 * and is neither an outlier nor the slowest so far, and its rows have slots in the op's block.
 * The functions return false if they have not counted the I/O, and it needs the slow path.
 *
 * A completion can interrupt another on the same CPU, which a plain increment would not survive.
 */

/* For the plain C below, compilers give x86 one instruction more: a copy of @ns, and a load. */
#ifdef __x86_64__
static __always_inline u64 iolat_times_steps(u64 ns)
{
	asm("imul %2, %1, %0" : "=r"(ns) : "r"(ns), "i"(IOLAT_STEPS) : "cc");
	return ns;
}

static __always_inline u64 iolat_or_u16(u64 bits, const u16 *more)
{
	asm("orw %w1, %w0" : "+r"(bits) : "g"(*more) : "cc");
	return bits;
}
#else
#define iolat_times_steps(ns) ((ns) << IOLAT_STEP_BITS)
#define iolat_or_u16(bits, more) ((bits) | *(more))
#endif

/* @ns must not be 0. The index is one row too high, as the shifted time keeps its leading one. */
static __always_inline bool iolat_find_bucket(const struct iolat_block *block,
					      enum iolat_stored hist, u64 ns, s64 *index)
{
	size_t top = __fls(ns);
	/* The mask costs nothing, and spares a test by UBSAN. */
	u64 step = iolat_times_steps(ns) >> (top & 63);

	/* The row may be getting its slot. */
	*index = data_race(iolat_at(block->slot[hist], top)) + step;
	return likely(*index >= 0);
}

static __always_inline void iolat_add_to_bucket(struct iolat_tally __percpu *tally, s64 index)
{
	this_cpu_inc(iolat_at(tally->bucket, index - IOLAT_STEPS));
}

/*
 * The size of the I/O is the larger of @bytes and *@sectors, and only its highest bit matters. Half
 * a sector is added, so that an empty I/O lands on IOLAT_SUM_SIZELESS.
 */
static __always_inline void iolat_add_size(struct iolat_tally __percpu *tally, size_t bytes,
					   const u16 *sectors)
{
	size_t halves;

	this_cpu_add(tally->sum[IOLAT_SUM_BYTES], bytes);
	halves = 2 * iolat_or_u16(bytes >> IOLAT_SIZE_SHIFT, sectors) + 1;
	this_cpu_inc(iolat_at(tally->sum, IOLAT_SUM_SIZELESS + __fls(halves)));
}

/* Count an I/O that has one time: @hist is IOLAT_STORED_DIRECT, or for a bio IOLAT_STORED_TOTAL. */
static __always_inline bool iolat_tally_one_time(const struct iolat_block *block,
						 enum iolat_stored hist, u64 ns, size_t bytes,
						 const u16 *sectors)
{
	enum iolat_sum sum = hist == IOLAT_STORED_DIRECT ? IOLAT_SUM_DISK : IOLAT_SUM_UNSPLIT;
	struct iolat_tally __percpu *tally = block->tally;
	s64 index;

	if (unlikely(ns >= READ_ONCE(block->fast_limit_ns)) ||
	    !iolat_find_bucket(block, hist, ns, &index))
		return false;

	iolat_add_size(tally, bytes, sectors);
	this_cpu_add(tally->sum[sum], ns);
	iolat_add_to_bucket(tally, index);
	return true;
}

static __always_inline bool iolat_tally_three_times(const struct iolat_block *block, u64 queue,
						    u64 disk, size_t bytes, const u16 *sectors)
{
	struct iolat_tally __percpu *tally = block->tally;
	s64 total_index, disk_index, queue_index;
	u64 total;

	/* Otherwise the compiler keeps copies of the stamps, to work out the total from those. */
	OPTIMIZER_HIDE_VAR(queue);
	total = queue + disk;
	/* The limit may be changing. The total comes last: if its parts have slots, it is not 0. */
	if (unlikely(total >= data_race(block->fast_limit_ns)) ||
	    !iolat_find_bucket(block, IOLAT_STORED_QUEUE, queue, &queue_index) ||
	    !iolat_find_bucket(block, IOLAT_STORED_DISK, disk, &disk_index) ||
	    !iolat_find_bucket(block, IOLAT_STORED_TOTAL, total, &total_index))
		return false;

	iolat_add_size(tally, bytes, sectors);
	this_cpu_add(tally->sum[IOLAT_SUM_QUEUE], queue);
	this_cpu_add(tally->sum[IOLAT_SUM_DISK], disk);
	iolat_add_to_bucket(tally, queue_index);
	iolat_add_to_bucket(tally, disk_index);
	iolat_add_to_bucket(tally, total_index);
	return true;
}

/*
 * A missing stamp is 0. It gives a time that is negative or as long as the uptime, and is refused
 * like a stamp that is out of order. @bytes are those of the last completion, in whole sectors, and
 * *@sectors is the size at issue. The two values that are passed by address are each used once, and
 * so need no load of their own.
 */
static __always_inline bool iolat_tally_request(const struct iolat_block *block,
						const u64 *start_ns, u64 issue_ns, u64 end_ns,
						u32 bytes, const u16 *sectors)
{
	u64 queue, disk = end_ns - issue_ns;

	if (unlikely(!disk))
		return false;
	queue = issue_ns - *start_ns;
	if (!queue)
		return iolat_tally_one_time(block, IOLAT_STORED_DIRECT, disk, bytes, sectors);
	return iolat_tally_three_times(block, queue, disk, bytes, sectors);
}

/* As on the slow path, a bio of less than a sector has the size of one. */
static __always_inline bool iolat_tally_bio(const struct iolat_block *block, u64 ns, u32 bytes)
{
	static const u16 one = 1;

	return likely(ns && bytes) &&
	       iolat_tally_one_time(block, IOLAT_STORED_TOTAL, ns, bytes, &one);
}

#endif /* _IOLAT_TALLY_H */
