/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which cgroups and processes caused I/O, by the counts that the kernel keeps anyway. Unlike the
 * rows of a breakdown, these have no latency and cost an I/O nothing.
 */
#ifndef IOLAT_TOOL_MODEL_WHO_H
#define IOLAT_TOOL_MODEL_WHO_H

#include "model/interval.h"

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

/* A table of names gives each by its place in an entry. */
#define WHO_AT(member) offsetof(struct who, member)
#define who_name(who, place) (*(char **)((char *)(who) + (place)))

void who_free(struct who *who);
void who_set_free(struct who_set *set);

/* Adding up and looking up the cgroups and processes that caused I/O. */

#define WHO_TASK_FIGURES (BIT(WHO_READ_BYTES) | BIT(WHO_DIRTIED_BYTES) | BIT(WHO_CANCELLED_BYTES))
#define WHO_IO_COUNTS (BIT(WHO_READS) | BIT(WHO_WRITES))
#define WHO_STAT_FIGURES (BIT(WHO_READ_BYTES) | BIT(WHO_WRITE_BYTES) | WHO_IO_COUNTS)
#define WHO_DISCARD_FIGURES (BIT(WHO_DISCARDS) | BIT(WHO_DISCARD_BYTES))
#define WHO_DISK_FIGURES (WHO_STAT_FIGURES | WHO_DISCARD_FIGURES) /* all that io.stat has */
#define WHO_LIMIT_FIGURES (BIT(WHO_LIMITED_NS) | BIT(WHO_LIMITED_COUNT))
#define WHO_WAIT_FIGURES (BIT(WHO_ADMIT_NS) | WHO_LIMIT_FIGURES)
#define WHO_BLOCKED_FIGURES \
	(BIT(WHO_BLOCKED_NS) | BIT(WHO_SAMPLES) | BIT(WHO_HUNG_NS) | BIT(WHO_YOUNG_NS))

#define for_each_who_figure(figure, set) \
	for_each_member(enum who_figure, figure, set, NR_WHO_FIGURES)

/* What could not be seen. */
enum who_lack {
	LACKS_PROCESSES, /* those of other users, or all of them */
	LACKS_EXITS, /* what a task did between its last reading and its exit */
	LACKS_IO_STAT,
	LACKS_WAITS,
	NR_WHO_LACKS
};

/* As strcmp(), with NULL for an empty text. */
int compare_texts(const char *a, const char *b);
/* The figures that an entry of that kind can have. */
unsigned int who_figures(enum who_kind kind);
/* Is it the sum of those with no entry of their own? Each kind, disk and wait may have one. */
bool who_is_rest(const struct who *who);
/* The same figures as a part of the remainder. */
struct who who_as_rest(const struct who *who);
/* "postgres: checkpointer", or the name alone if there is no role. The caller frees it. */
char *process_title(const char *comm, const char *role);
/*
 * How many processes an entry adds up, or 0 if that is unknown. The number is exact if the range
 * includes the first I/O of each, and is otherwise a lower bound.
 */
uint64_t who_processes(const struct who *who);
/*
 * The dirtied bytes of an entry of @set, less those that were deleted before their writeback. The
 * kernel charges a cancellation to whoever deletes. So what a process cancels beyond its own writes
 * is taken from its children and siblings, as when gcc or rm deletes the output of cc1.
 */
uint64_t who_net_dirtied(const struct who_set *set, const struct who *who);

/* The entry into which who_add() would merge @who, or NULL. */
struct who *who_find(const struct who_set *set, const struct who *who);
/* Merge @who into its equal, or else add a copy. A sum knows the figures that both parts knew. */
struct who *who_add(struct who_set *set, const struct who *who);
void who_add_cover(struct who_set *set, const struct who_cover *cover);
void who_set_add(struct who_set *set, const struct who_set *other);
/* The same, but this leaves @other empty. */
void who_set_move(struct who_set *set, struct who_set *other);
/* Restore the order after entries were appended or renamed, and merge those that are now equal. */
void who_set_sort(struct who_set *set);

/*
 * The time that the entries of a kind cover, or 0 if nothing is known of them. Rates must be over
 * this time, and not over the interval: a reading that was held up covers several intervals.
 */
uint64_t who_span_ns(const struct who_set *set, enum who_kind kind, const char *host);
/* Add a notice for each thing that the set lacks and that is not yet in the mask @said. */
void who_say_lacks(const struct who_set *set, unsigned int *said, struct messages *messages);

/*
 * Returns a new set with the busiest of each kind, and the others added to the remainders. It has
 * up to @processes entries of processes, and of each other kind a number in proportion.
 */
struct who_set busiest_of(const struct who_set *set, size_t processes);
/* Once @set has more than @limit entries, cut it down to a fraction of that. */
void who_set_bound(struct who_set *set, size_t limit);

#endif
