// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/holdups.h"

/* Samples count as independent only this far apart, since one sleep can span several. */
#define SAMPLE_NS 100e6
/* A workload is held up only if it loses this much of one task's time. */
#define LEAST_RATE 0.1
#define MAX_PER_WORKLOAD 20

/* One workload's blocked time in each column. A column that a holdup has taken is NAN. */
struct course {
	const struct timeline *timeline;
	double *ns;
};

struct amount {
	double blocked_ns;
	double sampled_ns;
};

static struct amount amount_in(const struct course *course, struct stretch stretch)
{
	struct amount sum = {};

	for_each_column(i, stretch) {
		if (isnan(course->ns[i]))
			continue;
		sum.blocked_ns += course->ns[i];
		sum.sampled_ns += course->timeline->columns[i].sampled_ns;
	}
	return sum;
}

static double rate_in(const struct course *course, struct stretch stretch)
{
	struct amount sum = amount_in(course, stretch);

	return fmax(ratio(sum.blocked_ns, sum.sampled_ns), 0);
}

/* The stretch that most exceeds a rate in all, by Kadane's algorithm. It spans no gap. */
static struct stretch most_above(const struct course *course, double rate)
{
	const struct column *columns = course->timeline->columns;
	struct stretch best = {}, run = {};
	double most = 0, sum = 0;

	for (size_t i = 0; i < course->timeline->count; i++) {
		if (!(sum > 0) ||
		    (double)columns[i].start_ns > (double)columns[i - 1].end_ns + BURST_NS) {
			run.first = i;
			sum = 0;
		}
		sum += course->ns[i] - rate * columns[i].sampled_ns;
		run.end = i + 1;
		if (sum > most) {
			most = sum;
			best = run;
		}
	}
	return best;
}

/* The free columns beside a stretch, for up to @most_ns. The next second may still be a part of it. */
static struct stretch beside(const struct course *course, struct stretch during, int step,
			     double most_ns)
{
	const struct timeline *timeline = course->timeline;
	size_t start = step < 0 ? during.first - 1 : during.end;
	struct stretch calm = {};

	if (start < timeline->count && stretch_ns(timeline, only(start)) < BURST_NS)
		start += step;
	for (size_t i = start;
	     i < timeline->count && !isnan(course->ns[i]) && !timeline->columns[i].cumulative &&
	     stretch_ns(timeline, calm) < most_ns;
	     i += step)
		calm = (struct stretch){ MIN(i, start), MAX(i, start) + 1 };
	return calm;
}

/*
 * The mean of all columns lies between the usual rate and that of a holdup, so it finds one roughly.
 * The rate halfway between the inside and the outside of that then finds its edges.
 */
static struct stretch find_rise(const struct course *course, bool always_bad)
{
	struct stretch all = { 0, course->timeline->count };
	struct stretch during =
		most_above(course, (always_bad ? 0 : rate_in(course, all)) + LEAST_RATE);

	for (int round = 0; round < 2 && during.end; round++) {
		struct amount whole = amount_in(course, all), in = amount_in(course, during);
		double outside = fmax(ratio(whole.blocked_ns - in.blocked_ns,
					    whole.sampled_ns - in.sampled_ns),
				      0);

		during = most_above(course, always_bad ? fmin(rate_in(course, during), 1) / 2 :
							 (rate_in(course, during) + outside) / 2);
	}
	return during;
}

/* Returns false if the course has no further holdup. Samples count as a Poisson process. */
static bool take_holdup(struct course *course, bool always_bad, struct holdup *holdup)
{
	struct stretch *window = holdup->window;
	double expected_ns;
	struct amount in;

	window[DURING] = find_rise(course, always_bad);
	if (!window[DURING].end)
		return false;
	window[JUST_AFTER] = beside(course, window[DURING], 1, BURST_NS);
	window[BASELINE] = beside(course, window[DURING], -1, BASELINE_NS);
	if (amount_in(course, window[BASELINE]).sampled_ns < BURST_NS / 2)
		window[BASELINE] = beside(course, window[DURING], 1, BASELINE_NS);
	in = amount_in(course, window[DURING]);
	expected_ns = always_bad ? 0 : rate_in(course, window[BASELINE]) * in.sampled_ns;
	holdup->added_ns = in.blocked_ns - expected_ns;
	for_each_column(i, window[DURING])
		course->ns[i] = NAN;
	if (always_bad)
		return holdup->added_ns >= HANG_NS;
	return window[BASELINE].end && holdup->added_ns >= HANG_NS &&
	       in.blocked_ns >= SLOW_RATIO * expected_ns &&
	       in.blocked_ns * log(in.blocked_ns / fmax(expected_ns, SAMPLE_NS)) -
			       holdup->added_ns >=
		       CERTAIN * SAMPLE_NS;
}

static void search(const struct timeline *timeline, const struct blocked_cell *cells, size_t count,
		   enum measure measure, struct holdups *all)
{
	__autofree double *ns = must(calloc(timeline->count, sizeof(*ns)));
	struct course course = { timeline, ns };
	double sum_ns = 0;

	for_each_item(cell, cells, count) {
		ns[cell->column] += cell->ns[measure];
		sum_ns += cell->ns[measure];
	}
	for (int i = 0; i < MAX_PER_WORKLOAD && sum_ns >= HANG_NS; i++) {
		struct holdup holdup = { .wait = cells->wait };
		const struct stretch *during = &holdup.window[DURING];

		if (!take_holdup(&course, measure == HUNG_SLEEPS || cells->wait == WAIT_FROZEN,
				 &holdup))
			break;
		if (during->first < timeline->asked.end && during->end > timeline->asked.first)
			*APPEND(all->list, all->count) = holdup;
	}
}

static int compare_cells(const void *left, const void *right)
{
	const struct blocked_cell *a = left, *b = right;

	return COMPARE(a->workload, b->workload) ?: COMPARE(a->wait, b->wait);
}

struct holdups find_holdups(const struct timeline *timeline)
{
	__autofree struct blocked_cell *cells = NULL;
	struct holdups all = {};
	size_t count = 0;

	for_each_item(column, timeline->columns, timeline->count) {
		for_each_item(cell, column->blocked, column->nr_blocked) {
			*APPEND(cells, count) = *cell;
			cells[count - 1].column = column - timeline->columns;
		}
	}
	SORT(cells, count, compare_cells);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_cells(&cells[first], &cells[end]))
			end++;
		for (enum measure measure = 0; measure < NR_MEASURES; measure++)
			search(timeline, &cells[first], end - first, measure, &all);
	}
	SORT_DOWN(all.list, all.count, added_ns);
	return all;
}
