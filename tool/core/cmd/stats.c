// SPDX-License-Identifier: GPL-2.0
/* iolat with no command: the reports, once or at intervals. */
#include "cmd/input.h"
#include "cmd/reporting.h"

/* By then, the last mention of a lasting condition has scrolled away. */
#define REPORTS_PER_REMARK 20

struct args {
	struct input_args input;
	struct style style;
	struct reporting reporting;
	bool skip_first;
};

static const char *parse_timestamp(const char *text, void *member)
{
	*(char *)member = *text;
	return (*text == 'u' || *text == 'd') && !text[1] ?
		       NULL :
		       "choose u for Unix time or d for a date";
}

static const struct option_def options[] = {
	REPORTING_OPTIONS,
	STYLE_OPTIONS,
	{ 'y', NULL, ARG(skip_first), NULL, "skip the cumulative report" },
	{ 'n', NULL, ARG(style.header_once), NULL, "print the header only once" },
	{ 'T', NULL, ARG(reporting.format.timestamp), "u|d",
	  "a Unix time or a date before each report", parse_timestamp },
	INPUT_OPTIONS,
	{},
};

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct schedule schedule = take_schedule(&operands);
	struct query query = reporting_complete(&args->reporting, args->style);
	struct pace pace = { schedule.interval_ns, .total_first = !args->skip_first };
	struct view view = view_for(stdout, args->style);
	struct selection *disks;
	struct input input;
	struct remarked remarked = {};
	bool passed = true;

	/* A lease that ends with the first report would time nothing. */
	if (!schedule.interval_ns)
		query.fsync = FSYNC_AS_IT_IS;
	if (args->skip_first && !schedule.interval_ns)
		usage_error("-y needs an interval, as in 'iolat -y 1'");

	input_open(&input, query, &args->input, operands);
	input_start(&input, pace, schedule.interval_ns ? schedule.count : 1);
	view.remarked = &remarked;
	for (uint64_t printed = 1; (disks = input_next_to_print(&input, &view)); printed++) {
		passed &= reporting_print(&args->reporting, &view, disks);
		/* The cumulative report may be about long ago, so what it remarked on is news again. */
		remarked_turn(&remarked, !(printed % REPORTS_PER_REMARK) ||
						 disks->interval->kind == INTERVAL_CUMULATIVE);
	}
	remarked_turn(&remarked, true);
	return input_close(&input) ?: passed ? EXIT_SUCCESS : EXIT_GATE;
}

const struct command stats_command = {
	.usage = "[-w | -r | -lq] [options] [device...] [interval [count]]",
	.summary =
		"Show block I/O latency by device and op: so far, then each interval in seconds.",
	.details =
		"A device is sda, /dev/sda, a /dev/disk or /dev/mapper path, vg/lv, 8:0, a\n"
		"partition or a mount point. Reports need no root; slow, top and changes do.\n"
		"Try 'iolat -y --sort p99 5' or 'iolat -w /var'; 'man iolat' has more examples.\n",
	COMMAND_OF_THIS_FILE,
};
