/* SPDX-License-Identifier: GPL-2.0 */
/* Switching breakdowns on while a live source is open, and their changes over an interval. */
#ifndef IOLAT_TOOL_SOURCE_LEASES_H
#define IOLAT_TOOL_SOURCE_LEASES_H

#include "source/live.h"

/* Add the rows of the breakdowns that the query leases, and a recorder's waiters, to the reading. */
void leases_read(struct live *live);
/* Give each sample the rows that changed since @before. A recorder's waiters go to @waits. */
void leases_subtract(struct live *live, struct reading *before, struct interval *interval,
		     struct who_set *waits);

/* The time that each cgroup lost to waits, which a recorder takes from the breakdown by waiter. */

/* Has any I/O of the sample waited? Until one has, the table is not worth its memory. */
bool waiters_exist(const struct sample *sample);
/*
 * Move the sample's rows by waiter to @waits. Unless the table was on for the @whole interval, it
 * is not known who waited, and the disk's remainder gets all of the time.
 */
void waiters_take(struct who_set *waits, struct sample *sample, bool whole);
/*
 * Move @waits to the cgroups of @interval. While the census is held up they stay where they are,
 * so that they will cover the same time as its counts.
 */
void waiters_add(struct who_set *waits, struct interval *interval);

#endif
