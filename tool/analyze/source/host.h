/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the host as a whole is doing: its CPUs, pressure, dirty pages, swapping, arrays and thin
 * pools. Reading never waits for a disk: the kernel prints these files without a lock that I/O can
 * hold, and mapper.c leaves its waiting to a child process.
 */
#ifndef IOLAT_TOOL_SOURCE_HOST_H
#define IOLAT_TOOL_SOURCE_HOST_H

#include <regex.h>

#include "source/procfile.h"
#include "source/reading.h"

/* What an md array is doing, whether md or dm-raid runs it. */
struct array_status {
	char action[16]; /* as in md's sync_action; empty if there is no array with redundancy */
	uint64_t degraded;
	uint64_t done_sectors;
	uint64_t total_sectors; /* 0 unless an action runs */
};

/* What only device-mapper knows of a disk. */
struct mapped {
	struct array_status array; /* of dm-raid */
	bool is_snapshot;
};

/*
 * Ask about the disk of @sample, once in each interval, and give a thin pool its state. The calls of
 * an interval share @began_ns, and wait for a tenth of a second after it at most.
 */
struct mapped mapper_read(struct sample *sample, uint64_t began_ns, struct messages *messages);

/* These take the status line of a target. The first returns the kind of a state. */
unsigned int parse_pool_status(const char *line);
struct array_status parse_raid_status(const char *line);

struct host_reader {
	struct procfiles files;
	struct messages *messages;
	uint64_t read_ns; /* when the last reading was taken */
	struct series_set counters; /* the cumulative values of that reading */
	struct cpu_line *cpus; /* likewise */
	size_t nr_cpus;

	/* These describe the reading that is being taken. */
	struct interval *interval;
	uint64_t span_ns;
	struct series_set earlier; /* the counters of the one before */
};

/* Take the first reading of the /proc and /sys below @root, and say what the host does not show. */
void host_open(struct host_reader *host, const char *root, struct messages *messages);
/* Add the series and the CPUs of the time since the last reading, and the states of pools. */
void host_read(struct host_reader *host, struct interval *interval);

/* The kernel's messages about trouble with disks and filesystems. Reading them never sleeps. */
struct kernel_log {
	int fd; /* negative if the log cannot be read */
	bool no_files; /* cut a message off before the path of a file */
	bool said_lost;
	regex_t trouble;
	char **devices; /* by the index of a disk: its path in /sys/devices, once it is needed */
	size_t nr_devices;
};

/* Start at the end of @path, which is /dev/kmsg. Returns false and sets errno if that fails. */
bool kernel_log_open(struct kernel_log *log, const char *path, bool no_files);
/* Add the messages that have come in @interval, about the disks of @reading, to @facts. */
void kernel_log_read(struct kernel_log *log, const struct reading *reading,
		     const struct interval *interval, struct facts *facts,
		     struct messages *messages);

#endif
