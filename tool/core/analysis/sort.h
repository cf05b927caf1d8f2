/* SPDX-License-Identifier: GPL-2.0 */
/* Ordering disks and ops for --sort. */
#ifndef IOLAT_TOOL_ANALYSIS_SORT_H
#define IOLAT_TOOL_ANALYSIS_SORT_H

#include "analysis/selection.h"

enum sort_key {
	SORT_DEFAULT, /* none was chosen; it orders as SORT_NAME does */
	SORT_NAME,
	SORT_IOPS,
	SORT_BANDWIDTH,
	SORT_MEAN,
	SORT_WAIT,
	SORT_MAX,
	SORT_OUTLIERS,
	SORT_ERRORS,
	SORT_PERCENTILE,
};

struct sort {
	enum sort_key key;
	uint64_t percentile;
	enum iolat_phase phase; /* whose times and outliers count */
};

/*
 * The value by which @ops together are sorted, largest first. An unknown one is below all others.
 * The maximum stands in for a percentile that has too few samples.
 */
double sort_value(const struct sort *sort, const struct sample *sample, unsigned int ops);
/* Each disk is placed by the largest value among @ops. */
void sort_entries(struct entry *entries, size_t count, const struct sort *sort, unsigned int ops);
/* The sum of a phase, from the histograms of all. The total time gives way to the full time. */
uint64_t sort_waited_ns(const struct hist *time, enum iolat_phase phase);

#endif
