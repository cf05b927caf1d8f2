// SPDX-License-Identifier: GPL-2.0
/* iolat record */
#include "base/tick.h"
#include "cmd/analyzer.h"

struct args {
	const char *output;
	uint64_t keep_ns;
	bool fsync;
	bool no_files;
};

static const char *parse_keep(const char *text, void *member)
{
	return parse_time(text, member) ?:
		       (*(uint64_t *)member ? NULL : "leave it out to keep every detail");
}

static const struct option_def options[] = {
	{ 'o', "output", ARG(output), "FILE", "the recording to create, or to append to",
	  parse_path },
	{ 0, "keep", ARG(keep_ns), "TIME",
	  "merge what is older, such as 7d, into coarser intervals", parse_keep },
	{ 0, "fsync", ARG(fsync), NULL, "say so if fsync cannot be timed; it is always tried" },
	{ 0, "no-files", ARG(no_files), NULL, "leave the names of files out" },
	{},
};

static int run(void *data, struct operands operands)
{
	const struct args *args = data;
	struct schedule schedule = take_schedule(&operands);
	struct query query = { .fsync = args->fsync ? FSYNC_ASKED_FOR : FSYNC_IF_POSSIBLE,
			       .no_files = args->no_files };
	struct input input;

	if (!args->output || !strcmp(args->output, "-"))
		usage_error("name the file to record to, as in 'iolat record -o io.db'");

	catch_stop_signals();
	recorder_open(&input, query, operands, args->output, args->keep_ns);
	input_start(&input, (struct pace){ schedule.interval_ns }, schedule.count);
	take_intervals(&input, schedule.count, NULL);
	recorder_finish();
	return input_close(&input);
}

const struct command record_command = {
	.name = "record",
	.usage = "-o FILE [--keep TIME] [--fsync] [--no-files] [device...] [interval [count]]",
	.summary = "Record every interval to a file, which other commands read with -f.",
	.details = "The interval is 1 second unless one is given.\n",
	COMMAND_OF_THIS_FILE,
};
