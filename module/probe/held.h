/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bios that have been held back before the block layer last stamped them: by io.max, at a
 * frozen queue or a zone's write plug, or by an NVMe namespace between paths. waits.c enters them,
 * and their completion adds the wait to their time.
 *
 * A bio's address hashes to a set of entries, whose keys share a cache line. There is no lock.
 * A key is claimed and freed atomically, and only whoever has the bio changes its entry. In a
 * full set, a bio can lose its entry to another, and its wait is then untimed; see evict.c. If the
 * loser is changing the entry at that instant, the winner's one wait can be misjudged.
 *
 * A bio can end without a request, and leave its entry behind. So for as long as the table is in
 * use, block_bio_queue is hooked, and each new bio evicts the entries of its address.
 */
#ifndef _IOLAT_HELD_H
#define _IOLAT_HELD_H

#include "probe/probe.h"

enum iolat_held_state {
	IOLAT_HELD_PARKED, /* io.max has it */
	IOLAT_HELD_RELEASED, /* it has passed io.max, whose one worker has yet to submit it */
	IOLAT_HELD_AT_QUEUE, /* it waits for a frozen queue */
	IOLAT_HELD_MOVING, /* it may be in a request, so it is not counted as in flight here */
	IOLAT_HELD_AT_ZONE, /* it is in a zone's write plug or a request; not counted here either */
	IOLAT_HELD_DONE, /* it has completed, but pieces that were split off it may not have */
};

/* Bits of iolat_held_flags. */
enum {
	IOLAT_HELD_IN_USE,
	IOLAT_HELD_PATHS_CHANGING, /* any NVMe namespace may be about to lose its last path */
};

extern unsigned long iolat_held_flags;
/* This is kicked when the table comes into use. watch.c supplies the work. */
extern struct iolat_kick iolat_held_kick;

static __always_inline bool iolat_held_in_use(void)
{
	return !IOLAT_PLAIN_BUILD && unlikely(READ_ONCE(iolat_held_flags));
}

static __always_inline bool iolat_has_held(const struct iolat_dev *dev)
{
	return !IOLAT_PLAIN_BUILD && test_bit(IOLAT_HAS_HELD, &dev->flags);
}

/* These are for the I/O path. */

/*
 * @bio has waited since @start_ns, or earlier if it has an entry. If there is no room, its wait is
 * counted as untimed, and this returns false.
 */
bool iolat_held_add(struct iolat_dev *dev, struct bio *bio, u64 start_ns,
		    enum iolat_held_state state);
/* Have the device's completions look into the table, for a second at least. */
void iolat_held_use(struct iolat_dev *dev);
void iolat_held_paths_are_changing(void);
/* These two do not look at the bio, which may have ended. */
void iolat_held_move_on(struct iolat_dev *dev, const void *bio);
void iolat_held_remove(struct iolat_dev *dev, const void *bio);
/* Call this for every bio that reaches a zone's write plug, before it may get an entry. */
void iolat_held_reached_zone(struct iolat_dev *dev, const void *bio);
/* The bio has passed the limits of one cgroup, and goes to its parent or to the worker. */
void iolat_held_passed_limit(struct iolat_dev *dev, struct bio *bio, u64 now);
void iolat_held_queued(struct bio *bio, struct request_queue *q);
/* The remainder of a split bio has been queued before, so this is the first sign of its release. */
void iolat_held_got_request(struct iolat_dev *dev, const struct bio *bio);
/* Returns false only if no bio of the request has an entry, or is a piece of one that has. */
bool iolat_held_may_have(struct iolat_dev *dev, const struct request *rq);
/* Add the waits of the bios to @io, which has the wait that their stamp shows. */
void iolat_held_end_request(struct iolat_dev *dev, struct request *rq, struct iolat_sample *io);
void iolat_held_end_bio(struct iolat_dev *dev, const void *bio, struct iolat_sample *io);

/* While the table is in use, add the bios that are still waiting to their devices' scans. */
void iolat_held_scan(void);

/* Under iolat_lock, free the entries that were left behind, and clear the flags not needed. */
void iolat_held_sweep(void);

/* Plain mode has no table. */
int iolat_held_init(void);
void iolat_held_exit(void);

#endif /* _IOLAT_HELD_H */
