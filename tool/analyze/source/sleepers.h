/* SPDX-License-Identifier: GPL-2.0 */
/* Turning the module's lists of blocked tasks into blocked time, with the help of /proc. */
#ifndef IOLAT_TOOL_SOURCE_SLEEPERS_H
#define IOLAT_TOOL_SOURCE_SLEEPERS_H

#include "model/who.h"
#include "source/mounts.h"
#include "source/titles.h"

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

#define REMEMBERED_SLEEPERS 512
#define REMEMBERED_CGROUPS 64

/* Zero it, and set the first six members. */
struct sleepers {
	struct procfiles proc;
	struct procfiles cgroups;
	bool with_files;
	struct titles *titles; /* sleepers_free() closes this */
	/* For a task with an unsafe stack. Returns the text of /proc, with the scheduler's frames. */
	char *(*ask_for_stack)(void *link, uint32_t tid);
	void *link;

	struct mounts mounts;
	struct catalog disks; /* these have only a name, and never change */
	/* What each task was last seen to wait for, by its tid modulo the size. */
	struct sleeper {
		struct blocked_task task;
		struct who who;
		uint64_t since_ns;
	} tasks[REMEMBERED_SLEEPERS];
	/* Likewise by id. */
	struct sleepy_cgroup {
		uint64_t id;
		char *path;
		uint64_t read_wait_ns; /* when a task last waited for a read, or 0 */
		uint64_t refaults;
	} by_cgroup[REMEMBERED_CGROUPS];
	uint64_t refaults_ns; /* when those were last read */
};

/* Add to @set what a list says of the @span_ns before it. Returns the stacks that it read. */
size_t sleepers_count(struct sleepers *sleepers, const struct task_list *list, uint64_t span_ns,
		      struct who_set *set);
void sleepers_free(struct sleepers *sleepers);

#endif
