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
static struct spread usual_of(struct stretch scope, const struct disk *disk, enum iolat_op op)
{
	__autofree struct chunk {
		struct stretch stretch;
		double speed;
	} *chunks = NULL;
	struct stretch open = {};
	struct spread calm = {}, usual = {};
	double all_ns = 0, calm_ns = 0;
	size_t count = 0;

	for_each_column(column, scope) {
		struct spread part;

		if (!(point_at(column, disk)->ops & BIT(op)))
			continue;
		part = stretch_sum(only(column), disk, BIT(op));
		extend(&open, only(column));
		spread_add(&usual, &part);
		if (usual.count < CHUNK_IOS && stretch_ns(open) < CALMEST * stretch_ns(scope))
			continue;
		*APPEND(chunks, count) =
			(struct chunk){ open,
					-spread_mean(&usual) * spread_quantile(&usual, 0.99) };
		all_ns += stretch_ns(open);
		open = (struct stretch){};
		usual = (struct spread){};
	}
	SORT_DOWN(chunks, count, speed);
	for_each_item(chunk, chunks, count) {
		struct spread part = stretch_sum(chunk->stretch, disk, BIT(op));

		if (calm_ns < CALMEST * all_ns || calm.count < MIN_IOS) {
			spread_add(&calm, &part);
			calm_ns += stretch_ns(chunk->stretch);
			usual = calm;
		} else if (spread_excess(&part, &calm, SLOW_RATIO).surprise < 2 * MARK_SURPRISE) {
			spread_add(&usual, &part);
		}
	}
	return usual;
}

/* The wait lasted for @wait_ns, and ended @ago_ns before the column did. */
static void set_mark(struct column *column, enum symptom symptom, double wait_ns, double ago_ns)
{
	uint64_t since_ns = column->end_ns - MIN(column->end_ns, integer_of(wait_ns + ago_ns));
	struct column_mark *mark = &column->mark;

	mark->symptoms |= BIT(symptom);
	mark->since_ns[symptom] = MIN(mark->since_ns[symptom] ?: since_ns, since_ns);
	if (symptom != SYMPTOM_LIMITED)
		mark->worst_ns = fmax(mark->worst_ns, wait_ns);
}

static void mark_slow(struct column *column, const struct disk *disk, enum iolat_op op,
		      const struct spread *usual)
{
	struct spread now = stretch_sum(only(column), disk, BIT(op));
	struct excess excess = like_for_like(&now, usual, MARK_RATIO);

	column->mark.faint |= excess.has_tail &&
			      excess.worst_ns > 2 * SLOW_RATIO * spread_quantile(usual, 0.99);
	if (excess.surprise < MARK_SURPRISE && !excess.stalled)
		return;
	set_mark(column, SYMPTOM_SLOW, excess.worst_ns, stretch_ns(only(column)) / 2);
	column->mark.slowdown = fmax(column->mark.slowdown, excess.mean_ratio);
}

static void mark_disk(struct search *search, const struct disk *disk, struct spread *usual)
{
	struct stretch scope = search->scope;
	double usual_limited = NAN;

	for_each_op(op, ALL_OPS)
		usual[op] = search->nested ? stretch_sum(scope, disk, BIT(op)) :
					     usual_of(scope, disk, op);
	for_each_column(column, scope) {
		const struct point *point = point_at(column, disk);

		if (column->cumulative)
			continue;
		if (point->symptoms & BIT(SYMPTOM_STOPPED))
			set_mark(column, SYMPTOM_STOPPED, point->waiting_ns, 0);
		else if (point->symptoms & BIT(SYMPTOM_SLOW))
			set_mark(column, SYMPTOM_SLOW, point->waiting_ns, 0);
		for_each_op(op, point->ops)
			mark_slow(column, disk, op, &usual[op]);
		column->mark.symptoms |= point->symptoms &
					 (BIT(SYMPTOM_FAILED) | BIT(SYMPTOM_PAGING));
		if (!(point->symptoms & BIT(SYMPTOM_LIMITED)))
			continue;
		/* A limit that bites all along must not hide one that is set or lowered later. */
		if (isnan(usual_limited))
			usual_limited =
				stretch_quantile(scope, disk, BLOCK_OPS, GAUGE_LIMITED, CALMEST);
		if (stretch_quantile(only(column), disk, BLOCK_OPS, GAUGE_LIMITED, 0) >
		    SLOW_RATIO * usual_limited)
			set_mark(column, SYMPTOM_LIMITED, point->held_ns,
				 stretch_ns(only(column)) / 2);
		else
			search->always_limited = true;
	}
}

void mark_stack(struct search *search)
{
	clear_marks(search->timeline, search->scope);
	search->usual = must(calloc(search->stack->count, sizeof(*search->usual)));
	for (size_t i = 0; i < search->stack->count; i++)
		mark_disk(search, search->stack->disks[i], search->usual[i]);
}
