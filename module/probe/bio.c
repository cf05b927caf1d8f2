// SPDX-License-Identifier: GPL-2.0
/*
 * The probes for devices without requests: dm, md, zram and the like.
 *
 * The block layer reports a bio as queued only once, however often it is split
 * and resubmitted, and as complete when its last piece is. The pieces complete
 * too, but match no entry.
 */
#include <trace/events/block.h>

#include "probe/held.h"
#include "probe/pending.h"

static void note_lack(struct iolat_dev *dev)
{
	if (dev && !READ_ONCE(dev->lacks_bios))
		WRITE_ONCE(dev->lacks_bios, true);
}

/* The window is full. Whichever bio does without an entry is counted as untimed. */
static struct iolat_pending *evict(struct iolat_dev *dev, struct iolat_pending *first,
				   struct bio *bio)
{
	struct iolat_occupant all[IOLAT_WINDOW + 1] = { [IOLAT_WINDOW] = { bio, dev->serial } };
	unsigned int i;
	void *key;

	for (i = 0; i < IOLAT_WINDOW; i++) {
		key = READ_ONCE(first[i].key);
		all[i].bio = key == IOLAT_KEY_OWNED ? NULL : key;
		all[i].dev_serial = READ_ONCE(first[i].noted.dev_serial);
	}
	i = iolat_choose_victim(all);
	if (i < IOLAT_WINDOW && iolat_pending_own(&first[i], (void *)all[i].bio)) {
		note_lack(iolat_noted_dev(&first[i].noted));
		iolat_pending_abandon(&first[i], false);
	}
	if (i < IOLAT_WINDOW && iolat_pending_own(&first[i], NULL))
		return &first[i];
	note_lack(dev);
	iolat_account_untimed(dev, bio);
	return NULL;
}

/* Take the first free entry of the window, so that it comes before any stale entry for @bio. */
static noinline struct iolat_pending *claim_entry(struct iolat_dev *dev,
						  struct iolat_pending *first, struct bio *bio)
{
	struct iolat_pending *entry;

	for (entry = first; entry < first + IOLAT_WINDOW; entry++) {
		if (READ_ONCE(entry->key) == bio)
			iolat_pending_forget(bio);
		if (!READ_ONCE(entry->key) && iolat_pending_own(entry, NULL))
			return entry;
	}
	return evict(dev, first, bio);
}

/* The size and the device both change on the way down, so they are noted now. */
static __always_inline void start_bio(struct iolat_dev *dev, struct bio *bio)
{
	struct iolat_pending *entry;

	if (!iolat_pending_window(bio, &entry))
		return;
	if (unlikely(!iolat_pending_own(entry, NULL))) {
		entry = claim_entry(dev, entry, bio);
		if (!entry)
			return;
	}

	iolat_note_bio(&entry->noted, dev, bio);
	atomic_set(&entry->bytes_left, entry->noted.size);
	entry->failed = false;
	entry->swallowed = false;
	entry->strayed = false;
	/*
	 * Before 5.14, a chained bio ends with no event, so it is counted now as untimed. It still
	 * gets an entry, or its pieces would be taken for its parent's.
	 */
	if (IOLAT_CHAINED_BIOS_END_UNSEEN)
		entry->counted = iolat_bio_is_chained(bio);
	if (iolat_pending_is_counted(entry))
		iolat_account_untimed(dev, bio);
	entry->noted.start_ns = ktime_get_ns();
	iolat_pending_release(entry, bio);
}

static noinline void queued_without_requests(struct bio *bio, struct request_queue *q)
{
	struct iolat_dev *dev;

	rcu_read_lock_sched();
	dev = iolat_dev_by_id(q->id);
	if (likely(dev && dev->kind == IOLAT_KIND_BIO && iolat_dev_is_live(dev)))
		start_bio(dev, bio);
	else if (!dev || dev->kind == IOLAT_KIND_BIO || iolat_takes_bios(dev))
		/* This bio's completion must not be matched with a stale entry. */
		iolat_pending_forget(bio);
	rcu_read_unlock_sched();
}

static __always_inline void time_bio(struct bio *bio)
{
	struct request_queue *q;

	if (!rcu_access_pointer(iolat_pending_table))
		return;
	q = iolat_bio_queue(bio);
	if (!queue_is_mq(q))
		queued_without_requests(bio, q);
	else if (iolat_pass_down_in_use())
		iolat_pass_down_queued(bio, q);
}

static noinline void queued_while_bios_are_held(struct bio *bio)
{
	iolat_held_queued(bio, iolat_bio_queue(bio));
	time_bio(bio);
}

/* Every bio in the system comes here, and most are for plain disks. */
static void bio_queued(IOLAT_BIO_PROBE_ARGS(data, bio))
{
	if (iolat_held_in_use())
		queued_while_bios_are_held(bio);
	else
		time_bio(bio);
}

static noinline void complete_slow(struct iolat_pending *entry, struct bio *bio)
{
	iolat_pending_complete(entry, bio, ktime_get_ns(), -blk_status_to_errno(bio->bi_status));
}

static __always_inline void complete_fast(struct iolat_pending *entry, struct bio *bio)
{
	u64 now = ktime_get_ns();
	struct iolat_dev *dev = iolat_noted_dev(&entry->noted);

	if (likely(dev && !iolat_pending_is_counted(entry) &&
		   iolat_account_bio(dev, iolat_noted_op(&entry->noted), entry->noted.start_ns, now,
				     entry->noted.size)))
		iolat_pending_release(entry, NULL);
	else
		iolat_pending_complete(entry, bio, now, 0);
}

/*
 * bio_endio() reports a bio on the device that it points to at the end. The driver may have pointed
 * it elsewhere, at a device below, whether or not it sent the bio there. NVMe also reports some bios
 * for their namespace, before they end and while they point to a path. pass_down.c sees the true
 * end of those.
 */
static __always_inline void end_bio(struct iolat_pending *entry, struct request_queue *q,
				    struct bio *bio, bool elsewhere)
{
	if ((elsewhere && !iolat_bio_points_to(bio, q)) || unlikely(!iolat_pending_own(entry, bio)))
		return;

	if (unlikely(elsewhere ? !iolat_pass_down_matches(entry, bio) :
				 !iolat_noted_is(&entry->noted, bio)))
		iolat_pending_abandon(entry, false);
	else if (likely(!bio->bi_status))
		complete_fast(entry, bio);
	else if (bio->bi_status == BLK_STS_AGAIN)
		/* A REQ_NOWAIT bio would have had to wait. Its sender submits it again. */
		iolat_pending_release(entry, NULL);
	else
		complete_slow(entry, bio);
}

static void bio_completed(void *data, struct request_queue *q, struct bio *bio)
{
	struct iolat_pending *entry;

	/* Older NVMe drivers report a flush request on a path too, which has no bio. */
	if (unlikely(!bio))
		return;

	rcu_read_lock_sched();
	entry = iolat_pending_find(bio);
	if (likely(entry))
		end_bio(entry, q, bio, unlikely(READ_ONCE(entry->noted.dev_id) != q->id));
	else if (iolat_pass_down_in_use() && iolat_bio_points_to(bio, q))
		iolat_pass_down_strayed(bio);
	rcu_read_unlock_sched();
}

IOLAT_DEFINE_HOOK(iolat_bio_queue_hook, block_bio_queue, bio_queued);
IOLAT_DEFINE_HOOK(iolat_bio_complete_hook, block_bio_complete, bio_completed);
