/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Accounting a completed I/O to a device, if the device is being counted. This is the I/O path.
 *
 * Most I/O goes straight to the fast path in stats/tally.h. The origin of an I/O is worked out only
 * for a breakdown, and for the I/O that goes through iolat_account_slow().
 */
#ifndef _IOLAT_ACCOUNT_H
#define _IOLAT_ACCOUNT_H

#include "device/device.h"
#include "stats/rows.h"

/* account.c */

/* Returns false if a bio that succeeded has not been counted, and needs the slow path. */
static __always_inline bool iolat_account_bio(struct iolat_dev *dev, enum iolat_op op, u64 start_ns,
					      u64 end_ns, u32 bytes)
{
	if (unlikely(READ_ONCE(dev->flags) & (BIT(IOLAT_HAS_BREAKDOWN) | BIT(IOLAT_HAS_HELD))))
		return false;
	return iolat_tally_bio(iolat_fast_block(dev, op), end_ns - start_ns, bytes);
}

void iolat_account_slow(struct iolat_dev *dev, const struct iolat_sample *io,
			const struct iolat_origin *origin);
void iolat_account_untimed(struct iolat_dev *dev, struct bio *bio);
/* A bio has had to wait, but for an unknown time. */
void iolat_account_untimed_wait(struct iolat_dev *dev, enum iolat_op op);

/* breakdown.c */

/* For the I/O path. */
void iolat_breakdown_add(struct iolat_dev *dev, const struct iolat_origin *origin,
			 const struct iolat_sample *io, u64 threshold_ns);
/* Returns false if it has counted nothing. */
bool iolat_breakdown_add_cgroup(struct iolat_dev *dev, struct bio *bio, enum iolat_op op, u32 bytes,
				u64 ns);

/*
 * The breakdown by cgroup is the one that stays on for months, so it has a fast path. That is for
 * an I/O that took @ns, did not wait and is no outlier. Returns false if it has counted nothing.
 */
static __always_inline bool iolat_breakdown_add_fast(struct iolat_dev *dev, struct bio *bio,
						     enum iolat_op op, u32 bytes, u64 ns)
{
	return (READ_ONCE(dev->tables) & ~BIT(IOLAT_BY_WAITER)) == BIT(IOLAT_BY_CGROUP) &&
	       iolat_breakdown_add_cgroup(dev, bio, op, bytes, ns);
}

/* chain.c */

/* A piece that is split off a bio is chained to it, and has that bio in its bi_private. */

/* This bounds the work of following a chain. A split adds one link for each layer. */
#define IOLAT_MAX_CHAIN 8

void iolat_chain_init(void);
bool iolat_bio_is_chained(const struct bio *bio);

/* file.c */

/* Both are for the I/O path. Each leaves alone what it cannot tell of @caller. */

/* Fill in the file of a read or write that is completing on @dev, and whose first bio is @bio. */
void iolat_find_file(const struct iolat_dev *dev, struct bio *bio, struct iolat_caller *caller);
/* Fill in the name. Hold a reference to @dentry, or have reached it under RCU. */
void iolat_name_file(const struct dentry *dentry, struct iolat_caller *caller);

/*
 * Which file a direct I/O is for. Its pages do not tell, and only the filesystem knows what its
 * bi_private is. So the file has to be noted at submission. That costs every direct I/O, so it is
 * done only while the table of submitters exists, and that table keeps the result.
 *
 * iomap reports each extent that it has mapped, just before the same task submits the bios for it.
 * Each CPU remembers the last such extent. A bio is the file's if that task sends it to those
 * sectors of that disk. A task that has lost its CPU in between may have lost the extent too.
 */

/* No reference is held, so the inode may be gone. @number tells that inode from a later one. */
struct iolat_direct_file {
	struct inode *inode;
	u32 number; /* the low bits of i_ino */
} __packed __aligned(4);

/* @task and @queue are only compared. */
struct iolat_extent {
	const struct task_struct *task;
	const struct request_queue *queue;
	sector_t start;
	sector_t sectors;
	struct iolat_direct_file file;
};

DECLARE_PER_CPU(struct iolat_extent, iolat_last_extent);

/* submitters.c */

/*
 * Which process submitted each bio. A bio has no spare field, so a table remembers that while any
 * device that is being counted has a breakdown by process or by user.
 *
 * The key of the table is the address of a bio's vector, which the pieces of a split bio and the
 * clones that a stack makes all share. So one entry serves them all, on every layer, even if
 * a kernel thread passes them on. For the same reason no completion can free an entry. The next
 * bio with that vector overwrites it, or else a bio that needs the room, and an entry is evicted
 * later if none of its I/O has completed. I/O that has lost its entry has no known process.
 *
 * There is no lock. A writer claims an entry by swapping its key, and a reader checks the key again.
 */

#define IOLAT_BY_SUBMITTER (BIT(IOLAT_BY_PROCESS) | BIT(IOLAT_BY_USER))

/* These four are for the I/O path. */
void iolat_current_process(struct iolat_process *process);
/* The current task submits @bio. With @parked, io.max will hand it to a kernel thread. */
void iolat_submitter_note(const struct bio *bio, bool parked);
/* For a bio that is completing. Returns false if its process is not known. */
bool iolat_submitter_find(const struct bio *bio, struct iolat_process *process);
/* Likewise. Returns false unless the bio is known to be a direct I/O to a file. */
bool iolat_submitter_file(const struct bio *bio, struct iolat_direct_file *file);

bool iolat_process_exists(const struct iolat_process *process);

/* Under iolat_lock: make a table, and put it or NULL in place. */
struct iolat_submitters *iolat_submitters_alloc(void);
void iolat_submitters_replace(struct iolat_submitters *table);

#endif /* _IOLAT_ACCOUNT_H */
