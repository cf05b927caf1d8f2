// SPDX-License-Identifier: GPL-2.0
/*
 * The probe on request completion. A request carries its own start times, so
 * one hook is enough and no table of requests in flight is kept.
 */
#include <linux/ktime.h>
#include <trace/events/block.h>

#include "count.h"
#include "pass_down.h"
#include "request.h"

/* The groups of /proc/diskstats. Passthrough commands are in none. */
static __always_inline bool request_op(struct request *rq, enum iolat_op *op)
{
	*op = op_is_write(req_op(rq)) ? IOLAT_OP_WRITE : IOLAT_OP_READ;
	if (likely(req_op(rq) == REQ_OP_READ || req_op(rq) == REQ_OP_WRITE))
		return true;

	if (req_op(rq) == REQ_OP_FLUSH)
		*op = IOLAT_OP_FLUSH;
	else if (req_op(rq) == REQ_OP_DISCARD)
		*op = IOLAT_OP_DISCARD;
	return !blk_rq_is_passthrough(rq);
}

/* A request can complete several times. Is this the time that counts? */
static __always_inline bool ends_io(const struct request *rq, unsigned int bytes)
{
	/*
	 * A write in a flush sequence completes once for its data and again when
	 * the flushes are done. A request with no bio has already completed all
	 * of its bytes, as on dm-multipath, or has had them taken away.
	 */
	return likely(bytes >= blk_rq_bytes(rq) && !(rq->rq_flags & RQF_FLUSH_SEQ) && rq->bio) ||
	       req_op(rq) == REQ_OP_FLUSH;
}

static __always_inline struct iolat_sample sample_request(const struct request *rq,
							  unsigned int bytes, bool failed)
{
	u64 now = ktime_get_ns();

	return (struct iolat_sample){
		/* With iostats off, a request may have only its issue time. */
		.start_ns = iolat_rq_start_ns(rq) ?: rq->io_start_time_ns,
		.issue_ns = rq->io_start_time_ns,
		.end_ns = now,
		.bytes = bytes,
		/* Earlier completions shrink it. Its size when last issued wraps at 32 MiB. */
		.size = max_t(u32, bytes, blk_rq_stats_sectors(rq) << SECTOR_SHIFT),
		.failed = failed,
	};
}

static noinline void count_part(struct iolat_dev *dev, struct request *rq, unsigned int bytes,
				bool failed)
{
	enum iolat_op op;

	if (!request_op(rq, &op))
		return;

	if (rq->bio)
		/* A flush sequence reports the error of its data again at the end. */
		iolat_count_part(dev, op, bytes, failed && bytes < blk_rq_bytes(rq));
	else if (dev->head_name[0])
		/* A failover: NVMe has taken the bios to another path, and reports success. */
		iolat_count_part(dev, op, 0, true);
}

static __always_inline void count_request(struct iolat_dev *dev, struct request *rq,
					  unsigned int bytes, bool failed)
{
	struct iolat_sample io = sample_request(rq, bytes, failed);
	enum iolat_op op;

	if (likely(request_op(rq, &op)))
		iolat_count(dev, op, &io);
}

/* An NVMe path counts for itself and for its head, with one reading of the clock. */
static __always_inline void count_path(struct iolat_dev *path, struct request *rq,
				       unsigned int bytes, bool failed)
{
	struct iolat_sample io = sample_request(rq, bytes, failed);
	struct iolat_dev *head = rcu_dereference_sched(path->head);
	enum iolat_op op;

	if (unlikely(!request_op(rq, &op)))
		return;
	iolat_count(path, op, &io);

	/* The head counts the flushes it was asked for, not those the path made of them. */
	if (unlikely(!head || op == IOLAT_OP_FLUSH))
		return;
	/* A write whose data is done looks empty too, but was issued or has used up its vector. */
	if (unlikely(!io.size) && iolat_is_empty_flush(rq->bio) && !rq->bio->bi_iter.bi_idx)
		op = IOLAT_OP_FLUSH;
	iolat_count(head, op, &io);
}

static noinline void completed_with_extras(struct iolat_dev *dev, struct request *rq,
					   unsigned int bytes, bool failed)
{
	struct iolat_dev *head;

	if (IOLAT_MD_PASSES_BIOS_DOWN && test_bit(IOLAT_TAKES_BIOS, &dev->flags))
		iolat_pass_down_completed(rq, bytes, failed);

	if (likely(ends_io(rq, bytes))) {
		count_path(dev, rq, bytes, failed);
		return;
	}
	count_part(dev, rq, bytes, failed);
	head = rcu_dereference_sched(dev->head);
	if (head && rq->bio)
		count_part(head, rq, bytes, failed);
}

static void request_completed(void *data, struct request *rq, iolat_rq_status_t status,
			      unsigned int bytes)
{
	struct iolat_dev *dev;

	/* Newer kernels call probes with preemption on. */
	rcu_read_lock_sched();
	dev = iolat_dev_by_id(rq->q->id);
	if (unlikely(!dev))
		goto unlock;

	if (unlikely(READ_ONCE(dev->flags)))
		completed_with_extras(dev, rq, bytes, !!status);
	else if (unlikely(!ends_io(rq, bytes)))
		count_part(dev, rq, bytes, !!status);
	else if (likely(rcu_access_pointer(dev->live)))
		count_request(dev, rq, bytes, !!status);
unlock:
	rcu_read_unlock_sched();
}

IOLAT_DEFINE_HOOK(iolat_request_hook, block_rq_complete, request_completed);
