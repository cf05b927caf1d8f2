/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding out which cgroups and processes caused I/O, in a thread of its own. Reading /proc/PID/io
 * takes a lock that the process holds during execve(), where it can wait for a disk that hangs.
 */
#ifndef IOLAT_TOOL_SOURCE_CENSUS_H
#define IOLAT_TOOL_SOURCE_CENSUS_H

#include "model/interval.h"

struct census;
struct titles;

/* Start the thread, which takes its first reading. Returns NULL after an error. */
struct census *census_start(struct titles *titles, struct messages *messages);
/*
 * Ask for a reading, and add every reading that is finished to @interval, for the disks that it has
 * samples of. This waits for at most @patience_ns. While an earlier reading is still held up, it
 * does not wait at all, unless the interval is the @last.
 */
void census_take(struct census *census, struct interval *interval, uint64_t patience_ns, bool last);
/* This never waits for a thread that is held up. @census may be NULL. */
void census_stop(struct census *census);

#endif
