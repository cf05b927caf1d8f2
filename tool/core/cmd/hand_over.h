/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reporter passes a command line that it cannot serve to iolat-analyze, with exec. It must not
 * have printed anything yet, or changed anything that a process inherits.
 */
#ifndef IOLAT_TOOL_CMD_HAND_OVER_H
#define IOLAT_TOOL_CMD_HAND_OVER_H

/* Keep a copy of the arguments, which parsing reorders. Only the reporter calls this. */
void hand_over_prepare(int argc, char **argv);
/* Returns a negative errno if iolat-analyze cannot be run, or is this very process. */
int hand_over(void);
/* The same, but exit with an error which says that @what needs that program. */
_Noreturn void hand_over_or_fail(const char *what);

#endif
