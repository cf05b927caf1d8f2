// SPDX-License-Identifier: GPL-2.0
/* iolat why */
#include "base/tick.h"
#include "cmd/analyzer.h"
#include "source/kept.h"
#include "store/db.h"
#include "view/results.h"

#define RECENT_NS (15 * NSEC_PER_MINUTE)
/* A recording that ends longer ago than this does not describe the present. */
#define STALE_NS NSEC_PER_MINUTE
#define LIVE_NS (5 * NSEC_PER_SEC)
/* Every live interval stays in memory. */
#define MAX_LIVE_NS RECENT_NS

struct args {
	struct input_args input;
	struct style style;
};

static const struct option_def options[] = {
	{ 'j', "json", ARG(style.json), NULL, "JSON, with the figures behind each finding" },
	INPUT_OPTIONS,
	{},
};

/* Is the service recording, and may this user read its file? Says why not, if it exists. */
static bool service_is_recording(void)
{
	const char *path = DEFAULT_RECORDING;
	struct messages messages = {};
	struct source *source;
	bool fresh;

	if (access(path, F_OK) && errno == ENOENT)
		return false;
	source = open_source(&(struct query){ &path, 1 }, &messages);
	fresh = source && source->end_ns + STALE_NS >= realtime_ns();
	if (!source)
		note("%s", messages.error);
	else if (!fresh)
		note("the service's recording ends at %s; '--from' reads it",
		     format_argument(source->end_ns).text);
	if (source)
		source->ops->close(source);
	messages_free(&messages);
	return fresh;
}

static void explain(struct input *input, struct source *source, struct style style)
{
	struct findings findings = diagnose(source);
	struct view view = view_for(stdout, style);

	input_unlock(input);
	view_findings(&view, &findings);
	findings_free(&findings);
}

/* The counters since the module was loaded are the baseline of what is already wrong. */
static void watch(struct input *input, uint64_t span_ns, struct style style)
{
	uint64_t count = MAX((span_ns + NSEC_PER_SEC / 2) / NSEC_PER_SEC, 1);
	struct pace pace = { MIN(span_ns, NSEC_PER_SEC), .total_first = true };
	struct kept kept = kept_of(input->source, input_start(input, pace, count + 1));
	const struct selection *disks;

	note("watching for %s; iolat-record would keep the past", format_step(span_ns).text);
	while ((disks = input_next(input)))
		kept_add(&kept, disks->interval);
	if (!kept.source.end_ns)
		fail("nothing was counted in that time");
	explain(input, &kept.source, style);
	kept_free(&kept);
}

static int run(void *data, struct operands operands)
{
	struct args *args = data;
	struct schedule schedule = take_schedule(&operands);
	uint64_t count = schedule.count == UINT64_MAX ? 1 : schedule.count, span_ns;
	bool recorded = args->input.files.count || args->input.from || args->input.to;
	struct source *source;
	struct input input;

	if (__builtin_mul_overflow(schedule.interval_ns, count, &span_ns))
		span_ns = UINT64_MAX;
	if (!recorded && span_ns > MAX_LIVE_NS)
		usage_error("why watches for at most 15 minutes; for longer, use 'iolat record'");
	if (!recorded && !span_ns && service_is_recording()) {
		input_default_to_recording(&args->input);
		span_ns = RECENT_NS;
	}

	if (!args->input.files.count && !recorded)
		catch_stop_signals();
	source = input_open(&input, diagnosis_query, &args->input, operands);
	if (!source->ops->revisit) {
		watch(&input, span_ns ?: LIVE_NS, args->style);
	} else {
		if (span_ns && span_ns < source->end_ns - source->start_ns)
			source->start_ns = source->end_ns - span_ns;
		explain(&input, source, args->style);
	}
	return input_close(&input);
}

const struct command why_command = {
	.name = "why",
	.usage = "[options] [device...] [interval]",
	.summary = "Find the incidents in which I/O was slow, and name their causes.",
	.details = "With no options, it reads the last 15 minutes of the service's recording, or\n"
		   "else watches for 5 s. An interval is how long to watch, or how much of a\n"
		   "recording's end to read.\n",
	COMMAND_OF_THIS_FILE,
};
