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

#include "source/procfile.h"

struct task_io {
	uint64_t read_bytes;
	uint64_t dirtied_bytes;
	uint64_t cancelled_bytes;
};

/* What the kernel says of a thread that exits. */
struct task_exit {
	uint32_t tid;
	uint32_t pid; /* 0 before Linux 5.19, which does not tell */
	uint32_t uid;
	uint32_t ppid;
	struct task_io io; /* of this thread alone, rounded down to KiB */
	char comm[32];
};

/* Returns a socket, or -1. It needs CAP_NET_ADMIN, and the host's user, PID and network namespaces. */
int exits_open(void);
/* Returns false if no message is waiting. @lacks tells of any exit that has been missed. */
bool exits_next(struct task_exit *task, unsigned int *lacks);

/*
 * The roles of processes that set their titles, as in "postgres: checkpointer".
 *
 * A title is read from the process's memory, which waits for its mmap_lock and may fault. So only
 * threads of titles.c read titles, and a caller gets what they have found so far. A process thus
 * has no role in the reading or the sample that first sees it.
 *
 * While this many processes hang with their titles, no further role is found.
 */
#define TITLE_READERS 8

void titles_open(void);
/*
 * Have the title read, if that is due. What is known of the pid from before @born_ns belongs to
 * another process. These two never wait for a reader.
 */
void titles_want(uint32_t pid, uint64_t born_ns, uint64_t now_ns);
/* Returns a constant, or NULL. A process that has changed its name, as by execve(), has lost its role. */
const char *titles_role(uint32_t pid, uint64_t born_ns, const char *comm);

/* The role in an argv[0], as a constant, or NULL. */
const char *role_in(const char *title);

/*
 * Add what was done since the last reading. The first only sets the counts from which the next
 * begins. It can block for as long as a disk hangs.
 */
void processes_read(struct who_set *who);
/* Count the exits that are waiting. The sooner that is, the more often their cgroups are known. */
void processes_take_exits(void);
void processes_count_exit(const struct task_exit *task);

/*
 * Append what each cgroup itself has sent to each disk since the last reading, by the io.stat files
 * of the hierarchy at @folder, which may be NULL. The caller sorts @set.
 */
void io_stat_read(const char *folder, struct who_set *set);

#endif
