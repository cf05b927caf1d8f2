/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ops, phases, states and breakdowns. The store, the options, the help and every view follow
 * these tables, so a new one needs its number in uapi/iolat.h and a row in tables.c.
 */
#ifndef IOLAT_TOOL_MODEL_TABLES_H
#define IOLAT_TOOL_MODEL_TABLES_H

#include "base/util.h"
#include "iolat.h"

struct op_info {
	const char *name;
	const char *plural;
	bool has_size; /* it transfers or covers data, so -r has a column for it */
};

struct metric_info {
	const char *name;
	const char *help;
};

struct phase_info {
	const char *name; /* in options, JSON and recordings */
	const char *column; /* its title in a table */
	const char *heading; /* its title over a heat map */
	bool in_means; /* -l has a column for it, as it has for each of REQUEST_PHASES */
	bool in_histograms; /* likewise for -w */
	struct metric_info histogram; /* exported for the total time, and for others with --with */
	struct metric_info sum; /* always exported, if it has a name */
};

/* The tool reads these states of a thin pool from device-mapper. Recordings store their numbers. */
enum {
	STATE_POOL_FULL = 7,
	STATE_POOL_METADATA_FULL,
	STATE_POOL_READ_ONLY,
	STATE_POOL_FAILED,
	NR_ALL_STATES
};

_Static_assert((int)IOLAT_NR_STATES <= STATE_POOL_FULL,
	       "a state of the module has a pool's number");

struct state_info {
	const char *name; /* in JSON, metrics and tables */
	const char *words; /* in a sentence, after "was" */
};

struct breakdown_info {
	const char *name;
	bool privileged; /* reading its rows needs CAP_SYS_ADMIN */
	bool by_submitter; /* its keys are processes or users, whose names need not be unique */
	bool has_sectors; /* a row is a range of sectors, and its key is the first of them */
	const char *const *key_names; /* if its keys are named constants; NULL ends them */
};

extern const struct op_info op_table[IOLAT_NR_ALL_OPS];
extern const struct phase_info phase_table[IOLAT_NR_ALL_PHASES];
extern const struct state_info state_table[NR_ALL_STATES];
extern const struct breakdown_info breakdown_table[IOLAT_NR_BY];

/* A set of ops, phases or breakdowns is a mask with BIT() of each. */
#define ALL_OPS (BIT(IOLAT_NR_ALL_OPS) - 1)
#define ALL_PHASES (BIT(IOLAT_NR_ALL_PHASES) - 1)
#define ALL_BREAKDOWNS (BIT(IOLAT_NR_BY) - 1)
/* Those that a user can ask for. A recorder adds the rows by waiter to its counts of cgroups. */
#define NAMED_BREAKDOWNS (ALL_BREAKDOWNS & ~BIT(IOLAT_BY_WAITER))
/* fsync is shown like an op, but is no block I/O. Only BLOCK_OPS may be added up. */
#define BLOCK_OPS (BIT(IOLAT_NR_OPS) - 1)
#define FSYNC_OP BIT(IOLAT_OP_FSYNC)
/* These are shown by default even when idle, and -w shows all of their phases. */
#define PRIMARY_OPS (BIT(IOLAT_OP_READ) | BIT(IOLAT_OP_WRITE))

/* Every disk has a total time. */
#define TOTAL_PHASE BIT(IOLAT_PHASE_TOTAL)
/* The phases of a request. Format 1 and the first fields of -H have exactly these. */
#define REQUEST_PHASES (TOTAL_PHASE | BIT(IOLAT_PHASE_DISK) | BIT(IOLAT_PHASE_QUEUE))

/* The phases that include the wait before a request exists. */
#define WAIT_PHASES (BIT(IOLAT_PHASE_ADMIT) | BIT(IOLAT_PHASE_FULL))

/*
 * The figures that the module may lack, or may start and stop giving at any time. One that is
 * absent is unknown, and is never shown as 0. These numbers are in recordings.
 */
enum {
	HAS_WAITS = BIT(0), /* WAIT_PHASES, and the outliers of the full time */
	HAS_LIMITS = BIT(1), /* the part of the waits that is due to io.max */
	HAS_FSYNC = BIT(2),
	HAS_STATE = BIT(3),
	ALL_FIGURES = BIT(4) - 1,
	WAIT_FIGURES = HAS_WAITS | HAS_LIMITS,
	COUNTER_FIGURES = ALL_FIGURES & ~(HAS_FSYNC | HAS_STATE), /* those of the block ops */
};

/* The first member of @set that is @from or later, or else @end. */
static inline unsigned int next_member(unsigned int set, unsigned int from, unsigned int end)
{
	return __builtin_ctz((set | BIT(end)) >> from) + from;
}

#define for_each_member(type, i, set, end) \
	for (type i = next_member(set, 0, end); (i) < (end); (i) = next_member(set, (i) + 1, end))
#define for_each_op(op, ops) for_each_member(enum iolat_op, op, ops, IOLAT_NR_ALL_OPS)
#define for_each_phase(phase, phases) \
	for_each_member(enum iolat_phase, phase, phases, IOLAT_NR_ALL_PHASES)
#define for_each_breakdown(by, set) for_each_member(enum iolat_by, by, set, IOLAT_NR_BY)

/* The optional figures that it takes to show @phase of @ops in full. */
unsigned int figures_for(unsigned int ops, enum iolat_phase phase);

#endif
