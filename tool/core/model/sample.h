/* SPDX-License-Identifier: GPL-2.0 */
/* What one disk did during one interval. */
#ifndef IOLAT_TOOL_MODEL_SAMPLE_H
#define IOLAT_TOOL_MODEL_SAMPLE_H

#include "model/rows.h"

/* I/O in flight at the end of an interval. Merged intervals keep the peak of each figure. */
struct inflight {
	bool known;
	bool stale; /* the module's scan was delayed, so the figures are from an earlier scan */
	uint32_t count;
	uint32_t stuck;
	uint64_t oldest_ns;
	bool has_gaps; /* the figures were unknown for a part of the interval */
};

/* A disk's state at the end of an interval. Merged intervals keep the one that lasted longest. */
struct state {
	enum iolat_state kind; /* running if it is unknown; see sample_state() */
	uint64_t ns; /* for how long the disk has not been running */
};

struct sample {
	const struct disk *disk;
	uint64_t span_ns; /* the time that the counts cover */
	uint64_t busy_ns; /* the time with I/O in flight, by the kernel's own statistics */
	bool off; /* tracking was off, for at least a part of the interval */
	bool restarted; /* the counters began again during the interval */
	struct inflight inflight;
	struct op_stats op[IOLAT_NR_ALL_OPS];
	struct rows rows; /* of all its breakdowns */
	struct state state;
	unsigned int figures; /* the HAS_* bits of what is known */
	unsigned int gaps; /* in a sum, the bits that some part lacked, and so the sum does */
	uint64_t fsync_span_ns; /* the time that the counts of fsync cover */

	/* A source sets the rest. It is neither stored nor merged. */
	uint64_t watched_ns; /* the time that @busy_ns and @rows cover, even across a reset */
	uint64_t generation; /* of the module's counters, or 0 */
	/* These hold IOLAT_STILL_BLIND, the time at which the kprobes saw again, or 0. */
	uint64_t waits_blind_until_ns, fsync_blind_until_ns;
	bool disabled; /* the disk's own switch is off, whatever the global one says */
	bool knows_shared_ops; /* a recording does not tell */
	unsigned int shared_ops; /* those that are busy, but have no per-CPU counters */
	bool never_used; /* the disk has had no I/O since its counters began */
	bool placeholder; /* the disk was idle, and the recording has no sample of it */
};

/* In a set of ops for sample_is_idle(), these stand for I/O that is stuck, or in flight at all. */
#define STUCK_BIT BIT(IOLAT_NR_ALL_OPS + 1)
#define INFLIGHT_BIT BIT(IOLAT_NR_ALL_OPS + 2)
/* This stands for a disk that is not running. */
#define STATE_BIT BIT(IOLAT_NR_ALL_OPS + 3)
#define ANY_ACTIVITY (ALL_OPS | STUCK_BIT | INFLIGHT_BIT | STATE_BIT)

/* As hist_percentile(), but never above the maximum, which can lie low in the same bucket. */
bool op_percentile(const struct op_stats *stats, enum iolat_phase phase, uint64_t percentile,
		   uint64_t *ns);

/* Are the figures both known and fresh? */
bool inflight_is_sure(const struct inflight *inflight);

void state_keep_worst(struct state *worst, struct state other);

/* The name of the disk's state, or NULL if that is unknown. */
const char *sample_state(const struct sample *sample);
/* The ops that the sample has figures for, and the phases that it has for one of them. */
unsigned int sample_ops(const struct sample *sample);
unsigned int sample_phases(const struct sample *sample, enum iolat_op op);
/* The time that the counts of an op cover. */
uint64_t sample_span_ns(const struct sample *sample, enum iolat_op op);
/* Forget every figure that is not among @figures. */
void sample_keep(struct sample *sample, unsigned int figures);
/* Once the counts of @part have been added to @sum, settle which figures the sum has. */
void sample_merge_figures(struct sample *sum, const struct sample *part);
void sample_copy(struct sample *copy, const struct sample *sample);
void sample_free(struct sample *sample);
bool sample_is_idle(const struct sample *sample, unsigned int ops);
/* The number of outliers that belong in a ring. */
uint64_t sample_outliers(const struct sample *sample, enum iolat_ring ring);

#endif
