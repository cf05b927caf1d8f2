/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counters of one device, for one generation.
 *
 * Per-CPU counters for every op of every disk would take gigabytes on a large host. So an op
 * starts on counters that all CPUs share, and control/promote.c gives it a per-CPU block while it
 * is busy. A block leaves in two steps, when its op has gone quiet, when a busier op needs the
 * memory, or when it is to be replaced. Retiring it hides it from the I/O path. A grace period
 * later, it is folded into the shared counters.
 *
 * Readers add the shared counters, the block and the retired block, so no count is lost or seen
 * twice at any step.
 */
#ifndef _IOLAT_COUNTERS_H
#define _IOLAT_COUNTERS_H

#include <linux/ktime.h>
#include <linux/spinlock.h>

#include "stats/block.h"
#include "stats/outliers.h"
#include "stats/shared.h"

/* What control/promote.c knows of how busy an op or a cell is. Counts and jiffies may wrap. */
struct iolat_demand {
	u32 updates; /* as of @sampled_at */
	u32 sampled_at;
	u32 busy_at; /* the last sample that found it busy */
	u32 rate; /* of updates a second, before @sampled_at */
};

struct iolat_op_counters {
	struct iolat_block __rcu *block;
	atomic64_t max_ns; /* seldom written, so one copy serves all CPUs */
	atomic64_t waited_max_ns; /* the largest full time of an I/O that waited */

	/* This is held to change the two blocks, and to read them and the shared counters as one. */
	raw_spinlock_t lock ____cacheline_aligned;
	struct iolat_block *retired;

	/* Only control/promote.c writes these five. */
	struct iolat_demand demand;
	u64 shared_updates; /* as of the last sample */
	unsigned long block_at; /* the jiffy at which it got its block */
	bool needs_new_block;
	bool is_refused; /* it is busy, but could not have a block */

	struct iolat_shared shared ____cacheline_aligned;
};

/*
 * Keep the state of a probe that can go blind: IOLAT_STILL_BLIND, the time at which it came to see
 * again, or 0. Any context may call this. If callers race, the next one corrects the state.
 */
static inline void iolat_note_sight(u64 *blind_until_ns, bool sees)
{
	if (sees == (READ_ONCE(*blind_until_ns) == IOLAT_STILL_BLIND))
		WRITE_ONCE(*blind_until_ns, sees ? ktime_get_mono_fast_ns() : IOLAT_STILL_BLIND);
}

/* A generation gets these when fsync is first timed, and keeps them. */
struct iolat_fsync_counters {
	struct iolat_op_counters op;
	u64 span_ns; /* of the periods of timing that have ended; under iolat_dev.lock */
	u64 since_ns; /* when the present period began, or 0; likewise */
	u64 blind_until_ns; /* of a filesystem on this device that has no probe */
	struct iolat_outlier_ring ring;
	struct iolat_caller callers[IOLAT_OUTLIER_SLOTS];
};

struct iolat_counters {
	u64 generation;
	refcount_t refs; /* the device, and readers that sleep */
	struct rcu_head rcu;

	struct iolat_fsync_counters *fsync ____cacheline_aligned; /* set once */
	atomic64_t admit_untimed[IOLAT_NR_OPS];
	struct iolat_op_counters op[IOLAT_NR_OPS];
	struct iolat_pool pool;
	struct iolat_outlier_ring total_ring;
	struct iolat_outlier_ring full_ring;
};

void iolat_counters_init(void);
u64 iolat_next_generation(void);
struct iolat_counters *iolat_counters_alloc(void);
int iolat_counters_add_fsync(struct iolat_counters *counters);

/*
 * Room for the process and the file of each outlier of block I/O would add more than half to an idle
 * device's memory. So a generation gets that array on first need, and keeps it. The I/O path takes
 * it from the reserve. While that is empty, outliers have no file.
 */
#define IOLAT_CALLERS_BYTES (2 * IOLAT_OUTLIER_SLOTS * sizeof(struct iolat_caller))
int iolat_counters_add_callers(struct iolat_counters *counters, bool on_io_path);

void iolat_counters_put(struct iolat_counters *counters);
bool iolat_counters_any_timed(struct iolat_counters *counters);
/* Returns NULL for the ring of fsync, if that has not been timed. */
struct iolat_outlier_ring *iolat_counters_ring(struct iolat_counters *counters,
					       enum iolat_ring which);
/* Returns NULL for fsync, if that has not been timed, and past the last op. */
struct iolat_op_counters *iolat_counters_of(struct iolat_counters *counters, enum iolat_op which);

#define iolat_for_each_op(op, counters, which) \
	for ((which) = 0; ((op) = iolat_counters_of(counters, which)); (which)++)

/* The I/O path kicks this to have busy ops promoted. control/promote.c supplies the work. */
extern struct iolat_kick iolat_promotion_kick;

/* The next three have one caller at a time, which is then the only one to change the blocks. */
static inline struct iolat_block *iolat_op_block(const struct iolat_op_counters *op)
{
	return rcu_dereference_protected(op->block, true);
}

/* Retire the op's block, if it has one, for @block or for NULL. It must have no retired block. */
void iolat_op_set_block(struct iolat_op_counters *op, struct iolat_block *block);
/* Call this a grace period later. It may wait for I/O, and without memory it changes nothing. */
void iolat_op_fold(struct iolat_op_counters *op);

#endif /* _IOLAT_COUNTERS_H */
