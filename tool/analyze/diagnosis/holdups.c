// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/episodes.h"

/* Samples count as independent only this far apart, since one sleep can span several. */
#define SAMPLE_NS 100e6
/* A workload is held up only if it loses this much of one task's time. */
#define LEAST_RATE 0.1
#define MAX_PER_WORKLOAD 20

struct amount {
	double blocked_ns;
	double sampled_ns;
};

static struct amount amount_in(const struct marks *marks, struct stretch stretch)
{
	struct amount sum = {};

	for_each_column(i, stretch) {
		if (marks->at[i].taken)
			continue;
		sum.blocked_ns += marks->at[i].blocked_ns;
		sum.sampled_ns += marks->timeline->columns[i].sampled_ns;
	}
	return sum;
}

static double rate_in(const struct marks *marks, struct stretch stretch)
{
	struct amount sum = amount_in(marks, stretch);

	return fmax(ratio(sum.blocked_ns, sum.sampled_ns), 0);
}

/* The stretch that most exceeds a rate in all, by Kadane's algorithm. It spans no gap. */
static struct stretch most_above(const struct marks *marks, double rate)
{
	const struct column *columns = marks->timeline->columns;
	struct stretch best = {}, run = {};
	double most = 0, sum = 0;

	for (size_t i = 0; i < marks->timeline->count; i++) {
		if (sum <= 0 || marks->at[i].taken ||
		    (double)columns[i].start_ns > (double)columns[i - 1].end_ns + BURST_NS) {
			run.first = i;
			sum = 0;
		}
		if (!marks->at[i].taken)
			sum += marks->at[i].blocked_ns - rate * columns[i].sampled_ns;
		run.end = i + 1;
		if (sum > most) {
			most = sum;
			best = run;
		}
	}
	return best;
}

/*
 * The mean of all columns lies between the usual rate and that of a holdup, so it finds one roughly.
 * The rate halfway between the inside and the outside of that then finds its edges.
 */
static struct stretch find_rise(const struct marks *marks, bool always_bad)
{
	struct stretch all = { 0, marks->timeline->count };
	struct stretch during =
		most_above(marks, (always_bad ? 0 : rate_in(marks, all)) + LEAST_RATE);

	for (int round = 0; round < 2 && during.end; round++) {
		struct amount whole = amount_in(marks, all), in = amount_in(marks, during);
		double outside = fmax(ratio(whole.blocked_ns - in.blocked_ns,
					    whole.sampled_ns - in.sampled_ns),
				      0);

		during = most_above(marks, always_bad ? fmin(rate_in(marks, during), 1) / 2 :
							(rate_in(marks, during) + outside) / 2);
	}
	return during;
}

/* Returns false if the workload has no further holdup. Samples count as a Poisson process. */
static bool take_holdup(const struct marks *marks, bool always_bad, struct episode *holdup)
{
	struct stretch during = find_rise(marks, always_bad), baseline;
	struct amount in = amount_in(marks, during);
	double expected_ns;

	for_each_column(i, during)
		marks->at[i].taken = BIT(SYMPTOM_BLOCKED);
	baseline = calm_beside(marks, ~0U, during, -1, BASELINE_NS);
	if (amount_in(marks, baseline).sampled_ns < BURST_NS / 2)
		baseline = calm_beside(marks, ~0U, during, 1, BASELINE_NS);
	expected_ns = always_bad ? 0 : rate_in(marks, baseline) * in.sampled_ns;
	holdup->window[DURING] = during;
	holdup->window[BASELINE] = baseline;
	holdup->window[JUST_AFTER] = calm_beside(marks, ~0U, during, 1, BURST_NS);
	holdup->worst_column = during.first;
	holdup->all_along = !baseline.end;
	holdup->harm = in.blocked_ns - expected_ns;
	if (always_bad || holdup->harm < HANG_NS)
		return holdup->harm >= HANG_NS;
	return baseline.end && in.blocked_ns >= SLOW_RATIO * expected_ns &&
	       in.blocked_ns * log(in.blocked_ns / fmax(expected_ns, SAMPLE_NS)) - holdup->harm >=
		       CERTAIN * SAMPLE_NS;
}

static void search(const struct timeline *timeline, const struct blocked_cell *cells, size_t count,
		   enum measure measure, struct episodes *all)
{
	static const struct disk_list no_stack;
	/* The counters from before a live range have no samples, so they are no baseline. */
	struct marks marks = { timeline,
			       .scope = { timeline->columns->cumulative, timeline->count } };
	struct episode holdup = { SYMPTOM_BLOCKED, &no_stack, .wait = cells->wait };
	bool always_bad = measure == HUNG_SLEEPS || cells->wait == WAIT_FROZEN;
	double sum_ns = 0;

	for_each_item(cell, cells, count)
		sum_ns += cell->ns[measure];
	if (sum_ns < HANG_NS)
		return;
	marks.at = must(calloc(timeline->count + 1, sizeof(*marks.at)));
	for_each_item(cell, cells, count)
		marks.at[cell->column].blocked_ns += cell->ns[measure];
	for (int i = 0; i < MAX_PER_WORKLOAD && take_holdup(&marks, always_bad, &holdup); i++)
		if (holdup.window[DURING].first < timeline->asked.end &&
		    holdup.window[DURING].end > timeline->asked.first)
			*APPEND(all->list, all->count) = holdup;
	free(marks.at);
}

static int compare_cells(const void *left, const void *right)
{
	const struct blocked_cell *a = left, *b = right;

	return COMPARE(a->workload, b->workload) ?: COMPARE(a->wait, b->wait);
}

struct episodes find_holdups(const struct timeline *timeline)
{
	__autofree struct blocked_cell *cells = NULL;
	struct episodes all = {};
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
	SORT_DOWN(all.list, all.count, harm);
	return all;
}
