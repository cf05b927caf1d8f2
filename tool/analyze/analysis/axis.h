/* SPDX-License-Identifier: GPL-2.0 */
/* The value axis of a heat map, and how it is cut into rows. */
#ifndef IOLAT_TOOL_ANALYSIS_AXIS_H
#define IOLAT_TOOL_ANALYSIS_AXIS_H

#include "model/hist.h"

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
	struct axis_row rows[MAX_ROWS];
	unsigned int nr_rows;
	unsigned int nr_slots;
};

/* The lowest value that a bucket holds. */
uint64_t axis_edge(const struct axis *axis, unsigned int bucket);
/* Cut the buckets from @first up to @end into rows for at most @slots equal slots. */
void axis_divide(struct axis *axis, unsigned int first, unsigned int end, unsigned int slots);
uint64_t axis_low(const struct axis *axis);
uint64_t axis_high(const struct axis *axis);
/* A value's position, from 0 at the low end of the axis to 1 at the high end. */
double axis_place(const struct axis *axis, double value);
/* A row's height over that of the average row, by which its count is divided for shading. */
double axis_weight(const struct axis *axis, unsigned int row);
/* Add the counts to an array of rows. */
void axis_bin(const struct axis *axis, const struct hist *hist, uint64_t *counts);
/* Choose at most @room round values to label, and return their number. */
size_t axis_ticks(const struct axis *axis, uint64_t *ticks, size_t room);

#endif
