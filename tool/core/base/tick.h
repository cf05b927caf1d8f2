/* SPDX-License-Identifier: GPL-2.0 */
/* Sleeping from one interval to the next, and the signals that end a run. */
#ifndef IOLAT_TOOL_BASE_TICK_H
#define IOLAT_TOOL_BASE_TICK_H

#include <signal.h>

#include "base/util.h"

/* Returns whether the signal ends the sleep. */
typedef bool signal_fn(const siginfo_t *info);

/* From here on, @signals go to @handler during the sleep below, and wait at other times. */
void catch_signals(const sigset_t *signals, signal_fn *handler);
/* From here on, SIGINT, SIGTERM and SIGHUP end the sleep below, and not the program. */
void catch_stop_signals(void);
/* Sleep until the next multiple of @step_ns after @origin_ns. Returns false if interrupted. */
bool sleep_until_tick(uint64_t origin_ns, uint64_t step_ns);

#endif
