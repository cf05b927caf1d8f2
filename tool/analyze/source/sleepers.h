/* SPDX-License-Identifier: GPL-2.0 */
/* Turning the module's lists of blocked tasks into blocked time, with the help of /proc. */
#ifndef IOLAT_TOOL_SOURCE_SLEEPERS_H
#define IOLAT_TOOL_SOURCE_SLEEPERS_H

#include "model/blocked.h"
#include "source/client.h"
#include "source/processes.h"

struct sleep {
	enum wait wait;
	char function[64]; /* empty unless the wait is WAIT_OTHER */
	const char *call; /* or NULL */
	int fd; /* of the file that the task waits on, or -1 */
};

/* It takes the texts of the task's files "stack" and "syscall" in /proc. */
struct sleep sleep_of(const char *stack, const char *syscall);

struct known_mount {
	uint64_t id;
	char *point; /* as its tasks see it */
	char *folder; /* the same place as the host sees it */
	char *mount; /* the host's mount point */
	char *disk;
	bool remote;
};

/* Returns the allocated path of an open file, or NULL. @on then lasts until the next call. */
char *mounts_find_file(uint32_t tid, int fd, const struct known_mount **on);

/* See the attribute set "task" in uapi/iolat.yaml. */
struct blocked_task {
	uint32_t tid;
	uint32_t pid;
	uint64_t cgroup;
	uint64_t age_ns;
	uint64_t switches;
	bool in_exec;
	char comm[17];
	bool unsafe_stack;
};

struct task_list {
	uint32_t threads;
	uint32_t blocked; /* if there are more than @count, the listed ones stand for them all */
	struct blocked_task tasks[64];
	size_t count;
};

/* Set these before the first list is counted. */
extern struct sleepers {
	const char *cgroups; /* the folder of their hierarchy, or NULL */
	bool with_files;
	struct link link; /* for the tasks whose stacks are unsafe to read in /proc */
} sleepers;

/* Add to @set what a list says of the @span_ns before it. Returns the stacks that it read. */
size_t sleepers_count(const struct task_list *list, uint64_t span_ns, struct who_set *set);

#endif
