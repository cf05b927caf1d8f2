// SPDX-License-Identifier: GPL-2.0
/*
 * The probe on request completion. A request carries its own start times, so
 * one hook is enough and no table of requests in flight is kept.
 *
 * complete_slow() can count any completion. The code after it is a fast path for
 * the common completion, which gives the same counts. The fast path avoids
 * READ_ONCE(), so that each test compiles to one instruction.
 */
#include <trace/events/block.h>

#include "probe/held.h"
#include "probe/pending.h"

/* A request can complete several times. This tells whether a completion is its last. */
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

/* Earlier completions shrink @bytes, and the size at issue wraps at 32 MiB. */
static u32 whole_size(const struct request *rq, unsigned int bytes)
{
	return max_t(u32, bytes, blk_rq_stats_sectors(rq) << SECTOR_SHIFT);
}

/* Where the disk time is unknown and never shown, a request is cheapest to count as one time. */
static __always_inline u64 issue_ns_of(const struct request *rq, u64 start_ns, bool plain)
{
	return plain && IOLAT_PLUG_CACHES_CLOCK ? start_ns : iolat_rq_issue_ns(rq);
}

static struct iolat_sample sample_request(const struct request *rq, unsigned int bytes, bool failed,
					  u64 now)
{
	u64 start_ns = iolat_request_start_ns(rq);

	return (struct iolat_sample){
		.start_ns = start_ns,
		.issue_ns = issue_ns_of(rq, start_ns, iolat_is_plain()),
		.end_ns = now,
		.bytes = bytes,
		.size = whole_size(rq, bytes),
		.failed = failed,
	};
}

/* @size is that of the whole I/O, of which this completion has the last @bytes. */
static struct iolat_origin origin_of(struct request *rq, enum iolat_op op, unsigned int bytes,
				     u32 size)
{
	/* A partial completion advances the request's sector, except in a flush sequence. */
	sector_t done = bytes ? (size - bytes) >> SECTOR_SHIFT : 0;
	struct bio *bio = rq->bio;

	return (struct iolat_origin){
		.bio = bio,
		.sector = size ? blk_rq_pos(rq) - done : IOLAT_NONE,
		/* A flush sequence takes FUA off the request. */
		.opf = (__force u32)(bio ? bio->bi_opf : rq->cmd_flags),
		.op = op,
	};
}

static noinline void account_partial(struct iolat_dev *dev, struct request *rq, unsigned int bytes,
				     iolat_rq_status_t status)
{
	struct iolat_origin origin;
	enum iolat_op op;

	if (!iolat_request_op(rq, &op) || (!rq->bio && !dev->head_name[0]))
		return;

	origin = origin_of(rq, op, bytes, bytes);
	if (!rq->bio)
		/* A failover: NVMe has taken the bios to another path, and reports success. */
		origin.error = EIO;
	else if (bytes < blk_rq_bytes(rq))
		/* Otherwise this is a flush sequence, which reports the error again at its end. */
		origin.error = iolat_rq_errno(status);
	iolat_account_partial(dev, bytes, &origin);
}

static noinline void account_slow(struct iolat_dev *dev, struct request *rq, unsigned int bytes,
				  iolat_rq_status_t status, u64 now, enum iolat_op op)
{
	struct iolat_sample io = sample_request(rq, bytes, !!status, now);
	struct iolat_origin origin = origin_of(rq, op, bytes, io.size);

	origin.error = iolat_rq_errno(status);
	if (rq->bio && iolat_may_have_waited(rq->bio, io.start_ns) && !iolat_is_plain())
		io.admit_ns = iolat_request_wait_ns(rq, io.start_ns);
	if (iolat_has_held(dev))
		iolat_held_end_request(dev, rq, &io);
	iolat_account_slow(dev, &io, &origin);
}

/* An NVMe head counts the flushes it was asked for, not those that a path made of them. */
static bool op_on_head(struct request *rq, unsigned int bytes, enum iolat_op *op)
{
	if (*op == IOLAT_OP_FLUSH)
		return false;
	/*
	 * A write whose data is done looks empty too. But it has a size at issue
	 * or, on a kernel that may keep none, has used up its vector.
	 */
	if (!whole_size(rq, bytes) && !rq->bio->bi_iter.bi_idx)
		*op = iolat_bio_op((__force u32)rq->bio->bi_opf, 0);
	return true;
}

/* An NVMe path counts for its @head too, with the same reading of the clock. */
static noinline void complete_slow(struct iolat_dev *dev, struct iolat_dev *head,
				   struct request *rq, iolat_rq_status_t status, unsigned int bytes)
{
	enum iolat_op op;
	u64 now;

	if (!ends_io(rq, bytes)) {
		account_partial(dev, rq, bytes, status);
		if (head)
			account_partial(head, rq, bytes, status);
	} else if (iolat_request_op(rq, &op)) {
		now = ktime_get_ns();
		account_slow(dev, rq, bytes, status, now, op);
		if (head && op_on_head(rq, bytes, &op))
			account_slow(head, rq, bytes, status, now, op);
	}
}

/*
 * The fast path is for a read or a write that succeeds in one piece outside a flush sequence. Such
 * a request has a bio, but a caller that will read the bio does not rely on that.
 */
static __always_inline bool fits_fast_path(struct request *rq, iolat_rq_status_t status,
					   unsigned int bytes)
{
	return likely(!status) && likely(req_op(rq) == REQ_OP_READ || req_op(rq) == REQ_OP_WRITE) &&
	       likely(!(rq->rq_flags & RQF_FLUSH_SEQ)) && likely(bytes) &&
	       likely(bytes == blk_rq_bytes(rq)) &&
	       likely(bytes == blk_rq_stats_sectors(rq) << SECTOR_SHIFT);
}

static __always_inline enum iolat_op fast_op(const struct request *rq)
{
	BUILD_BUG_ON((__force int)REQ_OP_READ != IOLAT_OP_READ ||
		     (__force int)REQ_OP_WRITE != IOLAT_OP_WRITE);
	return (__force u32)rq->cmd_flags & 1;
}

static __always_inline bool tally_request(struct iolat_counters *counters, struct request *rq,
					  u64 now, bool plain)
{
	u64 start_ns = iolat_request_start_ns(rq);

	return (plain || !iolat_may_have_waited(rq->bio, start_ns)) &&
	       iolat_tally_request(&counters->op[fast_op(rq)], start_ns,
				   issue_ns_of(rq, start_ns, plain), now, blk_rq_bytes(rq));
}

/* Account a request that fits the fast path, but that tally_request() has not counted. */
static noinline void account_refused(struct iolat_dev *dev, struct request *rq, u64 now)
{
	account_slow(dev, rq, blk_rq_bytes(rq), 0, now, fast_op(rq));
}

/* Looking the device up again spares the fast path a register across the call to the clock. */
static noinline void account_refused_on_disk(struct request *rq, u64 now)
{
	struct iolat_dev *dev = iolat_dev_by_id(rq->q->id);

	if (dev)
		account_refused(dev, rq, now);
}

static noinline void add_to_breakdowns(struct iolat_dev *dev, struct request *rq, u64 now)
{
	/* A row needs no more of the sample than this. */
	struct iolat_sample io = { .start_ns = iolat_request_start_ns(rq), .end_ns = now };
	unsigned int bytes = blk_rq_bytes(rq);
	struct iolat_origin origin = origin_of(rq, fast_op(rq), bytes, bytes);

	iolat_breakdown_add(dev, &origin, bytes, &io, U64_MAX);
}

/* While some bios are held, the requests of the other cgroups stay on the fast path. */
static __always_inline void account_flagged(struct iolat_dev *dev, struct request *rq, u64 now)
{
	struct iolat_counters *counters = rcu_dereference_sched(dev->live);

	if (unlikely(!counters))
		return;
	if (unlikely(iolat_has_held(dev) && iolat_held_may_have(dev, rq)) ||
	    unlikely(!tally_request(counters, rq, now, iolat_is_plain())))
		account_refused(dev, rq, now);
	else if (unlikely(test_bit(IOLAT_HAS_BREAKDOWN, &dev->flags)) &&
		 !iolat_breakdown_add_fast(dev, rq->bio, fast_op(rq), blk_rq_bytes(rq),
					   now - iolat_request_start_ns(rq)))
		add_to_breakdowns(dev, rq, now);
}

/* This takes the requests of a device that has flags, and all that do not fit the fast path. */
static noinline void complete_other(struct iolat_dev *dev, struct request *rq,
				    iolat_rq_status_t status, unsigned int bytes)
{
	struct iolat_dev *head;
	u64 now;

	if (unlikely(iolat_takes_bios(dev)))
		iolat_pass_down_completed(rq, bytes, !!status);

	head = rcu_dereference_sched(dev->head);
	if (!head && !rcu_access_pointer(dev->live))
		return;
	if (!fits_fast_path(rq, status, bytes) || unlikely(!rq->bio)) {
		complete_slow(dev, head, rq, status, bytes);
		return;
	}

	now = ktime_get_ns();
	account_flagged(dev, rq, now);
	if (head)
		account_flagged(head, rq, now);
}

/* This is the fast path for an NVMe path, which also counts for its head. */
static noinline void complete_on_path(struct iolat_dev *dev, struct request *rq,
				      iolat_rq_status_t status, unsigned int bytes)
{
	struct iolat_dev *head = rcu_dereference_sched(dev->head);
	struct iolat_counters *counters = rcu_dereference_sched(dev->live);
	struct iolat_counters *head_counters;
	u64 now, start_ns, issue_ns;
	enum iolat_op op;

	if (unlikely(!head || !counters))
		goto other;
	head_counters = rcu_dereference_sched(head->live);
	if (unlikely(!head_counters) || unlikely(READ_ONCE(head->flags)) ||
	    !fits_fast_path(rq, status, bytes) || unlikely(!rq->bio))
		goto other;
	start_ns = iolat_request_start_ns(rq);
	if (iolat_may_have_waited(rq->bio, start_ns))
		goto other;

	now = ktime_get_ns();
	issue_ns = issue_ns_of(rq, start_ns, iolat_is_plain());
	op = fast_op(rq);
	if (unlikely(!iolat_tally_request(&counters->op[op], start_ns, issue_ns, now, bytes)))
		account_refused_on_disk(rq, now);
	if (unlikely(!iolat_tally_request(&head_counters->op[op], start_ns, issue_ns, now, bytes)))
		account_refused(head, rq, now);
	return;
other:
	complete_other(dev, rq, status, bytes);
}

static __always_inline void count_completion(struct request *rq, iolat_rq_status_t status,
					     unsigned int bytes, bool plain)
{
	struct iolat_counters *counters;
	struct iolat_dev *dev;
	u64 now;

	/* Newer kernels call probes with preemption on. */
	rcu_read_lock_sched();
	dev = iolat_dev_by_id(rq->q->id);
	if (unlikely(!dev))
		goto unlock;

	counters = rcu_dereference_sched(dev->live);
	/* A flag that is changing may be seen either way. */
	if (likely(counters) && likely(!data_race(dev->flags)) &&
	    fits_fast_path(rq, status, bytes) && (plain || likely(rq->bio))) {
		now = ktime_get_ns();
		if (unlikely(!tally_request(counters, rq, now, plain)))
			account_refused_on_disk(rq, now);
	} else if (READ_ONCE(dev->flags) == BIT(IOLAT_FEEDS_HEAD)) {
		complete_on_path(dev, rq, status, bytes);
	} else {
		complete_other(dev, rq, status, bytes);
	}
unlock:
	rcu_read_unlock_sched();
}

static notrace void request_completed(void *data, struct request *rq, iolat_rq_status_t status,
				      unsigned int bytes)
{
	count_completion(rq, status, bytes, false);
}

static notrace void plain_request_completed(void *data, struct request *rq,
					    iolat_rq_status_t status, unsigned int bytes)
{
	count_completion(rq, status, bytes, true);
}

IOLAT_DEFINE_HOOK(iolat_request_hook, block_rq_complete, request_completed);
IOLAT_DEFINE_HOOK(iolat_plain_request_hook, block_rq_complete, plain_request_completed);
