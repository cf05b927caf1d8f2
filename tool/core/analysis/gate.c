// SPDX-License-Identifier: GPL-2.0
/* Parsing and judging the rules of --fail-if. */
#include "analysis/report.h"
#include "base/parse.h"

/* If more than one I/O in this many was not timed, the times may not stand for all of them. */
#define MOST_UNTIMED 100

static const char *parse_figure(const char *text, struct rule *rule)
{
	for_each_op(op, ALL_OPS) {
		size_t length = strlen(op_table[op].name);

		if (!rule->ops && !strncasecmp(text, op_table[op].name, length) &&
		    text[length] == '.') {
			rule->ops = BIT(op);
			text += length + 1;
		}
	}
	if (tolower((unsigned char)*text) == 'p' && isdigit((unsigned char)text[1])) {
		rule->statistic.kind = STAT_PERCENTILE;
		return parse_percentile(text, &rule->statistic.percentile);
	}
	if (statistic_find(text, OP_STATISTICS, &rule->statistic))
		return rule->statistic.kind == STAT_BANDWIDTH && rule->ops == FSYNC_OP ?
			       "fsync has no size" :
			       NULL;
	return "the figure is p99 and so on, mean, max, iops, bw, count, outliers or errors, and may follow an op, as in write.max";
}

static const char *parse_limit(const char *text, struct rule *rule)
{
	enum statistic_kind kind = rule->statistic.kind;
	uint64_t ns = 0;
	const char *why;

	if (statistic_table[kind].kind != AS_TIME)
		return parse_amount(text, kind == STAT_BANDWIDTH, &rule->limit);
	why = parse_time(text, &ns);
	rule->limit = (double)ns;
	return why;
}

const char *parse_rule(const char *text, void *data)
{
	__autofree char *figure = NULL, *limit = NULL;
	const char *sign = strpbrk(text, "<>"), *why;
	struct rule rule = { text };
	struct gate *gate = data;

	if (gate->count == MAX_RULES)
		return "there can be at most 32 rules";
	if (!sign)
		return "it has no > or <; quote it, as in 'p99>2ms', or the shell takes those for itself";
	if (strpbrk(sign + 1, "<>"))
		return "it has more than one > or <; give each rule its own --fail-if";
	rule.above = *sign == '>';
	rule.inclusive = sign[1] == '=';
	figure = text_trimmed(text, sign - text);
	sign += 1 + rule.inclusive;
	limit = text_trimmed(sign, strlen(sign));

	why = parse_figure(figure, &rule) ?: parse_limit(limit, &rule);
	if (!why && !rule.above && !rule.inclusive && !rule.limit)
		why = "nothing is below 0, so it could never fail";
	if (!why)
		gate->rules[gate->count++] = rule;
	return why;
}

static bool breaks(const struct rule *rule, double value)
{
	if (value == rule->limit)
		return rule->inclusive;
	return rule->above ? value > rule->limit : value < rule->limit;
}

/* Was the device held up for longer than any I/O that completed? Then the worst is not counted. */
static bool is_hung(const struct sample *sample)
{
	uint64_t waited_ns = MAX(sample->inflight.stuck ? sample->inflight.oldest_ns : 0,
				 sample->state.kind ? sample->state.ns : 0);
	uint64_t longest_ns = 0;

	for_each_op(op, BLOCK_OPS)
		longest_ns =
			MAX(longest_ns, MAX(sample->op[op].max_ns, sample->op[op].full_max_ns));
	return waited_ns > longest_ns;
}

static bool has_many_untimed(const struct rule *rule, const struct sample *sample)
{
	uint64_t untimed = 0, ios = 0;

	for_each_op(op, rule->ops) {
		ios += op_completions(&sample->op[op]);
		untimed += sample->op[op].untimed;
		if (BIT(rule->statistic.phase) & WAIT_PHASES)
			untimed += sample->op[op].waits.untimed;
	}
	return untimed > ios / MOST_UNTIMED;
}

/* Why a value within the limit proves nothing, as an allocated text; or NULL. */
static char *doubt_about(const struct rule *rule, const struct sample *sample, double value)
{
	enum statistic_kind kind = rule->statistic.kind;
	enum iolat_phase phase = rule->statistic.phase;
	double count = statistic_of((struct statistic){ STAT_COUNT, phase }, sample, rule->ops);
	bool of_latency = statistic_table[kind].kind == AS_TIME || kind == STAT_OUTLIERS;

	if (sample->off || sample->restarted)
		return xstrdup(
			"it was new, gone, reset or switched off, so some I/O was not counted");
	if (of_latency && is_hung(sample))
		return xstrdup("it was stuck or stopped for longer than any I/O that completed");
	if (of_latency && has_many_untimed(rule, sample))
		return xstrdup("more than 1% of its I/O was not timed");
	if (!isnan(value))
		return NULL;
	if (isnan(count) && rule->ops == FSYNC_OP)
		return xstrdup("fsync was not timed, which needs root");
	if (isnan(count))
		return xformat("it has no %s time", phase_table[phase].name);
	if (!count)
		return xstrdup("it had no such I/O");
	return xformat("%.0f I/Os are too few for %s", count, statistic_name(rule->statistic).text);
}

static void judge_device(const struct rule *rule, const struct sample *sample,
			 struct messages *messages)
{
	struct value value = statistic_value(rule->statistic, sample, rule->ops);
	__autofree char *doubt = doubt_about(rule, sample, value_number(value));

	if (breaks(rule, value_number(value)))
		add_notice(messages, "%s: failed on %s, where %s is %s", rule->text,
			   sample->disk->label, statistic_name(rule->statistic).text,
			   value_format(value, rule->statistic.kind == STAT_IOPS).text);
	else if (doubt)
		add_notice(messages, "%s: cannot be judged on %s: %s", rule->text,
			   sample->disk->label, doubt);
}

/* With no I/O at all, a count is 0 only if the disks were being counted. */
static void judge_idle_host(const struct rule *rule, const struct selection *all,
			    struct messages *messages)
{
	static const struct disk disk = { .label = "any device", .phases = ALL_PHASES };
	struct sample sample = { &disk, 1, .off = !all->count, .figures = ALL_FIGURES };

	for_each_entry(entry, all) {
		sample.off |= entry->sample->off;
		if (!entry->sample->placeholder)
			sample.figures &= entry->sample->figures;
	}
	sample.fsync_span_ns = sample.figures & HAS_FSYNC;
	judge_device(rule, &sample, messages);
}

/* A device that the user did not name is judged only by the rules for the ops that it did. */
static void judge_rule(const struct rule *rule, const struct report *report,
		       const struct selection *all, struct messages *messages)
{
	size_t judged = 0;

	for_each_entry(entry, report) {
		if (entry->depth ||
		    (!entry->named &&
		     sample_is_idle(entry->sample, rule->ops | STUCK_BIT | STATE_BIT)))
			continue;
		judge_device(rule, entry->sample, messages);
		judged++;
	}
	if (!judged)
		judge_idle_host(rule, all, messages);
}

bool gate_judge(const struct gate *gate, const struct report *report, const struct selection *all,
		struct messages *messages)
{
	const struct interval *interval = report->interval;
	size_t before = messages->nr_notices;

	for (const struct rule *rule = gate->rules; rule < gate->rules + gate->count; rule++) {
		size_t failures = messages->nr_notices;

		judge_rule(rule, report, all, messages);
		if (messages->nr_notices > failures)
			continue;
		if (interval->uncounted ||
		    (interval->kind == INTERVAL_PAST &&
		     has_gap(interval->start_ns, interval->end_ns, interval->span_ns)))
			add_notice(
				messages,
				"%s: cannot be judged: nothing was counted for a part of the time",
				rule->text);
	}
	return messages->nr_notices == before;
}
