/* SPDX-License-Identifier: GPL-2.0 */
/* The final counts of each thread that exits, which the kernel sends through taskstats. */
#ifndef IOLAT_TOOL_SOURCE_EXITS_H
#define IOLAT_TOOL_SOURCE_EXITS_H

#include "base/util.h"

struct task_io {
	uint64_t read_bytes;
	uint64_t dirtied_bytes;
	uint64_t cancelled_bytes;
};

struct task_exit {
	uint32_t tid;
	uint32_t pid; /* 0 before Linux 5.19, which does not tell */
	uint32_t uid;
	uint32_t ppid;
	struct task_io io; /* of this thread alone, rounded down to KiB */
	char comm[32];
};

struct exits {
	struct nl_sock *socket; /* NULL if the kernel refused */
	bool lost; /* a message was dropped or not understood; the reader clears this */
};

/* Listening needs CAP_NET_ADMIN, and the host's user, PID and network namespaces. */
struct exits exits_open(void);
/* The descriptor to poll, or -1. */
int exits_fd(const struct exits *exits);
/* Returns false if no message is waiting. It never sleeps. */
bool exits_next(struct exits *exits, struct task_exit *task);
void exits_close(struct exits *exits);

#endif
