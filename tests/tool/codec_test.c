// SPDX-License-Identifier: GPL-2.0
#include "store/codec.h"
#include "test.h"

static void fill_hist(struct hist *hist, unsigned int nr_buckets)
{
	for (int n = random_below(40); n; n--)
		hist_count(hist, random_below(nr_buckets), 1 + random_ns(56));
	hist->sum_ns = random_ns(62) * 4;
}

static struct sample random_sample(void)
{
	struct sample sample = {
		.busy_ns = random_ns(30) * NSEC_PER_MSEC,
		.off = random_below(2),
		.inflight = { random_below(2), random_below(2), random_ns(31), random_ns(9),
			      random_ns(40) },
	};

	for_each_op(op, random_below(ALL_OPS + 1)) {
		sample.op[op].bytes = random_below(2) ? UINT64_MAX : random_ns(62);
		sample.op[op].outliers = random_ns(20);
		for (int phase = 0; phase < IOLAT_NR_PHASES; phase++)
			fill_hist(&sample.op[op].time[phase], IOLAT_TIME_BUCKETS);
		fill_hist(&sample.op[op].size, IOLAT_SIZE_BUCKETS);
		sample.op[op].max_ns = hist_upper_bound(sample.op[op].time, NSEC_PER_HOUR);
	}
	for (int n = random_below(3); n; n--) {
		struct breakdown_row *row = APPEND(sample.rows.rows, sample.rows.count);

		*row = (struct breakdown_row){ .title = xstrdup("/a \xff"), .key = random_ns(62) };
		fill_hist(&row->total, IOLAT_LOG2_BUCKETS);
	}
	return sample;
}

TEST(a_sample_comes_back_from_its_blob)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct sample in = random_sample(), out = {};
		struct blob blob = sample_encode(&in);

		assert_true(sample_decode(blob.bytes, blob.size, &out));
		assert_true(in.busy_ns == out.busy_ns && in.off == out.off &&
			    in.inflight.oldest_ns == out.inflight.oldest_ns);
		for_each_op(op, ALL_OPS) {
			assert_memory_equal(&in.op[op], &out.op[op],
					    offsetof(struct op_stats, time));
			for (int phase = 0; phase < IOLAT_NR_PHASES; phase++)
				assert_hist_equal(&in.op[op].time[phase], &out.op[op].time[phase]);
			assert_hist_equal(&in.op[op].size, &out.op[op].size);
		}
		assert_int_equal(in.rows.count, out.rows.count);
		for (size_t i = 0; i < in.rows.count; i++) {
			assert_string_equal(in.rows.rows[i].title, out.rows.rows[i].title);
			assert_hist_equal(&in.rows.rows[i].total, &out.rows.rows[i].total);
		}
		sample_free(&in);
		sample_free(&out);
		free(blob.bytes);
	}
}

/* A flipped bit can give another valid sample. The sanitizers watch the reading of it. */
TEST(a_blob_that_is_cut_short_is_refused)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct sample in = random_sample(), cut = {}, flipped = {};
		struct blob blob = sample_encode(&in);

		assert_false(sample_decode(blob.bytes, random_below(blob.size), &cut));
		blob.bytes[random_below(blob.size)] ^= 1 << random_below(8);
		sample_decode(blob.bytes, blob.size, &flipped);
		sample_free(&in);
		sample_free(&cut);
		sample_free(&flipped);
		free(blob.bytes);
	}
}
