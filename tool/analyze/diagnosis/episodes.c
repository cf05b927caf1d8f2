// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/episodes.h"

/* A rare tail marks few columns, so marks that prove nothing yet are joined over this time. */
#define SPARSE_NS 30e9
/* An episode this long has become the new normal, and is searched for episodes of its own. */
#define NORMAL_NS 900e9

/* A column can be in an episode of only one of these symptoms. */
#define EXCLUSIVE (BIT(SYMPTOM_STOPPED) | BIT(SYMPTOM_SLOW))
#define WITHOUT_BASELINE (BIT(SYMPTOM_FAILED) | BIT(SYMPTOM_LIMITED) | BIT(SYMPTOM_PAGING))

static bool shows(const struct column *column, enum symptom symptom)
{
	return column->mark.symptoms & BIT(symptom);
}

/* The column in which a wait began. A whole minute is not taken in for its last few seconds. */
static struct column *reach_back(struct column *first, const struct column *floor,
				 uint64_t since_ns)
{
	for (; first > floor; first--) {
		struct column *column = first - 1;
		double half_ns = stretch_ns(only(column)) / 2;

		if (column->cumulative || column->end_ns <= since_ns ||
		    (double)since_ns > (double)column->start_ns + fmax(half_ns, BURST_NS))
			break;
	}
	return first;
}

/* The first marks of a symptom from @floor on, with no pause longer than @pause_ns. */
static struct stretch next_marks(struct column *floor, enum symptom symptom, double pause_ns)
{
	struct stretch found = {};

	for (struct column *column = floor; column->mark.in_scope; column++) {
		bool taken = (BIT(symptom) & EXCLUSIVE) && (column->mark.taken & EXCLUSIVE);
		uint64_t since_ns =
			MIN(column->mark.since_ns[symptom] ?: UINT64_MAX, column->start_ns);

		if (taken && found.end)
			break;
		if (taken)
			floor = column + 1;
		if (taken ||
		    !(shows(column, symptom) || (pause_ns > BURST_NS && column->mark.faint)))
			continue;
		if (found.end && (double)since_ns > (double)found.end[-1].end_ns + pause_ns)
			break;
		extend(&found, only(column));
		found.first = reach_back(found.first, floor, since_ns);
	}
	return found;
}

static void measure(struct episode *episode)
{
	double run_ns = 0;

	episode->marked_ns = 0;
	episode->run_ns = 0;
	episode->harm = 0;
	episode->worst_ns = 0;
	episode->worst_column = episode->window[DURING].first;
	for_each_column(column, episode->window[DURING]) {
		const struct column_mark *mark = &column->mark;
		bool marked = shows(column, episode->symptom) ||
			      (episode->symptom == SYMPTOM_SLOW && mark->faint);
		double ns = marked * stretch_ns(only(column));
		double doublings = log2(1 + fmax(mark->slowdown, 1));

		run_ns = ns ? run_ns + ns : 0;
		episode->run_ns = fmax(episode->run_ns, run_ns);
		episode->marked_ns += ns;
		episode->harm +=
			ns / NSEC_PER_SEC * (episode->symptom == SYMPTOM_STOPPED ? 10 : doublings);
		if (mark->worst_ns > episode->worst_ns) {
			episode->worst_ns = mark->worst_ns;
			episode->worst_column = column;
		}
	}
}

static double rate_of(struct stretch stretch, const struct disk *disk)
{
	return stretch_sum(stretch, disk, BLOCK_OPS).count / stretch_ns(stretch);
}

/* Leave out chance marks before an episode, and the catching up after it. */
static void trim(struct episode *episode, const struct disk *disk)
{
	struct stretch *during = &episode->window[DURING];
	struct column *first = during->first, *worst = episode->worst_column;
	struct stretch start = { first, first + (during->end - first + 2) / 3 };
	double usual_rate = rate_of(episode->window[BASELINE], disk);
	bool held_up = rate_of(start, disk) < usual_rate / DRIFT;
	double level = exp2(episode->harm * NSEC_PER_SEC / episode->marked_ns) - 1;
	uint64_t since_ns;

	if (level < SLOW_RATIO)
		return;
	while (first < worst && first->mark.slowdown < level / 2)
		first++;
	while (first > during->first && shows(first - 1, SYMPTOM_SLOW))
		first--;
	since_ns = MIN(first->mark.since_ns[SYMPTOM_SLOW] ?: UINT64_MAX,
		       worst->mark.since_ns[SYMPTOM_SLOW] ?: UINT64_MAX);
	during->first = reach_back(first, during->first, since_ns);
	for (struct column *last = during->end - 1; last > worst; last--) {
		if (last->mark.slowdown >= level / 2 &&
		    !(held_up && rate_of(only(last), disk) > DRIFT * usual_rate))
			break;
		during->end = last;
	}
	measure(episode);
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
static void find_effects(const struct search *search, struct episode *episode,
			 struct stretch baseline)
{
	struct stretch during = episode->window[DURING];
	enum symptom symptom = episode->symptom;

	episode->nr_effects = 0;
	for (size_t i = 0; i < search->stack->count; i++) {
		const struct disk *disk = search->stack->disks[i];
		struct effect ops[IOLAT_NR_ALL_OPS], *busiest = ops;
		size_t before = episode->nr_effects;
		struct point any = stretch_any(during, disk);
		unsigned int failed = symptom == SYMPTOM_FAILED ? any.failed : 0;
		double most_ns = -1;

		for_each_op(op, ALL_OPS) {
			struct spread now = stretch_sum(during, disk, BIT(op));
			struct spread usual = baseline.end ? stretch_sum(baseline, disk, BIT(op)) :
							     search->usual[i][op];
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
static bool is_troubled(struct column *column, unsigned int symptoms)
{
	unsigned int taken = column->mark.taken;

	if (stretch_ns(only(column)) < BURST_NS && !column->cumulative)
		taken |= column[1].mark.taken | column[-1].mark.taken;
	return taken & symptoms;
}

/* The untroubled columns from @column on in one direction, for up to @most_ns. */
static struct stretch calm_from(struct column *column, int step, unsigned int symptoms,
				double most_ns)
{
	struct stretch calm = {};

	for (;
	     column->mark.in_scope && !is_troubled(column, symptoms) && stretch_ns(calm) < most_ns;
	     column += step)
		extend(&calm, only(column));
	return calm;
}

/* The column before a stretch, or with a @step of 1 the one after it. */
static struct column *next_to(struct stretch stretch, int step)
{
	return step < 0 ? stretch.first - 1 : stretch.end;
}

struct stretch calm_beside(struct stretch during, int step, unsigned int symptoms, double most_ns)
{
	struct column *edge = next_to(during, step);

	if (edge->mark.in_scope && is_troubled(edge, symptoms))
		edge += step;
	return calm_from(edge, step, symptoms, most_ns);
}

/* The nearest calm time in which the op was in good use, or else the one with the most of it. */
static struct stretch find_baseline(struct stretch during, unsigned int symptoms,
				    const struct effect *effect)
{
	struct stretch best = {};
	double most = -1;

	for (int step = -1; step <= 1; step += 2) {
		for (struct column *column = next_to(during, step); column->mark.in_scope;) {
			struct stretch calm = calm_from(column, step, symptoms, BASELINE_NS);
			double count = stretch_sum(calm, effect->disk, BIT(effect->op)).count;

			if (count >= 3 * MIN_IOS && stretch_ns(calm) > BURST_NS)
				return calm;
			if (calm.end && count > most) {
				most = count;
				best = calm;
			}
			column = calm.end ? next_to(calm, step) : column + step;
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
static void widen(const struct search *search, struct episode *episode, int step)
{
	const struct effect *effect = most_certain(episode);
	const struct spread *usual = &search->usual[effect->place][effect->op];
	struct stretch *during = &episode->window[DURING];
	double factor = fmax(sqrt(effect->excess.mean_ratio), sqrt(SLOW_RATIO));

	for (double most_ns = BURST_NS;
	     most_ns < SPARSE_NS && effect->excess.surprise >= CERTAIN;) {
		struct stretch next = calm_from(next_to(*during, step), step, EXCLUSIVE, most_ns);
		struct spread now = stretch_sum(next, effect->disk, BIT(effect->op));
		struct excess more = like_for_like(&now, usual, factor);

		if (more.surprise < SUGGESTIVE || next.first->cumulative ||
		    (more.tail_ns && effect->excess.mean_ratio > 2 * SLOW_RATIO)) {
			most_ns *= effect->excess.tail_ns ? 2 : INFINITY;
			continue;
		}
		extend(during, next);
		most_ns = BURST_NS;
	}
}

/* Add the episodes of a symptom that stand out from what is usual, and take their columns. */
static void propose(struct search *search, enum symptom symptom, double pause_ns)
{
	struct stretch during = { .end = search->scope.first };

	while ((during = next_marks(during.end, symptom, pause_ns)).end) {
		struct episode episode = { symptom, search->stack, { during } };

		/* The I/O that a stop held completes in the column after it. */
		if (symptom == SYMPTOM_STOPPED && during.end->mark.worst_ns >= HANG_NS)
			episode.window[DURING].end = ++during.end;
		measure(&episode);
		find_effects(search, &episode, (struct stretch){});
		/* A rare tail is too faint to be kept out of what is usual. */
		if (!episode.nr_effects && pause_ns > BURST_NS && episode.marked_ns > BURST_NS / 2)
			find_effects(search, &episode,
				     calm_from(during.first - 1, -1, EXCLUSIVE, BASELINE_NS));
		if (!episode.nr_effects)
			continue;
		for (int step = -1; symptom == SYMPTOM_SLOW && step <= 1; step += 2)
			widen(search, &episode, step);
		during = episode.window[DURING];
		measure(&episode);
		for_each_column(column, during)
			column->mark.taken |= BIT(symptom);
		*APPEND(search->proposed.list, search->proposed.count) = episode;
	}
}

static void find_windows(struct episode *episode)
{
	/* Other symptoms may go on around this one, and the load of that time is not its cause. */
	unsigned int alike = BIT(episode->symptom) | BIT(SYMPTOM_STOPPED);
	const struct effect *effect = most_certain(episode);
	double most_ns = effect->excess.tail_ns && !effect->excess.stalled ? SPARSE_NS : BURST_NS;
	struct stretch *window = episode->window;

	window[BASELINE] = find_baseline(window[DURING], ~0U, effect);
	if (!window[BASELINE].end)
		window[BASELINE] = find_baseline(window[DURING], alike, effect);
	window[JUST_BEFORE] = calm_beside(window[DURING], -1, alike, most_ns);
	window[JUST_AFTER] = calm_beside(window[DURING], 1, alike, most_ns);
}

/* Did the episode begin as a stop, an error or a limit ended, and only make up for that? */
static bool follows_hold(const struct search *search, const struct episode *episode)
{
	const struct disk *disk = most_certain(episode)->disk;
	struct stretch during = episode->window[DURING];

	for_each_item(other, search->proposed.list, search->proposed.count) {
		struct stretch hold = other->window[DURING];

		if (other->symptom < SYMPTOM_SLOW && hold.first < during.first &&
		    hold.end + 1 >= during.first && hold.end <= during.first + 2 &&
		    !(rate_of((struct stretch){ hold.first, during.end }, disk) >
		      SLOW_RATIO * rate_of(episode->window[BASELINE], disk)))
			return true;
	}
	return false;
}

/* Compare the episode with its baseline, and keep it if the user asked about what that shows. */
static void settle(const struct search *search, struct episode *episode, struct episodes *all)
{
	find_effects(search, episode, episode->window[BASELINE]);
	for_each_effect(effect, episode) {
		if (overlaps(episode->window[DURING], search->timeline->asked) &&
		    asks_for(search->timeline, effect->disk)) {
			*APPEND(all->list, all->count) = *episode;
			return;
		}
	}
	free(episode->effects);
}

/* What lasts for all the time in which a stack was in use has no baseline to stand out from. */
static void add_all_along(const struct search *search, enum symptom symptom, struct episodes *all)
{
	struct episode episode = { symptom, search->stack, .all_along = true };

	for_each_column(column, search->timeline->asked)
		for_each_disk(disk, search->stack)
			if (point_at(column, disk)->ops)
				extend(&episode.window[DURING], only(column));
	episode.marked_ns = stretch_ns(episode.window[DURING]);
	episode.run_ns = episode.marked_ns;
	episode.worst_column = episode.window[DURING].first;
	settle(search, &episode, all);
}

static void search_stack(struct search search, struct episodes *all)
{
	__autofree struct stretch *inner = NULL;
	size_t nr_inner = 0;

	mark_stack(&search);
	propose(&search, SYMPTOM_STOPPED, 0);
	propose(&search, SYMPTOM_SLOW, BURST_NS);
	propose(&search, SYMPTOM_SLOW, SPARSE_NS / 2);
	for_each_member(enum symptom, symptom, search.nested ? 0 : WITHOUT_BASELINE, NR_SYMPTOMS)
		propose(&search, symptom, BURST_NS);
	for_each_item(episode, search.proposed.list, search.proposed.count) {
		struct stretch whole = episode->window[DURING];

		find_windows(episode);
		episode->nested = search.nested;
		if (episode->symptom == SYMPTOM_SLOW) {
			episode->follows_hold = follows_hold(&search, episode);
			trim(episode, episode->effects->disk);
		}
		settle(&search, episode, all);
		if (!search.nested && episode->symptom == SYMPTOM_SLOW &&
		    stretch_ns(whole) > (episode->nr_effects ? NORMAL_NS : SPARSE_NS))
			*APPEND(inner, nr_inner) = whole;
	}
	if (!search.nested && search.always_limited)
		add_all_along(&search, SYMPTOM_LIMITED, all);
	if (!search.nested && !search.proposed.count)
		add_all_along(&search, SYMPTOM_SLOW, all);
	free(search.proposed.list);
	free(search.usual);
	/* These come last, since each search clears the marks. */
	for_each_item(scope, inner, nr_inner)
		search_stack((struct search){ search.timeline, search.stack, *scope, true }, all);
}

struct episodes find_episodes(const struct timeline *timeline)
{
	struct episodes all = {};

	for_each_disk(disk, &timeline->topology->all) {
		const struct node *node = node_of(timeline->topology, disk);

		if (disk->host_index == timeline->host->host_index && node->stack->disks[0] == disk)
			search_stack((struct search){ timeline, node->stack, timeline->all }, &all);
	}
	return all;
}
