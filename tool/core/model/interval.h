/* SPDX-License-Identifier: GPL-2.0 */
/* What a set of disks did between two times. Sources produce intervals, and views print them. */
#ifndef IOLAT_TOOL_MODEL_INTERVAL_H
#define IOLAT_TOOL_MODEL_INTERVAL_H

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

/* The unit of the times of CPUs, which is that of /proc/stat. */
#define CPU_TICK_NS (10 * NSEC_PER_MSEC)

/* These numbers are in recordings. What the others leave of CPU_ALL was idle. */
enum cpu_time {
	CPU_ALL,
	CPU_BUSY, /* in user mode, in the kernel and in interrupts */
	CPU_IOWAIT,
	CPU_STEAL,
	NR_CPU_TIMES
};

/* How each CPU of a host spent an interval. */
struct host_cpus {
	const char *host; /* NULL unless recordings of several hosts are merged; not owned */
	struct hist ticks[NR_CPU_TIMES]; /* a bucket's index is the number of a CPU */
};

/* A zeroed set is empty. A host whose CPUs were not measured has no entry. */
struct cpu_set {
	struct host_cpus *hosts;
	size_t count;
};

struct cpu {
	unsigned int number;
	uint64_t ticks[NR_CPU_TIMES];
};

/* The CPUs that were online are numbered from 0 up to this count, for cpus_get(). */
static inline size_t cpus_count(const struct host_cpus *cpus)
{
	return cpus->ticks[CPU_ALL].nr_buckets;
}

struct cpu cpus_get(const struct host_cpus *cpus, size_t index);
void cpus_free(struct host_cpus *cpus);
void cpu_set_free(struct cpu_set *set);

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
