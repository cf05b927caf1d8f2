/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which cgroups and processes caused I/O, by the counts that the kernel keeps anyway. Unlike the
 * rows of a breakdown, these have no latency and cost an I/O nothing.
 */
#ifndef IOLAT_TOOL_MODEL_WHO_H
#define IOLAT_TOOL_MODEL_WHO_H

#include "model/disk.h"

/*
 * Each kind is another view of the same I/O, so only entries of one kind may be added up. These
 * numbers, and those of the next two lists, are in recordings.
 */
enum who_kind {
	/*
	 * What a cgroup sent to one disk, without its children, by io.stat. Each layer of a stack
	 * has an entry. Where the io controller is off, the nearest ancestor with it gets the I/O.
	 */
	WHO_CGROUP_DISK,
	WHO_CGROUP, /* the sum of a cgroup's own processes, which needs no controller */
	WHO_PROCESS, /* the processes of one name, role, user and cgroup, on all disks together */
	/* The next three come from samples of blocked tasks; see model/blocked.h. */
	WHO_BLOCKED, /* the processes of one name, role and cgroup, in one wait, call and mount */
	WHO_FILE, /* the same time again, by file */
	WHO_REFAULTS, /* a cgroup whose tasks have lately waited for reads */
	NR_WHO_KINDS
};

enum who_figure {
	WHO_READ_BYTES,
	WHO_DIRTIED_BYTES, /* dirtied in the page cache, or written with O_DIRECT */
	WHO_WRITE_BYTES,
	WHO_READS,
	WHO_WRITES,
	WHO_ADMIT_NS, /* the sum of the waits before a request, whatever their cause */
	WHO_LIMITED_NS, /* the part of that which is due to io.max */
	WHO_LIMITED_COUNT,
	WHO_CANCELLED_BYTES, /* dirty pages that it deleted or truncated, whoever dirtied them */
	WHO_DISCARDS, /* the kernel counts these for cgroups, but not for processes */
	WHO_DISCARD_BYTES, /* these move no data, so they are no bandwidth */
	WHO_BLOCKED_NS,
	WHO_SAMPLES,
	WHO_HUNG_NS, /* the part of the blocked time that came after a second of one sleep */
	WHO_YOUNG_NS, /* the part that is of processes which had just started */
	WHO_REFAULT_BYTES, /* read again after reclaim had taken them from the page cache */
	NR_WHO_FIGURES
};

struct who {
	enum who_kind kind;
	const char *host; /* NULL unless recordings of several hosts are merged; not owned */
	const struct disk *disk; /* for WHO_CGROUP_DISK, and beneath a @mount */
	/* A path from the root. It is NULL in a remainder, and where a process's is unknown. */
	char *cgroup;

	/* Only for processes. One that changes its name, role, user or cgroup moves to another entry. */
	uint32_t pid; /* 0 if there are several */
	uint32_t uid;
	char *parent; /* its name; NULL if that is unknown, or not the same for all */
	uint32_t ppid; /* likewise 0 */
	uint64_t nr_new; /* how many did their first I/O */
	uint64_t nr_at_once; /* the most that did I/O in one interval as sampled */
	char *comm; /* NULL in the remainder */
	char *role; /* as in "postgres: checkpointer", or NULL */

	/* Only for blocked tasks, which also have @comm and @role. An unknown name is NULL. */
	unsigned int wait; /* an enum wait */
	char *call; /* the system call, or "fault" */
	char *function; /* in which the task slept, if the table of waits lacks its stack */
	char *mount;
	char *file;

	unsigned int known; /* a mask of the figures; the others are unknown, and not 0 */
	uint64_t value[NR_WHO_FIGURES];
};

/* How much of an interval the entries of one host cover. */
struct who_cover {
	const char *host;
	uint64_t span_ns[NR_WHO_KINDS];
	unsigned int lacks; /* a mask of what was missing for any part of that time */
};

/* A zeroed set is empty. Whoever did nothing has no entry. */
struct who_set {
	struct who *list; /* sorted by kind first */
	size_t count;
	struct who_cover *covers;
	size_t nr_covers;
};

void who_free(struct who *who);
void who_set_free(struct who_set *set);

#endif
