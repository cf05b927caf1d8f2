/* SPDX-License-Identifier: GPL-2.0 */
/* The rules of --fail-if. docs/benchmarks.md states them for users. */
#ifndef IOLAT_TOOL_ANALYSIS_GATE_H
#define IOLAT_TOOL_ANALYSIS_GATE_H

#include "analysis/report.h"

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
