/* SPDX-License-Identifier: GPL-2.0 */
/* The single numbers of a sample, which the reports, -H, --sort, gates, diff and watch share. */
#ifndef IOLAT_TOOL_ANALYSIS_STATISTIC_H
#define IOLAT_TOOL_ANALYSIS_STATISTIC_H

#include "model/sample.h"
#include "model/value.h"

enum statistic_kind {
	STAT_COUNT,
	STAT_MEAN,
	STAT_PERCENTILE,
	STAT_MAX,
	STAT_OUTLIERS,
	STAT_ERRORS,
	STAT_IOPS,
	STAT_BANDWIDTH,
	/* Rules and diff have those above, which are of ops. The rest are of the whole disk. */
	NR_OP_STATISTICS,
	STAT_INFLIGHT = NR_OP_STATISTICS,
	STAT_STUCK,
	STAT_OLDEST,
	STAT_UTILIZATION,
	NR_STATISTICS
};

struct statistic_info {
	const char *name; /* in rules and over its column; a percentile has none */
	enum value_kind kind;
	unsigned int width; /* the least width of its column */
};

extern const struct statistic_info statistic_table[NR_STATISTICS];

struct statistic {
	enum statistic_kind kind;
	enum iolat_phase phase;
	uint64_t percentile;
};

/* Over the I/O of @ops together. */
struct value statistic_value(struct statistic statistic, const struct sample *sample,
			     unsigned int ops);
/* The same as value_number() gives it. */
double statistic_of(struct statistic statistic, const struct sample *sample, unsigned int ops);
struct number statistic_name(struct statistic statistic);

#endif
