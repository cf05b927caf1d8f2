/* SPDX-License-Identifier: GPL-2.0 */
/* The sources of iolat-analyze, and the parts that full.c adds to the module's counters. */
#ifndef IOLAT_TOOL_SOURCE_FULL_H
#define IOLAT_TOOL_SOURCE_FULL_H

#include "source/live.h"
#include "source/procfile.h"

/* Opens recordings, or the module together with /proc and the cgroups. */
open_fn full_open;

/* Add the rows of the breakdowns that the query leases, and a recorder's waiters, to the reading. */
void leases_read(struct live *live);
/* Give each sample the rows that changed since @before, but put a recorder's waiters aside. */
void leases_subtract(struct live *live, struct reading *before, struct interval *interval);
/* Add those to the cgroups that the census has found, so that both cover the same time. */
void waiters_add(struct interval *interval);

/* Start the thread that reads cgroups and processes. Returns 0 or a negative errno. */
int census_start(void);
/*
 * Ask it for a reading, and wait for at most @patience_ns. While an earlier reading is still held
 * up, this does not wait at all, unless the interval is the @last.
 */
struct reader *census_ask(uint64_t patience_ns, bool last, struct messages *messages);

/* Start the thread that samples blocked tasks. Returns -EACCES if it may not read their stacks. */
int blocked_start(bool with_files, struct messages *messages);
extern struct reader blocked_reader;

/* Start the thread for names of containers, unless it runs, and wait briefly for its first reading. */
void runtimes_watch(void);
/* Start the thread for mounts, and return whether that worked. */
bool runtimes_watch_mounts(void);
/* Replace @table if that thread has read a newer one. */
void runtimes_take_mounts(struct mount_table *table);
/* Read the files below @root that have changed since @since, as the thread does below "". */
void runtimes_read(const char *root, time_t since);

#endif
