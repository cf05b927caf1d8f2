// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the requests in flight on one disk: all that exist and have not completed,
 * whether the driver has them, has requeued them, or has not been given them yet.
 *
 * blk_mq_tagset_busy_iter() takes a reference on each request, and on many kernels
 * dropping it can turn a failed flush into a success. So this scan only reads the
 * queue's own preallocated requests, and never follows their bios.
 *
 * A reference on the queue keeps the requests and the hardware queues in place:
 * they change only while it is frozen and drained. The reference can still be had
 * while a freeze waits for the very I/O that is stuck.
 */
#include <linux/delay.h>

#include "probe/probe.h"

#if IOLAT_CAN_SCAN_REQUESTS

struct walk {
	struct iolat_dev *dev;
	struct request_queue *q;
	struct request **requests;
	u64 now;
};

/*
 * A tag can be taken while its request still holds the stamps of an earlier use: during
 * allocation, and while a plug keeps the request in reserve. Allocation clears rq->part and
 * empties the queuelist. So a request has its own stamps once it is accounted or, with
 * iostats off, once it waits on a list of the scheduler or the hardware queue.
 */
static bool is_waiting(struct request *rq)
{
	if (!iolat_rq_is_allocated(rq))
		return false;
	/* Read the fields of this use, not of the one before. */
	smp_rmb();
	return READ_ONCE(rq->bio) &&
	       (READ_ONCE(rq->part) || READ_ONCE(rq->queuelist.prev) != &rq->queuelist);
}

/*
 * The block layer fills a new request in with no write barrier, so a weakly ordered CPU can
 * see it with the stamp of its last use. A stamp that would make it stuck is read twice.
 */
static bool is_settled(struct walk *walk, struct request *rq, u64 start_ns)
{
	if (iolat_elapsed(start_ns, walk->now) <=
	    READ_ONCE(walk->dev->threshold_ns[IOLAT_THRESHOLD_STUCK]))
		return true;
	udelay(1);
	return READ_ONCE(rq->start_time_ns) == start_ns;
}

/* What holds for an NVMe path holds for its namespace. @io is NULL for I/O that is out of sight. */
static void report(struct walk *walk, const struct iolat_io *io)
{
	struct iolat_dev *dev;

	rcu_read_lock_sched();
	for (dev = walk->dev; dev; dev = rcu_dereference_sched(dev->head)) {
		if (io)
			iolat_inflight_add(dev, io);
		else
			dev->scan.incomplete = true;
	}
	rcu_read_unlock_sched();
}

/* The request may complete and be used again meanwhile, which only makes it younger. */
static bool look_at(struct sbitmap *bitmap, unsigned int tag, void *data)
{
	struct walk *walk = data;
	struct request *rq = walk->requests[tag];
	struct iolat_io io = {};
	u64 issue_ns, start_ns;
	enum iolat_op op;
	bool issued;

	/* Tags can be shared with other disks. */
	if (READ_ONCE(rq->q) != walk->q)
		return true;
	issued = blk_mq_request_started(rq);
	/* A write that waits for a flush stands in for that flush, which has no tag of its own. */
	if (!issued && !(READ_ONCE(rq->rq_flags) & RQF_FLUSH_SEQ) && !is_waiting(rq))
		return true;
	/* Read the stamps of this use, not of the one before. */
	smp_rmb();
	if (!iolat_request_op(rq, &op))
		return true;

	issue_ns = IOLAT_ISSUE_TIME_IS_FALSE ? 0 : READ_ONCE(rq->io_start_time_ns);
	start_ns = iolat_rq_start_ns(rq);
	/* With iostats off, a request may have only the time of its last issue, or no time. */
	if (!start_ns && !(issued && issue_ns) && !blk_queue_io_stat(walk->q))
		report(walk, NULL);
	if (!issued && start_ns && !is_settled(walk, rq, start_ns))
		return true;
	start_ns = start_ns ?: issue_ns;
	io.time_ns = ktime_get_real_ns();
	io.total_ns = start_ns ? iolat_elapsed(start_ns, walk->now) : 0;
	io.disk_ns = IOLAT_NONE;
	if (issued && issue_ns)
		io.disk_ns = min(iolat_elapsed(issue_ns, walk->now), io.total_ns);
	io.sector = blk_rq_pos(rq);
	io.bytes = blk_rq_bytes(rq);
	io.op = !io.bytes && rq->rq_flags & RQF_FLUSH_SEQ ? IOLAT_OP_FLUSH : op;
	io.flags = iolat_io_flags((__force unsigned int)rq->cmd_flags);

	report(walk, &io);
	return true;
}

void iolat_scan_requests(struct iolat_dev *dev)
{
	struct request_queue *q = dev->disk->queue;
	struct walk walk = { .dev = dev, .q = q };
	struct blk_mq_tags *tags, *walked = NULL;
	struct blk_mq_hw_ctx *hctx;
	unsigned long i;

	if (!queue_is_mq(q) || (!iolat_dev_is_live(dev) && !rcu_access_pointer(dev->head)))
		return;
	/* This fails only if the queue is frozen and drained. Bios then wait outside it. */
	if (!percpu_ref_tryget(&q->q_usage_counter)) {
		report(&walk, NULL);
		return;
	}

	walk.now = ktime_get_ns();
	queue_for_each_hw_ctx(q, hctx, i) {
		tags = hctx->sched_tags ?: hctx->tags;
		/* Either each hardware queue has its own tags, or all have the same. */
		if (!tags || tags == walked)
			continue;
		walked = tags;
		walk.requests = tags->static_rqs + tags->nr_reserved_tags;
		sbitmap_for_each_set(&tags->bitmap_tags.sb, look_at, &walk);
		cond_resched();
	}
	/* A request inside the queue is older than the bios outside, and stands for them. */
	if (!dev->scan.count && iolat_disk_is_frozen(dev->disk))
		report(&walk, NULL);
	percpu_ref_put(&q->q_usage_counter);
}

#else

void iolat_scan_requests(struct iolat_dev *dev)
{
}

#endif
