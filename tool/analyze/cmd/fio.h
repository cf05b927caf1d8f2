/* SPDX-License-Identifier: GPL-2.0 */
/* Running fio so that it can only read. These functions exit on an error. */
#ifndef IOLAT_TOOL_CMD_FIO_H
#define IOLAT_TOOL_CMD_FIO_H

#include "analysis/overhead.h"

/* Find fio, and open the disk for it. Returns the size of a read on that disk. */
uint64_t fio_open(const char *disk);
/*
 * From here on, a signal that would end the program waits for fio_run(), which then calls exit().
 * Handlers that are given to atexit() later run before the wait for fio, which a disk can hold up.
 */
void fio_catch_signals(void);
/* Load the disk for that long, and measure it. */
struct round fio_run(const struct read_load *load, uint64_t span_ns);

#endif
