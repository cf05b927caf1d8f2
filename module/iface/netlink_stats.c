// SPDX-License-Identifier: GPL-2.0
/* Writing a snapshot as netlink attributes. uapi/iolat.h shows the tree. */
#include "iface/netlink.h"

/* The room that a message needs apart from its items, and that an item needs apart from buckets. */
#define DEVICE_ROOM 512
#define ITEM_ROOM 384

/*
 * The phases of a request have attributes of their own in an op's stats, which then nearly fill
 * a dump's buffer. Each later phase follows the stats as an item of its own, which a reader that
 * does not know it skips. The last item is the stats of fsync, which has no later phase.
 */
#define ITEMS_PER_OP (1 + IOLAT_NR_ALL_PHASES - IOLAT_NR_PHASES)

struct item {
	const struct iolat_op_snapshot *op;
	bool is_stats;
	unsigned long phases; /* those that it carries, and that exist */
};

static struct item item_at(const struct iolat_snapshot *snap, unsigned int index)
{
	unsigned int phase, nth = index % ITEMS_PER_OP;
	struct item item = {
		.op = &snap->op[index / ITEMS_PER_OP],
		.is_stats = !nth,
		.phases = nth ? BIT(IOLAT_NR_PHASES - 1 + nth) : BIT(IOLAT_NR_PHASES) - 1,
	};

	for (phase = 0; phase < IOLAT_NR_ALL_PHASES; phase++)
		if (!iolat_field_exists(&iolat_phases[phase], item.op->known))
			item.phases &= ~BIT(phase);
	return item;
}

unsigned int iolat_nl_nr_items(void)
{
	return IOLAT_NR_OPS * ITEMS_PER_OP + 1;
}

static size_t buckets_size(size_t nr_buckets)
{
	return nr_buckets * nla_total_size(sizeof(struct iolat_bucket));
}

/* Returns the size of the largest message that holds one item. */
size_t iolat_nl_max_item_reply_size(void)
{
	return DEVICE_ROOM + ITEM_ROOM +
	       buckets_size(IOLAT_SIZE_BUCKETS + IOLAT_NR_PHASES * IOLAT_TIME_BUCKETS);
}

static size_t nr_used_buckets(const struct iolat_hist *hist)
{
	unsigned int row, i;
	unsigned long left;
	size_t count = 0;

	iolat_for_each_row(row, hist->rows, left)
		for (i = 0; i < IOLAT_STEPS; i++)
			count += !!hist->bucket[row][i];
	return count;
}

static size_t item_size(const struct item *item)
{
	size_t nr_buckets = item->is_stats ? IOLAT_SIZE_BUCKETS : 0;
	unsigned int phase;

	for_each_set_bit(phase, &item->phases, IOLAT_NR_ALL_PHASES)
		nr_buckets += nr_used_buckets(&item->op->totals.time[phase]);
	return item->phases ? ITEM_ROOM + buckets_size(nr_buckets) : 0;
}

/* Returns an upper bound on the size of the message that holds these items, with its headers. */
size_t iolat_nl_reply_size(const struct iolat_nl_part *part)
{
	size_t size = DEVICE_ROOM;
	unsigned int index;
	struct item item;

	for (index = part->first; index < part->end; index++) {
		item = item_at(part->snap, index);
		size += item_size(&item);
	}
	return size;
}

static int put_buckets(struct sk_buff *skb, const u64 *counts, unsigned int first,
		       unsigned int nr_buckets)
{
	struct iolat_bucket bucket = {};
	unsigned int i;

	for (i = 0; i < nr_buckets; i++) {
		if (!counts[i])
			continue;
		bucket.index = first + i;
		bucket.count = counts[i];
		if (nla_put(skb, IOLAT_A_HIST_BUCKET, sizeof(bucket), &bucket))
			return -EMSGSIZE;
	}
	return 0;
}

static struct nlattr *start_hist(struct sk_buff *skb, int type, const u64 *sum_ns)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (sum_ns && nla_put_u64_64bit(skb, IOLAT_A_HIST_SUM_NS, *sum_ns, IOLAT_A_HIST_PAD))
		return NULL;
	return nest;
}

int iolat_nl_put_hist(struct sk_buff *skb, int type, const u64 *sum_ns, const u64 *counts,
		      unsigned int nr_buckets)
{
	struct nlattr *nest = start_hist(skb, type, sum_ns);

	if (!nest || put_buckets(skb, counts, 0, nr_buckets))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_times(struct sk_buff *skb, int type, const struct iolat_op_snapshot *op,
		     enum iolat_phase phase)
{
	const struct iolat_hist *hist = &op->totals.time[phase];
	struct nlattr *nest = start_hist(skb, type, &hist->sum_ns);
	unsigned long left;
	unsigned int row;

	if (!nest)
		return -EMSGSIZE;
	iolat_for_each_row(row, hist->rows, left)
		if (put_buckets(skb, hist->bucket[row], row * IOLAT_STEPS, IOLAT_STEPS))
			return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_phase(struct sk_buff *skb, const struct iolat_op_snapshot *op,
		     enum iolat_phase phase)
{
	struct nlattr *nest = nla_nest_start(skb, IOLAT_A_DEV_TIMES);

	if (!nest || nla_put_u32(skb, IOLAT_A_TIMES_OP, op->op) ||
	    nla_put_u32(skb, IOLAT_A_TIMES_PHASE, phase) ||
	    put_times(skb, IOLAT_A_TIMES_HIST, op, phase))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_stats(struct sk_buff *skb, const struct iolat_op_snapshot *op, unsigned long phases)
{
	bool is_block_io = op->known & IOLAT_NEEDS_BLOCK_IO;
	struct nlattr *nest =
		nla_nest_start(skb, is_block_io ? IOLAT_A_DEV_STATS : IOLAT_A_DEV_FSYNC);
	unsigned int i;

	if (!nest || nla_put_u32(skb, IOLAT_A_STATS_OP, op->op))
		return -EMSGSIZE;
	for (i = 0; i < IOLAT_NR_FIGURES; i++)
		if (iolat_field_exists(&iolat_figures[i], op->known) &&
		    nla_put_u64_64bit(skb, iolat_figures[i].attribute, op->figure[i],
				      IOLAT_A_STATS_PAD))
			return -EMSGSIZE;
	if (is_block_io && iolat_nl_put_hist(skb, IOLAT_A_STATS_SIZE, NULL,
					     &op->totals.sum[IOLAT_SUM_SIZE], IOLAT_SIZE_BUCKETS))
		return -EMSGSIZE;
	for_each_set_bit(i, &phases, IOLAT_NR_PHASES)
		if (put_times(skb, iolat_phases[i].attribute, op, i))
			return -EMSGSIZE;

	nla_nest_end(skb, nest);
	return 0;
}

static int put_item(struct sk_buff *skb, const struct iolat_snapshot *snap, unsigned int index)
{
	struct item item = item_at(snap, index);

	if (!item.phases)
		return 0;
	return item.is_stats ? put_stats(skb, item.op, item.phases) :
			       put_phase(skb, item.op, __ffs(item.phases));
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
	if (!inflight->has_state)
		return 0;
	if (nla_put_u32(skb, IOLAT_A_DEV_STATE, inflight->state) ||
	    (inflight->state != IOLAT_STATE_RUNNING &&
	     iolat_nl_put_u64(skb, IOLAT_A_DEV_STATE_NS, inflight->state_ns)))
		return -EMSGSIZE;
	return 0;
}

int iolat_nl_put_device(struct sk_buff *skb, const void *data)
{
	const struct iolat_nl_part *part = data;
	const struct iolat_snapshot *snap = part->snap;
	unsigned int index;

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
	    nla_put_u32(skb, IOLAT_A_DEV_SHARED_OPS, snap->shared_ops) ||
	    iolat_nl_put_u64(skb, IOLAT_A_DEV_FSYNC_THRESHOLD_NS,
			     snap->op[IOLAT_OP_FSYNC].figure[IOLAT_FIGURE_THRESHOLD_NS]) ||
	    iolat_nl_put_u64(skb, IOLAT_A_DEV_WAITS_BLIND_UNTIL_NS, snap->waits_blind_until_ns) ||
	    iolat_nl_put_u64(skb, IOLAT_A_DEV_FSYNC_BLIND_UNTIL_NS, snap->fsync_blind_until_ns) ||
	    iolat_nl_put_inflight(skb, snap) ||
	    (part->end < iolat_nl_nr_items() && nla_put_flag(skb, IOLAT_A_DEV_MORE)))
		return -EMSGSIZE;

	if (snap->devt && (nla_put_u32(skb, IOLAT_A_DEV_MAJOR, MAJOR(snap->devt)) ||
			   nla_put_u32(skb, IOLAT_A_DEV_MINOR, MINOR(snap->devt))))
		return -EMSGSIZE;

	for (index = part->first; index < part->end; index++)
		if (put_item(skb, snap, index))
			return -EMSGSIZE;
	return 0;
}
