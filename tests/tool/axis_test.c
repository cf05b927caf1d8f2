// SPDX-License-Identifier: GPL-2.0
#include "analysis/heat.h"
#include "test.h"

TEST(every_bucket_has_one_row_and_every_row_a_slot)
{
	for (int round = 0; round < 10 * ROUNDS; round++) {
		struct axis axis = { AXIS_LATENCY, .log = random_below(2) };
		unsigned int first = 1 + random_below(IOLAT_TIME_BUCKETS - 2);
		unsigned int end = first + 1 + random_below(IOLAT_TIME_BUCKETS - 1 - first);
		uint64_t counts[MAX_ROWS] = {}, ticks[8];
		struct hist each = {};

		axis_divide(&axis, first, end, 20 + random_below(200));
		for (unsigned int i = 0; i < IOLAT_TIME_BUCKETS; i++)
			hist_count(&each, i, 1);
		axis_bin(&axis, &each, counts);
		assert_int_equal(counts[0], first);
		assert_int_equal(counts[axis.nr_rows - 1], IOLAT_TIME_BUCKETS - end);
		for (unsigned int row = 1; row < axis.nr_rows - 1; row++) {
			assert_int_equal(counts[row],
					 axis.rows[row + 1].first - axis.rows[row].first);
			assert_true(counts[row] && axis.rows[row].slot < axis.rows[row + 1].slot);
		}
		for (size_t n = axis_ticks(&axis, ticks, ARRAY_SIZE(ticks)); n--;)
			assert_in_range(ticks[n], axis.low, axis.high);
		hist_free(&each);
	}
}
