/* SPDX-License-Identifier: GPL-2.0 */
/* What iolat-analyze adds to the reporter. */
#ifndef IOLAT_TOOL_CMD_ANALYZER_H
#define IOLAT_TOOL_CMD_ANALYZER_H

#include "cmd/input.h"

extern const struct command why_command, watch_command, top_command, run_command, record_command,
	heatmap_command, report_command, diff_command, overhead_command, check_command;

/* Provide its commands and its sources. */
void analyzer_init(void);

/*
 * Open a live source as @input. Unless @path is NULL, take_intervals() then also writes to that
 * recording, which merges what is older than @keep_ns, or with 0 keeps every detail. A process can
 * have only one recording open.
 */
void recorder_open(struct input *input, struct query query, struct operands names, const char *path,
		   uint64_t keep_ns);
/*
 * Record @count intervals, and add them to @total unless that is NULL. A stop signal ends this
 * early, and so does an error, which stays in the messages of @input.
 */
void take_intervals(struct input *input, uint64_t count, struct interval *total);
/* Wait until everything has been written. */
void recorder_finish(void);

/*
 * Prepare the one command of 'iolat run' first, as it inherits what the process has now. From then
 * on, sleep_until_tick() passes signals on to the command, and ends early when the command does.
 * No exit of iolat leaves it running, and if SIGINT killed it, that exit is by SIGINT too.
 */
void child_prepare(char **argv);
/* Returns 0, or a shell's status if the command of that @name cannot be started. */
int child_start(const char *name);
/* Wait for its end, and return its status as a shell would. */
int child_wait(void);

#endif
