// SPDX-License-Identifier: GPL-2.0
/*
 * The probe on request completion. A request carries its own start times, so
 * one hook is enough and no table of requests in flight is kept.
 *
 * complete_slow() can count any completion. The code after it is a fast path for
 * the common completion, which gives the same counts. "make bench" leaves that path
 * hardly an instruction to spare, so it avoids READ_ONCE(), which costs one.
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
	struct iolat_sample io = { .bytes = bytes, .is_partial = true };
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
	io.failed = origin.error;
	iolat_account_slow(dev, &io, &origin);
}

static noinline void account_slow(struct iolat_dev *dev, struct request *rq, unsigned int bytes,
				  iolat_rq_status_t status, u64 now, enum iolat_op op)
{
	u64 start_ns = iolat_request_start_ns(rq);
	struct iolat_sample io = {
		.start_ns = start_ns,
		.issue_ns = issue_ns_of(rq, start_ns, iolat_is_plain()),
		.end_ns = now,
		.bytes = bytes,
		.size = whole_size(rq, bytes),
		.failed = status,
	};
	struct iolat_origin origin = origin_of(rq, op, bytes, io.size);

	origin.error = iolat_rq_errno(status);
	if (rq->bio && iolat_may_have_waited(rq->bio, start_ns) && !iolat_is_plain())
		io.admit_ns = iolat_request_wait_ns(rq, start_ns);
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

/* The fast path is for a read or a write. For any other request, this is above IOLAT_OP_WRITE. */
static __always_inline size_t fast_op(const struct request *rq)
{
	BUILD_BUG_ON((__force int)REQ_OP_READ != IOLAT_OP_READ ||
		     (__force int)REQ_OP_WRITE != IOLAT_OP_WRITE);
	return (__force u32)req_op(rq);
}

/* The result is also above IOLAT_OP_WRITE for an error, or an unusual flag of @rq or of @dev. */
static __always_inline size_t op_or_flags(const struct request *rq, const struct iolat_dev *dev,
					  iolat_rq_status_t status)
{
	u64 word = IOLAT_RQ_WORD(rq->cmd_flags, rq->rq_flags) & dev->rq_mask;

	/* A flag that is changing may be seen either way. */
	word ^= data_race(dev->flags);
#if defined(__x86_64__) && defined(IOLAT_HAVE_RQ_COMPLETE_STATUS)
	/* This is the C below in one instruction, as a blk_status_t is one byte. */
	BUILD_BUG_ON(sizeof(status) != 1);
	asm("orb %b1, %h0" : "+Q"(word) : "Q"(status) : "cc");
	return word;
#else
	return word | (u64)(__force u32)status << 8;
#endif
}

/* Outside a flush sequence, this tells that a completion is its request's last. */
static __always_inline bool is_last(struct request *rq, unsigned int bytes)
{
	return likely(bytes == blk_rq_bytes(rq)) && likely(rq->bio);
}

/*
 * Most requests start right after their bio is stamped, and so have not waited. If both stamps are
 * missing, tally() refuses the request.
 */
static __always_inline bool is_prompt(const struct request *rq)
{
	return iolat_follows_stamp(rq->bio, rq->start_time_ns);
}

static __always_inline bool tally(struct iolat_block *block, struct request *rq,
				  const u64 *start_ns, u64 issue_ns, u64 now)
{
	return likely(iolat_tally_request(block, start_ns, issue_ns, now, blk_rq_bytes(rq),
					  &iolat_rq_stats_sectors(rq)));
}

/* Account a request that fits the fast path, but that tally() has not counted. */
static noinline void account_refused(struct iolat_dev *dev, struct request *rq, u64 now)
{
	if (iolat_dev_is_live(dev))
		account_slow(dev, rq, blk_rq_bytes(rq), 0, now, fast_op(rq));
}

/* Working out the device and the time again spares the fast path two registers. */
static noinline void account_refused_on_disk(struct request *rq, u64 since_issue_ns)
{
	account_refused(iolat_dev_or_no_dev(rq->q->id), rq, iolat_rq_issue_ns(rq) + since_issue_ns);
}

static noinline void add_to_breakdowns(struct iolat_dev *dev, struct request *rq, u64 start_ns,
				       u64 now)
{
	unsigned int bytes = blk_rq_bytes(rq);
	/* A row needs no more of the sample than this. */
	struct iolat_sample io = { .start_ns = start_ns, .end_ns = now, .bytes = bytes };
	struct iolat_origin origin = origin_of(rq, fast_op(rq), bytes, whole_size(rq, bytes));

	iolat_breakdown_add(dev, &origin, &io, U64_MAX);
}

/* While some bios are held, the requests of the other cgroups stay on the fast path. */
static __always_inline void account_flagged(struct iolat_dev *dev, struct request *rq, u64 start_ns,
					    u64 issue_ns, u64 now)
{
	if (unlikely(iolat_has_held(dev) && iolat_held_may_have(dev, rq)) ||
	    !tally(iolat_fast_block(dev, fast_op(rq)), rq, &start_ns, issue_ns, now))
		account_refused(dev, rq, now);
	else if (unlikely(test_bit(IOLAT_HAS_BREAKDOWN, &dev->flags)) &&
		 !iolat_breakdown_add_fast(dev, rq->bio, fast_op(rq), blk_rq_bytes(rq),
					   now - start_ns))
		add_to_breakdowns(dev, rq, start_ns, now);
}

/* This takes the requests of a device that has flags, and all that do not fit the fast path. */
static noinline void complete_other(struct iolat_dev *dev, struct request *rq,
				    iolat_rq_status_t status, unsigned int bytes)
{
	u64 start_ns, issue_ns, now;
	struct iolat_dev *head;

	if (unlikely(iolat_takes_bios(dev)))
		iolat_pass_down_completed(rq, bytes, !!status);

	head = rcu_dereference_sched(dev->head);
	if (unlikely(!iolat_dev_is_live(dev)) && !head)
		return;
	start_ns = iolat_request_start_ns(rq);
	/* An empty write may be a flush to the head. */
	if (unlikely(fast_op(rq) > IOLAT_OP_WRITE) || unlikely(rq->rq_flags & RQF_FLUSH_SEQ) ||
	    unlikely(status) || !is_last(rq, bytes) || unlikely(!bytes) ||
	    (iolat_may_have_waited(rq->bio, start_ns) && !iolat_is_plain())) {
		complete_slow(dev, head, rq, status, bytes);
		return;
	}

	issue_ns = issue_ns_of(rq, start_ns, iolat_is_plain());
	now = ktime_get_ns();
	account_flagged(dev, rq, start_ns, issue_ns, now);
	if (head)
		account_flagged(head, rq, start_ns, issue_ns, now);
}

/* This is the fast path for an NVMe path, which also counts for its head. */
static noinline void complete_on_path(struct iolat_dev *dev, struct request *rq,
				      iolat_rq_status_t status, unsigned int bytes)
{
	struct iolat_dev *head = rcu_dereference_sched(dev->head) ?: &iolat_no_dev;
	size_t op = op_or_flags(rq, head, status);
	u64 now, start_ns, issue_ns;

	if (unlikely(op > IOLAT_OP_WRITE) || !is_last(rq, bytes) || unlikely(!bytes) ||
	    iolat_is_plain() || !is_prompt(rq)) {
		complete_other(dev, rq, status, bytes);
		return;
	}

	now = ktime_get_ns();
	start_ns = rq->start_time_ns;
	issue_ns = iolat_rq_issue_ns(rq);
	if (!tally(iolat_fast_block(dev, op), rq, &start_ns, issue_ns, now))
		account_refused(dev, rq, now);
	if (!tally(iolat_fast_block(head, op), rq, &start_ns, issue_ns, now))
		account_refused(head, rq, now);
}

static __always_inline void count_prompt(struct iolat_block *block, struct request *rq)
{
	u64 now = ktime_get_ns();

	/* This saves a copy of the time. */
	OPTIMIZER_HIDE_VAR(now);
	if (!tally(block, rq, &rq->start_time_ns, iolat_rq_issue_ns(rq), now))
		account_refused_on_disk(rq, now - iolat_rq_issue_ns(rq));
}

static __always_inline void count_any(struct iolat_block *block, struct request *rq, bool plain)
{
	u64 now = ktime_get_ns(), start_ns = iolat_request_start_ns(rq);
	u64 issue_ns = issue_ns_of(rq, start_ns, plain);

	if ((!plain && iolat_may_have_waited(rq->bio, start_ns)) ||
	    !tally(block, rq, &start_ns, issue_ns, now))
		account_refused_on_disk(rq, now - iolat_rq_issue_ns(rq));
}

static __always_inline void count_completion(struct request *rq, iolat_rq_status_t status,
					     unsigned int bytes, bool plain)
{
	struct iolat_dev *dev;
	size_t op;

	if (IOLAT_PROBES_ARE_PREEMPTIBLE)
		rcu_read_lock_sched();
	dev = iolat_dev_or_no_dev(rq->q->id);
	op = op_or_flags(rq, dev, status);
	if (!plain && likely(op <= IOLAT_OP_WRITE) && is_last(rq, bytes) && is_prompt(rq))
		count_prompt(iolat_fast_block(dev, op), rq);
	else if ((op & ~IOLAT_RQ_NEEDED) <= IOLAT_OP_WRITE && is_last(rq, bytes))
		count_any(iolat_fast_block(dev, op & IOLAT_OP_WRITE), rq, plain);
	else if (READ_ONCE(dev->flags) == (IOLAT_RQ_NEEDED | BIT(IOLAT_FEEDS_HEAD)))
		complete_on_path(dev, rq, status, bytes);
	else
		complete_other(dev, rq, status, bytes);
	if (IOLAT_PROBES_ARE_PREEMPTIBLE)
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
