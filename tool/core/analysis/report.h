/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing and ordering the disks that a report shows. */
#ifndef IOLAT_TOOL_ANALYSIS_REPORT_H
#define IOLAT_TOOL_ANALYSIS_REPORT_H

#include "analysis/selection.h"
#include "analysis/statistic.h"

enum sort_key {
	SORT_DEFAULT, /* none was chosen; it orders as SORT_NAME does */
	SORT_MEAN = STAT_MEAN,
	SORT_PERCENTILE = STAT_PERCENTILE,
	SORT_MAX = STAT_MAX,
	SORT_OUTLIERS = STAT_OUTLIERS,
	SORT_ERRORS = STAT_ERRORS,
	SORT_IOPS = STAT_IOPS,
	SORT_BANDWIDTH = STAT_BANDWIDTH,
	SORT_NAME = NR_STATISTICS,
	SORT_WAIT,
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

struct report_plan {
	unsigned int ops; /* and what else keeps a disk from being idle; see sample_is_idle() */
	struct sort sort;
	bool sum;
	bool tree;
	bool inflight; /* the report has the figures for I/O in flight */
};

struct report {
	const struct interval *interval;
	/* In a tree each disk is followed by those beneath it, so it can appear several times. */
	struct entry *entries;
	size_t count;
	/* The labels of the disks, shown or not, whose I/O in flight is unknown. */
	const char **unknown;
	size_t nr_unknown;
	/* The selected disks, and those beneath them, that are not running. They need not be shown. */
	const struct sample **stopped;
	size_t nr_stopped;
	struct disk sum_disk;
	struct sample sum;
};

/* Arrange the selected disks, which changes @all. Its interval must outlive the report. */
struct report *report_arrange(struct selection *all, const struct report_plan *plan);
void report_free(struct report *report);
/* Has the tree already shown this entry's disk? */
bool report_repeats(const struct report *report, const struct entry *entry);

#endif
