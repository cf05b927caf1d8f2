/* SPDX-License-Identifier: GPL-2.0 */
/* A heat map: a histogram for each stretch of time and each hue. axis.c cuts it into rows. */
#ifndef IOLAT_TOOL_ANALYSIS_HEAT_H
#define IOLAT_TOOL_ANALYSIS_HEAT_H

#include "model/host.h"
#include "analysis/selection.h"

enum axis_kind { AXIS_LATENCY, AXIS_SIZE, AXIS_OFFSET, AXIS_UTILIZATION, AXIS_CPU, NR_AXES };

struct axis_info {
	const char *name;
	unsigned int nr_buckets;
	const char *unit; /* what a cell counts */
	const char *title; /* NULL if it depends on the ops and the phase */
};

extern const struct axis_info axis_table[NR_AXES];

/* Do the cells count disks or CPUs by how busy they were, and not I/Os? */
static inline bool axis_is_busy(enum axis_kind kind)
{
	return kind == AXIS_UTILIZATION || kind == AXIS_CPU;
}

#define OFFSET_BUCKETS 128
#define UTILIZATION_BUCKETS 20
#define MAX_ROWS 130

/* A row consists of whole buckets, so no count is ever split between rows. */
struct axis_row {
	unsigned int first; /* its first bucket */
	unsigned int slot; /* the first character cell that it occupies on a terminal */
};

/*
 * Row 0 has what is below the axis, and the last row what is above it. Values
 * are in ns, bytes or percent.
 */
struct axis {
	enum axis_kind kind;
	uint64_t offset_unit; /* the bytes in a bucket of offsets */
	bool log;
	uint64_t low, high;
	struct axis_row rows[MAX_ROWS];
	unsigned int nr_rows;
	unsigned int nr_slots;
};

/* The lowest value that a bucket holds. */
uint64_t axis_edge(const struct axis *axis, unsigned int bucket);
/* Cut the buckets from @first up to @end into rows for at most @slots equal slots. */
void axis_divide(struct axis *axis, unsigned int first, unsigned int end, unsigned int slots);
/* A value's position, from 0 at the low end of the axis to 1 at the high end. */
double axis_place(const struct axis *axis, uint64_t value);
/* A row's height over that of the average row, by which its count is divided for shading. */
double axis_weight(const struct axis *axis, unsigned int row);
/* Add the counts to an array of rows. */
void axis_bin(const struct axis *axis, const struct hist *hist, uint64_t *counts);
/* Choose at most @room round values to label, and return their number. */
size_t axis_ticks(const struct axis *axis, uint64_t *ticks, size_t room);

enum hue_by { HUE_NONE, HUE_DEVICE, HUE_OP, HUE_HOST, NR_HUE_BY };
enum axis_scale { SCALE_USUAL, SCALE_LOG, SCALE_LINEAR };

/* When the hues run out, the remaining disks or hosts share the last one. */
#define MAX_HUES 12

struct heat_plan {
	enum axis_kind axis;
	enum hue_by by;
	enum axis_scale scale, shade;
	uint64_t min, max; /* 0 to fit the data */
	unsigned int ops;
	enum iolat_phase phase;
};

/* What a column's cells do not show, from the least to the gravest. */
enum mark {
	MARK_GAP, /* a part of the time was not recorded, or tracking was off */
	MARK_WAITED, /* waits were a real part of the latency, and are not drawn */
	MARK_STUCK,
	MARK_STOPPED,
	NR_MARKS
};

struct heat_column {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t span_ns;
	struct hist hues[MAX_HUES];
	uint64_t worst_ns; /* of the phase */
	const struct disk *worst_disk;
	unsigned int marks; /* BIT() of each */
	struct state state; /* the worst among the disks */
};

struct heat {
	struct heat_plan plan;
	struct axis axis;
	uint64_t step_ns; /* the span of a column of the usual width; the caller sets it */
	double peak; /* the density of the darkest cell */
	const char *hue_names[MAX_HUES]; /* not owned; NULL if the legend leaves it out */
	size_t nr_hues;
	struct heat_column *columns;
	size_t nr_columns;
	uint64_t threshold_ns; /* the lowest of the disks that are drawn, or NO_THRESHOLD */
	bool thresholds_differ;
	/* I/Os with no place on the axis. Signed, as one I/O's counts can straddle two intervals. */
	int64_t left_out;
};

/* What is drawn of one column. */
struct heat_cells {
	uint64_t counts[MAX_ROWS];
	uint8_t hue[MAX_ROWS]; /* the hue with the most I/Os in the cell */
	double density[MAX_ROWS]; /* the count that a cell of the usual size would have */
	uint64_t total;
};

struct heat heat_of(struct heat_plan plan);
/* Assign hues to the slowest disks first, so that a bad disk never gets the shared hue. */
void heat_rank_hues(struct heat *heat, const struct selection *layer);
/* Add a column of the devices that are selected in @layer. */
void heat_add(struct heat *heat, const struct interval *interval, const struct selection *layer);
/* Merge the column at @index with the next one. */
void heat_join(struct heat *heat, size_t index);
void heat_clear(struct heat *heat);

/*
 * Set the axis and the peak, by the plan or else to fit the columns. If @more_follow, they get
 * values that suit most disks instead.
 */
void heat_fit(struct heat *heat, unsigned int slots, bool more_follow);
void heat_cells(const struct heat *heat, const struct heat_column *column,
		struct heat_cells *cells);
/* A shade from 0 to 1. With logarithmic shading, a single I/O gets 0. */
double heat_shade(const struct heat *heat, double density);
/* The inverse of heat_shade(), for the legend. */
double heat_density(const struct heat *heat, double shade);

#endif
