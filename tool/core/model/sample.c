// SPDX-License-Identifier: GPL-2.0
#include "model/sample.h"

bool op_percentile(const struct op_stats *stats, enum iolat_phase phase, uint64_t percentile,
		   uint64_t *ns)
{
	if (!hist_percentile(&stats->time[phase], percentile, ns))
		return false;
	*ns = MIN(*ns, op_max_ns(stats, phase));
	return true;
}

bool inflight_is_sure(const struct inflight *inflight)
{
	return inflight->known && !inflight->stale;
}

void state_keep_worst(struct state *worst, struct state other)
{
	if ((COMPARE(other.ns, worst->ns) ?: COMPARE(other.kind, worst->kind)) > 0)
		*worst = other;
}

/* One interval can prove that a disk was stopped, but only all together that it was running. */
const char *sample_state(const struct sample *sample)
{
	enum iolat_state kind = sample->state.kind;

	return kind || sample->figures & HAS_STATE ? state_table[kind].name : NULL;
}

unsigned int sample_ops(const struct sample *sample)
{
	return sample->figures & HAS_FSYNC ? ALL_OPS : BLOCK_OPS;
}

unsigned int sample_phases(const struct sample *sample, enum iolat_op op)
{
	if (op == IOLAT_OP_FSYNC)
		return sample->figures & HAS_FSYNC ? TOTAL_PHASE : 0;
	return sample->disk->phases | (sample->figures & HAS_WAITS ? WAIT_PHASES : 0);
}

uint64_t sample_span_ns(const struct sample *sample, enum iolat_op op)
{
	return op == IOLAT_OP_FSYNC ? sample->fsync_span_ns : sample->span_ns;
}

void sample_keep(struct sample *sample, unsigned int figures)
{
	struct op_stats *fsync = &sample->op[IOLAT_OP_FSYNC];

	sample->figures &= figures;
	for_each_op(op, BLOCK_OPS)
		op_keep(&sample->op[op], sample->figures);
	for (size_t i = 0; i < sample->rows.count; i++)
		op_keep(&sample->rows.rows[i].stats, sample->figures);
	if (!(sample->figures & HAS_FSYNC)) {
		op_free(fsync);
		*fsync = (struct op_stats){ .threshold_ns = fsync->threshold_ns };
		sample->fsync_span_ns = 0;
	}
}

/*
 * Waits that are known for only a part of the I/O would not match its total time, so the sum
 * lacks them. fsync can be known for a part, since it has a span of its own.
 */
void sample_merge_figures(struct sample *sum, const struct sample *part)
{
	unsigned int needed = HAS_STATE;

	if (!sample_is_idle(part, BLOCK_OPS))
		needed |= COUNTER_FIGURES;
	sum->gaps |= part->gaps | (needed & ~part->figures);
	sum->figures |= part->figures;
	sample_keep(sum, ~sum->gaps);
	state_keep_worst(&sum->state, part->state);
}

void sample_copy(struct sample *copy, const struct sample *sample)
{
	*copy = *sample;
	for_each_op(op, ALL_OPS)
		op_unshare(&copy->op[op]);
	copy->rows = (struct rows){};
	for (size_t i = 0; i < sample->rows.count; i++)
		rows_append_copy(&copy->rows, &sample->rows.rows[i]);
}

void sample_free(struct sample *sample)
{
	for_each_op(op, ALL_OPS)
		op_free(&sample->op[op]);
	rows_free(&sample->rows);
}

bool sample_is_idle(const struct sample *sample, unsigned int ops)
{
	if ((ops & STUCK_BIT && sample->inflight.stuck) ||
	    (ops & INFLIGHT_BIT && sample->inflight.count) ||
	    (ops & STATE_BIT && sample->state.kind))
		return false;

	for_each_op(op, ops) {
		const struct op_stats *stats = &sample->op[op];

		if (op_completions(stats) || stats->errors || stats->bytes || stats->outliers ||
		    stats->waits.full_outliers)
			return false;
	}
	return true;
}

uint64_t sample_outliers(const struct sample *sample, enum iolat_ring ring)
{
	enum iolat_phase phase = ring == IOLAT_RING_FULL ? IOLAT_PHASE_FULL : IOLAT_PHASE_TOTAL;
	uint64_t outliers = 0;

	for_each_op(op, ring == IOLAT_RING_FSYNC ? FSYNC_OP : BLOCK_OPS)
		outliers += op_outliers(&sample->op[op], phase);
	return outliers;
}
