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
	bool coarse; /* DURING is merged with the time around it, which dilutes every change */
	const struct effect *felt; /* where applications felt it most; NULL for a holdup */
	double slowest_ns; /* the slowest I/O of that op, if the outliers have it */
};

#define for_each_window(window) for (enum window(window) = 0; (window) < NR_WINDOWS; (window)++)

/* This also starts @finding, with its times and its disks. */
struct inquiry inquiry_read(const struct timeline *timeline, const struct episode *episode,
			    struct finding *finding);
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

static inline struct spread spread_in(const struct inquiry *inquiry, enum window window,
				      const struct disk *disk, unsigned int ops)
{
	return stretch_sum(inquiry->episode->window[window], disk, ops);
}

static inline double window_ns(const struct inquiry *inquiry, enum window window)
{
	return stretch_ns(inquiry->episode->window[window]);
}

/* Find the shares and the culprit of an episode of the block layer. */
void divide_time(const struct inquiry *inquiry);
/* Find its victims and its severity. Returns false if it is not even worth a notice. */
bool judge_harm(const struct inquiry *inquiry);
/* The figure that shows an effect best, for all the I/O of its disk. */
struct victim time_of(const struct inquiry *inquiry, const struct effect *effect);

/* Blocked time measures the harm of any finding. It is all that shows a holdup. */

/* Find the shares, the culprit and the victims. Returns false if that leaves no finding. */
bool judge_holdup(const struct inquiry *inquiry);
/*
 * Move to a new writer's shares the part of @rest, a slow fsync's, that was spent behind it. Returns
 * the further part in which the calls of others waited for block I/O that had become slower.
 */
double divide_by_samples(const struct inquiry *inquiry, const struct disk *disk,
			 struct share *rest);
/* For an episode of the block layer: measure its victims, and add those that only samples show. */
void add_blocked_harm(const struct inquiry *inquiry);
/* A cgroup's own WHO_READ_BYTES or WHO_REFAULT_BYTES for each second, on all disks together. */
double cgroup_bytes(const struct inquiry *inquiry, enum window window, const char *cgroup,
		    enum who_figure figure);

/*
 * Of a trouble that shows on both sides of the block layer, the side of its cause gets the finding.
 * Returns false if @holdup is only an effect of one of @findings. Otherwise it drops its own effects.
 */
bool prevails(struct findings *findings, const struct topology *topology,
	      const struct finding *holdup);
/* Sort the findings, and merge those of one cause. The worse of two stays, with its figures. */
void merge_all(struct findings *findings);

/* Write the sentences, with the evidence that they cite. */
void tell_story(const struct inquiry *inquiry);
/* Add the other times and devices at which the finding showed, once it has taken those in. */
void tell_extent(struct finding *finding);
void quote_kernel(struct finding *finding, const struct topology *topology,
		  const struct facts *messages);
/* Count the disks in use, and say what the source did not measure in its @whole range. */
void tell_blind_spots(struct findings *findings, const struct timeline *timeline,
		      const struct interval *whole);

#endif
