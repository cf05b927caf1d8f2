// SPDX-License-Identifier: GPL-2.0
/* iolat top */
#include "cmd/analyzer.h"
#include "model/containers.h"
#include "view/top.h"

/* --by has two choices besides the module's breakdowns. */
enum { TOP_BY_WAIT = IOLAT_NR_BY, TOP_BY_FILE };

struct args {
	struct input_args input;
	struct style style;
	unsigned int by;
	unsigned int ops;
	struct top_format format;
};

static const char *by_choices(unsigned int i)
{
	if (i < IOLAT_NR_BY)
		return BIT(i) & NAMED_BREAKDOWNS ? breakdown_table[i].name : "";
	return i == TOP_BY_WAIT ? "wait" : i == TOP_BY_FILE ? "file" : NULL;
}

static const char *row_phase_choices(unsigned int i)
{
	return i < IOLAT_NR_ALL_PHASES && !(BIT(i) & ROW_PHASES) ? "" : phase_choices(i);
}

static const char *block_op_choices(unsigned int i)
{
	return i < IOLAT_NR_OPS ? op_choices(i) : NULL;
}

static const char *parse_limit(const char *text, void *member)
{
	return parse_count(text, member);
}

static const struct option_def options[] = {
	{ 0, "by", ARG(by), "WHAT", "a row for each", .choices = by_choices },
	{ 0, "op", ARG(ops), "OP,...", "only", .set_of = block_op_choices },
	{ 0, "phase", ARG(format.sort.phase), "PHASE",
	  "the time to show:", .choices = row_phase_choices },
	{ 0, "sort", ARG(format.sort), "KEY",
	  "iops (the default), bw, wait, mean, p99 and so on, max, outliers", parse_sort },
	{ 'n', "limit", ARG(format.limit), "ROWS", "only the first rows", parse_limit },
	{ 'v', NULL, ARG(format.verbose), NULL,
	  "every layer of a stack, each timed pid and container, and whole paths" },
	STYLE_OPTIONS,
	INPUT_OPTIONS,
	{},
};

static bool is_for_scripts(const struct args *args)
{
	return args->style.scripted || args->style.json;
}

/* Returns how many active disks are left out. */
static size_t choose_layers(struct selection *disks, const struct args *args, bool named)
{
	__autofree bool *reached = stack_reached(disks);

	for (size_t i = 0; args->format.verbose && i < disks->count; i++)
		disks->entries[i].selected = reached[i];
	if (args->format.verbose || named || is_for_scripts(args))
		return 0;
	return stack_select_tops(disks, true);
}

static void print_top(struct view *view, const struct args *args, const struct source *source,
		      const struct selection *disks)
{
	struct selection layer = selection_of(disks->interval, source);
	struct top_format format = args->format;
	unsigned int flags = is_for_scripts(args) ? RANK_ROWS_FIRST | RANK_EACH_PID :
			     format.verbose	  ? RANK_EACH_PID :
						    0;
	struct messages messages = {};
	struct ranking ranking, beside;

	format.left_out = choose_layers(&layer, args, source->named);
	/* view_stuck() says each of these in a line. */
	for_each_selected(entry, disks)
		format.remarks += (entry->sample->inflight.stuck > 0) +
				  (entry->sample->state.kind != IOLAT_STATE_RUNNING);
	ranking = ranking_of(&layer, args->by, args->ops, &format.sort, flags);
	beside = ranking_beside(&ranking, &layer, args->ops);
	if (ranking.mixes_ops)
		fail("an earlier release counted these rows, and did not tell ops apart; leave out --op");
	if (!ranking.count && !view->printed && !source->can_lease && !disks->interval->who.count)
		note("no rows were recorded; they are recorded while /sys/block/DISK/iolat/by_%s is 1",
		     breakdown_table[args->by].name);
	if (ranking.has_kernel_counts || breakdown_table[args->by].by_submitter)
		who_say_lacks(&disks->interval->who, &view->lacked, &messages);
	messages_print(&messages);

	view_missing(view, disks, figures_for(0, format.sort.phase));
	view_top(view, &layer, &ranking, &beside, &format);
	view_stuck(view, disks);
	view->printed = true;
	ranking_free(&beside);
	ranking_free(&ranking);
	selection_free(&layer);
}

static void print_blocked(struct view *view, const struct args *args, const struct source *source,
			  const struct selection *disks)
{
	const struct interval *interval = disks->interval;

	/* An interval can be too short to have a sample. */
	if (!view->printed && interval->span_ns > NSEC_PER_SEC / 2) {
		if (!has_blocked(&interval->who, WHO_BLOCKED))
			note("blocked tasks were not sampled; that needs " BLOCKED_NEEDS);
		else if (args->by == TOP_BY_FILE && !has_blocked(&interval->who, WHO_FILE))
			note("the recorder ran with --no-files; '--by wait' has the mount points");
	}
	view_blocked(view, disks, args->by == TOP_BY_FILE ? BY_FILE : BY_WAIT, source->named,
		     &args->format);
	view->printed = true;
}

static struct query query_of(const struct args *args)
{
	bool recorded = args->input.files.count || args->input.from || args->input.to;
	const struct statistic *sort = &args->format.sort;

	if (args->by >= TOP_BY_WAIT && (args->ops || sort->kind || sort->phase))
		usage_error("blocked time has no ops or phases, and is sorted by itself");
	if (args->by >= TOP_BY_WAIT)
		return (struct query){ .containers = true, .who = recorded, .blocked = true };
	if (sort->kind == STAT_ERRORS)
		usage_error("a breakdown has no errors to sort by");
	return (struct query){
		.whole_stack = args->format.verbose,
		.containers = true,
		.who = breakdown_table[args->by].by_submitter ||
		       (recorded && args->by == IOLAT_BY_CGROUP),
		.breakdowns = BIT(args->by),
		.lease = args->format.verbose ? LEASE_BENEATH : LEASE_SELECTED,
		.warnings = WARN_DISKS,
	};
}

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct schedule schedule = take_schedule(&operands);
	struct query query = query_of(args);
	struct view view = view_for(stdout, args->style);
	const struct selection *disks;
	struct input input;

	args->format.sort.kind = args->format.sort.kind ?: STAT_IOPS;
	/* What the kernel counts for cgroups is no part of a ranking by process. */
	if (args->by != IOLAT_BY_CGROUP)
		view.lacked = BIT(LACKS_IO_STAT) | BIT(LACKS_WAITS);

	input_open(&input, query, &args->input, operands);
	/* The user wants the output of a run that has an end to stay on the screen. */
	view.redraw &= schedule.count == UINT64_MAX && !input.source->end_ns;
	input_start(&input, (struct pace){ schedule.interval_ns }, schedule.count);
	while ((disks = input_next_to_print(&input, &view))) {
		if (args->by == IOLAT_BY_CGROUP && !is_for_scripts(args) && !args->format.verbose)
			add_up_pods(&input.latest.interval);
		(query.blocked ? print_blocked : print_top)(&view, args, input.source, disks);
	}
	return input_close(&input);
}

const struct command top_command = {
	.name = "top",
	.usage = "[options] [device...] [interval [count]]",
	.summary = "Rank I/O by cgroup, by process, or by another breakdown.",
	.details =
		"The breakdown is switched on for as long as top runs, which needs root. A recording\n"
		"has the busiest cgroups and processes in any case, but not their latency. By wait\n"
		"and by file, top shows for how long tasks were blocked; -v then lists each workload.\n",
	COMMAND_OF_THIS_FILE,
};
