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

#endif
