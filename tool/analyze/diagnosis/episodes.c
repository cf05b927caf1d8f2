// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/episodes.h"

/* A rare tail marks few columns, so marks that prove nothing yet are joined over this time. */
#define SPARSE_NS 30e9
/* An episode this long has become the new normal, and is searched for episodes of its own. */
#define NORMAL_NS 900e9

/* A column can be in an episode of only one of these symptoms. */
#define EXCLUSIVE (BIT(SYMPTOM_STOPPED) | BIT(SYMPTOM_SLOW) | BIT(SYMPTOM_PAGING))
#define WITHOUT_BASELINE (BIT(SYMPTOM_FAILED) | BIT(SYMPTOM_LIMITED) | BIT(SYMPTOM_PAGING))

static bool shows(const struct marks *marks, size_t column, enum symptom symptom)
{
	return marks->at[column].symptoms & BIT(symptom);
}

/* The column in which a wait began. A whole minute is not taken in for its last few seconds. */
static size_t reach_back(const struct marks *marks, size_t first, size_t floor, uint64_t since_ns)
{
	for (; first > floor; first--) {
		const struct column *column = &marks->timeline->columns[first - 1];
		double half_ns = stretch_ns(marks->timeline, only(first - 1)) / 2;

		if (column->cumulative || column->end_ns <= since_ns ||
		    (double)since_ns > (double)column->start_ns + fmax(half_ns, BURST_NS))
			break;
	}
	return first;
}

/* Find the next marks of a symptom from @found's end on, with no pause longer than @pause_ns. */
static bool next_marks(const struct marks *marks, enum symptom symptom, double pause_ns,
		       struct stretch *found)
{
	const struct column *columns = marks->timeline->columns;
	struct stretch rest = { found->end, marks->scope.end };
	size_t floor = found->end;

	found->first = found->end;
	for_each_column(i, rest) {
		bool begun = found->end > found->first;
		bool taken = (BIT(symptom) & EXCLUSIVE) && (marks->at[i].taken & EXCLUSIVE);
		uint64_t since_ns =
			MIN(marks->at[i].since_ns[symptom] ?: UINT64_MAX, columns[i].start_ns);

		if (taken && begun)
			break;
		if (taken)
			floor = i + 1;
		if (taken ||
		    !(shows(marks, i, symptom) || (pause_ns > BURST_NS && marks->at[i].faint)))
			continue;
		if (begun && (double)since_ns > (double)columns[found->end - 1].end_ns + pause_ns)
			break;
		*found = (struct stretch){ begun ? found->first : i, i + 1 };
		found->first = reach_back(marks, found->first, floor, since_ns);
	}
	return found->end > found->first;
}

static void measure(const struct marks *marks, struct episode *episode)
{
	double run_ns = 0;

	episode->marked_ns = 0;
	episode->run_ns = 0;
	episode->harm = 0;
	episode->worst_ns = 0;
	episode->worst_column = episode->window[DURING].first;
	for_each_column(i, episode->window[DURING]) {
		const struct mark *mark = &marks->at[i];
		bool marked = shows(marks, i, episode->symptom) ||
			      (episode->symptom == SYMPTOM_SLOW && mark->faint);
		double ns = marked * stretch_ns(marks->timeline, only(i));

		run_ns = ns ? run_ns + ns : 0;
		episode->run_ns = fmax(episode->run_ns, run_ns);
		episode->marked_ns += ns;
		episode->harm += ns / NSEC_PER_SEC *
				 (episode->symptom == SYMPTOM_STOPPED ?
					  10 :
					  log2(1 + fmax(mark->slowdown, 1)));
		if (mark->worst_ns > episode->worst_ns) {
			episode->worst_ns = mark->worst_ns;
			episode->worst_column = i;
		}
	}
}

static double rate_of(const struct timeline *timeline, struct stretch stretch,
		      const struct disk *disk)
{
	return timeline_sum(timeline, stretch, disk, BLOCK_OPS).count /
	       stretch_ns(timeline, stretch);
}

/* Leave out chance marks before an episode, and the catching up after it. */
static void trim(const struct marks *marks, struct episode *episode, const struct disk *disk)
{
	const struct timeline *timeline = marks->timeline;
	struct stretch *during = &episode->window[DURING];
	struct stretch start = { during->first, (2 * during->first + during->end + 2) / 3 };
	double usual_rate = rate_of(timeline, episode->window[BASELINE], disk);
	bool held_up = rate_of(timeline, start, disk) < usual_rate / DRIFT;
	double level = exp2(episode->harm * NSEC_PER_SEC / episode->marked_ns) - 1;
	size_t first = during->first;
	uint64_t since_ns;

	if (level < SLOW_RATIO)
		return;
	while (first < episode->worst_column && marks->at[first].slowdown < level / 2)
		first++;
	while (first > during->first && shows(marks, first - 1, SYMPTOM_SLOW))
		first--;
	since_ns = MIN(marks->at[first].since_ns[SYMPTOM_SLOW] ?: UINT64_MAX,
		       marks->at[episode->worst_column].since_ns[SYMPTOM_SLOW] ?: UINT64_MAX);
	during->first = reach_back(marks, first, during->first, since_ns);
	for (size_t last = during->end - 1; last > episode->worst_column; last--) {
		if (marks->at[last].slowdown >= level / 2 &&
		    !(held_up && rate_of(timeline, only(last), disk) > DRIFT * usual_rate))
			break;
		during->end = last;
	}
	measure(marks, episode);
}

/* The ops of a disk are separate witnesses, so their evidence adds up. fsync repeats that of writes. */
static void add_slow_ops(struct episode *episode, struct effect *ops)
{
	double of[IOLAT_NR_ALL_OPS] = {}, surprise;

	for_each_op(op, ALL_OPS)
		of[op] = ops[op].excess.surprise >= SUGGESTIVE ? ops[op].excess.surprise : 0;
	surprise = of[IOLAT_OP_READ] +
		   fmax(of[IOLAT_OP_WRITE] + of[IOLAT_OP_FLUSH], of[IOLAT_OP_FSYNC]);
	for_each_op(op, ALL_OPS) {
		struct excess *excess = &ops[op].excess;

		if (excess->surprise >= SUGGESTIVE)
			excess->surprise = fmax(excess->surprise, fmin(surprise, CERTAIN));
		if (episode->all_along ? (BIT(op) & DATA_OPS) && excess->count >= MIN_IOS &&
						 excess->mean_ns >= NOTICEABLE_NS :
					 excess->surprise >= CERTAIN || excess->stalled)
			*APPEND(episode->effects, episode->nr_effects) = ops[op];
	}
}

/* Compare the episode with @baseline, or with what is usual if that is empty. */
static void find_effects(const struct marks *marks, struct episode *episode,
			 struct stretch baseline)
{
	enum symptom symptom = episode->symptom;

	episode->nr_effects = 0;
	for (size_t i = 0; i < marks->stack->count; i++) {
		const struct disk *disk = marks->stack->disks[i];
		struct effect ops[IOLAT_NR_ALL_OPS], *busiest = ops;
		size_t before = episode->nr_effects;
		struct point any = timeline_any(marks->timeline, episode->window[DURING], disk);
		unsigned int failed = symptom == SYMPTOM_FAILED ? any.failed : 0;
		double most_ns = -1;

		for_each_op(op, ALL_OPS) {
			struct spread now = timeline_sum(marks->timeline, episode->window[DURING],
							 disk, BIT(op));
			struct spread usual = baseline.end ? timeline_sum(marks->timeline, baseline,
									  disk, BIT(op)) :
							     marks->usual[i][op];
			double ns =
				now.slot[symptom == SYMPTOM_LIMITED ? SLOT_LIMITED_NS : SLOT_NS];

			ops[op] = (struct effect){ disk, op,
						   like_for_like(&now, &usual, SLOW_RATIO), i };
			/* An op that only a newcomer uses says little about those that were running. */
			if (usual.count < MIN_IOS)
				ns /= 1000;
			if (BIT(op) & (failed ?: BLOCK_OPS) && ns + usual.count > most_ns) {
				most_ns = ns + usual.count;
				busiest = &ops[op];
			}
		}
		if (symptom == SYMPTOM_SLOW)
			add_slow_ops(episode, ops);
		busiest->excess.worst_ns = episode->worst_ns;
		/* A stop also shows in the layers that wait for it. */
		if (episode->nr_effects == before &&
		    (any.symptoms & BIT(symptom) ||
		     (symptom == SYMPTOM_STOPPED && any.waiting_ns >= HANG_NS)))
			*APPEND(episode->effects, episode->nr_effects) = *busiest;
	}
}

/* Is the column in an episode of those symptoms? One begins and ends inside the seconds beside it. */
static bool is_troubled(const struct marks *marks, size_t column, unsigned int symptoms)
{
	unsigned int taken = marks->at[column].taken;

	if (stretch_ns(marks->timeline, only(column)) < BURST_NS &&
	    !marks->timeline->columns[column].cumulative)
		taken |= marks->at[column + 1].taken | marks->at[column ? column - 1 : 0].taken;
	return taken & symptoms;
}

/* The untroubled columns from @column on in one direction, for up to @most_ns. */
static struct stretch calm_from(const struct marks *marks, unsigned int symptoms, size_t column,
				int step, double most_ns)
{
	struct stretch calm = {};

	for (size_t i = column;
	     i >= marks->scope.first && i < marks->scope.end && !is_troubled(marks, i, symptoms) &&
	     stretch_ns(marks->timeline, calm) < most_ns;
	     i += step)
		calm = (struct stretch){ MIN(i, column), MAX(i, column) + 1 };
	return calm;
}

struct stretch calm_beside(const struct marks *marks, unsigned int symptoms, struct stretch during,
			   int step, double most_ns)
{
	size_t edge = step < 0 ? during.first - 1 : during.end;

	if (edge < marks->scope.end && is_troubled(marks, edge, symptoms))
		edge += step;
	return calm_from(marks, symptoms, edge, step, most_ns);
}

/* The nearest calm time in which the op was in good use, or else the one with the most of it. */
static struct stretch find_baseline(const struct marks *marks, unsigned int symptoms,
				    const struct episode *episode, const struct effect *effect)
{
	struct stretch best = {};
	double most = -1;

	for (int step = -1; step <= 1; step += 2) {
		size_t i = step < 0 ? episode->window[DURING].first : episode->window[DURING].end;

		for (; i >= marks->scope.first && i < marks->scope.end; i += step) {
			struct stretch calm = calm_from(marks, symptoms, i, step, BASELINE_NS);
			double count;

			if (!calm.end)
				continue;
			count = timeline_sum(marks->timeline, calm, effect->disk, BIT(effect->op))
					.count;
			if (count >= 3 * MIN_IOS && stretch_ns(marks->timeline, calm) > BURST_NS)
				return calm;
			if (count > most) {
				most = count;
				best = calm;
			}
			i = step < 0 ? calm.first : calm.end - 1;
		}
	}
	return best;
}

static const struct effect *most_certain(const struct episode *episode)
{
	const struct effect *best = episode->effects;

	for_each_effect(effect, episode)
		if (effect->excess.surprise > best->excess.surprise)
			best = effect;
	return best;
}

/* A mild episode marks only some of its columns, so it goes on while a few together are slow. */
static void widen(const struct marks *marks, struct episode *episode, int step)
{
	const struct effect *effect = most_certain(episode);
	struct stretch *during = &episode->window[DURING];
	double factor = fmax(sqrt(effect->excess.mean_ratio), sqrt(SLOW_RATIO));

	for (double most_ns = BURST_NS;
	     most_ns < SPARSE_NS && effect->excess.surprise >= CERTAIN;) {
		struct stretch next = calm_from(marks, EXCLUSIVE,
						step < 0 ? during->first - 1 : during->end, step,
						most_ns);
		struct spread now =
			timeline_sum(marks->timeline, next, effect->disk, BIT(effect->op));
		struct excess more =
			like_for_like(&now, &marks->usual[effect->place][effect->op], factor);

		if (more.surprise < SUGGESTIVE ||
		    (more.tail_ns && effect->excess.mean_ratio > 2 * SLOW_RATIO) ||
		    marks->timeline->columns[next.first].cumulative) {
			most_ns *= effect->excess.tail_ns ? 2 : INFINITY;
			continue;
		}
		*during = (struct stretch){ MIN(during->first, next.first),
					    MAX(during->end, next.end) };
		most_ns = BURST_NS;
	}
}

/* Add the episodes of a symptom that stand out from what is usual, and take their columns. */
static void propose(const struct marks *marks, enum symptom symptom, double pause_ns,
		    struct episodes *found)
{
	struct stretch stretch = { .end = marks->scope.first };

	while (next_marks(marks, symptom, pause_ns, &stretch)) {
		struct episode episode = { symptom, marks->stack, { stretch } };

		/* The I/O that a stop held completes in the column after it. */
		if (symptom == SYMPTOM_STOPPED && stretch.end < marks->scope.end &&
		    marks->at[stretch.end].worst_ns >= HANG_NS)
			episode.window[DURING].end = ++stretch.end;
		measure(marks, &episode);
		find_effects(marks, &episode, (struct stretch){});
		/* A rare tail is too faint to be kept out of what is usual. */
		if (!episode.nr_effects && pause_ns > BURST_NS && episode.marked_ns > BURST_NS / 2)
			find_effects(marks, &episode,
				     calm_from(marks, EXCLUSIVE, stretch.first - 1, -1,
					       BASELINE_NS));
		if (!episode.nr_effects)
			continue;
		for (int step = -1; symptom == SYMPTOM_SLOW && step <= 1; step += 2)
			widen(marks, &episode, step);
		stretch = episode.window[DURING];
		for_each_column(i, stretch)
			marks->at[i].taken |= BIT(symptom);
		measure(marks, &episode);
		*APPEND(found->list, found->count) = episode;
	}
}

static void find_windows(const struct marks *marks, struct episode *episode)
{
	/* Other symptoms may go on around this one, and the load of that time is not its cause. */
	unsigned int alike = BIT(episode->symptom) | BIT(SYMPTOM_STOPPED);
	const struct effect *effect = most_certain(episode);
	double most_ns = effect->excess.tail_ns && !effect->excess.stalled ? SPARSE_NS : BURST_NS;
	struct stretch *window = episode->window;

	window[BASELINE] = find_baseline(marks, ~0U, episode, effect);
	if (!window[BASELINE].end)
		window[BASELINE] = find_baseline(marks, alike, episode, effect);
	window[JUST_BEFORE] = calm_beside(marks, alike, window[DURING], -1, most_ns);
	window[JUST_AFTER] = calm_beside(marks, alike, window[DURING], 1, most_ns);
}

/* Did the episode begin as a stop, an error or a limit ended, and only make up for that? */
static bool follows_hold(const struct timeline *timeline, const struct episodes *found,
			 const struct episode *episode)
{
	const struct disk *disk = most_certain(episode)->disk;
	struct stretch during = episode->window[DURING];

	for_each_item(other, found->list, found->count) {
		struct stretch hold = other->window[DURING];

		if (other->symptom < SYMPTOM_SLOW && hold.first < during.first &&
		    hold.end + 1 >= during.first && hold.end <= during.first + 2 &&
		    !(rate_of(timeline, (struct stretch){ hold.first, during.end }, disk) >
		      SLOW_RATIO * rate_of(timeline, episode->window[BASELINE], disk)))
			return true;
	}
	return false;
}

/* Compare the episode with its baseline, and keep it if the user asked about what that shows. */
static void settle(const struct marks *marks, struct episode *episode, struct episodes *all)
{
	const struct timeline *timeline = marks->timeline;
	struct stretch during = episode->window[DURING];

	find_effects(marks, episode, episode->window[BASELINE]);
	for_each_effect(effect, episode) {
		if (during.first < timeline->asked.end && during.end > timeline->asked.first &&
		    asks_for(timeline, effect->disk)) {
			*APPEND(all->list, all->count) = *episode;
			return;
		}
	}
	free(episode->effects);
}

/* What lasts for all the time in which a stack was in use has no baseline to stand out from. */
static void add_all_along(const struct marks *marks, enum symptom symptom, struct episodes *all)
{
	struct episode episode = { symptom, marks->stack, .all_along = true };

	for_each_column(i, marks->timeline->asked)
		for_each_disk(disk, marks->stack)
			if (point_at(marks->timeline, i, disk)->ops)
				extend(&episode.window[DURING], i);
	episode.marked_ns = stretch_ns(marks->timeline, episode.window[DURING]);
	episode.run_ns = episode.marked_ns;
	episode.worst_column = episode.window[DURING].first;
	settle(marks, &episode, all);
}

static void search(const struct timeline *timeline, const struct disk_list *stack,
		   struct stretch scope, bool nested, struct episodes *all)
{
	struct marks marks = { timeline, stack, scope, nested };
	struct episodes found = {};

	mark_stack(&marks);
	propose(&marks, SYMPTOM_STOPPED, 0, &found);
	propose(&marks, SYMPTOM_SLOW, BURST_NS, &found);
	propose(&marks, SYMPTOM_SLOW, SPARSE_NS / 2, &found);
	for_each_member(enum symptom, symptom, nested ? 0 : WITHOUT_BASELINE, NR_SYMPTOMS)
		propose(&marks, symptom, BURST_NS, &found);
	for_each_item(proposal, found.list, found.count) {
		struct episode episode = *proposal;

		find_windows(&marks, &episode);
		episode.nested = nested;
		if (episode.symptom == SYMPTOM_SLOW) {
			episode.follows_hold = follows_hold(timeline, &found, &episode);
			trim(&marks, &episode, episode.effects->disk);
		}
		settle(&marks, &episode, all);
		if (!nested && episode.symptom == SYMPTOM_SLOW &&
		    stretch_ns(timeline, proposal->window[DURING]) >
			    (episode.nr_effects ? NORMAL_NS : SPARSE_NS))
			search(timeline, stack, proposal->window[DURING], true, all);
	}
	if (!nested && marks.always_limited)
		add_all_along(&marks, SYMPTOM_LIMITED, all);
	if (!nested && !found.count)
		add_all_along(&marks, SYMPTOM_SLOW, all);
	free(found.list);
	free(marks.at);
	free(marks.usual);
}

struct episodes find_episodes(const struct timeline *timeline)
{
	struct episodes all = {};

	for_each_disk(disk, &timeline->topology->all) {
		const struct node *node = node_of(timeline->topology, disk);

		if (timeline->count && disk->host_index == timeline->host->host_index &&
		    node->stack_index == disk->index)
			search(timeline, node->stack, (struct stretch){ 0, timeline->count }, false,
			       &all);
	}
	SORT_DOWN(all.list, all.count, harm);
	return all;
}
