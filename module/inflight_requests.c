// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the requests in flight on one disk.
 *
 * blk_mq_tagset_busy_iter() takes a reference on each, and on many kernels
 * dropping it can turn a failed flush into a success. So this only looks, at the
 * queue's own preallocated requests, and never follows their bios.
 *
 * A reference on the queue keeps those and the hardware queues in place: they
 * change only while it is frozen and drained. The reference can still be had
 * while a freeze waits for the very I/O that is stuck.
 */
#include "inflight.h"
#include "request.h"

#if IOLAT_CAN_SCAN_REQUESTS

struct walk {
	struct iolat_dev *dev;
	struct iolat_dev *head;
	struct request_queue *q;
	struct request **requests;
	u64 now;
};

/*
 * Until it is issued, a request can still hold the stamps of its last use. One
 * that waits for a flush has its own, and stands in for that flush.
 */
static bool is_in_flight(struct request *rq)
{
	return blk_mq_request_started(rq) || READ_ONCE(rq->rq_flags) & RQF_FLUSH_SEQ;
}

/* The request may complete and be used again meanwhile, which only makes it younger. */
static bool look_at(struct sbitmap *bitmap, unsigned int tag, void *data)
{
	struct walk *walk = data;
	struct request *rq = walk->requests[tag];
	struct iolat_io io = {};
	u64 issue_ns, start_ns;
	enum iolat_op op;

	/* Tags can be shared with other disks. */
	if (READ_ONCE(rq->q) != walk->q || !is_in_flight(rq))
		return true;
	/* Read the stamps of this use, not of the one before. */
	smp_rmb();
	if (!iolat_request_op(rq, &op))
		return true;

	issue_ns = READ_ONCE(rq->io_start_time_ns);
	start_ns = iolat_rq_start_ns(rq) ?: issue_ns;
	io.time_ns = ktime_get_real_ns();
	io.total_ns = start_ns ? iolat_elapsed(start_ns, walk->now) : 0;
	io.disk_ns = issue_ns ? min(iolat_elapsed(issue_ns, walk->now), io.total_ns) : IOLAT_NONE;
	io.sector = blk_rq_pos(rq);
	io.bytes = blk_rq_bytes(rq);
	io.op = !io.bytes && rq->rq_flags & RQF_FLUSH_SEQ ? IOLAT_OP_FLUSH : op;
	io.flags = iolat_io_flags((__force unsigned int)rq->cmd_flags);

	iolat_inflight_add(walk->dev, &io);
	if (walk->head)
		iolat_inflight_add(walk->head, &io);
	return true;
}

void iolat_scan_requests(struct iolat_dev *dev)
{
	struct request_queue *q = dev->disk->queue;
	struct walk walk = { .dev = dev, .head = iolat_dereference(dev->head), .q = q };
	struct blk_mq_tags *tags, *walked = NULL;
	struct blk_mq_hw_ctx *hctx;
	unsigned long i;

	if (!queue_is_mq(q) || (!rcu_access_pointer(dev->live) && !walk.head))
		return;
	/* This fails only if the queue is drained. */
	if (!percpu_ref_tryget(&q->q_usage_counter))
		return;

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
	percpu_ref_put(&q->q_usage_counter);
}

#else

void iolat_scan_requests(struct iolat_dev *dev)
{
}

#endif
