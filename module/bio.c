// SPDX-License-Identifier: GPL-2.0
/*
 * The probes for devices without requests: dm, md, zram and the like.
 *
 * The block layer reports a bio as queued only once, however often it is split
 * and resubmitted, and as complete when its last piece is. The pieces complete
 * too, but match no entry.
 */
#include <linux/ktime.h>
#include <trace/events/block.h>

#include "bio.h"
#include "count.h"
#include "pass_down.h"
#include "pending.h"

static __always_inline enum iolat_op bio_iolat_op(const struct bio *bio)
{
	if (!op_is_write(bio_op(bio)))
		return IOLAT_OP_READ;
	if (bio_op(bio) == REQ_OP_DISCARD)
		return IOLAT_OP_DISCARD;
	return iolat_is_empty_flush(bio) ? IOLAT_OP_FLUSH : IOLAT_OP_WRITE;
}

/* Own the first free way. The new entry then comes before any stale one for @bio. */
static __always_inline int claim_way(struct iolat_pending_set *set, struct bio *bio)
{
	void *key;
	int way;

	for (way = 0; way < IOLAT_WAYS; way++) {
		key = READ_ONCE(set->key[way]);
		if (unlikely(key == bio))
			iolat_pending_forget(set, bio);
		else if (key)
			continue;
		if (likely(iolat_pending_own(set, way, NULL)))
			return way;
	}
	return -1;
}

static noinline void count_untimed(struct iolat_dev *dev, struct bio *bio)
{
	struct iolat_sample io = { .bytes = bio->bi_iter.bi_size, .size = bio->bi_iter.bi_size };

	iolat_count(dev, bio_iolat_op(bio), &io);
}

/* The size and the device both change on the way down, so they are noted now. */
static __always_inline void start_bio(struct iolat_pending_set *set, struct iolat_dev *dev,
				      struct bio *bio)
{
	int way = claim_way(set, bio);
	struct iolat_pending *entry;

	if (unlikely(way < 0)) {
		count_untimed(dev, bio);
		return;
	}

	entry = &set->entry[way];
	entry->end_io = bio->bi_end_io;
	entry->private = bio->bi_private;
	entry->dev_id = dev->id;
	entry->dev_serial = dev->serial;
	entry->size = bio->bi_iter.bi_size;
	entry->op = bio_iolat_op(bio);
	iolat_pass_down_prepare(entry);
	entry->start_ns = ktime_get_ns();
	iolat_pending_release(set, way, bio);
}

static noinline void queued_on_candidate(struct request_queue *q, struct bio *bio)
{
	struct iolat_pending_set *set;
	struct iolat_dev *dev;

	rcu_read_lock_sched();
	set = iolat_pending_set(bio);
	dev = iolat_dev_by_id(q->id);
	if (likely(set)) {
		if (likely(dev && dev->kind == IOLAT_KIND_BIO && rcu_access_pointer(dev->live) &&
			   !queue_is_mq(q)))
			start_bio(set, dev, bio);
		else
			/* Its completion must not be taken for that of a stale entry. */
			iolat_pending_forget(set, bio);
	}
	rcu_read_unlock_sched();
}

/* Every bio in the system comes here, and most are for plain disks. */
static void bio_queued(IOLAT_BIO_PROBE_ARGS(data, bio))
{
	struct request_queue *q = iolat_bio_queue(bio);

	if (!queue_is_mq(q) || iolat_pass_down_seen(q))
		queued_on_candidate(q, bio);
}

/* The bio was passed down as it was, and is reported by the device below. */
static noinline void completed_elsewhere(struct iolat_pending_set *set, int way,
					 struct request_queue *q, struct bio *bio)
{
	struct iolat_dev *below = iolat_dev_by_id(q->id);

	if (!queue_is_mq(q) && (!below || below->kind == IOLAT_KIND_BIO))
		iolat_pending_complete(set, way, bio->bi_status);
	else if (bio->bi_status)
		iolat_pending_abandon(set, way, true);
	else
		/* NVMe reports early, and only some bios. pass_down.c sees the true end. */
		iolat_pending_release(set, way, bio);
}

static __always_inline void end_bio(struct iolat_pending_set *set, struct request_queue *q,
				    struct bio *bio)
{
	int way = iolat_pending_find(set, bio);

	if (way < 0 || unlikely(!iolat_pending_own(set, way, bio)))
		return;

	if (unlikely(!iolat_pending_is(&set->entry[way], bio)))
		iolat_pending_abandon(set, way, false);
	else if (unlikely(bio->bi_status == BLK_STS_AGAIN))
		/* It would have had to wait. Its sender submits it again. */
		iolat_pending_release(set, way, NULL);
	else if (unlikely(set->entry[way].dev_id != q->id))
		completed_elsewhere(set, way, q, bio);
	else
		iolat_pending_complete(set, way, bio->bi_status);
}

static void bio_completed(void *data, struct request_queue *q, struct bio *bio)
{
	struct iolat_pending_set *set;

	rcu_read_lock_sched();
	set = iolat_pending_set(bio);
	if (likely(set))
		end_bio(set, q, bio);
	rcu_read_unlock_sched();
}

IOLAT_DEFINE_HOOK(iolat_bio_queue_hook, block_bio_queue, bio_queued);
IOLAT_DEFINE_HOOK(iolat_bio_complete_hook, block_bio_complete, bio_completed);
