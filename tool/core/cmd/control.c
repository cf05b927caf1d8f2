// SPDX-License-Identifier: GPL-2.0
/* The commands that change something: threshold, reset, enable and disable. */
#include "cmd/input.h"
#include "view/report.h"

struct args {
	struct style style;
	bool all;
	bool stuck;
	unsigned int ops;
};

static const struct option_def options[] = {
	{ 0, "all", ARG(all), NULL, "every device" },
	{},
};

static const struct option_def threshold_options[] = {
	{ 0, "all", ARG(all), NULL, "every device" },
	OP_OPTION(ops),
	{ 0, "stuck", ARG(stuck), NULL, "the age from which I/O in flight counts as stuck" },
	STYLE_OPTIONS,
	{},
};

static void check_selection(const struct args *args, struct operands names)
{
	if (args->all && names.count)
		usage_error("give devices or --all, not both");
}

/* Opening the source checks every name, before anything is changed. */
static int change_devices(const struct args *args, struct operands names, struct change change)
{
	struct source *source;
	struct input input;

	check_selection(args, names);
	if (!args->all && !names.count)
		usage_error("%s needs devices, or --all", change.verb);

	source = input_open(&input, (struct query){ .warnings = WARN_MODULE }, NULL, names);
	source->ops->change(source, &change);
	return input_close(&input);
}

static int show_thresholds(const struct args *args, struct operands names)
{
	struct view view = view_for(stdout, args->style);
	struct input input;

	check_selection(args, names);
	input_open(&input, (struct query){ .mounts = args->style.json }, NULL, names);
	view_thresholds(&view, input_total(&input),
			args->stuck ? 0 :
			args->ops   ?:
				      ALL_OPS,
			!args->ops);

	return input_close(&input);
}

static int run_threshold(void *data, struct operands operands)
{
	const struct args *args = data;
	struct change change = { args->stuck ? CHANGE_STUCK_THRESHOLD : CHANGE_THRESHOLD,
				 "setting a threshold", .ops = args->ops ?: ALL_OPS };

	if (args->stuck && args->ops)
		usage_error(
			"the stuck threshold is the same for all ops, so --op does not go with it");

	for (int i = 0; i < operands.count; i++) {
		const char *word = operands.words[i];

		if (!looks_like_time(word))
			continue;
		check_value("time", word, parse_time(word, &change.value));
		if (i != --operands.count)
			usage_error("the time '%s' goes last, after the devices", word);
		return change_devices(args, operands, change);
	}
	return show_thresholds(args, operands);
}

static int run_change(void *args, struct operands operands)
{
	struct change change = { strcmp(command_name, "reset") ? CHANGE_ENABLED : CHANGE_RESET,
				 command_name, !strcmp(command_name, "enable") };

	return change_devices(args, operands, change);
}

const struct command threshold_command = {
	.name = "threshold",
	.usage = "[options] [device... | --all] [TIME]",
	.summary = "Show or set the time from which an I/O counts as an outlier.",
	.details = "A TIME has a unit: 250us, 1.5ms, 2s. Setting a threshold needs root.\n",
	.options = threshold_options,
	.args_size = sizeof(struct args),
	.run = run_threshold,
};

#define CHANGE_COMMAND(verb, words)                                    \
	const struct command verb##_command = { #verb,                 \
						"(device... | --all)", \
						words,                 \
						.options = options,    \
						sizeof(struct args),   \
						.run = run_change }

CHANGE_COMMAND(reset, "Set the counters of devices to zero.");
CHANGE_COMMAND(enable, "Switch tracking on for devices.");
CHANGE_COMMAND(disable, "Switch tracking off for devices.");
