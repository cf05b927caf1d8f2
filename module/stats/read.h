/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_READ_H
#define _IOLAT_READ_H

#include <linux/string.h>

#include "stats/counters.h"

/* A reader's copy of a histogram of times. Only the rows that have counts are written or read. */
struct iolat_hist {
	u64 sum_ns;
	unsigned long rows; /* a bit for each row of @bucket that is initialized */
	u64 bucket[IOLAT_TIME_ROWS][IOLAT_STEPS];
};

static inline void iolat_hist_init(struct iolat_hist *hist)
{
	hist->sum_ns = 0;
	hist->rows = 0;
}

/* Returns the buckets of a row, to add to. */
static inline u64 *iolat_hist_row(struct iolat_hist *hist, unsigned int row)
{
	if (!(hist->rows & BIT(row)))
		memset(hist->bucket[row], 0, sizeof(hist->bucket[row]));
	hist->rows |= BIT(row);
	return hist->bucket[row];
}

static inline u64 iolat_hist_bucket(const struct iolat_hist *hist, unsigned int index)
{
	unsigned int row = index / IOLAT_STEPS;

	return hist->rows & BIT(row) ? hist->bucket[row][index % IOLAT_STEPS] : 0;
}

static inline u64 iolat_hist_count(const struct iolat_hist *hist)
{
	unsigned int row, i;
	unsigned long left;
	u64 count = 0;

	iolat_for_each_row(row, hist->rows, left)
		for (i = 0; i < IOLAT_STEPS; i++)
			count += hist->bucket[row][i];
	return count;
}

/* The count of I/Os is the sum of the total's buckets, so the two always agree. */
struct iolat_totals {
	u64 sum[IOLAT_NR_SUMS];
	struct iolat_hist time[IOLAT_NR_ALL_PHASES];
};

/* Read what @cpus have counted, and the shared counters if asked. This may sleep. */
void iolat_op_read_part(struct iolat_op_counters *op, bool with_shared, const struct cpumask *cpus,
			struct iolat_totals *totals, struct iolat_block_totals *scratch);

static inline void iolat_op_read(struct iolat_op_counters *op, struct iolat_totals *totals,
				 struct iolat_block_totals *scratch)
{
	/* A CPU that is offline now still holds what it counted. */
	iolat_op_read_part(op, true, cpu_possible_mask, totals, scratch);
}

#endif /* _IOLAT_READ_H */
