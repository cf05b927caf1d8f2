/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing and ordering the disks that a report shows. */
#ifndef IOLAT_TOOL_ANALYSIS_REPORT_H
#define IOLAT_TOOL_ANALYSIS_REPORT_H

#include "analysis/selection.h"
#include "analysis/statistic.h"

struct report_plan {
	unsigned int ops; /* and what else keeps a disk from being idle; see sample_is_idle() */
	struct statistic sort;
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

/* The rules of --fail-if. docs/benchmarks.md states them for users. */

#define MAX_RULES 32

struct rule {
	const char *text; /* as the user typed it; not owned */
	unsigned int ops; /* BIT() of its op, or 0 if it names none */
	struct statistic statistic;
	bool above; /* it fails above the limit, and otherwise below */
	bool inclusive; /* it also fails at the limit */
	double limit;
};

struct gate {
	struct rule rules[MAX_RULES];
	size_t count;
};

/* An option's parser, which adds a rule to a struct gate. */
const char *parse_rule(const char *text, void *gate);
/*
 * Judge each device of the report, and add a notice for each rule that fails or cannot be judged.
 * @all is what the report was arranged from. Returns whether every rule passed.
 */
bool gate_judge(const struct gate *gate, const struct report *report, const struct selection *all,
		struct messages *messages);

#endif
