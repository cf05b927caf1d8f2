/* SPDX-License-Identifier: GPL-2.0 */
/* Adding up and looking up the cgroups and processes that caused I/O. */
#ifndef IOLAT_TOOL_MODEL_WHO_SET_H
#define IOLAT_TOOL_MODEL_WHO_SET_H

#include "base/messages.h"
#include "model/who.h"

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
