/* SPDX-License-Identifier: GPL-2.0 */
/* The commands. Each has a file of its own, and a place in the list in commands.c. */
#ifndef IOLAT_TOOL_CMD_COMMANDS_H
#define IOLAT_TOOL_CMD_COMMANDS_H

#include "cmd/options.h"

extern const struct command stats_command, list_command, slow_command, export_command,
	threshold_command, reset_command, enable_command, disable_command;

/* iolat-analyze puts each of its commands in the place that the list has for that name. */
void provide_command(const struct command *command);
/* Run a whole command line, and return its exit status. */
int run_command_line(int argc, char **argv);

/*
 * The reporter passes a command line that it cannot serve to iolat-analyze, with exec. It must not
 * have printed anything yet, or changed anything that a process inherits.
 */

/* Keep a copy of the arguments, which parsing reorders. Only the reporter calls this. */
void hand_over_prepare(int argc, char **argv);
/* Returns a negative errno if iolat-analyze cannot be run, or is this very process. */
int hand_over(void);
/* The same, but exit with an error which says that @what needs that program. */
_Noreturn void hand_over_or_fail(const char *what);

#endif
