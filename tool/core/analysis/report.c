// SPDX-License-Identifier: GPL-2.0
#include "analysis/report.h"

/* Stacks are read one link at a time while they change, so they could seem to loop. */
#define MAX_DEPTH 16

/* Frees @branch. */
static void add_branch(struct report *report, const struct selection *all, struct selection branch,
		       const struct report_plan *plan, unsigned int depth)
{
	sort_entries(branch.entries, branch.count, &plan->sort, plan->ops);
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

	for_each_entry(entry, all)
		if (entry->selected &&
		    (entry->named || !(plan->tree ? stack_is_idle(all, entry, plan->ops) :
						    sample_is_idle(entry->sample, plan->ops))))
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
