/* SPDX-License-Identifier: GPL-2.0 */
/* The rounds of 'iolat overhead': their order, their figures, and what those show. */
#ifndef IOLAT_TOOL_ANALYSIS_OVERHEAD_H
#define IOLAT_TOOL_ANALYSIS_OVERHEAD_H

#include "base/util.h"

/* Rounds come in blocks of off, on, on, off, so that a steady drift cancels. */
#define ROUNDS_PER_BLOCK 4
#define MAX_ROUNDS 400

enum round_figure { ROUND_IOPS, ROUND_CPU_NS, ROUND_P99_NS, NR_ROUND_FIGURES };

struct round {
	uint64_t reads;
	double figure[NR_ROUND_FIGURES]; /* NAN if unknown; the CPU time is that of one read */
};

/* Random direct reads. */
struct read_load {
	uint64_t block_size;
	uint64_t depth; /* of each job */
	uint64_t jobs;
};

struct experiment {
	char *label; /* the name that users know */
	char *device; /* the kernel's name */
	struct read_load load;
	uint64_t round_ns;
	uint64_t ramp_ns; /* of the load that comes before each round, and is not measured */
	size_t nr_rounds;
	struct round rounds[MAX_ROUNDS];
};

enum effect_verdict { EFFECT_UNKNOWN, EFFECT_NOISE, EFFECT_LOWER, EFFECT_HIGHER };

/* What switching iolat on did to one figure. A number that is unknown is NAN. */
struct effect {
	double off;
	double on;
	double change; /* the 95% interval is this, plus or minus @margin */
	double margin;
	enum effect_verdict verdict;
};

/* Rounds are numbered from 0. */
bool round_is_on(size_t index);
/* The experiment must consist of whole blocks. Each round is paired with the one beside it. */
struct effect effect_on(const struct experiment *experiment, enum round_figure figure);
/* The bound that Student's t stays within 95% of the time, for 1 or more degrees of freedom. */
double student_t95(size_t degrees);

#endif
