// SPDX-License-Identifier: GPL-2.0
/* Writing a snapshot as netlink attributes. uapi/iolat.h shows the tree. */
#include "iface/netlink.h"

void iolat_nl_put_hist(struct iolat_msg *msg, int type, const u64 *sum_ns, const u64 *counts,
		       unsigned int nr_buckets, unsigned long rows)
{
	struct nlattr *nest = iolat_nest_start(msg, type);
	struct iolat_bucket bucket = {};
	unsigned int row, i, end;
	unsigned long left;

	if (sum_ns)
		iolat_put_u64(msg, IOLAT_A_HIST_SUM_NS, *sum_ns);
	iolat_for_each_row(row, rows & GENMASK((nr_buckets - 1) / IOLAT_STEPS, 0), left) {
		end = min(nr_buckets, (row + 1) * IOLAT_STEPS);
		for (i = row * IOLAT_STEPS; i < end; i++) {
			if (!counts[i])
				continue;
			bucket.index = i;
			bucket.count = counts[i];
			iolat_put(msg, IOLAT_A_HIST_BUCKET, &bucket, sizeof(bucket));
		}
	}
	iolat_nest_end(msg, nest);
}

static void put_times(struct iolat_msg *msg, int type, const struct iolat_hist *hist)
{
	iolat_nl_put_hist(msg, type, &hist->sum_ns, (const u64 *)hist->bucket, IOLAT_TIME_BUCKETS,
			  hist->rows);
}

static void put_phase(struct iolat_msg *msg, const struct iolat_op_snapshot *op,
		      enum iolat_phase phase)
{
	struct nlattr *nest = iolat_nest_start(msg, IOLAT_A_DEV_TIMES);

	iolat_put_u32(msg, IOLAT_A_TIMES_OP, op->op);
	iolat_put_u32(msg, IOLAT_A_TIMES_PHASE, phase);
	put_times(msg, IOLAT_A_TIMES_HIST, &op->totals.time[phase]);
	iolat_nest_end(msg, nest);
}

static void put_stats(struct iolat_msg *msg, const struct iolat_op_snapshot *op)
{
	bool is_block_io = op->known & IOLAT_NEEDS_BLOCK_IO;
	struct nlattr *nest;
	unsigned int i;

	nest = iolat_nest_start(msg, is_block_io ? IOLAT_A_DEV_STATS : IOLAT_A_DEV_FSYNC);
	iolat_put_u32(msg, IOLAT_A_STATS_OP, op->op);
	for (i = 0; i < IOLAT_NR_FIGURES; i++)
		if (iolat_field_exists(&iolat_figures[i], op->known))
			iolat_put_u64(msg, iolat_figures[i].attribute, op->figure[i]);
	if (is_block_io)
		iolat_nl_put_hist(msg, IOLAT_A_STATS_SIZE, NULL, &op->totals.sum[IOLAT_SUM_SIZE],
				  IOLAT_SIZE_BUCKETS, ULONG_MAX);
	for (i = 0; i < IOLAT_NR_PHASES; i++)
		if (iolat_field_exists(&iolat_phases[i], op->known))
			put_times(msg, iolat_phases[i].attribute, &op->totals.time[i]);
	iolat_nest_end(msg, nest);
}

static void put_item(struct iolat_msg *msg, const struct iolat_snapshot *snap, unsigned int index)
{
	const struct iolat_op_snapshot *op = &snap->op[index / IOLAT_ITEMS_PER_OP];
	unsigned int nth = index % IOLAT_ITEMS_PER_OP, phase = IOLAT_NR_PHASES - 1 + nth;

	if (!nth && op->known)
		put_stats(msg, op);
	else if (nth && iolat_field_exists(&iolat_phases[phase], op->known))
		put_phase(msg, op, phase);
}

void iolat_nl_put_inflight(struct iolat_msg *msg, const struct iolat_snapshot *snap)
{
	const struct iolat_inflight *inflight = &snap->inflight;

	iolat_put_u64(msg, IOLAT_A_DEV_STUCK_THRESHOLD_NS, snap->stuck_threshold_ns);
	iolat_put_flag(msg, IOLAT_A_DEV_STALE, inflight->stale);
	if (inflight->known) {
		iolat_put_u32(msg, IOLAT_A_DEV_INFLIGHT, inflight->count);
		iolat_put_u32(msg, IOLAT_A_DEV_STUCK, inflight->stuck);
		iolat_put_u64(msg, IOLAT_A_DEV_OLDEST_NS, inflight->oldest_ns);
	}
	if (inflight->has_state)
		iolat_put_u32(msg, IOLAT_A_DEV_STATE, inflight->state);
	if (inflight->has_state && inflight->state != IOLAT_STATE_RUNNING)
		iolat_put_u64(msg, IOLAT_A_DEV_STATE_NS, inflight->state_ns);
}

void iolat_nl_put_device(struct iolat_msg *msg, const void *data)
{
	const struct iolat_nl_part *part = data;
	const struct iolat_snapshot *snap = part->snap;
	u8 enabled = snap->enabled;
	unsigned int index;

	iolat_put_string(msg, IOLAT_A_DEV_NAME, snap->name);
	iolat_put(msg, IOLAT_A_DEV_ENABLED, &enabled, sizeof(enabled));
	if (snap->head_name[0])
		iolat_put_string(msg, IOLAT_A_DEV_HEAD, snap->head_name);
	iolat_put_flag(msg, IOLAT_A_DEV_TRACKING, snap->tracking);
	iolat_put_u64(msg, IOLAT_A_DEV_GENERATION, snap->generation);
	iolat_put_u64(msg, IOLAT_A_DEV_TIMESTAMP_NS, snap->timestamp_ns);
	iolat_put_u64(msg, IOLAT_A_DEV_SPAN_NS, snap->span_ns);
	iolat_put_u32(msg, IOLAT_A_DEV_STEP_BITS, IOLAT_STEP_BITS);
	iolat_put_u32(msg, IOLAT_A_DEV_TIME_BUCKETS, IOLAT_TIME_BUCKETS);
	iolat_put_u32(msg, IOLAT_A_DEV_BREAKDOWNS, snap->breakdowns);
	iolat_put_u32(msg, IOLAT_A_DEV_SHARED_OPS, snap->shared_ops);
	iolat_put_u64(msg, IOLAT_A_DEV_FSYNC_THRESHOLD_NS,
		      snap->op[IOLAT_OP_FSYNC].figure[IOLAT_FIGURE_THRESHOLD_NS]);
	iolat_put_u64(msg, IOLAT_A_DEV_WAITS_BLIND_UNTIL_NS, snap->waits_blind_until_ns);
	iolat_put_u64(msg, IOLAT_A_DEV_FSYNC_BLIND_UNTIL_NS, snap->fsync_blind_until_ns);
	iolat_nl_put_inflight(msg, snap);
	iolat_put_flag(msg, IOLAT_A_DEV_MORE, part->end < IOLAT_NR_ITEMS);
	if (snap->devt) {
		iolat_put_u32(msg, IOLAT_A_DEV_MAJOR, MAJOR(snap->devt));
		iolat_put_u32(msg, IOLAT_A_DEV_MINOR, MINOR(snap->devt));
	}
	for (index = part->first; index < part->end && !msg->is_full; index++)
		put_item(msg, snap, index);
}
