// SPDX-License-Identifier: GPL-2.0
#include "cmd/reporting.h"

#undef ARG
#define ARG(member) offsetof(struct reporting, member)

const struct option_def reporting_options[] = {
	{ 'w', NULL, ARG(format.histograms), NULL, "latency histograms" },
	{ 0, "fine", ARG(format.fine), NULL, "with -w: 16 rows for each power of two" },
	{ 0, "bars", ARG(format.bars), NULL, "with -w: one distribution, drawn with bars" },
	{ 0, "phase", ARG(format.phase), "PHASE", "the time to show:", .choices = phase_choices },
	{ 'l', NULL, ARG(format.means), NULL, "the exact mean of each phase" },
	{ 'q', NULL, ARG(format.queues), NULL, "I/O in flight, stuck, and the oldest; the state" },
	{ 'r', NULL, ARG(format.sizes), NULL, "request size histograms" },
	{ 'v', NULL, ARG(format.tree), NULL, "also the devices beneath, as a tree" },
	OP_OPTION(format.ops),
	{ 0, "sort", ARG(format.sort), "KEY",
	  "name, iops, bw, mean, p99 or such, max, outliers, errors", parse_sort },
	{ 0, "sum", ARG(sum), NULL, "add the devices into one" },
	PERCENTILES_OPTION(format.percentiles),
	{ 0, "fail-if", ARG(gate), "RULE", "exit with 3 if, say, 'p99>2ms' or 'write.iops<5000'",
	  parse_rule },
	{},
};

static void complete_format(struct report_format *format, struct style style)
{
	bool lines = !(format->histograms || format->sizes || format->means || format->queues);

	if (format->histograms + format->sizes + (format->means || format->queues) > 1)
		usage_error("choose one of -w, -r and -lq");
	if ((format->fine || format->bars) && !format->histograms)
		usage_error("%s goes with -w", format->fine ? "--fine" : "--bars");
	if (format->phase != IOLAT_PHASE_TOTAL && !lines && !format->histograms)
		usage_error("--phase does not go with -l, -q or -r");
	if (format->ops & FSYNC_OP && format->sizes)
		usage_error("fsync has no size");
	check_ops(format->ops, format->phase, format->bars);
	format->sort.phase = format->phase;

	format->ops_chosen = format->ops;
	/* A script that adds up the lines of -H must not meet fsync there unasked. */
	if (!format->ops)
		format->ops = style.json || (lines && !style.scripted && !format->phase) ?
				      ALL_OPS :
				      BLOCK_OPS;
	if (!format->percentiles.count)
		format->percentiles = DEFAULT_PERCENTILES;
}

/* A rule with no op is about those of --op together. Returns the ops that the rules are about. */
static unsigned int complete_gate(struct gate *gate, const struct report_format *format)
{
	unsigned int ops = 0;

	for (struct rule *rule = gate->rules; rule < gate->rules + gate->count; rule++) {
		rule->ops = rule->ops ?: format->ops_chosen ? format->ops : BLOCK_OPS;
		rule->statistic.phase = format->phase;
		check_ops(rule->ops, format->phase, true);
		if (format->ops_chosen && rule->ops & ~format->ops)
			usage_error("the rule '%s' is about an op that --op leaves out",
				    rule->text);
		ops |= rule->ops;
	}
	return ops;
}

struct query reporting_complete(struct reporting *reporting, struct style style)
{
	struct report_format *format = &reporting->format;
	unsigned int asked = format->ops;

	complete_format(format, style);
	asked |= complete_gate(&reporting->gate, format);
	format->ops |= asked;
	return (struct query){
		.identity = format->tree,
		.mounts = style.json,
		.whole_stack = reporting->sum || format->tree ||
			       (format->queues && !style.scripted && !style.json),
		.fsync = asked & FSYNC_OP ? FSYNC_ASKED_FOR : FSYNC_AS_IT_IS,
		.warnings = WARN_MODULE,
	};
}

bool reporting_print(const struct reporting *reporting, struct view *view, struct selection *disks)
{
	const struct report_format *format = &reporting->format;
	struct report_plan plan = {
		.ops = format->ops | STUCK_BIT | STATE_BIT | (format->queues ? INFLIGHT_BIT : 0),
		.sort = format->sort,
		.sum = reporting->sum,
		.tree = format->tree,
		.inflight = format->queues || view->style.json,
	};
	struct messages verdicts = {};
	struct report *report;
	bool passed;

	view_missing(view, disks,
		     figures_for(format->ops_chosen ? format->ops : 0,
				 format->means ? IOLAT_PHASE_ADMIT : format->phase));
	report = report_arrange(disks, &plan);
	view_report(view, report, format);
	passed = gate_judge(&reporting->gate, report, disks, &verdicts);
	report_free(report);
	fflush(view->out);
	messages_print(&verdicts);
	return passed;
}
