// SPDX-License-Identifier: GPL-2.0
/* iolat export prometheus */
#include <regex.h>

#include "cmd/input.h"
#include "view/report.h"

#define TEXTFILE_MODE 0644
#define MAIN_TEXTFILE "iolat.prom"
#define DEFAULT_BOUNDS \
	"10us,25us,50us,100us,250us,500us,1ms,2.5ms,5ms,10ms,25ms,50ms,100ms,250ms,500ms,1s,2.5s,5s,10s,25s,50s"
/* fsync has few bounds, so that a device stays within 150 series. */
#define DEFAULT_FSYNC_BOUNDS "1ms,5ms,25ms,100ms,500ms,2.5s"

struct pattern {
	const char *text; /* NULL if none was given */
	regex_t regex;
};

struct args {
	struct input_args input;
	const char *output;
	unsigned int ops;
	unsigned int extras;
	struct bounds le;
	struct bounds fsync_le;
	struct pattern include;
	struct pattern exclude;
};

static const char *parse_pattern(const char *text, void *member)
{
	struct pattern *pattern = member;
	static char why[128];
	int error;

	if (pattern->text)
		return "give it once, and join patterns with |";
	pattern->text = text;
	error = regcomp(&pattern->regex, text, REG_EXTENDED | REG_NOSUB);
	regerror(error, &pattern->regex, why, sizeof(why));
	return error ? why : NULL;
}

static const char *extra_choices(unsigned int i)
{
	if (BIT(i) == EXTRA_SIZES)
		return "size";
	if (BIT(i) == EXTRA_CGROUPS)
		return "cgroup";
	return i == IOLAT_PHASE_TOTAL ? "" : phase_choices(i);
}

static const struct option_def options[] = {
	{ 'o', "output", ARG(output), "FILE",
	  "replace that file atomically, with mode 0644 at most", parse_path },
	OP_OPTION(ops),
	{ 0, "le", ARG(le), "TIME,...", "the bounds of the buckets (10us,25us,50us up to 50s)",
	  parse_bounds },
	{ 0, "with", ARG(extras), "WHAT,...", "also the metrics for", .set_of = extra_choices },
	{ 0, "include", ARG(include), "REGEX", "only the devices that match", parse_pattern },
	{ 0, "exclude", ARG(exclude), "REGEX", "leave out the devices that match", parse_pattern },
	INPUT_OPTIONS,
	{},
};

static bool matches(const struct pattern *pattern, const struct disk *disk)
{
	return !regexec(&pattern->regex, disk->name, 0, NULL, 0) ||
	       !regexec(&pattern->regex, disk->label, 0, NULL, 0);
}

static bool is_wanted(const struct disk *disk, const void *data)
{
	const struct args *args = data;

	return (!args->include.text || matches(&args->include, disk)) &&
	       !(args->exclude.text && matches(&args->exclude, disk));
}

/*
 * A collector refuses a series that two files hold. So in a file of some of the devices, the
 * metrics of the whole host get a label that says which. The host's main file needs none.
 */
static char *selection_label(const struct args *args, struct operands names)
{
	const char *path = args->output;
	char *label = NULL;

	if (!path || !strcmp(path, "-") || !strcmp(basename(path), MAIN_TEXTFILE))
		return NULL;

	for (int i = 0; i < names.count; i++)
		text_append(&label, "%s%s", label ? " " : "", names.words[i]);
	if (args->include.text)
		text_append(&label, "%s--include %s", label ? " " : "", args->include.text);
	if (args->exclude.text)
		text_append(&label, "%s--exclude %s", label ? " " : "", args->exclude.text);
	return label;
}

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct operands names = { operands.words + 1, operands.count - 1 };
	struct query query = {
		.filter = is_wanted,
		.filter_data = args,
		.whole_stack = true,
		.identity = true,
		.mounts = true,
		.containers = args->extras & EXTRA_CGROUPS,
		.sums_only = ALL_PHASES & ~(TOTAL_PHASE | args->extras),
		/* There is no lease, as a breakdown that began with this export would be empty. */
		.breakdowns = args->extras & EXTRA_CGROUPS ? BIT(IOLAT_BY_CGROUP) : 0,
		/* Write the file even with no module or disk, or the old one would seem current. */
		.tolerant = true,
	};
	const struct selection *disks;
	struct source *source;
	struct input input;
	char *label;
	FILE *out;

	if (!operands.count || strcmp(operands.words[0], "prometheus"))
		usage_error("name the format, as in 'iolat export prometheus'");
	args->fsync_le = args->le;
	if (!args->le.count) {
		parse_bounds(DEFAULT_BOUNDS, &args->le);
		parse_bounds(DEFAULT_FSYNC_BOUNDS, &args->fsync_le);
	}

	source = input_open(&input, query, &args->input, names);
	disks = input_total(&input);
	input_unlock(&input);
	label = selection_label(args, names);
	out = output_open(args->output, TEXTFILE_MODE, &source->query);
	view_prometheus(out, &(struct metrics){ source->module_version, source->untracked, disks,
						label, args->ops ?: ALL_OPS, args->extras,
						&args->le, &args->fsync_le });
	output_close(out);
	free(label);
	regfree(&args->include.regex);
	regfree(&args->exclude.regex);
	return input_close(&input);
}

const struct command export_command = {
	.name = "export",
	.usage = "prometheus [options] [device...]",
	.summary = "Print metrics for Prometheus, or write them to a textfile.",
	COMMAND_OF_THIS_FILE,
};
