/* SPDX-License-Identifier: GPL-2.0 */
/* The command that 'iolat run' starts. A process has at most one. */
#ifndef IOLAT_TOOL_CMD_CHILD_H
#define IOLAT_TOOL_CMD_CHILD_H

/*
 * Call this first, as the command inherits what the process has now. From then on,
 * sleep_until_tick() passes signals on to the command, and ends early when the command does.
 * No exit of iolat leaves it running, and if SIGINT killed it, that exit is by SIGINT too.
 */
void child_prepare(char **argv);
/* Returns 0, or a shell's status if the command of that @name cannot be started. */
int child_start(const char *name);
/* Wait for its end, and return its status as a shell would. */
int child_wait(void);

#endif
