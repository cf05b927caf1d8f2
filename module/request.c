// SPDX-License-Identifier: GPL-2.0
/*
 * The probe on request completion. A request carries its own start times, so
 * one hook is enough and no table of requests in flight is kept.
 */
#include <linux/ktime.h>
#include <trace/events/block.h>

#include "device.h"
#include "record.h"
#include "request.h"

/* The groups of /proc/diskstats. */
static __always_inline enum iolat_op request_op(const struct request *rq)
{
	if (unlikely(req_op(rq) == REQ_OP_FLUSH))
		return IOLAT_OP_FLUSH;
	if (unlikely(req_op(rq) == REQ_OP_DISCARD))
		return IOLAT_OP_DISCARD;
	return op_is_write(req_op(rq)) ? IOLAT_OP_WRITE : IOLAT_OP_READ;
}

/* A request can complete several times. Is this the time that counts? */
static __always_inline bool ends_io(const struct request *rq, enum iolat_op op, unsigned int bytes)
{
	if (unlikely(op == IOLAT_OP_FLUSH))
		return true;
	/*
	 * A write in a flush sequence completes once for its data and again when
	 * the flushes are done. A request with no bio has already completed all
	 * of its bytes, as on dm-multipath, or has had them taken away.
	 */
	return bytes >= blk_rq_bytes(rq) && !(rq->rq_flags & RQF_FLUSH_SEQ) && rq->bio;
}

static __always_inline void count_request(struct iolat_dev *dev, struct request *rq, bool failed,
					  unsigned int bytes)
{
	struct iolat_counters *counters = rcu_dereference_sched(dev->live);
	struct iolat_sample io;
	enum iolat_op op;

	if (unlikely(!counters))
		return;

	io.end_ns = ktime_get_ns();
	op = request_op(rq);
	if (unlikely(!ends_io(rq, op, bytes))) {
		/* A flush sequence reports the error of its data again at the end. */
		if (rq->bio)
			iolat_record_part(&counters->op[op], bytes,
					  failed && bytes < blk_rq_bytes(rq));
		return;
	}

	/* With iostats off and no scheduler, a request has at most its issue time. */
	io.issue_ns = rq->io_start_time_ns;
	io.start_ns = rq->start_time_ns ?: io.issue_ns;
	io.bytes = bytes;
	/* Earlier completions shrink a request. Its size at issue wraps at 32 MiB. */
	io.size = max_t(u32, bytes, blk_rq_stats_sectors(rq) << SECTOR_SHIFT);
	io.failed = failed;
	iolat_record(&counters->op[op], &io, READ_ONCE(dev->threshold_ns[op]));
}

static void request_completed(void *data, struct request *rq, iolat_rq_status_t status,
			      unsigned int bytes)
{
	struct iolat_dev *dev;

	if (unlikely(blk_rq_is_passthrough(rq)))
		return;

	/* Newer kernels call probes with preemption on. */
	rcu_read_lock_sched();
	dev = iolat_dev_by_id(rq->q->id);
	if (likely(dev))
		count_request(dev, rq, !!status, bytes);
	rcu_read_unlock_sched();
}

IOLAT_DEFINE_HOOK(iolat_request_hook, block_rq_complete, request_completed);
