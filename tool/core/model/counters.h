/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counters and histograms of one op, or of one row of a breakdown. Decoding, adding,
 * subtracting, the recording, JSON, the metrics and the page follow the table of counters.
 */
#ifndef IOLAT_TOOL_MODEL_COUNTERS_H
#define IOLAT_TOOL_MODEL_COUNTERS_H

#include "model/hist.h"
#include "model/tables.h"

/* A threshold that is unknown, or that of a sum whose members disagree. */
#define NO_THRESHOLD UINT64_MAX

struct op_stats {
	uint64_t bytes;
	uint64_t errors;
	uint64_t untimed;
	uint64_t outliers;
	uint64_t threshold_ns; /* no counter, but the outlier threshold at the interval's end */
	uint64_t max_ns;
	struct hist time[IOLAT_NR_ALL_PHASES]; /* empty for the phases that the sample lacks */
	struct hist size;
	struct waits {
		uint64_t full_outliers;
		uint64_t untimed; /* waits that are missing from admit and full */
		uint64_t limited_count; /* I/Os that io.max held back */
		uint64_t limited_ns;
	} waits;
	uint64_t full_max_ns;
};

#define STATS_AT(member) offsetof(struct op_stats, member)

/* These numbers are in recordings. A counter is a sum or a maximum. */
enum merge_rule { MERGE_SUM, MERGE_MAX, MERGE_MEAN, MERGE_HIST, NR_MERGE_RULES };

struct counter {
	size_t offset; /* of its uint64_t in struct op_stats */
	enum merge_rule merge;
	unsigned int tag; /* its number in a recording, among the fields of the same rule */
	int attribute; /* in netlink, for an op */
	int row_attribute; /* likewise for a row; 0 if rows lack the counter */
	unsigned int figures; /* the HAS_* bit without which it is unknown, if there is one */
	enum iolat_phase phase; /* the histogram of which a maximum is the maximum */
	bool block_only; /* fsync lacks it, as it lacks every counter that has @figures */

	unsigned int extras; /* if set, the metric needs --with of one of these phases */
	unsigned int place; /* in JSON, counted from 1; or 0 if JSON lacks it */
	const char *key;
	const char *group; /* the object that holds the key, or NULL for that of the op */
	const char *page_key; /* its name in the page's scripts, if they use it */
	struct metric_info metric, fsync_metric;
};

/* It is in the order of a recording's fields, and ends with a zeroed row. */
extern const struct counter counter_table[];

#define for_each_counter(each) \
	for (const struct counter *(each) = counter_table; (each)->attribute; (each)++)

static inline uint64_t counter_get(const struct counter *counter, const struct op_stats *stats)
{
	return *(const uint64_t *)((const char *)stats + counter->offset);
}

static inline uint64_t *counter_in(const struct counter *counter, struct op_stats *stats)
{
	return (uint64_t *)((char *)stats + counter->offset);
}

/* The number of I/Os, timed and untimed. */
uint64_t op_completions(const struct op_stats *stats);
/* These two give the figure of the full time for WAIT_PHASES, and otherwise that of the total. */
uint64_t op_outliers(const struct op_stats *stats, enum iolat_phase phase);
uint64_t op_longest_ns(const struct op_stats *stats, enum iolat_phase phase);
/* The maximum of a phase. Only those of the total and the full time can be exact. */
uint64_t op_max_ns(const struct op_stats *stats, enum iolat_phase phase);

void op_add(struct op_stats *stats, const struct op_stats *other);
/* Give a structure that was copied by assignment histograms of its own. */
void op_unshare(struct op_stats *stats);
/* Both must come from the same generation of counters. The maxima stay as they are. */
void op_subtract(struct op_stats *stats, const struct op_stats *earlier);
/* Set each maximum to the end of its highest bucket, as the exact one may be from earlier. */
void op_bound_maxima(struct op_stats *stats);
/* Empty whatever @figures lacks. */
void op_keep(struct op_stats *stats, unsigned int figures);
void op_free(struct op_stats *stats);

#endif
