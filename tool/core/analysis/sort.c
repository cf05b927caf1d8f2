// SPDX-License-Identifier: GPL-2.0
/* Ordering disks and ops for --sort. */
#include "analysis/report.h"

#define UNKNOWN (-1.0)

struct order {
	const struct sort *sort;
	unsigned int ops;
};

uint64_t sort_waited_ns(const struct hist *time, enum iolat_phase phase)
{
	return time[phase == IOLAT_PHASE_TOTAL && time[IOLAT_PHASE_FULL].count ? IOLAT_PHASE_FULL :
										 phase]
		.sum_ns;
}

static double time_waited(const struct sample *sample, unsigned int ops, enum iolat_phase phase)
{
	uint64_t span_ns = sample_span_ns(sample, __builtin_ctz(ops)), waited_ns = 0;

	for_each_op(op, ops)
		waited_ns += sort_waited_ns(sample->op[op].time, phase);
	return span_ns ? (double)waited_ns / (double)span_ns : UNKNOWN;
}

double sort_value(const struct sort *sort, const struct sample *sample, unsigned int ops)
{
	struct statistic statistic = { (enum statistic_kind)sort->key, sort->phase,
				       sort->percentile };
	double value;

	if (sort->key == SORT_DEFAULT || sort->key == SORT_NAME)
		return UNKNOWN;
	if (sort->key == SORT_WAIT)
		return time_waited(sample, ops, sort->phase);
	value = statistic_of(statistic, sample, ops);
	if (isnan(value) && sort->key == SORT_PERCENTILE)
		value = statistic_of((struct statistic){ STAT_MAX, sort->phase }, sample, ops);
	return isnan(value) ? UNKNOWN : value;
}

static double sample_value(const struct sample *sample, const struct order *order)
{
	double largest = UNKNOWN;

	for_each_op(op, order->ops)
		if (order->sort->key != SORT_BANDWIDTH || counts_as_bandwidth(BIT(op), order->ops))
			largest = MAX(largest, sort_value(order->sort, sample, BIT(op)));
	return largest;
}

static int compare_entries(const void *left, const void *right, void *order)
{
	const struct entry *a = left, *b = right;
	double x = sample_value(a->sample, order), y = sample_value(b->sample, order);

	return COMPARE(y, x) ?: strverscmp(a->disk->label, b->disk->label);
}

void sort_entries(struct entry *entries, size_t count, const struct sort *sort, unsigned int ops)
{
	struct order order = { sort, ops };

	if (entries)
		qsort_r(entries, count, sizeof(*entries), compare_entries, &order);
}
