/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The histograms of one host's disks, over a source's range and the time around it. Columns are as
 * fine as was recorded where something changes, and coarser elsewhere if the range is long. A spread
 * is the distribution of one op's times, and spread.c tests whether one is slower than another.
 */
#ifndef IOLAT_TOOL_DIAGNOSIS_TIMELINE_H
#define IOLAT_TOOL_DIAGNOSIS_TIMELINE_H

#include "diagnosis/findings.h"
#include "diagnosis/model.h"

/* Four bins for each power of two are fine enough to see a doubling. */
#define BUCKETS_PER_BIN 4
#define TIME_BINS (IOLAT_TIME_BUCKETS / BUCKETS_PER_BIN)

/* The first slots are the bins of times. Every slot but the last is a sum. */
enum {
	SLOT_SIZES = TIME_BINS,
	SLOT_NS = SLOT_SIZES + IOLAT_SIZE_BUCKETS,
	SLOT_BYTES,
	SLOT_LIMITED_NS,
	SLOT_WORST_NS,
	NR_SLOTS
};

struct spread {
	double count;
	double slot[NR_SLOTS];
};

/* How a spread exceeds a baseline. All but @surprise leave out I/O that is larger than usual. */
struct excess {
	double count;
	double mean_ns;
	double mean_ratio;
	double worst_ns;
	double tail_ns; /* if only the tail is slow, the time at which that tail begins */
	double surprise; /* the log-likelihood ratio against chance; 0 if nothing is slow */
	bool has_tail; /* about 1% or more is slow, though that may be chance */
	bool stalled; /* the slowest I/O stands out by itself */
};

/* Add the I/O of an op, with @time as its times. */
void spread_add_op(struct spread *sum, const struct op_stats *stats, const struct hist *time);
void spread_add_slot(struct spread *spread, unsigned int slot, double value);
void spread_add(struct spread *sum, const struct spread *other);
double spread_quantile(const struct spread *spread, double share);
double spread_count_above(const struct spread *spread, double ns);
/* Is the mean or the p99 of @now over @factor times that of @usual? */
struct excess spread_excess(const struct spread *now, const struct spread *usual, double factor);
/* The same for the I/Os of @now that are no larger than those of @usual. */
struct excess like_for_like(const struct spread *now, const struct spread *usual, double factor);

static inline double spread_mean(const struct spread *spread)
{
	return ratio(spread->slot[SLOT_NS], spread->count);
}

/* One disk in one column. */
struct point {
	const struct disk *disk;
	struct cell *cells; /* the slots of its spreads that are not 0 */
	float waiting_ns; /* the age of the oldest I/O in flight, or of the disk's state */
	float held_ns; /* the longest full time, if any I/O waited for io.max */
	uint16_t nr_cells;
	uint16_t ops : 5; /* those that completed */
	uint16_t failed : 4; /* those that had errors */
	uint16_t symptoms : 7; /* those that show without a baseline; a slow point is a stuck one */
};

/* A workload that was always blocked shows a hang only in the part that is hung. */
enum measure { ALL_SLEEPS, HUNG_SLEEPS, NR_MEASURES };

/* One workload's time in one wait. */
struct blocked_cell {
	uint32_t workload; /* a hash of its names */
	uint32_t wait;
	uint32_t column; /* its place in the timeline, during the search */
	float ns[NR_MEASURES];
};

/* What a search for episodes notes about a column. Each search begins with clear_marks(). */
struct column_mark {
	bool in_scope;
	bool faint; /* it has slow I/O that proves nothing by itself */
	unsigned int symptoms;
	unsigned int taken; /* the symptoms of the episodes that have this column */
	double slowdown; /* how many times the usual mean the slowest op took */
	double worst_ns; /* the longest that an I/O took or had waited, apart from io.max */
	double blocked_ns; /* in the search for holdups, one workload's time in one wait */
	uint64_t since_ns[NR_SYMPTOMS]; /* when the wait that shows the symptom began */
};

struct column {
	uint64_t start_ns;
	uint64_t end_ns;
	struct point *points; /* of the disks that were not idle, by their index */
	size_t nr_points;
	struct blocked_cell *blocked; /* of the waits that can have a cause above the block layer */
	size_t nr_blocked;
	double sampled_ns; /* for how long blocked tasks were sampled */
	size_t nr_samples; /* what it costs to read one of its intervals */
	double interest; /* by how many doublings it differs from its neighbours */
	bool cumulative; /* it is all that came before a live range, and serves only as a baseline */
	struct column_mark mark;
};

/* The columns from @first up to @end, which is not included. A zeroed stretch is empty. */
struct stretch {
	struct column *first;
	struct column *end;
};

#define for_each_column(pos, stretch) \
	for (struct column * (pos) = (stretch).first; (pos) < (stretch).end; (pos)++)

struct timeline {
	struct source *source;
	const struct topology *topology;
	const struct disk *host; /* any disk of the host */
	struct column *columns; /* in order of time, with a zeroed one at each end to stop a walk */
	size_t count;
	struct stretch all; /* the columns between those two */
	struct stretch asked; /* the columns of the range that the user asked about */
	uint64_t coarse_ns; /* how much of the range is in columns that could have been finer */
};

/* Fill in the fields from @host on. The source has @nr_hosts hosts, and must be able to revisit. */
void timeline_read(struct timeline *timeline, const struct disk *host, size_t nr_hosts);
void timeline_free(struct timeline *timeline);
void clear_marks(const struct timeline *timeline, struct stretch scope);
/* Is the disk selected, or beneath one that is? */
bool asks_for(const struct timeline *timeline, const struct disk *disk);

/* A disk that was idle has an empty point. */
const struct point *point_at(const struct column *column, const struct disk *disk);
/* The symptoms, the failed ops and the longest wait of any of the disk's points in a stretch. */
struct point stretch_any(struct stretch stretch, const struct disk *disk);
/* The sum of the disk's @ops over a stretch. Its times leave out the waits for io.max. */
struct spread stretch_sum(struct stretch stretch, const struct disk *disk, unsigned int ops);
/* The value of a gauge that a @share of the columns lie below, or NAN if no column has one. */
enum gauge { GAUGE_IOPS, GAUGE_BANDWIDTH, GAUGE_LIMITED, GAUGE_MEAN, GAUGE_MEDIAN };
double stretch_quantile(struct stretch stretch, const struct disk *disk, unsigned int ops,
			enum gauge gauge, double share);
double stretch_ns(struct stretch stretch);

static inline struct stretch only(struct column *column)
{
	return (struct stretch){ column, column + 1 };
}

/* Extend @stretch, which may be empty, so that it includes @other. */
static inline void extend(struct stretch *stretch, struct stretch other)
{
	stretch->first = MIN(stretch->first ?: other.first, other.first);
	stretch->end = MAX(stretch->end ?: other.end, other.end);
}

static inline bool overlaps(struct stretch a, struct stretch b)
{
	return a.end && b.end && a.first < b.end && b.first < a.end;
}

#endif
