// SPDX-License-Identifier: GPL-2.0
#include "test.h"

TEST(a_bound_never_holds_a_slower_sample)
{
	for (int round = 0; round < 100 * ROUNDS; round++) {
		uint64_t ns = random_ns(39), last = iolat_bucket_last_ns(iolat_time_bucket(ns));
		struct hist hist = {};

		add_time(&hist, ns, 1);
		if (ns)
			assert_int_equal(hist_count_within(&hist, ns - 1), 0);
		assert_int_equal(hist_count_within(&hist, last),
				 iolat_time_bucket(ns) < IOLAT_TIME_BUCKETS - 1);
		hist_free(&hist);
	}
}

TEST(a_time_lies_in_its_narrow_bucket)
{
	for (int round = 0; round < 1000 * ROUNDS; round++) {
		uint64_t ns = random_ns(37);
		unsigned int bucket = iolat_time_bucket(ns);
		uint64_t first = iolat_bucket_first_ns(bucket), last = iolat_bucket_last_ns(bucket);

		assert_in_range(ns, first, last);
		assert_true(last - first <= first / 16);
		assert_true(ns >> iolat_bucket_log2(bucket) == 1 || !ns);
	}
}

static int compare_u64(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

TEST(percentiles_match_the_sorted_samples)
{
	for (int round = 0; round < ROUNDS; round++) {
		size_t count = 1 + random_below(200);
		uint64_t samples[200], ns;
		struct hist hist = {};

		for (size_t i = 0; i < count; i++) {
			samples[i] = random_ns(37);
			add_time(&hist, samples[i], 1);
		}
		qsort(samples, count, sizeof(*samples), compare_u64);

		for (uint64_t percent = 1; percent < 100; percent++) {
			bool known = count * percent >= 100 && count * (100 - percent) >= 100;
			uint64_t exact = samples[(count * percent + 99) / 100 - 1];

			assert_int_equal(hist_percentile(&hist, percent * PERCENT, &ns), known);
			if (known)
				assert_in_range(ns, exact - exact / 32, exact + exact / 32);
		}
		hist_free(&hist);
	}
}

TEST(a_percentile_needs_a_sample_beyond_it)
{
	struct hist hist = {};
	uint64_t ns;

	assert_false(hist_percentile(&hist, 50 * PERCENT, &ns));
	add_time(&hist, 90000, 999);
	assert_false(hist_percentile(&hist, 999 * PERCENT / 10, &ns));
	add_time(&hist, NSEC_PER_SEC, 1);
	assert_true(hist_percentile(&hist, 999 * PERCENT / 10, &ns));
	assert_int_equal(ns, 88064);
	hist_free(&hist);
}

TEST(huge_counts_do_not_overflow_a_rank)
{
	struct hist hist = {};
	uint64_t ns;

	add_time(&hist, 1, UINT64_C(1) << 62);
	add_time(&hist, 2, UINT64_C(1) << 62);
	assert_true(hist_percentile(&hist, 50 * PERCENT, &ns));
	assert_int_equal(ns, 1);
	assert_true(hist_percentile(&hist, 50 * PERCENT + 1, &ns));
	assert_int_equal(ns, 2);
	hist_free(&hist);
}

TEST(the_last_bucket_has_no_end)
{
	struct hist hist = {};

	add_time(&hist, 300 * NSEC_PER_SEC, 1);
	assert_int_equal(hist_upper_bound(&hist, 300 * NSEC_PER_SEC), 300 * NSEC_PER_SEC);
	hist_free(&hist);
}
