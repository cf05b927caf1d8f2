// SPDX-License-Identifier: GPL-2.0
/* The text of every pane but the list. The views of the other commands print it. */
#include "view/top.h"
#include "view/results.h"
#include "view/report.h"
#include "watch/screen.h"
#include "watch/watch.h"

/* The titles of the columns, the device's line, and the names of its pages. */
#define DEVICE_LINES 3
/* The title, the legend, the date and the axis. */
#define HEAT_HEADER_LINES 5

int pane_top(const struct watch *watch)
{
	return TOP_LINES + (pane_is_of_device(watch->pane) ? DEVICE_LINES : 1);
}

int pane_height(const struct watch *watch)
{
	return MAX(LINES - pane_top(watch) - BOTTOM_LINES, 1);
}

static void print_report(struct watch *watch, struct view *view)
{
	bool tree = watch->pane == PANE_STACK;
	struct report_format format = { .histograms = !tree,
					.bars = !tree,
					.tree = tree,
					.ops = watch->ops,
					.ops_chosen = watch->ops != BLOCK_OPS,
					.phase = watch->phase,
					.percentiles = { { 50 * PERCENT, 99 * PERCENT }, 2 } };
	struct selection disks = select_chosen(watch, &watch->frame);
	struct report *report;

	if (tree)
		stack_select_above(&disks);
	for_each_entry(entry, &disks)
		entry->named = entry->selected;
	report = report_arrange(&disks, &(struct report_plan){ watch->ops, .tree = tree });
	view_report(view, report, &format);
	report_free(report);
	selection_free(&disks);
}

static void add_column(const struct interval *interval, void *data)
{
	struct watch *watch = data;
	struct selection disks = select_chosen(watch, interval);

	if (interval->kind != INTERVAL_CUMULATIVE)
		heat_add(&watch->heat, interval, &disks);
	selection_free(&disks);
}

static void print_heat(struct watch *watch, struct view *view)
{
	struct heat *heat = &watch->heat;

	*heat = heat_of((struct heat_plan){ .ops = watch->ops, .phase = watch->phase });
	player_history(watch, MAX(pane_height(watch) - HEAT_HEADER_LINES - 1, 0), add_column,
		       watch);
	heat->step_ns = watch->step_ns;
	heat_fit(heat, waterfall_slots(), false);
	waterfall_print(&(struct waterfall){ view, heat });
	heat_clear(heat);
}

static void print_blocked(struct watch *watch, struct view *view)
{
	for (unsigned int by = BY_WAIT; by <= BY_FILE; by++)
		view_blocked(&(struct view){ .out = view->out, .printed = by != BY_WAIT },
			     &watch->disks, by, watch->source->named, &(struct top_format){});
}

static void print_why(struct watch *watch, struct view *view)
{
	if (watch->findings.end_ns)
		view_findings(view, &watch->findings);
	if (watch->notices[0])
		fputs("\nThe latest notices:\n", view->out);
	for (size_t i = 0; i < MAX_NOTICES && watch->notices[i]; i++)
		print_safely(view->out, "%s", watch->notices[i]);
}

static void print_help(struct watch *watch, struct view *view)
{
	fputs("Up Down PgUp PgDn Home End   choose a device, or scroll\n"
	      "Enter, 1 to 5  its next page, or its histogram, heat map, stack, who, outliers\n"
	      "Esc            back to the list, and then to its first line with no filter\n"
	      "s S            sort by the next or the previous column, or worst first\n"
	      "/              show only the devices with a text in their names\n"
	      "o p            the next op, or the next phase\n"
	      "Space          pause, or go on\n"
	      "Left Right < > move through time by one interval, or by 60\n"
	      "w n            all that 'iolat why' finds, or go to the next incident\n"
	      "b              what tasks were blocked for, and on which files\n"
	      "[ ]            scroll sideways\n"
	      "q              quit\n"
	      "\n"
	      "*        the device is over twice as slow as its peers, allowing for load\n"
	      "wait     the mean wait before a request exists, as for a limit or a tag\n"
	      "state    ok, or what is wrong; slow is against its peers or its own history\n"
	      "history  the mean, with the latest on the right: _.-=+*#@ each double the\n"
	      "         one before, and ! is a hang\n"
	      "-        unknown, or too few I/Os to tell\n",
	      view->out);
}

const struct pane_info pane_table[NR_PANES] = {
	[PANE_HISTOGRAM] = { "histogram", print_report },
	[PANE_HEAT] = { "heat map", print_heat },
	[PANE_STACK] = { "stack", print_report },
	[PANE_WHO] = { "who", closeup_print_who, { "device", "count", "admit", "full" } },
	[PANE_OUTLIERS] = { "outliers",
			    closeup_print_outliers,
			    { "device", "flags", "cpu", "uid" } },
	[PANE_WHY] = { "why", print_why },
	[PANE_BLOCKED] = { "blocked", print_blocked },
	[PANE_HELP] = { "help", print_help },
};
