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

/* This leaves out the columns that a holdup has taken. */
static struct amount amount_in(struct stretch stretch)
{
	struct amount sum = {};

	for_each_column(column, stretch) {
		sum.blocked_ns += column->mark.taken ? 0 : column->mark.blocked_ns;
		sum.sampled_ns += column->mark.taken ? 0 : column->sampled_ns;
	}
	return sum;
}

static double rate_of(struct amount amount)
{
	return fmax(ratio(amount.blocked_ns, amount.sampled_ns), 0);
}

/* The stretch that most exceeds a rate in all, by Kadane's algorithm. It spans no gap. */
static struct stretch most_above(struct stretch all, double rate)
{
	struct stretch best = {}, run = {};
	double most = 0, sum = 0;

	for_each_column(column, all) {
		if (sum <= 0 || column->mark.taken ||
		    (double)column->start_ns > (double)column[-1].end_ns + BURST_NS) {
			run.first = column;
			sum = 0;
		}
		if (!column->mark.taken)
			sum += column->mark.blocked_ns - rate * column->sampled_ns;
		run.end = column + 1;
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
static struct stretch find_rise(struct stretch all, bool always_bad)
{
	struct amount whole = amount_in(all);
	struct stretch during = most_above(all, (always_bad ? 0 : rate_of(whole)) + LEAST_RATE);

	for (int round = 0; round < 2 && during.end; round++) {
		struct amount in = amount_in(during);
		struct amount out = { whole.blocked_ns - in.blocked_ns,
				      whole.sampled_ns - in.sampled_ns };

		during = most_above(
			all, (always_bad ? fmin(rate_of(in), 1) : rate_of(in) + rate_of(out)) / 2);
	}
	return during;
}

/* Returns false if the workload has no further holdup. Samples count as a Poisson process. */
static bool take_holdup(struct stretch all, bool always_bad, struct episode *holdup)
{
	struct stretch during = find_rise(all, always_bad), baseline;
	struct amount in = amount_in(during);
	double expected_ns;

	if (!during.end)
		return false;
	for_each_column(column, during)
		column->mark.taken = BIT(SYMPTOM_BLOCKED);
	baseline = calm_beside(during, -1, ~0U, BASELINE_NS);
	if (amount_in(baseline).sampled_ns < BURST_NS / 2)
		baseline = calm_beside(during, 1, ~0U, BASELINE_NS);
	expected_ns = always_bad ? 0 : rate_of(amount_in(baseline)) * in.sampled_ns;
	holdup->window[DURING] = during;
	holdup->window[BASELINE] = baseline;
	holdup->window[JUST_AFTER] = calm_beside(during, 1, ~0U, BURST_NS);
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
		   enum measure measure, struct episodes *found)
{
	static const struct disk_list no_stack;
	struct episode holdup = { SYMPTOM_BLOCKED, &no_stack, .wait = cells->wait };
	bool always_bad = measure == HUNG_SLEEPS || cells->wait == WAIT_FROZEN;
	struct stretch all = timeline->all;
	double sum_ns = 0;

	for_each_item(cell, cells, count)
		sum_ns += cell->ns[measure];
	if (sum_ns < HANG_NS)
		return;
	/* The counters from before a live range have no samples, so they are no baseline. */
	all.first += all.first->cumulative;
	clear_marks(timeline, all);
	for_each_item(cell, cells, count)
		timeline->columns[cell->column].mark.blocked_ns += cell->ns[measure];
	for (int i = 0; i < MAX_PER_WORKLOAD && take_holdup(all, always_bad, &holdup); i++)
		if (overlaps(holdup.window[DURING], timeline->asked))
			*APPEND(found->list, found->count) = holdup;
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

	for_each_column(column, timeline->all) {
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
	return all;
}
