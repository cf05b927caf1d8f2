/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The per-CPU counters of a busy op: 4 KiB for each CPU, with all its phases. The header takes
 * 4 KiB more. It is not per-CPU memory, so max_memory_mb bounds it only through the number of blocks.
 *
 * A row of buckets gets a slot when it is first needed, and has the same slot on every CPU. An
 * I/O that needs a row when no slot is left goes to the shared counters. The buckets are 32 bits
 * wide, so a block is replaced long before one could wrap; see counters.h.
 */
#ifndef _IOLAT_BLOCK_H
#define _IOLAT_BLOCK_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/refcount.h>

#include "stats/layout.h"

#define IOLAT_SLOTS 59
/* This stays negative when a bucket's step is added to it. */
#define IOLAT_NO_SLOT (-2 * (int)IOLAT_STEPS)

struct iolat_tally {
	u32 bucket[IOLAT_SLOTS * IOLAT_STEPS];
	u64 nr_slow; /* updates by the slow path; see is_used() in block.c */
	u64 sum[IOLAT_NR_SUMS];
} ____cacheline_aligned;

/**
 * struct iolat_block - the per-CPU counters of an op
 * @tally: those of each CPU
 * @fast_limit_ns: the fast path takes only times below this; see iolat_update_fast_path()
 * @slot: for each row, its first bucket in iolat_tally.bucket, or IOLAT_NO_SLOT; set once
 * @wanted: for each histogram, a bit for each row that has asked for a slot
 * @nr_wanted: how many rows have
 * @refs: one for the op, and one for each reader
 */
struct iolat_block {
	struct iolat_tally __percpu *tally;
	u64 fast_limit_ns;
	s64 slot[IOLAT_NR_STORED][64];
	unsigned long wanted[IOLAT_NR_STORED];
	atomic_t nr_wanted;

	refcount_t refs ____cacheline_aligned;
};

/* The fast path uses this for an op that has no block. Its limit of 0 refuses every I/O. */
extern struct iolat_block iolat_no_block;

/*
 * The slots are indexed by the highest bit of a time. The times of the first row have no such bit
 * in common, so its slot comes after the last. The fast path then needs no test for a time that is
 * that short, or negative: it finds no slot.
 */
static inline unsigned int iolat_slot_index(unsigned int row)
{
	return row ? row + IOLAT_STEP_BITS - 1 : IOLAT_LOG2_BUCKETS;
}

/* The tallies of a block, added up. */
struct iolat_block_totals {
	u64 sum[IOLAT_NR_SUMS];
	unsigned int nr_buckets; /* those of the slots that are taken */
	u64 bucket[IOLAT_SLOTS * IOLAT_STEPS];
};

/* This may wait for I/O. It returns NULL if per-CPU memory would pass @limit_bytes. */
struct iolat_block *iolat_block_alloc(u64 limit_bytes);
/* @block may be NULL. The op drops its reference only a grace period after the I/O path's use. */
void iolat_block_put(struct iolat_block *block);

/* For the I/O path. Returns the slot of a row, or IOLAT_NO_SLOT if it can have none now. */
static inline int iolat_block_claim(struct iolat_block *block, enum iolat_stored hist,
				    unsigned int row)
{
	int nth, slot = READ_ONCE(block->slot[hist][iolat_slot_index(row)]);

	if (likely(slot != IOLAT_NO_SLOT) || test_bit(row, &block->wanted[hist]) ||
	    test_and_set_bit(row, &block->wanted[hist]))
		return slot;
	nth = atomic_inc_return(&block->nr_wanted) - 1;
	if (nth >= IOLAT_SLOTS)
		return IOLAT_NO_SLOT;
	WRITE_ONCE(block->slot[hist][iolat_slot_index(row)], nth * IOLAT_STEPS);
	return nth * IOLAT_STEPS;
}

static inline bool iolat_block_is_full(const struct iolat_block *block)
{
	return atomic_read(&block->nr_wanted) >= IOLAT_SLOTS;
}

/* Returns the updates of all CPUs, and raises *@most to those of the busiest. @block may be NULL. */
u64 iolat_block_updates(const struct iolat_block *block, u64 *most);

/* Add up the tallies of @cpus. This may sleep. */
void iolat_block_read(const struct iolat_block *block, const struct cpumask *cpus,
		      struct iolat_block_totals *totals);

/* Returns the buckets of a row in @totals, or NULL if it has none. */
static inline const u64 *iolat_block_row(const struct iolat_block *block,
					 const struct iolat_block_totals *totals,
					 enum iolat_stored hist, unsigned int row)
{
	int slot = READ_ONCE(block->slot[hist][iolat_slot_index(row)]);

	return slot >= 0 && slot < totals->nr_buckets ? &totals->bucket[slot] : NULL;
}

#endif /* _IOLAT_BLOCK_H */
