/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the host as a whole is doing: its CPUs, pressure, dirty pages, swapping, arrays and thin
 * pools. Reading never waits for a disk: the kernel prints these files without a lock that I/O can
 * hold, and mapper.c leaves its waiting to a child process.
 */
#ifndef IOLAT_TOOL_SOURCE_HOST_H
#define IOLAT_TOOL_SOURCE_HOST_H

#include <regex.h>

#include "model/host.h"
#include "source/procfile.h"
#include "source/reading.h"

/* What an md array is doing, whether md or dm-raid runs it. */
struct array_status {
	char action[16]; /* as in md's sync_action; empty if there is no array with redundancy */
	uint64_t degraded;
	uint64_t done_sectors;
	uint64_t total_sectors; /* 0 unless an action runs */
};

/* These take the status line of a target. The first returns the kind of a state. */
unsigned int parse_pool_status(const char *line);
struct array_status parse_raid_status(const char *line);

/* Take the first reading, and say what the host does not show. */
void host_open(struct messages *messages);
/* Add the series and the CPUs of the time since the last reading. */
void host_read(struct interval *interval);
/* These two add further series for the time that the last reading covered. */
PRINTF(4, 5)
void host_add_series(struct interval *interval, enum series_kind kind, uint64_t value,
		     const char *format, ...);
void host_add_array(struct interval *interval, const char *name, const struct array_status *array);
/* Add those of dm-raid and snapshots, and the states of thin pools. It waits 100 ms at most. */
void mapper_read(struct interval *interval, struct messages *messages);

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
