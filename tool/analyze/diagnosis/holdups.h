/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Time that tasks were blocked. It measures the harm of any finding. A holdup is an episode in which
 * a workload waited for something above the block layer, so that every I/O may have been fast.
 * holdups.c finds them, blocked_harm.c judges them, and blocked_story.c tells of them.
 */
#ifndef IOLAT_TOOL_DIAGNOSIS_HOLDUPS_H
#define IOLAT_TOOL_DIAGNOSIS_HOLDUPS_H

#include "diagnosis/inquiry.h"

struct holdup {
	struct stretch window[NR_WINDOWS];
	enum wait wait;
	double added_ns;
};

struct holdups {
	struct holdup *list; /* largest first; __autofree frees it */
	size_t count;
};

/* Those that touch the range that the user asked about. */
struct holdups find_holdups(const struct timeline *timeline);

/* Find the cause, the shares and the victims. Returns false if that leaves no finding. */
bool judge_holdup(const struct inquiry *inquiry, enum wait wait);
/* Move to a new writer's shares the part of @rest, a slow fsync's, that was spent behind it. */
void divide_by_samples(const struct inquiry *inquiry, const struct disk *disk, struct share *rest);
/* For an episode of the block layer: measure its victims, and add those that only samples show. */
void add_blocked_harm(const struct inquiry *inquiry, const struct share *culprit);

/* The bytes per second that a cgroup read again after reclaim had taken them. */
double refault_rate(const struct inquiry *inquiry, enum window window, const char *cgroup);

void tell_holdup(const struct inquiry *inquiry, enum wait wait);
/* Say for how long the victims were blocked, and on which files they and the culprit waited. */
void tell_blocked(struct finding *finding);

#endif
