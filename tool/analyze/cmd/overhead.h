/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of iolat overhead. */
#ifndef IOLAT_TOOL_CMD_OVERHEAD_H
#define IOLAT_TOOL_CMD_OVERHEAD_H

#include "analysis/overhead.h"

/* The CPU time that the whole host uses between two moments, interrupts included. */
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

/* Fill in all of @round but its CPU time from fio's JSON. Returns NULL, or what is wrong. */
const char *fio_report_parse(const char *text, struct round *round);

/* Running fio so that it can only read. These functions exit on an error. */

/* Find fio, and open the disk for it. Returns the size of a read on that disk. */
uint64_t fio_open(const char *disk);
/*
 * From here on, a signal that would end the program waits for fio_run(), which then calls exit().
 * Handlers that are given to atexit() later run before the wait for fio, which a disk can hold up.
 */
void fio_catch_signals(void);
/* Load the disk for that long, and measure it. */
struct round fio_run(const struct read_load *load, uint64_t span_ns);

/* Borrowing the global switch and that of one disk. These functions exit on an error. */

/* Check the privilege, and keep any other 'iolat overhead' out until exit. Nothing changes yet. */
void switches_open(const char *disk);
/* Leave the global switch off and the disk's on. From here on, exit() puts both back. */
void switches_borrow(void);
void switches_set_global(bool on);
/* Are both switches as they were last set here? */
bool switches_are_untouched(void);
/* Returns false, after saying which switch is left wrong, if the module refuses. */
bool switches_restore(void);

#endif
