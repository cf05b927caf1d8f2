// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "source/replay.h"
#include "util.h"
#include "when.h"

#define TOP_LEVEL (NR_LEVELS - 1)
#define WHOLE UINT64_MAX

static void add_part(struct walk *walk, const struct recording *recording,
		     const struct interval *interval)
{
	*APPEND(walk->parts, walk->count) = (struct part){ *interval, recording };
}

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

/* Take the coarsest intervals that each lie in one step. Returns where they end. */
static uint64_t plan(struct walk *walk, const struct recording *recording, unsigned int level,
		     uint64_t from_ns, uint64_t to_ns)
{
	size_t count;
	struct interval *intervals = db_intervals(&recording->db, level, from_ns, to_ns, &count);

	for (size_t i = 0; i < count; i++) {
		const struct interval *interval = &intervals[i];
		uint64_t first, last;

		bounds_of(interval, &first, &last);
		from_ns = interval->end_ns;
		if (last < walk->from_ns || first >= walk->to_ns)
			continue;
		if (!level ||
		    (first >= walk->from_ns && last < walk->to_ns &&
		     step_of(walk, first) == step_of(walk, last)) ||
		    plan(walk, recording, level - 1, interval->start_ns, interval->end_ns) ==
			    interval->start_ns)
			add_part(walk, recording, interval);
	}
	free(intervals);
	return from_ns;
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return COMPARE(interval_middle(&a->interval), interval_middle(&b->interval));
}

static struct walk replay_walk(const struct replay *replay, uint64_t from_ns, uint64_t to_ns,
			       uint64_t step_ns, uint64_t origin_ns)
{
	struct walk walk = { replay, MAX(from_ns, replay->from_ns), MIN(to_ns, replay->to_ns),
			     step_ns, origin_ns };

	for (size_t i = 0; i < replay->library.count; i++) {
		uint64_t end_ns = 0;

		/* The latest intervals of each level are not yet merged into the one above. */
		for (int level = TOP_LEVEL; level >= 0; level--)
			end_ns = plan(&walk, &replay->library.recordings[i], level, end_ns, WHOLE);
	}
	if (walk.parts)
		qsort(walk.parts, walk.count, sizeof(*walk.parts), compare_parts);
	return walk;
}

struct walk replay_walk_reports(const struct replay *replay, uint64_t step_ns)
{
	uint64_t origin_ns = replay->from_ns ?: replay->start_ns;

	return replay_walk(replay, 0, WHOLE, step_ns ?: WHOLE, step_ns ? origin_ns : 0);
}

/* Round in UTC, so that the levels fit. Below a minute, the intervals set the grid. */
struct walk replay_walk_columns(const struct replay *replay, uint64_t from_ns, uint64_t to_ns,
				uint64_t step_ns)
{
	return replay_walk(replay, from_ns, to_ns, step_ns,
			   step_ns < level_ns[1] ? replay->start_ns % step_ns : 0);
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
	uint64_t step, *spans;

	*window = (struct window){ .start_ns = UINT64_MAX };
	if (walk->next == walk->count)
		return false;

	spans = must(calloc(library->count, sizeof(*spans)));
	step = step_of(walk, interval_middle(&walk->parts[walk->next].interval));
	walk->window_from_ns = UINT64_MAX;
	walk->window_to_ns = 0;
	for (; walk->next < walk->count; walk->next++) {
		const struct part *part = &walk->parts[walk->next];
		const struct interval *interval = &part->interval;
		uint64_t middle = interval_middle(interval), first, last;

		if (step_of(walk, middle) != step && middle >= window->end_ns)
			break;
		db_read_samples(&part->recording->db, interval, on_sample,
				&(struct reading){ part->recording, window });
		bounds_of(interval, &first, &last);
		walk->window_from_ns = MIN(walk->window_from_ns, first);
		walk->window_to_ns = MAX(walk->window_to_ns, last + 1);
		spans[part->recording->host_index] += interval->span_ns;

		/* The intervals of several hosts overlap. */
		if (interval->start_ns >= window->end_ns)
			window->span_ns += interval->span_ns;
		else if (interval->end_ns > window->end_ns)
			window->span_ns += interval->end_ns - window->end_ns;
		window->start_ns = MIN(window->start_ns, MAX(interval->start_ns, walk->end_ns));
		window->end_ns = MAX(window->end_ns, interval->end_ns);
	}
	/* A device's rates are over the time that its own host was recorded. */
	for (size_t i = 0; i < window->nr_samples; i++)
		window->samples[i].span_ns = spans[window->samples[i].disk->host_index];
	free(spans);
	walk->end_ns = window->end_ns;
	return true;
}

void walk_free(struct walk *walk)
{
	free(walk->parts);
}

struct window replay_whole(const struct replay *replay)
{
	struct walk walk = replay_walk_reports(replay, 0);
	struct window window;

	walk_next(&walk, &window);
	walk_free(&walk);
	return window;
}

static void set_range(struct replay *replay, const struct options *options, uint64_t end_ns)
{
	struct clock clock = { .latest_ns = end_ns };
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	clock.now_ns = ns_of(&now);
	replay->to_ns = WHOLE;
	if (options->from)
		check_value("--from", options->from,
			    parse_when(options->from, &clock, &replay->from_ns));

	/* With no --from, 04:00 can lie a little past the end. */
	clock.after_ns = replay->from_ns;
	clock.latest_ns = MIN(end_ns + NSEC_PER_DAY / 2, LAST_TIME_NS);
	if (options->to)
		check_value("--to", options->to, parse_when(options->to, &clock, &replay->to_ns));
	if (replay->to_ns <= replay->from_ns)
		usage_error("the range would end at %s, and begin at %s",
			    format_moment(replay->to_ns).text, format_moment(replay->from_ns).text);
}

/* The median of the latest ones. */
static uint64_t usual_interval_ns(const struct db *db)
{
	uint64_t ns = db_run(
		db,
		"WITH latest AS (SELECT span_ns FROM interval WHERE level = 0 ORDER BY start_ns DESC LIMIT 99) SELECT span_ns FROM latest ORDER BY 1 LIMIT 1 OFFSET (SELECT count(*) / 2 FROM latest)",
		NO_VALUES);

	return MIN(MAX(ns, NSEC_PER_MSEC), LAST_TIME_NS);
}

void replay_open(struct replay *replay, const struct options *options)
{
	static const char *const usual[] = { DEFAULT_RECORDING };
	struct library *library = &replay->library;
	uint64_t first_ns = UINT64_MAX, last_ns = 0;
	struct walk walk;

	*replay = (struct replay){ .start_ns = UINT64_MAX };
	library_open(library, options->nr_files ? options->files : usual, options->nr_files ?: 1);
	for (size_t i = 0; i < library->count; i++) {
		uint64_t sampled_ns = usual_interval_ns(&library->recordings[i].db);

		first_ns = MIN(first_ns, library->recordings[i].start_ns);
		last_ns = MAX(last_ns, library->recordings[i].end_ns);
		replay->sampled_ns = MAX(replay->sampled_ns, sampled_ns);
	}
	set_range(replay, options, last_ns);
	for (int i = 0; i < options->nr_operands; i++)
		if (!library_choose(library, options->operands[i]))
			fail("%s is not in the recording; 'iolat list -f FILE' shows what is",
			     options->operands[i]);
	if (options->nr_operands)
		library_select_chosen(library);

	walk = replay_walk_reports(replay, 0);
	if (!walk.count)
		fail("nothing was recorded from %s to %s; the recording runs from %s to %s",
		     options->from ? format_moment(replay->from_ns).text : "the start",
		     options->to ? format_moment(replay->to_ns).text : "the end",
		     format_moment(first_ns).text, format_moment(last_ns).text);
	for (size_t i = 0; i < walk.count; i++) {
		replay->start_ns = MIN(replay->start_ns, walk.parts[i].interval.start_ns);
		replay->end_ns = MAX(replay->end_ns, walk.parts[i].interval.end_ns);
	}
	walk_free(&walk);
}

void replay_close(struct replay *replay)
{
	library_close(&replay->library);
}
