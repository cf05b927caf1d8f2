/* SPDX-License-Identifier: GPL-2.0 */
/* How each CPU of a host spent an interval. */
#ifndef IOLAT_TOOL_MODEL_CPUS_H
#define IOLAT_TOOL_MODEL_CPUS_H

#include "model/hist.h"

/* The unit of these times, which is that of /proc/stat. */
#define CPU_TICK_NS (10 * NSEC_PER_MSEC)

/* These numbers are in recordings. What the others leave of CPU_ALL was idle. */
enum cpu_time {
	CPU_ALL,
	CPU_BUSY, /* in user mode, in the kernel and in interrupts */
	CPU_IOWAIT,
	CPU_STEAL,
	NR_CPU_TIMES
};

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

#endif
