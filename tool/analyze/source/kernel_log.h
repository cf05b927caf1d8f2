/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's messages about trouble with disks and filesystems. Reading them never sleeps. */
#ifndef IOLAT_TOOL_SOURCE_KERNEL_LOG_H
#define IOLAT_TOOL_SOURCE_KERNEL_LOG_H

#include <regex.h>

#include "base/messages.h"
#include "source/reading.h"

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
void kernel_log_close(struct kernel_log *log);

#endif
