/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each process has read and dirtied, from /proc and from the exits of threads.
 *
 * A process that is reaped before it was read gets its real uid, not its effective one, and the
 * cgroup of a sibling of that name, if any. A thread's last counts are rounded down to KiB. Before
 * Linux 5.19, a thread that exits before it is first read counts as a process. The number of
 * processes in a range is a lower bound, unless the range includes the first I/O of each.
 */
#ifndef IOLAT_TOOL_SOURCE_PROCESSES_H
#define IOLAT_TOOL_SOURCE_PROCESSES_H

#include "model/who.h"
#include "source/exits.h"
#include "source/procfile.h"
#include "source/titles.h"

struct processes {
	struct procfiles files;
	struct exits exits;
	struct titles *titles; /* not owned */
	bool own_pids; /* the folder numbers processes as this one's system calls do */
	struct process **list; /* sorted by pid */
	size_t count;
	uint64_t round; /* the number of readings that have begun */
	uint64_t read_ns; /* when the last one began */
	unsigned int lacks;
	/* What has been counted since the last reading. In one set, each cgroup would move the rest. */
	struct who_set by_cgroup, by_process;
};

/* Take the first reading of @proc, from which the next counts. This takes over @exits. */
void processes_open(struct processes *processes, const char *proc, struct exits exits,
		    struct titles *titles);
/* Add what was done since the last reading. It can block for as long as a disk hangs. */
void processes_read(struct processes *processes, struct who_set *who);
/* Count the exits that are waiting. The sooner that is, the more often their cgroups are known. */
void processes_take_exits(struct processes *processes);
void processes_count_exit(struct processes *processes, const struct task_exit *task);
void processes_close(struct processes *processes);

#endif
