/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Learning the names of pods and containers from the files that their runtimes keep on the host.
 * Those files can be on a disk that hangs, so one thread reads them, until the program ends.
 * Another reads the host's mounts, which can wait for btrfs.
 */
#ifndef IOLAT_TOOL_SOURCE_RUNTIMES_H
#define IOLAT_TOOL_SOURCE_RUNTIMES_H

#include "source/mount_table.h"

/* Start the thread, unless it runs already, and wait briefly for its first reading. */
void runtimes_watch(void);
/* Returns whether the thread for mounts runs. */
bool runtimes_watch_mounts(void);
/* Replace @table if that thread has read a newer one. Only one caller gets each. */
void runtimes_take_mounts(struct mount_table *table);
/* Read the files below @root that have changed since @since, as the thread does below "". */
void runtimes_read(const char *root, time_t since);

#endif
