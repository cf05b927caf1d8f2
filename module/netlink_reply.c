// SPDX-License-Identifier: GPL-2.0
/* Writing a snapshot as netlink attributes. uapi/iolat.h shows the tree. */
#include "netlink.h"

/* Room for all but the buckets: of a message, and of each op in it. */
#define DEVICE_ROOM 512
#define OP_ROOM 256

static size_t buckets_size(size_t nr_buckets)
{
	return nr_buckets * nla_total_size(sizeof(struct iolat_bucket));
}

/* The largest message that holds one op. */
size_t iolat_nl_max_op_reply_size(void)
{
	return DEVICE_ROOM + OP_ROOM + buckets_size(IOLAT_NR_BUCKETS);
}

/* An upper bound on the message that holds these ops, with its headers. */
size_t iolat_nl_reply_size(const struct iolat_nl_part *part)
{
	size_t nr_buckets = 0;
	unsigned int op, i;

	for (op = part->first_op; op < part->first_op + part->nr_ops; op++)
		for (i = 0; i < IOLAT_NR_BUCKETS; i++)
			nr_buckets += !!part->snap->op[op].tally.bucket[i];
	return DEVICE_ROOM + part->nr_ops * OP_ROOM + buckets_size(nr_buckets);
}

int iolat_nl_put_hist(struct sk_buff *skb, int type, const u64 *sum_ns, const u64 *counts,
		      unsigned int nr_buckets)
{
	struct nlattr *nest = nla_nest_start(skb, type);
	unsigned int i;

	if (!nest)
		return -EMSGSIZE;
	if (sum_ns && nla_put_u64_64bit(skb, IOLAT_A_HIST_SUM_NS, *sum_ns, IOLAT_A_HIST_PAD))
		return -EMSGSIZE;

	for (i = 0; i < nr_buckets; i++) {
		struct iolat_bucket bucket = { .index = i, .count = counts[i] };

		if (counts[i] && nla_put(skb, IOLAT_A_HIST_BUCKET, sizeof(bucket), &bucket))
			return -EMSGSIZE;
	}
	nla_nest_end(skb, nest);
	return 0;
}

static int put_stat(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, IOLAT_A_STATS_PAD);
}

static int put_op(struct sk_buff *skb, const struct iolat_op_snapshot *op, unsigned int nr_phases)
{
	struct nlattr *nest = nla_nest_start(skb, IOLAT_A_DEV_STATS);
	const struct iolat_tally *tally = &op->tally;
	unsigned int phase;

	if (!nest || nla_put_u32(skb, IOLAT_A_STATS_OP, op->op) ||
	    put_stat(skb, IOLAT_A_STATS_COUNT, op->count) ||
	    put_stat(skb, IOLAT_A_STATS_BYTES, tally->sum[IOLAT_SUM_BYTES]) ||
	    put_stat(skb, IOLAT_A_STATS_ERRORS, tally->sum[IOLAT_SUM_ERRORS]) ||
	    put_stat(skb, IOLAT_A_STATS_UNTIMED, tally->sum[IOLAT_SUM_UNTIMED]) ||
	    put_stat(skb, IOLAT_A_STATS_OUTLIERS, tally->sum[IOLAT_SUM_OUTLIERS]) ||
	    put_stat(skb, IOLAT_A_STATS_THRESHOLD_NS, op->threshold_ns) ||
	    put_stat(skb, IOLAT_A_STATS_MAX_NS, op->max_ns) ||
	    iolat_nl_put_hist(skb, IOLAT_A_STATS_SIZE, NULL, &tally->bucket[IOLAT_SIZE_HIST],
			      IOLAT_SIZE_BUCKETS))
		return -EMSGSIZE;

	for (phase = 0; phase < nr_phases; phase++)
		if (iolat_nl_put_hist(skb, IOLAT_A_STATS_TOTAL + phase,
				      &tally->sum[IOLAT_SUM_TIME + phase],
				      &tally->bucket[IOLAT_TIME_HIST(phase)], IOLAT_TIME_BUCKETS))
			return -EMSGSIZE;

	nla_nest_end(skb, nest);
	return 0;
}

int iolat_nl_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, IOLAT_A_DEV_PAD);
}

int iolat_nl_put_inflight(struct sk_buff *skb, const struct iolat_snapshot *snap)
{
	const struct iolat_inflight *inflight = &snap->inflight;

	if (iolat_nl_put_u64(skb, IOLAT_A_DEV_STUCK_THRESHOLD_NS, snap->stuck_threshold_ns) ||
	    (inflight->stale && nla_put_flag(skb, IOLAT_A_DEV_STALE)))
		return -EMSGSIZE;
	if (inflight->known && (nla_put_u32(skb, IOLAT_A_DEV_INFLIGHT, inflight->count) ||
				nla_put_u32(skb, IOLAT_A_DEV_STUCK, inflight->stuck) ||
				iolat_nl_put_u64(skb, IOLAT_A_DEV_OLDEST_NS, inflight->oldest_ns)))
		return -EMSGSIZE;
	return 0;
}

int iolat_nl_put_device(struct sk_buff *skb, const void *data)
{
	const struct iolat_nl_part *part = data;
	const struct iolat_snapshot *snap = part->snap;
	unsigned int op, end = part->first_op + part->nr_ops;

	if (nla_put_string(skb, IOLAT_A_DEV_NAME, snap->name) ||
	    nla_put_u8(skb, IOLAT_A_DEV_ENABLED, snap->enabled) ||
	    (snap->head_name[0] && nla_put_string(skb, IOLAT_A_DEV_HEAD, snap->head_name)) ||
	    (snap->tracking && nla_put_flag(skb, IOLAT_A_DEV_TRACKING)) ||
	    iolat_nl_put_u64(skb, IOLAT_A_DEV_GENERATION, snap->generation) ||
	    iolat_nl_put_u64(skb, IOLAT_A_DEV_TIMESTAMP_NS, snap->timestamp_ns) ||
	    iolat_nl_put_u64(skb, IOLAT_A_DEV_SPAN_NS, snap->span_ns) ||
	    nla_put_u32(skb, IOLAT_A_DEV_STEP_BITS, IOLAT_STEP_BITS) ||
	    nla_put_u32(skb, IOLAT_A_DEV_TIME_BUCKETS, IOLAT_TIME_BUCKETS) ||
	    nla_put_u32(skb, IOLAT_A_DEV_BREAKDOWNS, snap->breakdowns) ||
	    iolat_nl_put_inflight(skb, snap) ||
	    (end < snap->nr_ops && nla_put_flag(skb, IOLAT_A_DEV_MORE)))
		return -EMSGSIZE;

	if (snap->devt && (nla_put_u32(skb, IOLAT_A_DEV_MAJOR, MAJOR(snap->devt)) ||
			   nla_put_u32(skb, IOLAT_A_DEV_MINOR, MINOR(snap->devt))))
		return -EMSGSIZE;

	for (op = part->first_op; op < end; op++)
		if (put_op(skb, &snap->op[op], snap->nr_phases))
			return -EMSGSIZE;
	return 0;
}
