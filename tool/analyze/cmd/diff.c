// SPDX-License-Identifier: GPL-2.0
/* iolat diff */
#include "cmd/analyzer.h"
#include "view/results.h"

struct args {
	struct input_args input;
	struct style style;
	struct report_format format;
	bool sum;
};

static const struct option_def options[] = {
	OP_OPTION(format.ops),
	{ 0, "phase", ARG(format.phase), "PHASE",
	  "the time to compare:", .choices = phase_choices },
	PERCENTILES_OPTION(format.percentiles),
	{ 0, "sum", ARG(sum), NULL, "add the devices into one" },
	STYLE_OPTIONS,
	INPUT_OPTIONS,
	{},
};

struct side {
	struct input_args args;
	char *range;
	struct input input;
};

/* @operand is a file, or FROM..TO in the files of the options. */
static struct source *open_side(struct side *side, const struct input_args *args,
				const char *operand)
{
	char *dots;

	*side = (struct side){ *args, xstrdup(operand) };
	dots = strstr(side->range, "..");
	if (dots && !strstr(operand, "../") && access(operand, F_OK)) {
		if (args->from || args->to)
			usage_error("--from and --to do not go with a range such as '%s'", operand);
		*dots = '\0';
		side->args.from = *side->range ? side->range : NULL;
		side->args.to = dots[2] ? dots + 2 : NULL;
		input_default_to_recording(&side->args);
	} else if (args->files.count) {
		usage_error("with -f, BEFORE and AFTER are ranges such as 02:00..03:00, not '%s'",
			    operand);
	} else {
		parse_file(operand, &side->args.files);
	}
	return input_open(&side->input, (struct query){}, &side->args, (struct operands){});
}

/* Select in @source the disks that have the WWID of one that is selected in @other. */
static void select_alike(struct source *source, const struct source *other)
{
	for (size_t i = 0; i < other->catalog->count; i++) {
		const struct disk *disk = other->catalog->disks[i];

		if (source_selects(other, disk) && disk->wwid && !disk->shares_wwid)
			source->ops->select(source, disk->wwid);
	}
}

/* A disk that was replaced or renamed has its name on one side only. */
static void select_in_both(struct source *before, struct source *after, char **names, int count)
{
	for (int i = 0; i < count; i++) {
		bool found = before->ops->select(before, names[i]);

		if (!after->ops->select(after, names[i]) && !found)
			fail("%s is in neither recording; 'iolat list -f FILE' shows what is",
			     names[i]);
	}
	if (count) {
		select_alike(before, after);
		select_alike(after, before);
	}
}

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct view view = view_for(stdout, args->style);
	struct report_plan plan = { args->format.ops, .sum = args->sum };
	unsigned int figures = figures_for(plan.ops, args->format.phase);
	struct source *before, *after;
	struct report *reports[2];
	struct side sides[2];

	if (operands.count < 2)
		usage_error(
			"name two recordings, or two ranges as in 'iolat diff 02:00..03:00 03:00..04:00'");
	check_ops(plan.ops, args->format.phase, false);
	if (!plan.ops)
		plan.ops = args->style.scripted || args->format.phase ? BLOCK_OPS : ALL_OPS;
	args->format.ops = plan.ops;
	if (!args->format.percentiles.count)
		args->format.percentiles = DEFAULT_PERCENTILES;

	before = open_side(&sides[0], &args->input, operands.words[0]);
	after = open_side(&sides[1], &args->input, operands.words[1]);
	if ((before->widened || after->widened) &&
	    before->query.files[0] == after->query.files[0] && before->start_ns < after->end_ns &&
	    after->start_ns < before->end_ns)
		fail("the two ranges then overlap; choose ones that are farther apart");
	select_in_both(before, after, operands.words + 2, operands.count - 2);
	for (int i = 0; i < 2; i++)
		reports[i] = report_arrange(input_total(&sides[i].input), &plan);

	input_unlock(&sides[0].input);
	input_unlock(&sides[1].input);
	for (int i = 0; i < 2; i++)
		view_missing(&view, &sides[i].input.total.disks, figures);
	view_diff(&view, reports, &args->format);
	for (int i = 0; i < 2; i++) {
		report_free(reports[i]);
		input_close(&sides[i].input);
		free(sides[i].range);
	}
	return EXIT_SUCCESS;
}

const struct command diff_command = {
	.name = "diff",
	.usage = "[options] BEFORE AFTER [device...]",
	.summary = "Compare two recordings, or two ranges of time.",
	.details =
		"BEFORE and AFTER are recordings, or ranges such as 02:00..03:00 in the one that\n"
		"-f names or that the service keeps.\n",
	COMMAND_OF_THIS_FILE,
};
