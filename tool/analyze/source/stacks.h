/* SPDX-License-Identifier: GPL-2.0 */
/* What a sleeping task waits for, by the texts of its files "stack" and "syscall" in /proc. */
#ifndef IOLAT_TOOL_SOURCE_STACKS_H
#define IOLAT_TOOL_SOURCE_STACKS_H

#include "model/blocked.h"

struct sleep {
	enum wait wait;
	char function[64]; /* empty unless the wait is WAIT_OTHER */
	const char *call; /* or NULL */
	int fd; /* of the file that the task waits on, or -1 */
};

struct sleep sleep_of(const char *stack, const char *syscall);

#endif
