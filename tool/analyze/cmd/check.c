// SPDX-License-Identifier: GPL-2.0
/* iolat check */
#include "analysis/running.h"
#include "cmd/analyzer.h"
#include "view/results.h"

#define EXIT_PROBLEM 3
#define EXIT_UNKNOWN 4
/* The alert IolatFileStale allows as much. */
#define DEFAULT_MAX_AGE_NS (2 * NSEC_PER_MINUTE)

struct args {
	struct style style;
	uint64_t max_age_ns;
};

static const char *parse_age(const char *text, void *member)
{
	return parse_time(text, member) ?: (*(uint64_t *)member ? NULL : "no file is that fresh");
}

static const struct option_def options[] = {
	{ 'j', "json", ARG(style.json), NULL, "JSON, on one line" },
	{ 0, "max-age", ARG(max_age_ns), "TIME", "how old the export and the recording may be (2m)",
	  parse_age },
	{},
};

/* An error of the source is one more verdict. */
static void judge_host(struct verdicts *verdicts, const struct args *args)
{
	struct query query = { .tolerant = true, .sums_only = ALL_PHASES };
	struct view view = view_for(stdout, args->style);
	struct module_file file = module_file_read();
	struct messages messages = {};
	struct source *source = open_source(&query, &messages);
	struct interval total = {};
	const char *version =
		source && source->ops->total(source, &total) ? source->module_version : NULL;

	judge_build(verdicts, &file);
	judge_signature(verdicts, &file);
	judge_loading(verdicts, version, messages.error, version && !total.uncounted);
	judge_versions(verdicts, version, &file);
	if (version) {
		struct selection disks = selection_of(&total, source);

		judge_coverage(verdicts, &disks, source->untracked);
		selection_free(&disks);
	}
	judge_units(verdicts, args->max_age_ns ?: DEFAULT_MAX_AGE_NS, version && total.uncounted);
	view_verdicts(&view, verdicts, &file.kernel, version);

	interval_free(&total);
	if (source)
		source->ops->close(source);
	messages_free(&messages);
}

static int run(void *args, struct operands operands)
{
	struct verdicts verdicts = {};
	enum verdict_status worst;

	if (operands.count)
		usage_error("check looks at the whole host, and takes no '%s'", operands.words[0]);

	judge_host(&verdicts, args);
	worst = verdicts_worst(&verdicts)->status;
	verdicts_free(&verdicts);
	if (worst == VERDICT_PROBLEM)
		return EXIT_PROBLEM;
	return worst == VERDICT_UNKNOWN ? EXIT_UNKNOWN : EXIT_SUCCESS;
}

const struct command check_command = {
	.name = "check",
	.usage = "[-j] [--max-age TIME]",
	.summary = "Check the installation, and say how to mend each problem.",
	.details = "It changes nothing. The exit status is 3 if there is a problem, or else 4 if\n"
		   "something is unknown. What is off, or is a limit of the kernel, gives 0.\n",
	COMMAND_OF_THIS_FILE,
};
