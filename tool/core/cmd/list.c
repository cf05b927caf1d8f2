// SPDX-License-Identifier: GPL-2.0
/* iolat list */
#include "cmd/input.h"
#include "view/report.h"

struct args {
	struct input_args input;
	struct style style;
};

static const struct option_def options[] = { STYLE_OPTIONS, INPUT_OPTIONS, {} };

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct query query = {
		.identity = true, .ask_disks = true, .mounts = true, .warnings = WARN_MODULE
	};
	struct view view = view_for(stdout, args->style);
	const struct selection *disks;
	struct input input;

	input_open(&input, query, &args->input, operands);
	disks = input_total(&input);
	input_unlock(&input);
	view_list(&view, disks);
	flush_output();
	if (!args->style.json)
		view_missing(&view, disks, HAS_LIMITS);
	return input_close(&input);
}

const struct command list_command = {
	.name = "list",
	.usage = "[options] [device...]",
	.summary = "List the devices, with their thresholds, models and serial numbers.",
	COMMAND_OF_THIS_FILE,
};
