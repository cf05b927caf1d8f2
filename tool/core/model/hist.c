// SPDX-License-Identifier: GPL-2.0
#include "model/hist.h"

void hist_free(struct hist *hist)
{
	free(hist->buckets);
	*hist = (struct hist){};
}

/* Grow to a power of two, which is the capacity that APPEND() assumes. */
void hist_reserve(struct hist *hist, size_t nr_buckets)
{
	if (nr_buckets > hist->nr_buckets)
		hist->buckets = must(reallocarray(hist->buckets,
						  (size_t)2 << iolat_log2((nr_buckets - 1) | 1),
						  sizeof(*hist->buckets)));
}

struct hist hist_copy(const struct hist *hist)
{
	struct hist copy = { .count = hist->count, .sum_ns = hist->sum_ns };

	if (hist->nr_buckets) {
		hist_reserve(&copy, hist->nr_buckets);
		copy.nr_buckets = hist->nr_buckets;
		memcpy(copy.buckets, hist->buckets, copy.nr_buckets * sizeof(*copy.buckets));
	}
	return copy;
}

static size_t union_size(const struct hist *a, const struct hist *b)
{
	size_t i = 0, j = 0, both = 0;

	while (i < a->nr_buckets && j < b->nr_buckets) {
		unsigned int x = a->buckets[i].index, y = b->buckets[j].index;

		both += x == y;
		i += x <= y;
		j += y <= x;
	}
	return a->nr_buckets + b->nr_buckets - both;
}

/* The buckets are merged in place, from the highest index down. */
void hist_add(struct hist *hist, const struct hist *other)
{
	size_t mine = hist->nr_buckets, theirs = other->nr_buckets, out;

	hist->count += other->count;
	hist->sum_ns += other->sum_ns;
	if (!theirs)
		return;
	out = union_size(hist, other);
	hist_reserve(hist, out);
	hist->nr_buckets = out;
	while (theirs) {
		struct iolat_bucket bucket = other->buckets[theirs - 1];

		if (mine && hist->buckets[mine - 1].index > bucket.index) {
			bucket = hist->buckets[--mine];
		} else {
			theirs--;
			if (mine && hist->buckets[mine - 1].index == bucket.index)
				bucket.count += hist->buckets[--mine].count;
		}
		hist->buckets[--out] = bucket;
	}
}

void hist_count(struct hist *hist, unsigned int index, uint64_t count)
{
	struct iolat_bucket bucket = { index, count };

	/* Indexes nearly always ascend, and appending is much cheaper than inserting. */
	if (count && (!hist->nr_buckets || index > hist->buckets[hist->nr_buckets - 1].index)) {
		*APPEND(hist->buckets, hist->nr_buckets) = bucket;
		hist->count += count;
	} else if (count) {
		hist_add(hist, &(struct hist){ &bucket, 1, count });
	}
}

/* No count falls within a generation. A sum that has wrapped still gives the right difference. */
void hist_subtract(struct hist *hist, const struct hist *earlier)
{
	const struct iolat_bucket *theirs = earlier->buckets;
	size_t kept = 0, passed = 0;

	hist->sum_ns -= earlier->sum_ns;
	for (size_t i = 0; i < hist->nr_buckets; i++) {
		struct iolat_bucket bucket = hist->buckets[i];
		uint64_t taken = 0;

		while (passed < earlier->nr_buckets && theirs[passed].index < bucket.index)
			passed++;
		if (passed < earlier->nr_buckets && theirs[passed].index == bucket.index)
			taken = MIN(theirs[passed].count, bucket.count);
		bucket.count -= taken;
		hist->count -= taken;
		if (bucket.count)
			hist->buckets[kept++] = bucket;
	}
	hist->nr_buckets = kept;
}

uint64_t hist_mean(const struct hist *hist)
{
	return hist->count ? hist->sum_ns / hist->count : 0;
}

bool hist_percentile_bucket(const struct hist *hist, uint64_t percentile, unsigned int *index)
{
	const uint64_t whole = 100 * PERCENT;
	uint64_t rank = ((__uint128_t)hist->count * percentile + whole - 1) / whole;
	const struct iolat_bucket *bucket = hist->buckets;

	/*
	 * With no sample beyond it, p99 would only be the maximum under another
	 * name. Likewise p1 and the minimum.
	 */
	if (rank >= hist->count || (__uint128_t)hist->count * percentile < whole)
		return false;

	for (; rank > bucket->count; bucket++)
		rank -= bucket->count;
	*index = bucket->index;
	return true;
}

bool hist_percentile(const struct hist *hist, uint64_t percentile, uint64_t *ns)
{
	unsigned int index;

	if (!hist_percentile_bucket(hist, percentile, &index))
		return false;
	*ns = (iolat_bucket_first_ns(index) + iolat_bucket_first_ns(index + 1)) / 2;
	return true;
}

uint64_t hist_count_below(const struct hist *hist, unsigned long index)
{
	uint64_t count = 0;

	for (size_t i = 0; i < hist->nr_buckets && hist->buckets[i].index < index; i++)
		count += hist->buckets[i].count;
	return count;
}

uint64_t hist_count_within(const struct hist *hist, uint64_t ns)
{
	/* Find the first bucket that can hold a slower I/O. The last bucket always can. */
	return hist_count_below(hist, iolat_time_bucket(ns + (ns < UINT64_MAX)));
}

uint64_t hist_upper_bound(const struct hist *hist, uint64_t open_end_ns)
{
	unsigned int top;

	if (!hist->nr_buckets)
		return 0;
	top = hist->buckets[hist->nr_buckets - 1].index;
	if (top == IOLAT_TIME_BUCKETS - 1 && open_end_ns > iolat_bucket_last_ns(top))
		return open_end_ns;
	return iolat_bucket_last_ns(top);
}
