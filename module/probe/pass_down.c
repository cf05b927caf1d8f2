// SPDX-License-Identifier: GPL-2.0
/*
 * Timing a bio that its driver passes down as it is, instead of sending a clone.
 * md raid0 and linear do that before 6.6, and so does bcache without a cache on
 * some kernels. The request of the disk below then swallows the bio's completion
 * event.
 *
 * So the bios of each request are looked up in the table, on the disks that may
 * be given such bios. md names those disks with block_bio_remap. Other drivers
 * give no sign, so while a device with an unknown driver is being counted, the
 * bios of every disk are looked up.
 *
 * The driver's work after the disk completes is not timed. A bio that is split
 * between a disk and a bio-based device can be untimed. A bio-based device beneath
 * md counts such a bio as untimed, and one beneath another driver misses it.
 *
 * A bio may be a piece, split off by the driver or the disk and chained to the
 * original. The I/O has ended when its pieces have completed all of its bytes.
 */
#include <linux/bio.h>
#include <trace/events/block.h>

#include "probe/pending.h"

/* Both are written under iolat_lock. */
unsigned int iolat_pass_down_users __read_mostly;
static unsigned int unknown_drivers;

/* Knowing a driver only spares other disks the lookups. Bios of unknown ones are timed too. */
static enum iolat_bio_driver driver_of(const struct iolat_dev *dev)
{
	if (MAJOR(dev->devt) == MD_MAJOR)
		return IOLAT_MD_PASSES_BIOS_DOWN ? IOLAT_DRIVER_REMAPS : IOLAT_DRIVER_KEEPS;
	if (iolat_dev_is_dm(dev) || str_has_prefix(dev->name, "zram") ||
	    str_has_prefix(dev->name, "ram") || str_has_prefix(dev->name, "pmem"))
		return IOLAT_DRIVER_KEEPS;
	return IOLAT_DRIVER_UNKNOWN;
}

static void update_lookups(struct iolat_dev *dev)
{
	assign_bit(IOLAT_MAY_TAKE_BIOS, &dev->flags, unknown_drivers);
}

void iolat_pass_down_identify(struct iolat_dev *dev)
{
	dev->bio_driver = driver_of(dev);
	update_lookups(dev);
}

void iolat_pass_down_count(struct iolat_dev *dev, int change)
{
	bool had_unknown = unknown_drivers;
	struct iolat_dev *other;
	unsigned int id;

	if (dev->bio_driver == IOLAT_DRIVER_KEEPS)
		return;
	/* Bios that were passed down while the device was switched off have ended unseen. */
	if (change > 0 && dev->until_ns)
		iolat_pending_drop(dev);
	WRITE_ONCE(iolat_pass_down_users, iolat_pass_down_users + change);
	if (dev->bio_driver == IOLAT_DRIVER_UNKNOWN)
		unknown_drivers += change;
	if (had_unknown == !!unknown_drivers)
		return;
	iolat_for_each_dev(other, id)
		update_lookups(other);
}

/*
 * Tells whether @bio, which is at the entry's address, is still the bio that the entry was
 * made for. A driver may put its own bi_end_io in a bio while the bio is below. That is safe to
 * allow for a bio that was reported as queued, since queueing a bio evicts a stale entry.
 * BIO_TRACE_COMPLETION marks such a bio until it has been in a request. A piece of a split
 * inherits the flag without being queued, so a chained bio must match exactly.
 */
bool iolat_pass_down_matches(const struct iolat_pending *entry, struct bio *bio)
{
	struct iolat_dev *dev;

	if (iolat_noted_is(&entry->noted, bio))
		return true;
	dev = iolat_noted_dev(&entry->noted);
	if (!dev || dev->bio_driver == IOLAT_DRIVER_KEEPS || READ_ONCE(dev->loses_bios))
		return false;
	return !iolat_bio_is_chained(bio) &&
	       (bio_flagged(bio, BIO_TRACE_COMPLETION) || READ_ONCE(entry->swallowed));
}

/* On a disk whose bios are looked up, a new bio must match no stale entry. */
void iolat_pass_down_queued(struct bio *bio, struct request_queue *q)
{
	struct iolat_dev *dev;

	rcu_read_lock_sched();
	dev = iolat_dev_by_id(q->id);
	if (dev && iolat_takes_bios(dev))
		iolat_pending_forget(bio);
	rcu_read_unlock_sched();
}

/*
 * Returns the entry of the original bio that *@bio is a piece of, or NULL, and sets *@bio to
 * that original. A parent cannot end before its piece does, so the chain is safe to follow.
 */
static struct iolat_pending *find_original(struct bio **bio)
{
	struct iolat_pending *entry;
	int links;

	for (links = 0; links < IOLAT_MAX_CHAIN; links++) {
		entry = iolat_pending_find(*bio);
		/* Orders the entry's fields after its key, as an acquire would. */
		smp_rmb();
		if (entry && iolat_pass_down_matches(entry, *bio))
			return entry;
		if (!iolat_bio_is_chained(*bio))
			break;
		*bio = (*bio)->bi_private;
	}
	return NULL;
}

/*
 * Returns the bytes left, unsigned since a discard can exceed 2 GiB. The count stops at 0,
 * as an entry can also be credited with a bio whose own entry has been given up.
 */
static u32 take_bytes(struct iolat_pending *entry, u32 bytes)
{
	int old = atomic_read(&entry->bytes_left);
	u32 left;

	do {
		left = (u32)old - min_t(u32, old, bytes);
	} while (!atomic_try_cmpxchg(&entry->bytes_left, &old, left));
	return left;
}

/*
 * A piece that goes to a bio-based device ends without telling how many bytes it had. If the
 * original's event is swallowed as well, the end of the I/O cannot be seen. It is then counted
 * as untimed at once, so that it does not stay in flight.
 */
static void give_up_if_unseen(struct iolat_pending *entry, struct bio *original)
{
	/* Of two CPUs that set one flag each, at least one sees both. */
	smp_mb();
	if (READ_ONCE(entry->swallowed) && READ_ONCE(entry->strayed) &&
	    iolat_pending_own(entry, original))
		iolat_pending_abandon(entry, READ_ONCE(entry->failed));
}

void iolat_pass_down_strayed(struct bio *piece)
{
	struct bio *original = piece;
	struct iolat_pending *entry = iolat_bio_is_chained(piece) ? find_original(&original) : NULL;

	if (!entry || original == piece)
		return;
	WRITE_ONCE(entry->strayed, true);
	give_up_if_unseen(entry, original);
}

/*
 * Unless the original itself has been in a request, block_bio_complete will report its end.
 * @ends says that the request is about to call bio_endio() on @piece.
 */
static void piece_completed(struct bio *piece, unsigned int bytes, bool ends, bool failed)
{
	struct bio *original = piece;
	struct iolat_pending *entry = find_original(&original);

	if (!entry)
		return;
	if (failed)
		WRITE_ONCE(entry->failed, true);
	if (original == piece)
		WRITE_ONCE(entry->swallowed, true);
	/* No other piece is left, so the driver itself has served any bytes that remain. */
	if (original == piece && ends && atomic_read(&piece->__bi_remaining) <= 1)
		bytes = U32_MAX;

	if (take_bytes(entry, bytes))
		give_up_if_unseen(entry, original);
	else if (READ_ONCE(entry->swallowed) && iolat_pending_own(entry, original))
		iolat_pending_complete(entry, original, ktime_get_ns(),
				       READ_ONCE(entry->failed) ? EIO : 0);
}

void iolat_pass_down_completed(struct request *rq, unsigned int bytes, bool failed)
{
	unsigned int part;
	struct bio *bio;
	bool all;

	/* The bios of a passthrough command were never queued, so they may match a stale entry. */
	if (blk_rq_is_passthrough(rq))
		return;

	for (bio = rq->bio; bio; bio = bio->bi_next) {
		part = min(bio->bi_iter.bi_size, bytes);
		all = part == bio->bi_iter.bi_size;
		/* In a flush sequence a bio ends later, with no bytes, so one byte is held back. */
		if (!(rq->rq_flags & RQF_FLUSH_SEQ))
			piece_completed(bio, bio->bi_iter.bi_size ? part : 1, all, failed);
		else if (part)
			piece_completed(bio, part - all, false, failed);
		bytes -= part;
		if (!bytes)
			break;
	}
}

/* Learn which disks are given md's own bios, by md itself or by an NVMe namespace below md. */
static void bio_remapped(IOLAT_BIO_PROBE_ARGS(data, bio), dev_t from, sector_t sector)
{
	struct iolat_dev *dev;

	rcu_read_lock_sched();
	dev = iolat_dev_by_id(iolat_bio_queue(bio)->id);
	if (dev && MAJOR(from) == MD_MAJOR && dev->kind == IOLAT_KIND_BIO &&
	    !queue_is_mq(iolat_bio_queue(bio)) && bio_flagged(bio, BIO_TRACE_COMPLETION)) {
		/* Such a bio is not reported as queued again, so the member cannot time it. */
		iolat_account_untimed(dev, bio);
		iolat_pass_down_strayed(bio);
	} else if (dev && (MAJOR(from) == MD_MAJOR || dev->head_name[0]) &&
		   !test_bit(IOLAT_TAKES_BIOS, &dev->flags) && find_original(&bio)) {
		set_bit(IOLAT_TAKES_BIOS, &dev->flags);
	}
	rcu_read_unlock_sched();
}

IOLAT_DEFINE_HOOK(iolat_remap_hook, block_bio_remap, bio_remapped);
