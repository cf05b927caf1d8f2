/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the host as a whole is doing: its CPUs, pressure, dirty pages, swapping, arrays and thin
 * pools. Reading never waits for a disk: the kernel prints these files without a lock that I/O can
 * hold, and mapper.c leaves its waiting to a child process.
 */
#ifndef IOLAT_TOOL_SOURCE_HOST_H
#define IOLAT_TOOL_SOURCE_HOST_H

#include "source/mapper.h"
#include "source/procfile.h"

struct host_reader {
	struct procfiles files;
	uint64_t read_ns; /* when the last reading was taken */
	struct series_set counters; /* the cumulative values of that reading */
	struct cpu_line *cpus; /* likewise, sorted by number */
	size_t nr_cpus;
	struct mapper mapper;
};

/* Take the first reading of the /proc and /sys below @root, and say what the host does not show. */
void host_open(struct host_reader *host, const char *root, struct messages *messages);
/* Add the series and the CPUs of the time since the last reading, and the states of pools. */
void host_read(struct host_reader *host, struct interval *interval);
void host_close(struct host_reader *host);

#endif
