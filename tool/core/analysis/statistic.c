// SPDX-License-Identifier: GPL-2.0
#include "analysis/statistic.h"

const struct statistic_info statistic_table[NR_STATISTICS] = {
	[STAT_COUNT] = { "count", AS_COUNT, 5 },
	[STAT_MEAN] = { "mean", AS_TIME, 6 },
	[STAT_PERCENTILE] = { NULL, AS_TIME, 6 },
	[STAT_MAX] = { "max", AS_TIME, 6 },
	[STAT_OUTLIERS] = { "outliers", AS_COUNT },
	[STAT_ERRORS] = { "errors", AS_COUNT },
	[STAT_IOPS] = { "iops", AS_RATE, 5, "rate" },
	[STAT_BANDWIDTH] = { "bw", AS_BANDWIDTH, 5, "bandwidth" },
	[STAT_INFLIGHT] = { "inflight", AS_COUNT },
	[STAT_STUCK] = { "stuck", AS_COUNT, 5 },
	[STAT_OLDEST] = { "oldest", AS_TIME, 6 },
	[STAT_UTILIZATION] = { "util", AS_SHARE, 4 },
	[STAT_WAIT] = { "wait", AS_RATE },
	[STAT_NAME] = { "name", AS_TEXT, 0, "device" },
};

/* To be quick, this adds up no more of @ops than op_percentile() reads. */
static uint64_t percentile_of(struct statistic statistic, const struct sample *sample,
			      unsigned int ops)
{
	enum iolat_phase phase = statistic.phase;
	struct op_stats all = {};
	uint64_t ns = IO_UNKNOWN;

	for_each_op(op, ops) {
		hist_add(&all.time[phase], &sample->op[op].time[phase]);
		all.max_ns = MAX(all.max_ns, op_max_ns(&sample->op[op], phase));
	}
	all.full_max_ns = all.max_ns;
	op_percentile(&all, phase, statistic.percentile, &ns);
	hist_free(&all.time[phase]);
	return ns;
}

uint64_t sort_waited_ns(const struct hist *time, enum iolat_phase phase)
{
	bool full = phase == IOLAT_PHASE_TOTAL && time[IOLAT_PHASE_FULL].count;

	return time[full ? IOLAT_PHASE_FULL : phase].sum_ns;
}

static uint64_t amount_of(struct statistic statistic, const struct sample *sample, unsigned int ops)
{
	const struct inflight *inflight = &sample->inflight;
	enum iolat_phase phase = statistic.phase;
	unsigned int phases = sample_phases(sample, __builtin_ctz(ops));
	uint64_t count = 0, sum_ns = 0, max_ns = 0, outliers = 0, errors = 0, ios = 0, bytes = 0;

	for_each_op(op, ops) {
		const struct op_stats *stats = &sample->op[op];

		count += stats->time[phase].count;
		sum_ns += statistic.kind == STAT_WAIT ? sort_waited_ns(stats->time, phase) :
							stats->time[phase].sum_ns;
		max_ns = statistic.kind == STAT_MAX ? MAX(max_ns, op_max_ns(stats, phase)) : 0;
		outliers += op_outliers(stats, phase);
		errors += stats->errors;
		ios += op_completions(stats);
		bytes += counts_as_bandwidth(BIT(op), ops) ? stats->bytes : 0;
	}
	switch (statistic.kind) {
	case STAT_COUNT:
		return phases & BIT(phase) ? count : IO_UNKNOWN;
	case STAT_MEAN:
		return count ? sum_ns / count : IO_UNKNOWN;
	case STAT_PERCENTILE:
		return percentile_of(statistic, sample, ops);
	case STAT_MAX:
		return count ? max_ns : IO_UNKNOWN;
	case STAT_OUTLIERS:
		return phases & (BIT(phase) & WAIT_PHASES ?: TOTAL_PHASE) ? outliers : IO_UNKNOWN;
	case STAT_ERRORS:
		return phases ? errors : IO_UNKNOWN;
	case STAT_IOPS:
		return ios;
	case STAT_BANDWIDTH:
		return ops == FSYNC_OP ? IO_UNKNOWN : bytes;
	case STAT_INFLIGHT:
		return inflight->known ? inflight->count : IO_UNKNOWN;
	case STAT_STUCK:
		return inflight->known ? inflight->stuck : IO_UNKNOWN;
	case STAT_OLDEST:
		return inflight->known && inflight->count ? inflight->oldest_ns : IO_UNKNOWN;
	case STAT_UTILIZATION:
		return sample->busy_ns;
	case STAT_WAIT:
		return sum_ns;
	default:
		return IO_UNKNOWN;
	}
}

struct value statistic_value(struct statistic statistic, const struct sample *sample,
			     unsigned int ops)
{
	uint64_t span_ns = sample_span_ns(sample, __builtin_ctz(ops));

	if (statistic.kind == STAT_UTILIZATION)
		span_ns = sample->watched_ns ?: sample->span_ns;
	return VALUE(statistic_table[statistic.kind].kind, amount_of(statistic, sample, ops),
		     span_ns);
}

double statistic_of(struct statistic statistic, const struct sample *sample, unsigned int ops)
{
	return value_number(statistic_value(statistic, sample, ops));
}

struct number statistic_name(struct statistic statistic)
{
	if (statistic.kind == STAT_PERCENTILE)
		return format_number("p%s", format_percentile(statistic.percentile).text);
	return format_number("%s", statistic_table[statistic.kind].name);
}

bool statistic_find(const char *name, unsigned int kinds, struct statistic *statistic)
{
	for_each_member(enum statistic_kind, kind, kinds & ~BIT(STAT_PERCENTILE), NR_STATISTICS) {
		const struct statistic_info *info = &statistic_table[kind];

		if (!strcasecmp(name, info->name) || !strcasecmp(name, info->alias ?: info->name)) {
			statistic->kind = kind;
			return true;
		}
	}
	return false;
}

double sort_value(struct statistic sort, const struct sample *sample, unsigned int ops)
{
	double value = sort.kind == STAT_COUNT ? NAN : statistic_of(sort, sample, ops);

	if (isnan(value) && sort.kind == STAT_PERCENTILE)
		value = statistic_of((struct statistic){ STAT_MAX, sort.phase }, sample, ops);
	return isnan(value) ? -1 : value;
}
