/* SPDX-License-Identifier: GPL-2.0 */
/* The single numbers of a sample, which the reports, -H, --sort, gates, diff and watch share. */
#ifndef IOLAT_TOOL_ANALYSIS_STATISTIC_H
#define IOLAT_TOOL_ANALYSIS_STATISTIC_H

#include "model/sample.h"
#include "model/value.h"

enum statistic_kind {
	STAT_COUNT, /* as a key of --sort, it means that none was chosen */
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
	STAT_WAIT, /* these two are only keys of --sort */
	STAT_NAME,
	NR_STATISTICS
};

#define OP_STATISTICS (BIT(NR_OP_STATISTICS) - 1)

struct statistic_info {
	const char *name; /* in rules and over its column; a percentile has none */
	enum value_kind kind;
	unsigned int width; /* the least width of its column */
	const char *alias;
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
/* Set the kind to the one in the mask @kinds that has this name or alias, if there is one. */
bool statistic_find(const char *name, unsigned int kinds, struct statistic *statistic);

/*
 * The value by which @ops together are sorted, largest first. An unknown one is below all others.
 * The maximum stands in for a percentile that has too few samples.
 */
double sort_value(struct statistic sort, const struct sample *sample, unsigned int ops);
/* The sum of a phase, from the histograms of all. The total time gives way to the full time. */
uint64_t sort_waited_ns(const struct hist *time, enum iolat_phase phase);

/* The one rule for whether waits are a real part of the latency. docs/reports.md states it. */

enum wait_verdict {
	WAIT_NONE, /* too small to matter, or unknown */
	WAIT_UNEXPLAINED,
	WAIT_LIMITED, /* a cgroup's io.max is the cause */
};

enum wait_verdict judge_waits(const struct sample *sample, enum iolat_op op);
/* Those of @ops whose waits matter. */
unsigned int ops_that_waited(const struct sample *sample, unsigned int ops);

#endif
