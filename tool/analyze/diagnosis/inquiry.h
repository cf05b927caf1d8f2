/* SPDX-License-Identifier: GPL-2.0 */
/* An episode with the exact figures of its windows. Everything in a finding comes from these. */
#ifndef IOLAT_TOOL_DIAGNOSIS_INQUIRY_H
#define IOLAT_TOOL_DIAGNOSIS_INQUIRY_H

#include "diagnosis/episodes.h"
#include "diagnosis/findings.h"

struct inquiry {
	const struct timeline *timeline;
	const struct topology *topology;
	const struct episode *episode;
	struct finding *finding; /* which the steps below fill in */
	struct interval in[NR_WINDOWS]; /* zeroed if the window is empty */
	struct interval dirtying; /* DURING, and the time in which its pages were dirtied */
	/* The whole seconds that select DURING, as --from and --to. */
	uint64_t from_ns;
	uint64_t to_ns;
	bool coarse; /* DURING is merged with the time around it, which dilutes every change */
	const struct effect *felt; /* where applications felt it most */
	/* The slowest I/O of that op, if the outliers have it. */
	double slowest_ns;
	uint64_t slowest_at_ns; /* when it was submitted */
};

#define for_each_window(window) for (enum window(window) = 0; (window) < NR_WINDOWS; (window)++)

struct inquiry inquiry_read(const struct timeline *timeline, const struct episode *episode);
void inquiry_free(struct inquiry *inquiry);
/* Applications use the top of a stack. Does no layer above the effect's disk show the trouble? */
bool is_topmost(const struct inquiry *inquiry, const struct effect *effect);
/* For how long the disk held an I/O that did not complete during the episode, or 0. */
double stuck_ns(const struct inquiry *inquiry, const struct disk *disk);
/* The longest that an I/O of the disk's @ops took, or that any had been waiting. */
double longest_ns(const struct inquiry *inquiry, const struct disk *disk, unsigned int ops);

/*
 * The mean or the p99 that a finding gives, or NAN if a baseline has too few I/Os. It leaves out the
 * waits for io.max, unless that is the finding's cause.
 */
double time_in(const struct inquiry *inquiry, enum window window, const struct disk *disk,
	       enum iolat_op op, enum statistic_kind kind);

static inline struct work work_in(const struct inquiry *inquiry, enum window window,
				  const struct disk *disk, unsigned int ops)
{
	return work_of(&inquiry->in[window], disk, ops);
}

/* Find the shares and the cause. Returns the culprit's largest share, or NULL if there is none. */
const struct share *divide_time(const struct inquiry *inquiry);
/* Find the victims and the severity. Returns false if the episode is not even worth a notice. */
bool judge_harm(const struct inquiry *inquiry, const struct share *culprit);
/* The figure that shows an effect best, for all the I/O of its disk. */
struct victim time_of(const struct inquiry *inquiry, const struct effect *effect);
/* Write the sentences, with the evidence that they cite. */
void tell_story(const struct inquiry *inquiry, const struct share *culprit);
/* The sentences name at most this many victims. JSON has them all. */
#define MAX_VICTIMS 3
/* What people call a cgroup or another subject. It may be NULL. */
const char *name_of(struct finding *finding, const char *workload);
/* The allocated "/var/lib/postgresql (vg0-data)" for its disk, with all mount points or @mount. */
char *place_in_words(const struct finding *finding, const char *mount);
void quote_kernel(struct finding *finding, const struct topology *topology,
		  const struct facts *messages);
/* The allocated sentence on how the added time divides. */
char *shares_in_words(struct finding *finding);
void tell_advice(struct finding *finding);
/* Add the recordings and the range of the episode to a command. */
void append_source(char **command, const struct inquiry *inquiry);
/* Add the other times and devices at which the finding showed, once it has taken those in. */
void tell_extent(struct finding *finding);

#endif
