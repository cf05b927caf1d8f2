/* SPDX-License-Identifier: GPL-2.0 */
/* What a set of disks did between two times. Sources produce intervals, and views print them. */
#ifndef IOLAT_TOOL_MODEL_INTERVAL_H
#define IOLAT_TOOL_MODEL_INTERVAL_H

#include "model/sample.h"

/* Only iolat-analyze fills these three sets, and defines their items in host.h and who.h. */
struct series_set {
	struct series *list; /* sorted by name */
	size_t count;
};

/* A zeroed set is empty. A host whose CPUs were not measured has no entry. */
struct cpu_set {
	struct host_cpus *hosts;
	size_t count;
};

/* A zeroed set is empty. Whoever did nothing has no entry. */
struct who_set {
	struct who *list; /* sorted by kind first */
	size_t count;
	struct who_cover *covers;
	size_t nr_covers;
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

/* Returns NULL if the interval has no sample of the disk. */
const struct sample *interval_find(const struct interval *interval, const struct disk *disk);
/* Returns the disk's sample, after adding an empty one if there was none. */
struct sample *interval_sample(struct interval *interval, const struct disk *disk);
void interval_free(struct interval *interval);

/* iolat-analyze replaces this, to free the three sets. */
void interval_free_host(struct interval *interval);

#endif
