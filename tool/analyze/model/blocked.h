/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What tasks waited for. A sample of a task in uninterruptible sleep stands for the time since the
 * sample before. The entries are part of a who_set, and this adds them up in different ways.
 */
#ifndef IOLAT_TOOL_MODEL_BLOCKED_H
#define IOLAT_TOOL_MODEL_BLOCKED_H

#include "base/extras.h"
#include "model/who.h"

#define BLOCKED_NEEDS \
	"root in the host's PID namespace, a kernel with /proc/PID/stack, and this release's module"

/* These numbers are in recordings. */
enum wait {
	WAIT_OTHER,
	WAIT_READ,
	WAIT_DIRECT,
	WAIT_WRITEBACK,
	WAIT_JOURNAL,
	WAIT_DIRTY_THROTTLE,
	WAIT_FROZEN,
	WAIT_LOCK,
	WAIT_ADMIT,
	WAIT_MEMORY,
	WAIT_REMOTE,
	NR_WAITS
};

#define for_each_wait(each, set) for_each_member(enum wait, each, set, NR_WAITS)

/* The waits of another kind need have nothing to do with storage. */
#define STORAGE_WAITS (BIT(NR_WAITS) - 1 - BIT(WAIT_OTHER))

struct wait_info {
	const char *name;
	const char *words; /* after "blocked" */
};

extern const struct wait_info wait_table[NR_WAITS];

/* What tells the sums apart, besides their host. */
#define BY_WAIT BIT(0) /* and by function */
#define BY_FILE BIT(1) /* and by mount */
#define BY_WORKLOAD BIT(2) /* which is a cgroup, and a name and role of processes */

/* Which entries to add up. */
struct blocked_filter {
	enum who_kind kind;
	unsigned int waits;
	/* If this is set, it has the last word. */
	bool (*wants)(const struct who *who, const void *data);
	const void *data;
};

struct blocked_sum {
	const struct who *most; /* the largest entry of the workload that waited most */
	double ns;
	double hung_ns;
	double young_ns;
	double samples;
};

/* __autofree frees it. It borrows from the set. */
struct blocked_sums {
	struct blocked_sum *list; /* largest first */
	size_t count;
};

/* Was that kind of entry sampled on any host? */
bool has_blocked(const struct who_set *set, enum who_kind kind);
struct blocked_sums blocked_sums(const struct who_set *set, struct blocked_filter filter,
				 unsigned int by);
/* One sum of them all, which is zeroed if there are none. The filter must keep to one host. */
struct blocked_sum blocked_total(const struct who_set *set, struct blocked_filter filter);

#endif
