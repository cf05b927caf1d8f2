/* SPDX-License-Identifier: GPL-2.0 */
/*
 * marks.c marks the columns in which a stack of disks may have had trouble, and episodes.c joins
 * those into episodes. holdups.c finds those in which a workload waited for something above the
 * block layer, so that every I/O may have been fast. Each episode may become a finding.
 */
#ifndef IOLAT_TOOL_DIAGNOSIS_EPISODES_H
#define IOLAT_TOOL_DIAGNOSIS_EPISODES_H

#include "diagnosis/timeline.h"

/* An episode, and the untroubled times with which it is compared. Each of those may be empty. */
enum window {
	DURING,
	BASELINE, /* up to five minutes before it, or else after it */
	JUST_BEFORE,
	JUST_AFTER, /* its catching up */
	NR_WINDOWS
};

/* An op of a disk that shows an episode's symptom. */
struct effect {
	const struct disk *disk;
	enum iolat_op op;
	struct excess excess;
	size_t place; /* of the disk in its stack */
};

struct episode {
	enum symptom symptom;
	const struct disk_list *stack;
	struct stretch window[NR_WINDOWS];
	struct effect *effects;
	size_t nr_effects;
	double marked_ns; /* for how much of its time the symptom showed */
	double run_ns; /* the longest that it showed without a pause */
	double worst_ns;
	struct column *worst_column;
	double harm; /* its seconds, each weighted by the doublings of latency; or a holdup's added time */
	enum wait wait; /* of a holdup, which has no effects and an empty stack */
	bool all_along; /* it was there for all of the time that is known */
	bool follows_hold; /* it began as a stop or a limit ended, and only made up for that */
	bool nested; /* its baseline lies inside another episode */
};

#define for_each_effect(pos, episode) for_each_item(pos, (episode)->effects, (episode)->nr_effects)

struct episodes {
	struct episode *list;
	size_t count;
};

/* Those that touch the range and the disks that the user asked about. The caller frees the arrays. */
struct episodes find_episodes(const struct timeline *timeline);
struct episodes find_holdups(const struct timeline *timeline);

/* A stack of disks, and a part of its timeline that is compared with itself. */
struct search {
	const struct timeline *timeline;
	const struct disk_list *stack;
	struct stretch scope;
	bool nested; /* the scope is a long episode, all of which counts as usual */
	struct spread (*usual)[IOLAT_NR_ALL_OPS]; /* by the disk's place in the stack, and by op */
	bool always_limited;
	struct episodes proposed;
};

/* Mark the columns, and fill in @usual, which the caller frees, and @always_limited. */
void mark_stack(struct search *search);

/* The columns before @during, or with a @step of 1 after it, that no episode of @symptoms has. */
struct stretch calm_beside(struct stretch during, int step, unsigned int symptoms, double most_ns);

#endif
