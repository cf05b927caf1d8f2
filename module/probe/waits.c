// SPDX-License-Identifier: GPL-2.0
/*
 * The probes that see a bio being held back. None of these functions has a tracepoint. Except on
 * a zoned disk, none is called for an I/O that stays within its limits and finds its device running.
 */
#include <trace/events/block.h>

#include "probe/held.h"
#include "probe/kprobe.h"

/* What an NVMe path holds back is counted for its namespace. Returns NULL if neither is counted. */
static struct iolat_dev *dev_of_queue(struct request_queue *q)
{
	struct iolat_dev *dev;
	struct gendisk *disk;
	int id;

	dev = q && !get_kernel_nofault(id, &q->id) ? iolat_dev_by_id(id) : NULL;
	disk = dev ? READ_ONCE(dev->disk) : NULL;
	if (!disk || disk->queue != q)
		return NULL;
	dev = rcu_dereference_sched(dev->head) ?: dev;
	return iolat_dev_is_live(dev) ? dev : NULL;
}

static void park(struct iolat_dev *dev, struct bio *bio)
{
	if (dev->kind == IOLAT_KIND_BIO && bio_flagged(bio, BIO_TRACE_COMPLETION)) {
		/* The total time of a bio-based device has everything after block_bio_queue. */
		if (!READ_ONCE(dev->parks_pieces))
			WRITE_ONCE(dev->parks_pieces, true);
	} else if (iolat_held_add(dev, bio, iolat_kprobe_now_ns(), IOLAT_HELD_PARKED)) {
		iolat_held_use(dev);
	} else {
		return;
	}
	atomic_inc(&dev->parked);
}

/*
 * A submitter calls throtl_qnode_add_bio(struct bio *bio, ...) to park a bio that is over a limit.
 * The throttle's timer calls it again each time that the bio moves up a level. Both hold the
 * queue's lock, so the bio cannot be released meanwhile. The last move hands it to a worker. That
 * worker submits the disk's bios in turn and may sleep for a tag, which is not the limit's fault.
 * The experimental io.low, gone since 6.10, can also move a bio in a task, which restarts its wait.
 * A bio that is submitted in a softirq, as dm-crypt with no workqueues can, has its wait missed.
 */
static bool throttled(void *bio, void *unused, struct iolat_call *no_call)
{
	struct request_queue *q = iolat_supposed_bio_queue(bio);
	struct iolat_dev *dev = dev_of_queue(q);

	if (!dev)
		return false;
	if (in_serving_softirq()) {
		iolat_held_passed_limit(dev, bio, iolat_kprobe_now_ns());
		return false;
	}
	/* A bio that has been queued before will not be again, and has been noted. */
	if (!bio_flagged(bio, BIO_TRACE_COMPLETION))
		iolat_submitter_note(bio, true);
	/* A bio that is on its way to an NVMe path has passed the limits of the namespace. */
	if (dev->id == q->id)
		park(dev, bio);
	return false;
}

static void request_created(IOLAT_GETRQ_PROBE_ARGS(data, bio))
{
	struct iolat_dev *dev;

	if (!iolat_held_in_use())
		return;
	rcu_read_lock_sched();
	dev = iolat_dev_by_id(iolat_bio_queue(bio)->id);
	if (dev)
		iolat_held_got_request(rcu_dereference_sched(dev->head) ?: dev, bio);
	rcu_read_unlock_sched();
}

IOLAT_DEFINE_HOOK(iolat_getrq_hook, block_getrq, request_created);

/* int __bio_queue_enter(struct request_queue *q, struct bio *bio) is called if q is closed. */
static bool queue_entered(void *q, void *bio, struct iolat_call *call)
{
	struct iolat_dev *dev = iolat_supposed_bio_queue(bio) == q ? dev_of_queue(q) : NULL;

	if (!dev || dev->kind == IOLAT_KIND_BIO || ((struct bio *)bio)->bi_opf & REQ_NOWAIT)
		return false;
	iolat_held_use(dev);
	if (!iolat_call_take_slot(call, dev)) {
		iolat_account_untimed_wait(dev, iolat_op_of(bio));
		return false;
	}
	*call = (struct iolat_call){ .object = bio, .dev_id = dev->id, .dev_serial = dev->serial };
	/* The bio may have ended by the time that the function returns, so its entry is made now. */
	return iolat_held_add(dev, bio, iolat_kprobe_now_ns(), IOLAT_HELD_AT_QUEUE);
}

static void queue_returned(struct iolat_call *call, unsigned long result)
{
	struct iolat_dev *dev = iolat_dev_by_serial(call->dev_id, call->dev_serial);

	if (!dev)
		return;
	if ((int)result)
		iolat_held_remove(dev, call->object);
	else
		iolat_held_move_on(dev, call->object);
}

/* NVMe calls blk_steal_bios(list, rq) to take the bios of a failed request to another path. */
static bool failing_over(void *list, void *request, struct iolat_call *unused)
{
	struct request *rq = request;
	struct iolat_dev *head = dev_of_queue(rq->q);
	u64 start_ns = iolat_request_start_ns(rq);
	struct bio *bio;

	if (!head || head->kind != IOLAT_KIND_HEAD)
		return false;

	start_ns = start_ns ? start_ns - iolat_request_wait_ns(rq, start_ns) :
			      iolat_kprobe_now_ns();
	iolat_held_paths_are_changing();
	iolat_held_use(head);
	for (bio = rq->bio; bio; bio = bio->bi_next)
		iolat_held_add(head, bio, start_ns, IOLAT_HELD_MOVING);
	return false;
}

/* These functions run just before a path stops being usable. Their arguments are private. */
static bool path_changing(void *first, void *second, struct iolat_call *unused)
{
	iolat_held_paths_are_changing();
	return false;
}

static struct iolat_kprobe limit_kprobes[] = {
	{
		.symbol = "throtl_qnode_add_bio",
		.enter = throttled,
		.kinds = IS_ENABLED(CONFIG_BLK_DEV_THROTTLING) ? UINT_MAX : 0,
	},
};

/*
 * On some kernels, a bio-based device has no event at all for a bio that io.max parks. It is
 * counted here instead, as untimed. If the driver splits it later, the remainder counts again.
 */
static bool __maybe_unused parked_unseen(void *bio, void *unused, struct iolat_call *no_call)
{
	struct iolat_dev *dev = dev_of_queue(iolat_supposed_bio_queue(bio));

	if (dev && dev->kind == IOLAT_KIND_BIO && !in_serving_softirq() &&
	    !bio_flagged(bio, BIO_TRACE_COMPLETION))
		iolat_account_untimed(dev, bio);
	return false;
}

/*
 * blk_zone_plug_bio(struct bio *bio, ...) sees every bio of a zoned disk, as nothing is called only
 * for those that wait. The entry of a write keeps its first stamp, which the plug will overwrite.
 * On an NVMe namespace with several paths, the wait shows on the namespace and not on the path.
 */
static bool __maybe_unused reached_zone_plug(void *arg, void *unused, struct iolat_call *no_call)
{
	struct bio *bio = arg;
	struct iolat_dev *dev = dev_of_queue(iolat_bio_queue(bio));

	if (!dev || dev->kind == IOLAT_KIND_BIO)
		return false;
	iolat_held_reached_zone(dev, bio);
	if (!op_is_write(bio_op(bio)) || op_is_discard(bio_op(bio)) || !bio_sectors(bio))
		return false;
	iolat_held_use(dev);
	iolat_held_add(dev, bio, iolat_stamp_ns(bio, iolat_kprobe_now_ns()), IOLAT_HELD_AT_ZONE);
	return false;
}

#define HEADS BIT(IOLAT_KIND_HEAD)

static struct iolat_kprobe wait_kprobes[] = {
#if IOLAT_PARKED_BIOS_LEAVE_UNSEEN
	{ .symbol = "throtl_qnode_add_bio", .enter = parked_unseen, .kinds = BIT(IOLAT_KIND_BIO) },
#endif
#if IOLAT_ZONE_PLUGS_STAMP_AGAIN
	{ .symbol = "blk_zone_plug_bio",
	  .enter = reached_zone_plug,
	  .kinds = BIT(IOLAT_KIND_REQUEST) | HEADS },
#endif
	{
		.symbol = "__bio_queue_enter",
		.enter = queue_entered,
		.leave = queue_returned,
		.kinds = IOLAT_HAS_BIO_QUEUE_ENTER ? BIT(IOLAT_KIND_REQUEST) | HEADS : 0,
	},
	{ .symbol = "blk_steal_bios", .enter = failing_over, .kinds = HEADS },
	{ .symbol = "nvme_change_ctrl_state",
	  .module = "nvme_core",
	  .enter = path_changing,
	  .kinds = HEADS },
	{ .symbol = "nvme_update_ana_state",
	  .module = "nvme_core",
	  .enter = path_changing,
	  .kinds = HEADS },
};

IOLAT_DEFINE_KPROBE_SET(iolat_limit_kprobes, limit_kprobes);
IOLAT_DEFINE_KPROBE_SET(iolat_wait_kprobes, wait_kprobes);
