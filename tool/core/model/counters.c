// SPDX-License-Identifier: GPL-2.0
#include "model/counters.h"

/* clang-format off */
const struct counter counter_table[] = {
	{ STATS_AT(bytes), MERGE_SUM, 0, IOLAT_A_STATS_BYTES, IOLAT_A_ROW_BYTES, .block_only = true,
	  .place = 1, .key = "bytes",
	  .metric = { "iolat_bytes_total", "Bytes of completed I/O." } },
	{ STATS_AT(untimed), MERGE_SUM, 1, IOLAT_A_STATS_UNTIMED, IOLAT_A_ROW_UNTIMED,
	  .place = 3, .key = "untimed", .page_key = "untimed",
	  .metric = { "iolat_untimed_total", "I/Os with no start time, in no histogram." } },
	{ STATS_AT(outliers), MERGE_SUM, 2, IOLAT_A_STATS_OUTLIERS, IOLAT_A_ROW_OUTLIERS,
	  .place = 4, .key = "outliers", .page_key = "outliers",
	  .metric = { "iolat_outliers_total", "I/Os slower than the threshold." },
	  .fsync_metric = { "iolat_fsync_outliers_total",
			    "Calls of fsync slower than their threshold." } },
	{ STATS_AT(errors), MERGE_SUM, 3, IOLAT_A_STATS_ERRORS,
	  .place = 2, .key = "errors", .page_key = "errors",
	  .metric = { "iolat_errors_total", "Completions with an error." },
	  .fsync_metric = { "iolat_fsync_errors_total", "Calls of fsync that failed." } },
	{ STATS_AT(max_ns), MERGE_MAX, 0, IOLAT_A_STATS_MAX_NS, .phase = IOLAT_PHASE_TOTAL },
	{ STATS_AT(full_max_ns), MERGE_MAX, 1, IOLAT_A_STATS_FULL_MAX_NS, .figures = HAS_WAITS,
	  .phase = IOLAT_PHASE_FULL },
	{ STATS_AT(waits.full_outliers), MERGE_SUM, 4, IOLAT_A_STATS_FULL_OUTLIERS,
	  IOLAT_A_ROW_FULL_OUTLIERS, HAS_WAITS,
	  .place = 5, .key = "full_outliers", .page_key = "fullOutliers",
	  .metric = { "iolat_full_outliers_total", "I/Os whose full time passed the threshold." } },
	{ STATS_AT(waits.untimed), MERGE_SUM, 5, IOLAT_A_STATS_ADMIT_UNTIMED, .figures = HAS_WAITS,
	  .place = 8, .key = "admit_untimed", .extras = WAIT_PHASES,
	  .metric = { "iolat_admit_untimed_total", "Waits that are missing from admit and full." } },
	{ STATS_AT(waits.limited_count), MERGE_SUM, 6, IOLAT_A_STATS_LIMITED_COUNT,
	  IOLAT_A_ROW_LIMITED_COUNT, HAS_LIMITS, .place = 6, .key = "count", .group = "limited" },
	{ STATS_AT(waits.limited_ns), MERGE_SUM, 7, IOLAT_A_STATS_LIMITED_SUM_NS,
	  IOLAT_A_ROW_LIMITED_SUM_NS, HAS_LIMITS, .place = 7, .key = "sum_ns", .group = "limited",
	  .metric = { "iolat_limited_seconds_total",
		      "Time that I/O was held back by a cgroup's io.max." } },
	{},
};

/* clang-format on */

/* The hot loops are unrolled, and then compile to what one would write for each counter. */
#define NR_COUNTERS (ARRAY_SIZE(counter_table) - 1)

uint64_t op_completions(const struct op_stats *stats)
{
	return stats->time[IOLAT_PHASE_TOTAL].count + stats->untimed;
}

uint64_t op_outliers(const struct op_stats *stats, enum iolat_phase phase)
{
	return BIT(phase) & WAIT_PHASES ? stats->waits.full_outliers : stats->outliers;
}

uint64_t op_longest_ns(const struct op_stats *stats, enum iolat_phase phase)
{
	return BIT(phase) & WAIT_PHASES ? stats->full_max_ns : stats->max_ns;
}

uint64_t op_max_ns(const struct op_stats *stats, enum iolat_phase phase)
{
	uint64_t longest_ns = op_longest_ns(stats, phase);

	if (phase == IOLAT_PHASE_TOTAL || phase == IOLAT_PHASE_FULL)
		return longest_ns;
	return MIN(longest_ns, hist_upper_bound(&stats->time[phase], longest_ns));
}

void op_add(struct op_stats *stats, const struct op_stats *other)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < NR_COUNTERS; i++) {
		uint64_t *sum = counter_in(&counter_table[i], stats);
		uint64_t value = counter_get(&counter_table[i], other);

		*sum = counter_table[i].merge == MERGE_MAX ? MAX(*sum, value) : *sum + value;
	}
	if (stats->threshold_ns != other->threshold_ns)
		stats->threshold_ns = NO_THRESHOLD;
	for_each_phase(phase, ALL_PHASES)
		hist_add(&stats->time[phase], &other->time[phase]);
	hist_add(&stats->size, &other->size);
}

void op_unshare(struct op_stats *stats)
{
	for_each_phase(phase, ALL_PHASES)
		stats->time[phase] = hist_copy(&stats->time[phase]);
	stats->size = hist_copy(&stats->size);
}

void op_subtract(struct op_stats *stats, const struct op_stats *earlier)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < NR_COUNTERS; i++)
		if (counter_table[i].merge == MERGE_SUM)
			*counter_in(&counter_table[i], stats) -=
				counter_get(&counter_table[i], earlier);
	for_each_phase(phase, ALL_PHASES)
		hist_subtract(&stats->time[phase], &earlier->time[phase]);
	hist_subtract(&stats->size, &earlier->size);
}

void op_bound_maxima(struct op_stats *stats)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < NR_COUNTERS; i++) {
		uint64_t *ns = counter_in(&counter_table[i], stats);

		if (counter_table[i].merge == MERGE_MAX)
			*ns = hist_upper_bound(&stats->time[counter_table[i].phase], *ns);
	}
}

void op_keep(struct op_stats *stats, unsigned int figures)
{
#pragma GCC unroll 32
	for (size_t i = 0; i < NR_COUNTERS; i++)
		if (counter_table[i].figures & ~figures)
			*counter_in(&counter_table[i], stats) = 0;
	for_each_phase(phase, figures & HAS_WAITS ? 0 : WAIT_PHASES)
		hist_free(&stats->time[phase]);
}

void op_free(struct op_stats *stats)
{
	for_each_phase(phase, ALL_PHASES)
		hist_free(&stats->time[phase]);
	hist_free(&stats->size);
}
