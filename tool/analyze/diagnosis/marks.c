// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/episodes.h"

/* A single column has few I/Os, so it is marked on less evidence than an episode needs. */
#define MARK_RATIO 1.5
#define MARK_SURPRISE 2.5
/* What is usual is first taken from this share of the time, so trouble may fill all the rest. */
#define CALMEST 0.1
/* This many I/Os have a p99. */
#define CHUNK_IOS 200

/* The calmest time is luckier than most, so all the time that is not clearly slower is added. */
static struct spread usual_of(const struct marks *marks, const struct disk *disk, enum iolat_op op)
{
	__autofree struct chunk {
		struct stretch stretch;
		double speed;
	} *chunks = NULL;
	const struct timeline *timeline = marks->timeline;
	struct stretch open = {};
	struct spread calm = {}, usual = {};
	double all_ns = 0, calm_ns = 0;
	size_t count = 0;

	for_each_column(column, marks->scope) {
		struct spread part;

		if (!(point_at(timeline, column, disk)->ops & BIT(op)))
			continue;
		part = timeline_sum(timeline, only(column), disk, BIT(op));
		extend(&open, column);
		spread_add(&usual, &part);
		if (usual.count < CHUNK_IOS &&
		    stretch_ns(timeline, open) < CALMEST * stretch_ns(timeline, marks->scope))
			continue;
		*APPEND(chunks, count) =
			(struct chunk){ open,
					-spread_mean(&usual) * spread_quantile(&usual, 0.99) };
		all_ns += stretch_ns(timeline, open);
		open = (struct stretch){};
		usual = (struct spread){};
	}
	SORT_DOWN(chunks, count, speed);
	for_each_item(chunk, chunks, count) {
		struct spread part = timeline_sum(timeline, chunk->stretch, disk, BIT(op));

		if (calm_ns < CALMEST * all_ns || calm.count < MIN_IOS) {
			spread_add(&calm, &part);
			calm_ns += stretch_ns(timeline, chunk->stretch);
			usual = calm;
		} else if (spread_excess(&part, &calm, SLOW_RATIO).surprise < 2 * MARK_SURPRISE) {
			spread_add(&usual, &part);
		}
	}
	return usual;
}

/* The wait lasted for @wait_ns, and ended @ago_ns before the column did. */
static void set_mark(struct marks *marks, size_t column, enum symptom symptom, double wait_ns,
		     double ago_ns)
{
	struct mark *mark = &marks->at[column];
	uint64_t end_ns = marks->timeline->columns[column].end_ns;
	uint64_t since_ns = end_ns - MIN(end_ns, integer_of(wait_ns + ago_ns));

	mark->symptoms |= BIT(symptom);
	mark->since_ns[symptom] = MIN(mark->since_ns[symptom] ?: since_ns, since_ns);
	if (symptom != SYMPTOM_LIMITED)
		mark->worst_ns = fmax(mark->worst_ns, wait_ns);
}

static void mark_slow(struct marks *marks, size_t column, const struct disk *disk, enum iolat_op op,
		      const struct spread *usual)
{
	struct spread now = timeline_sum(marks->timeline, only(column), disk, BIT(op));
	struct excess excess = like_for_like(&now, usual, MARK_RATIO);

	marks->at[column].faint |= excess.has_tail &&
				   excess.worst_ns > 2 * SLOW_RATIO * spread_quantile(usual, 0.99);
	if (excess.surprise < MARK_SURPRISE && !excess.stalled)
		return;
	set_mark(marks, column, SYMPTOM_SLOW, excess.worst_ns,
		 stretch_ns(marks->timeline, only(column)) / 2);
	marks->at[column].slowdown = fmax(marks->at[column].slowdown, excess.mean_ratio);
}

static void mark_disk(struct marks *marks, const struct disk *disk, struct spread *usual)
{
	const struct timeline *timeline = marks->timeline;
	double usual_limited = NAN;

	for_each_op(op, ALL_OPS)
		usual[op] = marks->nested ? timeline_sum(timeline, marks->scope, disk, BIT(op)) :
					    usual_of(marks, disk, op);
	for_each_column(i, marks->scope) {
		const struct point *point = point_at(timeline, i, disk);
		double half_ns = stretch_ns(timeline, only(i)) / 2;

		if (timeline->columns[i].cumulative)
			continue;
		if (point->symptoms & BIT(SYMPTOM_STOPPED))
			set_mark(marks, i, SYMPTOM_STOPPED, point->waiting_ns, 0);
		else if (point->symptoms & BIT(SYMPTOM_SLOW))
			set_mark(marks, i, SYMPTOM_SLOW, point->waiting_ns, 0);
		for_each_op(op, point->ops)
			mark_slow(marks, i, disk, op, &usual[op]);
		marks->at[i].symptoms |= point->symptoms &
					 (BIT(SYMPTOM_FAILED) | BIT(SYMPTOM_PAGING));
		if (!(point->symptoms & BIT(SYMPTOM_LIMITED)))
			continue;
		/* A limit that bites all along must not hide one that is set or lowered later. */
		if (isnan(usual_limited))
			usual_limited = timeline_quantile(timeline, marks->scope, disk, BLOCK_OPS,
							  GAUGE_LIMITED, CALMEST);
		if (timeline_quantile(timeline, only(i), disk, BLOCK_OPS, GAUGE_LIMITED, 0) >
		    SLOW_RATIO * usual_limited)
			set_mark(marks, i, SYMPTOM_LIMITED, point->held_ns, half_ns);
		else
			marks->always_limited = true;
	}
}

void mark_stack(struct marks *marks)
{
	marks->at = must(calloc(marks->timeline->count + 1, sizeof(*marks->at)));
	marks->usual = must(calloc(marks->stack->count, sizeof(*marks->usual)));
	for (size_t i = 0; i < marks->stack->count; i++)
		mark_disk(marks, marks->stack->disks[i], marks->usual[i]);
}
