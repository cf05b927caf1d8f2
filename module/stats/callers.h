/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Room for the process and the file of each outlier of block I/O. That room would add more than
 * half to an idle device's memory, so a generation gets its array on first need, and keeps it.
 *
 * The first outlier that has a file cannot wait for an allocation. It takes one of a few spares,
 * which a work item replaces. While there is none, outliers have no file.
 */
#ifndef _IOLAT_CALLERS_H
#define _IOLAT_CALLERS_H

#include "stats/counters.h"

#define IOLAT_CALLERS_BYTES (2 * IOLAT_OUTLIER_SLOTS * sizeof(struct iolat_caller))

int iolat_callers_add(struct iolat_counters *counters);
/* The same for the I/O path. */
void iolat_callers_add_spare(struct iolat_counters *counters);

void iolat_callers_init(void);
/* Call this once no probe is running. */
void iolat_callers_exit(void);

#endif /* _IOLAT_CALLERS_H */
