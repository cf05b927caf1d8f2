// SPDX-License-Identifier: GPL-2.0
/* iolat run */
#include "cmd/analyzer.h"
#include "cmd/reporting.h"

struct args {
	struct style style;
	struct reporting reporting;
	const char *output;
	const char *recording;
	bool no_files;
};

static const struct option_def options[] = {
	{ 'o', "output", ARG(output), "FILE", "write the report there, and not to standard error",
	  parse_path },
	{ 0, "record", ARG(recording), "FILE", "also keep a new recording, as for 'iolat diff'",
	  parse_path },
	{ 0, "no-files", ARG(no_files), NULL, "leave the names of files out of that recording" },
	REPORTING_OPTIONS,
	STYLE_OPTIONS,
	{},
};

static void check_files(const struct args *args)
{
	if (!args->recording)
		return;
	if (!strcmp(args->recording, "-") || !strcmp(args->recording, args->output ?: ""))
		usage_error("--record needs a file of its own");
	if (!access(args->recording, F_OK))
		fail("%s exists, and a second run in it would mix with the first; remove it or choose another name",
		     args->recording);
}

/* Returns 0 if the command is running, or else the status with which to exit. */
static int start(struct input *input, const char *name)
{
	struct source *source = input->source;
	struct interval interval;

	/* The first interval has the time that iolat took to get ready, and the I/O of that. */
	input_start(input, (struct pace){}, UINT64_MAX);
	if (source->ops->next(source, &interval))
		interval_free(&interval);
	if (input->messages.error)
		return EXIT_FAILURE;
	input_unlock(input);
	return child_start(name);
}

static bool print_total(const struct args *args, const struct source *source,
			const struct interval *total, FILE *out)
{
	static const char caveat[] = "includes other I/O on these devices while the command ran";
	struct selection disks = selection_of(total, source);
	struct view view = view_for(out, args->style);
	bool passed;

	if (args->style.scripted || args->style.json)
		note("the report %s", caveat);
	else
		fprintf(out, "This report %s.\n", caveat);
	passed = reporting_print(&args->reporting, &view, &disks);
	selection_free(&disks);
	return passed;
}

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct query query = reporting_complete(&args->reporting, args->style);
	struct interval total = {};
	struct input input;
	bool passed;
	int status;
	FILE *out;

	check_files(args);
	query.no_files = args->no_files;
	child_prepare(operands.command);
	out = args->output ? output_open(args->output, output_usual_mode(), &query) : stderr;
	recorder_open(&input, query, operands, args->recording, 0);

	status = start(&input, operands.command[0]);
	if (status) {
		recorder_finish();
		/* The recording is new and empty, and would be in the way of the next attempt. */
		if (args->recording)
			unlink(args->recording);
		input_close(&input);
		return status;
	}

	/* A reading each second keeps the counts of a disk that is reset or removed meanwhile. */
	take_intervals(&input, UINT64_MAX, &total);
	status = child_wait();
	/* The command's own failure comes before any of iolat's from here on. */
	failure_status = status ?: EXIT_FAILURE;
	recorder_finish();
	input_unlock(&input);

	passed = print_total(args, input.source, &total, out);
	if (args->output)
		output_close(out);
	interval_free(&total);
	input_close(&input);
	return status ?: passed ? EXIT_SUCCESS : EXIT_GATE;
}

const struct command run_command = {
	.name = "run",
	.usage = "[options] [--fail-if RULE]... [device...] -- COMMAND...",
	.summary = "Report the I/O while a command runs, and fail if it breaks a rule.",
	.details =
		"A RULE is [OP.]FIGURE>LIMIT or <, in quotes. A FIGURE is p99 or such, mean, max,\n"
		"iops, bw, count, outliers or errors. Each device is judged on its own, or with\n"
		"--sum all together. The exit status is the command's if that fails, or else 3 if\n"
		"a rule fails or cannot be judged.\n"
		"\n"
		"Example:\n"
		"  iolat run --fail-if 'p99>2ms' --fail-if 'errors>0' nvme0n1 -- fio job.fio\n",
	.runs_command = true,
	COMMAND_OF_THIS_FILE,
};
