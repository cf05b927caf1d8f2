/* SPDX-License-Identifier: GPL-2.0 */
/* Sparse histograms, and the arithmetic on them. */
#ifndef IOLAT_TOOL_MODEL_HIST_H
#define IOLAT_TOOL_MODEL_HIST_H

#include "base/util.h"
#include "iolat.h"
#include "iolat_buckets.h"

/* A zeroed histogram is empty. Its buckets are sorted by index, and none has a count of 0. */
struct hist {
	struct iolat_bucket *buckets;
	size_t nr_buckets;
	uint64_t count;
	uint64_t sum_ns;
};

/* The longest time that a log2 bucket holds. */
static inline uint64_t log2_last_ns(unsigned int index)
{
	return (UINT64_C(2) << index) - 1;
}

void hist_free(struct hist *hist);
void hist_reserve(struct hist *hist, size_t nr_buckets);
/* Add @count to a bucket, in any order of index. */
void hist_count(struct hist *hist, unsigned int index, uint64_t count);
struct hist hist_copy(const struct hist *hist);
void hist_add(struct hist *hist, const struct hist *other);
void hist_subtract(struct hist *hist, const struct hist *earlier);

/* Returns 0 for an empty histogram, which the caller must not show as a mean. */
uint64_t hist_mean(const struct hist *hist);
/* These return false if there are too few samples for an answer. */
bool hist_percentile_bucket(const struct hist *hist, uint64_t percentile, unsigned int *index);
bool hist_percentile(const struct hist *hist, uint64_t percentile, uint64_t *ns);

/* The count in the buckets before @index, or in those that lie wholly at or below @ns. */
uint64_t hist_count_below(const struct hist *hist, unsigned long index);
uint64_t hist_count_within(const struct hist *hist, uint64_t ns);
/* The end of the highest bucket in use. The last bucket is unbounded, and gives @open_end_ns. */
uint64_t hist_upper_bound(const struct hist *hist, uint64_t open_end_ns);

#endif
