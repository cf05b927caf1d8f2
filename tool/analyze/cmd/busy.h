/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU time that the whole host uses between two moments, interrupts included. */
#ifndef IOLAT_TOOL_CMD_BUSY_H
#define IOLAT_TOOL_CMD_BUSY_H

#include "base/util.h"

struct busy_mark {
	uint64_t time_ns;
	uint64_t idle_ns; /* of all CPUs together */
	unsigned int cpus; /* that are online; 0 if /proc/stat could not be read */
};

/* @stat is the text of /proc/stat, or NULL. */
struct busy_mark busy_mark_of(const char *stat, uint64_t time_ns);
struct busy_mark busy_mark_now(void);
/* Returns NAN if the number of CPUs changed, or the time is too short for /proc/stat to show. */
double busy_ns_between(struct busy_mark from, struct busy_mark to);

#endif
