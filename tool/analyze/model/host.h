/* SPDX-License-Identifier: GPL-2.0 */
/* The figures of an interval that belong to no disk: named series, and the time of each CPU. */
#ifndef IOLAT_TOOL_MODEL_HOST_H
#define IOLAT_TOOL_MODEL_HOST_H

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

void series_free(struct series_set *set);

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

#endif
