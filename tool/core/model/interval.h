/* SPDX-License-Identifier: GPL-2.0 */
/* What a set of disks did between two times. Sources produce intervals, and views print them. */
#ifndef IOLAT_TOOL_MODEL_INTERVAL_H
#define IOLAT_TOOL_MODEL_INTERVAL_H

#include "model/cpus.h"
#include "model/sample.h"
#include "model/who.h"

/* How the values of a series combine when intervals are merged. */
enum series_kind {
	SERIES_SUM, /* an amount for the interval, such as CPU time */
	SERIES_MEAN, /* a level, such as dirty pages; it is weighted by the spans */
	SERIES_MAX, /* a peak, or a flag */
	NR_SERIES_KINDS
};

/* A named number that belongs to no disk. One that was not measured is absent. */
struct series {
	char *name;
	enum series_kind kind;
	uint64_t value;
	uint64_t span_ns; /* for how much of the interval it was measured */
	uint64_t rest; /* of a mean; see mean_add() */
};

struct series_set {
	struct series *list; /* sorted by name */
	size_t count;
};

enum interval_kind {
	INTERVAL_PAST, /* a stretch of history, with the peaks of I/O in flight */
	INTERVAL_LATEST, /* it has just ended, and its I/O in flight is the present */
	INTERVAL_CUMULATIVE, /* the same, but each disk's counts go back to their last reset */
};

struct interval {
	uint64_t start_ns; /* on the wall clock */
	uint64_t end_ns;
	uint64_t span_ns; /* how much of that time was measured; 0 if it is cumulative */
	struct sample *samples; /* in the order of the catalog */
	size_t nr_samples;
	struct series_set series;
	enum interval_kind kind;
	bool uncounted; /* the module was unloaded or switched off throughout */
	int64_t clock_step_ns; /* by how much the wall clock was set since the interval before */
	struct who_set who;
	struct cpu_set cpus;
};

/* A wall clock that is off by less than this has drifted, and has not been set. */
#define CLOCK_SLACK_NS NSEC_PER_SEC

/* Is more time missing between the two ends than a drift of the wall clock explains? */
bool has_gap(uint64_t start_ns, uint64_t end_ns, uint64_t span_ns);

void series_free(struct series_set *set);

/* Returns NULL if the interval has no sample of the disk. */
const struct sample *interval_find(const struct interval *interval, const struct disk *disk);
/* Returns the disk's sample, after adding an empty one if there was none. */
struct sample *interval_sample(struct interval *interval, const struct disk *disk);
void interval_free(struct interval *interval);

#endif
