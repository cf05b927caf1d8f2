// SPDX-License-Identifier: GPL-2.0
/* Whether waits are a real part of the latency. */
#include "analysis/statistic.h"

/*
 * On some kernels, admit includes the CPU time that it takes to make a request, and any
 * preemption meanwhile. On a fast device that is a large share, so each test has a floor too.
 */
#define MIN_SUM_NS (100 * NSEC_PER_MSEC)
#define MIN_MEAN_NS NSEC_PER_MSEC
#define LONG_WAIT_NS (30 * NSEC_PER_MSEC)

/* A lower bound on the sum of the waits that took @ns or more. */
static double sum_from(const struct hist *admit, uint64_t ns)
{
	double sum_ns = 0;

	for (size_t i = 0; i < admit->nr_buckets; i++) {
		uint64_t first_ns = iolat_bucket_first_ns(admit->buckets[i].index);

		if (first_ns >= ns)
			sum_ns += (double)first_ns * (double)admit->buckets[i].count;
	}
	return sum_ns;
}

/* The usual I/O waited for a fifth of its full time. */
static bool most_waited(const struct op_stats *stats)
{
	const struct hist *admit = &stats->time[IOLAT_PHASE_ADMIT];

	return admit->sum_ns >= MIN_SUM_NS && hist_mean(admit) >= MIN_MEAN_NS &&
	       admit->sum_ns >= stats->time[IOLAT_PHASE_FULL].sum_ns / 5;
}

/*
 * A busy workload can hide a throttled one in every mean. So @sum_ns of waits also matter if
 * they fill a tenth of the interval, whatever the other I/O adds up to.
 */
static bool some_waited(const struct op_stats *stats, double sum_ns, uint64_t span_ns)
{
	uint64_t whole_ns = MIN(span_ns, stats->time[IOLAT_PHASE_FULL].sum_ns);

	return sum_ns >= (double)MIN_SUM_NS && 10 * sum_ns >= (double)whole_ns;
}

/* A single long wait raised the maximum by half, and made an outlier or would have been one. */
static bool one_waited(const struct op_stats *stats)
{
	uint64_t longest_ns = op_max_ns(stats, IOLAT_PHASE_ADMIT);

	return longest_ns >= LONG_WAIT_NS && stats->full_max_ns / 3 >= stats->max_ns / 2 &&
	       (stats->waits.full_outliers > stats->outliers || longest_ns > stats->threshold_ns);
}

enum wait_verdict judge_waits(const struct sample *sample, enum iolat_op op)
{
	const struct op_stats *stats = &sample->op[op];
	const struct hist *admit = &stats->time[IOLAT_PHASE_ADMIT];
	uint64_t usual_ns = hist_mean(&stats->time[IOLAT_PHASE_TOTAL]);
	double long_ns = sum_from(admit, MAX(LONG_WAIT_NS, usual_ns));
	double limited_ns = (double)stats->waits.limited_ns, cause_ns;

	if (most_waited(stats))
		cause_ns = (double)admit->sum_ns;
	else if (some_waited(stats, MAX(long_ns, limited_ns), sample->span_ns) || one_waited(stats))
		cause_ns = MAX(long_ns, (double)op_max_ns(stats, IOLAT_PHASE_ADMIT));
	else
		return WAIT_NONE;
	return stats->waits.limited_count && 2 * limited_ns >= cause_ns ? WAIT_LIMITED :
									  WAIT_UNEXPLAINED;
}

unsigned int ops_that_waited(const struct sample *sample, unsigned int ops)
{
	unsigned int waited = 0;

	for_each_op(op, ops)
		waited |= judge_waits(sample, op) ? BIT(op) : 0;
	return waited;
}
