// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "source/walk.h"
#include "util.h"

#define TOP_LEVEL (NR_LEVELS - 1)
#define WHOLE UINT64_MAX

static uint64_t step_of(const struct walk *walk, uint64_t ns)
{
	return ns < walk->origin_ns ? 0 : 1 + (ns - walk->origin_ns) / walk->step_ns;
}

/* Between which times the middles lie of the intervals that it was merged from. */
static void bounds_of(const struct interval *interval, uint64_t *first, uint64_t *last)
{
	uint64_t unit = level_ns[interval->level] ?: 1;
	uint64_t round_ns = interval_middle(interval) / unit * unit;

	*first = MAX(round_ns, interval->start_ns);
	*last = MIN(round_ns + unit, interval->end_ns) - 1;
}

static uint64_t plan_level(struct walk *walk, const struct recording *recording, unsigned int level,
			   uint64_t from_ns, uint64_t to_ns);

/* Take it if it lies in one step, or has lost its parts. Otherwise try those. */
static void plan(struct walk *walk, const struct recording *recording,
		 const struct interval *interval)
{
	const struct replay *replay = walk->replay;
	uint64_t first, last;

	bounds_of(interval, &first, &last);
	if (last < replay->from_ns || first >= replay->to_ns)
		return;
	if (!interval->level ||
	    (first >= replay->from_ns && last < replay->to_ns &&
	     step_of(walk, first) == step_of(walk, last)) ||
	    plan_level(walk, recording, interval->level - 1, interval->start_ns,
		       interval->end_ns) == interval->start_ns)
		*APPEND(walk->parts, walk->count) = (struct part){ *interval, recording };
}

/* Returns where the intervals that it found end. */
static uint64_t plan_level(struct walk *walk, const struct recording *recording, unsigned int level,
			   uint64_t from_ns, uint64_t to_ns)
{
	size_t count;
	struct interval *intervals = db_intervals(&recording->db, level, from_ns, to_ns, &count);

	for (size_t i = 0; i < count; i++) {
		plan(walk, recording, &intervals[i]);
		from_ns = intervals[i].end_ns;
	}
	free(intervals);
	return from_ns;
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return COMPARE(interval_middle(&a->interval), interval_middle(&b->interval));
}

static struct walk sorted(struct walk walk)
{
	if (walk.parts)
		qsort(walk.parts, walk.count, sizeof(*walk.parts), compare_parts);
	return walk;
}

static struct walk replay_walk(const struct replay *replay, uint64_t step_ns, uint64_t origin_ns)
{
	struct walk walk = { replay, step_ns, origin_ns };

	for (size_t i = 0; i < replay->library.count; i++) {
		uint64_t end_ns = 0;

		/* The latest intervals of each level are not yet merged into the one above. */
		for (int level = TOP_LEVEL; level >= 0; level--)
			end_ns = plan_level(&walk, &replay->library.recordings[i], level, end_ns,
					    WHOLE);
	}
	return sorted(walk);
}

struct walk replay_walk_reports(const struct replay *replay, uint64_t step_ns)
{
	uint64_t origin_ns = replay->from_ns ?: replay->start_ns;

	return replay_walk(replay, step_ns ?: WHOLE, step_ns ? origin_ns : 0);
}

/* Round in UTC, so that the levels fit. Below a minute, the intervals set the grid. */
static uint64_t origin_of_columns(const struct replay *replay, uint64_t step_ns)
{
	return step_ns < level_ns[1] ? replay->start_ns % step_ns : 0;
}

struct walk replay_walk_columns(const struct replay *replay, uint64_t step_ns)
{
	return replay_walk(replay, step_ns, origin_of_columns(replay, step_ns));
}

struct walk walk_into(const struct walk *outer, uint64_t step_ns)
{
	struct walk walk = { outer->replay, step_ns, origin_of_columns(outer->replay, step_ns) };

	for (size_t i = outer->first; i < outer->next; i++)
		plan(&walk, outer->parts[i].recording, &outer->parts[i].interval);
	walk.end_ns = outer->start_ns;
	return sorted(walk);
}

uint64_t replay_step_ns(const struct replay *replay, unsigned int columns)
{
	uint64_t span_ns = replay->end_ns - replay->start_ns;

	/* From here on the minutes give enough columns, for a sixtieth of the reading. */
	return MAX(heat_step_ns(span_ns, replay->sampled_ns, columns),
		   span_ns < 2 * NSEC_PER_HOUR ? 0 : level_ns[1]);
}

struct reading {
	const struct recording *recording;
	struct window *window;
};

static void on_sample(uint64_t device, struct sample *sample, void *data)
{
	const struct reading *reading = data;
	const struct device_row *entry = recording_entry(reading->recording, device);

	for_each_op(op, ALL_OPS)
		sample->op[op].threshold_ns = entry->threshold_ns[op];
	sample_add(window_sample(reading->window, entry->disk), sample);
}

bool walk_next(struct walk *walk, struct window *window)
{
	const struct library *library = &walk->replay->library;
	uint64_t step, reach_ns = 0, *spans;

	*window = (struct window){ .start_ns = UINT64_MAX };
	if (walk->next == walk->count)
		return false;

	spans = must(calloc(library->count, sizeof(*spans)));
	step = step_of(walk, interval_middle(&walk->parts[walk->next].interval));
	for (walk->first = walk->next; walk->next < walk->count; walk->next++) {
		const struct part *part = &walk->parts[walk->next];
		const struct interval *interval = &part->interval;
		uint64_t middle = interval_middle(interval);

		/* A long interval takes in those of other hosts that lie within it. */
		if (step_of(walk, middle) == step)
			reach_ns = MAX(reach_ns, interval->end_ns);
		else if (middle >= reach_ns)
			break;
		db_read_samples(&part->recording->db, interval, on_sample,
				&(struct reading){ part->recording, window });
		spans[part->recording->host_index] += interval->span_ns;

		/* The intervals of several hosts overlap. */
		if (interval->start_ns >= window->end_ns)
			window->span_ns += interval->span_ns;
		else if (interval->end_ns > window->end_ns)
			window->span_ns += interval->end_ns - window->end_ns;
		window->start_ns = MIN(window->start_ns, MAX(interval->start_ns, walk->end_ns));
		window->end_ns = MAX(window->end_ns, interval->end_ns);
	}
	/* A long interval of another host can reach past the whole of this one. */
	window->end_ns = MAX(window->end_ns, window->start_ns + 1);
	/* A device's rates are over the time that its own host was recorded. */
	for (size_t i = 0; i < window->nr_samples; i++)
		window->samples[i].span_ns = spans[window->samples[i].disk->host_index];
	free(spans);
	walk->start_ns = window->start_ns;
	walk->end_ns = window->end_ns;
	return true;
}

void walk_free(struct walk *walk)
{
	free(walk->parts);
}
