// SPDX-License-Identifier: GPL-2.0
#include "analysis/report.h"

/* Stacks are read one link at a time while they change, so they could seem to loop. */
#define MAX_DEPTH 16

/* A disk is placed by the largest value among its ops. */
static double place_of(const struct sample *sample, const struct report_plan *plan)
{
	double largest = -1;

	for_each_op(op, plan->ops)
		if (plan->sort.kind != STAT_BANDWIDTH || counts_as_bandwidth(BIT(op), plan->ops))
			largest = fmax(largest, sort_value(plan->sort, sample, BIT(op)));
	return largest;
}

static int compare_entries(const void *left, const void *right, void *plan)
{
	const struct entry *a = left, *b = right;
	double x = place_of(a->sample, plan), y = place_of(b->sample, plan);

	return COMPARE(y, x) ?: strverscmp(a->disk->label, b->disk->label);
}

/* Frees @branch. */
static void add_branch(struct report *report, const struct selection *all, struct selection branch,
		       const struct report_plan *plan, unsigned int depth)
{
	if (branch.count)
		qsort_r(branch.entries, branch.count, sizeof(struct entry), compare_entries,
			(void *)plan);
	for_each_entry(entry, &branch) {
		struct selection below = {};

		entry->depth = depth;
		*APPEND(report->entries, report->count) = *entry;
		if (!plan->tree || depth == MAX_DEPTH)
			continue;

		for_each_disk(lower, &node_of(&all->topology, entry->disk)->lower)
			*APPEND(below.entries, below.count) = *selection_find(all, lower->name);
		add_branch(report, all, below, plan, depth + 1);
	}
	selection_free(&branch);
}

/*
 * A disk that hangs completes nothing, so it would be left out as idle. Reports that are not
 * about I/O in flight do not name the disks that are switched off, or that have only a placeholder.
 */
static void list_unknown_and_stopped(struct report *report, const struct selection *all,
				     const struct report_plan *plan)
{
	__autofree bool *reached = stack_reached(all);

	for_each_entry(entry, all) {
		const struct sample *sample = entry->sample;

		if ((plan->tree ? reached[entry - all->entries] : entry->selected) &&
		    !inflight_is_sure(&sample->inflight) &&
		    (plan->inflight || !(sample->off || sample->placeholder)))
			*APPEND(report->unknown, report->nr_unknown) = entry->disk->label;
		if (reached[entry - all->entries] && sample->state.kind)
			*APPEND(report->stopped, report->nr_stopped) = sample;
	}
}

struct report *report_arrange(struct selection *all, const struct report_plan *plan)
{
	struct report *report = must(calloc(1, sizeof(*report)));
	struct selection tops = {};

	report->interval = all->interval;
	list_unknown_and_stopped(report, all, plan);
	if (plan->sum)
		stack_sum(all, &report->sum_disk, &report->sum);
	if (plan->tree) {
		stack_select_tops(all, false);
		stack_find_slow_peers(all);
	}

	for_each_selected(entry, all)
		if (entry->named || !(plan->tree ? stack_is_idle(all, entry, plan->ops) :
						   sample_is_idle(entry->sample, plan->ops)))
			*APPEND(tops.entries, tops.count) = *entry;
	add_branch(report, all, tops, plan, 0);
	return report;
}

void report_free(struct report *report)
{
	disk_free(&report->sum_disk);
	sample_free(&report->sum);
	free(report->entries);
	free(report->unknown);
	free(report->stopped);
	free(report);
}

bool report_repeats(const struct report *report, const struct entry *entry)
{
	for (const struct entry *earlier = report->entries; entry->depth && earlier < entry;
	     earlier++)
		if (earlier->disk == entry->disk)
			return true;
	return false;
}
