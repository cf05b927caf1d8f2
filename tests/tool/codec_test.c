// SPDX-License-Identifier: GPL-2.0
/* Samples as sections and as blobs. */
#include "model/merge.h"
#include "store/codec.h"
#include "test.h"

#define DEVICE 7
#define SPAN_NS NSEC_PER_SEC

static struct hist random_hist(unsigned int nr_buckets)
{
	struct hist hist = {};

	for (int n = random_below(40); n; n--)
		hist_count(&hist, random_below(nr_buckets), 1 + random_ns(50));
	hist.sum_ns = random_ns(60) * 4;
	return hist;
}

/*
 * The next functions give every member a value by position. So a new member of one of these
 * structures fails to compile here, until it is stored and compared, or listed as not stored.
 */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmissing-field-initializers"

static struct inflight random_inflight(void)
{
	bool has_gaps = random_below(2);
	uint32_t stuck = random_ns(4);

	return (struct inflight){ !has_gaps || stuck, random_below(2), random_ns(31), stuck,
				  random_ns(40),      has_gaps };
}

static struct waits random_waits(void)
{
	return (struct waits){ random_ns(20), random_ns(20), random_ns(20), random_ns(50) };
}

static struct op_stats random_op(enum iolat_op op)
{
	uint64_t bytes = random_below(2) ? UINT64_MAX : random_ns(62), threshold_ns = 0;
	struct op_stats stats = { bytes,	  random_ns(20),
				  random_ns(20),  random_ns(20),
				  threshold_ns,	  0,
				  { { 0 } },	  random_hist(IOLAT_SIZE_BUCKETS),
				  random_waits(), 0 };

	for_each_phase(phase, ALL_PHASES) {
		stats.time[phase] = random_hist(IOLAT_TIME_BUCKETS);
		hist_count(&stats.time[phase], IOLAT_TIME_BUCKETS - 1, random_below(2));
	}
	if (op == IOLAT_OP_FSYNC)
		op_keep(&stats, 0);
	stats.max_ns = hist_upper_bound(stats.time, NSEC_PER_HOUR + random_ns(40));
	stats.full_max_ns =
		hist_upper_bound(&stats.time[IOLAT_PHASE_FULL], NSEC_PER_HOUR + random_ns(40));
	return stats;
}

static struct state random_state(void)
{
	enum iolat_state kind = random_below(NR_ALL_STATES);

	return (struct state){ kind, kind ? random_ns(40) : 0 };
}

static struct op_stats random_row_stats(void)
{
	struct op_stats stats = {};

	for_each_counter(counter)
		*counter_in(counter, &stats) = counter->row_attribute ? random_ns(60) : 0;
	for_each_phase(phase, ROW_PHASES)
		stats.time[phase] = random_hist(IOLAT_LOG2_BUCKETS);
	return stats;
}

/* A title decides the key and the kind, as it does in real rows. */
static struct breakdown_row random_row(enum iolat_by by)
{
	static const char *const titles[] = { "/a \xc5\xbc", "(none)", "(other)", "gone", "4096" };
	static const uint64_t keys[] = { UINT64_MAX, 0, 0, 0, 4096 };
	unsigned int n = random_below(5);

	/* The disk, the members that describe the table, the span and the figures are not stored. */
	return (struct breakdown_row){ NULL,
				       xstrdup(titles[n]),
				       0,
				       0,
				       0,
				       0,
				       by,
				       random_below(2) << random_below(IOLAT_NR_OPS),
				       n % 4,
				       0,
				       keys[n],
				       random_below(2) * 2048,
				       n * 1000,
				       n * 7,
				       0,
				       0,
				       random_row_stats() };
}

static struct sample random_sample(void)
{
	/* The disk, the span and the members after the state are not stored. */
	struct sample sample = { NULL,
				 0,
				 random_ns(50),
				 random_below(2),
				 random_below(2),
				 random_inflight(),
				 { { 0 } },
				 { NULL, 0 },
				 random_state(),
				 ALL_FIGURES,
				 0,
				 0,
				 0,
				 0,
				 0,
				 0,
				 false,
				 false,
				 false,
				 0,
				 false };

	for_each_op(op, random_below(ALL_OPS + 1))
		sample.op[op] = random_op(op);
	for_each_breakdown(by, random_below(ALL_BREAKDOWNS + 1))
		*APPEND(sample.rows.rows, sample.rows.count) = random_row(by);
	return sample;
}

#pragma GCC diagnostic pop

/* Check that two histograms are equal, and then zero both. */
static void cancel_hists(struct hist *a, struct hist *b)
{
	assert_hist_equal(a, b);
	hist_free(a);
	hist_free(b);
}

/* This frees both samples. Once their pointers are gone, the numbers are compared as memory. */
static void assert_same_samples(struct sample *a, struct sample *b)
{
	assert_true(a->busy_ns == b->busy_ns && a->off == b->off && a->restarted == b->restarted);
	assert_true(a->inflight.known == b->inflight.known &&
		    a->inflight.stale == b->inflight.stale &&
		    a->inflight.has_gaps == b->inflight.has_gaps);
	assert_true(a->inflight.count == b->inflight.count &&
		    a->inflight.stuck == b->inflight.stuck &&
		    a->inflight.oldest_ns == b->inflight.oldest_ns);
	assert_true(a->state.kind == b->state.kind && a->state.ns == b->state.ns);
	for_each_op(op, ALL_OPS) {
		for_each_phase(phase, ALL_PHASES)
			cancel_hists(&a->op[op].time[phase], &b->op[op].time[phase]);
		cancel_hists(&a->op[op].size, &b->op[op].size);
	}
	assert_memory_equal(a->op, b->op, sizeof(a->op));

	rows_merge_titles(&a->rows);
	rows_merge_titles(&b->rows);
	assert_int_equal(a->rows.count, b->rows.count);
	for (size_t i = 0; i < a->rows.count; i++) {
		struct breakdown_row *x = &a->rows.rows[i], *y = &b->rows.rows[i];

		assert_string_equal(x->title, y->title);
		for_each_phase(phase, ALL_PHASES)
			cancel_hists(&x->stats.time[phase], &y->stats.time[phase]);
		assert_memory_equal(&x->generation, &y->generation,
				    sizeof(*x) - offsetof(struct breakdown_row, generation));
	}
	sample_free(a);
	sample_free(b);
}

static struct blob blob_of(const struct sample *sample)
{
	struct sections sections = sample_to_sections(sample);
	struct blob blob = sections_encode(&sections);

	blob_seal(&blob, DEVICE, SPAN_NS);
	sections_free(&sections);
	return blob;
}

static bool decodes(const struct blob *blob, size_t size, uint64_t device, uint64_t span_ns)
{
	struct sections sections = {};
	bool whole = blob_decode(blob->bytes, size, device, span_ns, &sections);

	sections_free(&sections);
	return whole;
}

TEST(every_field_of_a_sample_comes_back_from_its_blob)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct sample in = random_sample(), out = { .figures = ALL_FIGURES };
		struct blob blob = blob_of(&in);
		struct sections sections = {};

		assert_true(blob_decode(blob.bytes, blob.size, DEVICE, SPAN_NS, &sections));
		assert_true(sample_from_sections(&sections, &out));
		assert_false(sections_have_unknown(&sections));
		assert_same_samples(&in, &out);
		sections_free(&sections);
		free(blob.bytes);
	}
}

/* Rollup merges sections, and a reader merges samples. A range must read the same either way. */
TEST(sections_merge_as_samples_do)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct sample expected = {}, merged = { .figures = ALL_FIGURES };
		struct sections sum = {};

		for (int n = 0; n < 3; n++) {
			struct sample sample = random_sample();
			struct sections sections = sample_to_sections(&sample);

			sample_add(&expected, &sample);
			sections_add(&sum, &sections);
			sections_free(&sections);
			sample_free(&sample);
		}
		assert_true(sample_from_sections(&sum, &merged));
		assert_same_samples(&expected, &merged);
		sections_free(&sum);
	}
}

TEST(a_blob_that_is_cut_short_changed_or_misplaced_is_refused)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct sample sample = random_sample();
		struct blob blob = blob_of(&sample);

		assert_false(decodes(&blob, random_below(blob.size), DEVICE, SPAN_NS));
		assert_false(decodes(&blob, blob.size, DEVICE + 1, SPAN_NS));
		assert_false(decodes(&blob, blob.size, DEVICE, SPAN_NS + 1));
		/* Every other flip is in the header, where it could make the blob pass for format 1. */
		blob.bytes[random_below(round % 2 ? blob.size : 6)] ^= 1 << random_below(8);
		assert_false(decodes(&blob, blob.size, DEVICE, SPAN_NS));
		sample_free(&sample);
		free(blob.bytes);
	}
}

TEST(unknown_sections_and_fields_are_skipped_and_noticed)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct sample in = random_sample(), out = { .figures = ALL_FIGURES };
		struct sections sections = sample_to_sections(&in);
		struct section *section = &sections.list[random_below(sections.count)];
		struct section_id id = section->id;
		struct field field = { TAG(round % NR_MERGE_RULES, 99), 5, 1, random_hist(9999) };

		/* The field goes into a known section, one of a new op or breakdown, or a new type. */
		id.numbers[0] += round % 3 == 1 ? 40 : 0;
		id.type += round % 3 == 2 ? 40 : 0;
		section_add(sections_get(&sections, &id), &field);
		assert_true(sample_from_sections(&sections, &out));
		assert_true(sections_have_unknown(&sections));
		assert_same_samples(&in, &out);
		sections_free(&sections);
		hist_free(&field.hist);
	}
}

TEST(a_bucket_that_is_out_of_range_is_damage)
{
	struct sample in = {}, out = {};
	struct sections sections;

	hist_count(&in.op[IOLAT_OP_READ].size, IOLAT_SIZE_BUCKETS, 1);
	sections = sample_to_sections(&in);
	assert_false(sample_from_sections(&sections, &out));
	sections_free(&sections);
	sample_free(&in);
	sample_free(&out);
}

TEST(io_that_did_not_wait_costs_no_bytes)
{
	struct disk disk = { .phases = REQUEST_PHASES };
	struct sample sample = idle_sample(&disk);
	struct blob with, without;

	sample.figures = ALL_FIGURES;
	for (int i = 0; i < 100; i++)
		add_io(&sample, i % 2, random_ns(28), 1 + random_ns(10));
	with = blob_of(&sample);
	sample_keep(&sample, 0);
	without = blob_of(&sample);
	assert_int_equal(with.size, without.size);
	free(with.bytes);
	free(without.bytes);
	sample_free(&sample);
}

TEST(a_difference_that_does_not_fit_its_total_is_damage)
{
	struct sample in = { .figures = HAS_WAITS }, out = in;
	struct sections sections;
	struct field total;

	hist_count(&in.op[IOLAT_OP_READ].time[IOLAT_PHASE_TOTAL], 100, 5);
	sections = sample_to_sections(&in);
	total = section_take(&sections.list[1], TAG(MERGE_HIST, 1));
	assert_int_equal(total.hist.count, 5);
	assert_false(sample_from_sections(&sections, &out));
	hist_free(&total.hist);
	sections_free(&sections);
	sample_free(&in);
	sample_free(&out);
}

/* In format 1, an idle sample is its flags and then a 0 for every other number. */
TEST(a_format_1_sample_is_read_unless_it_is_cut_short)
{
	struct bit_writer w = {};
	struct sample sample = {};

	put_number(&w, 1 | 4);
	for (int i = 0; i < 4 + FORMAT_1_OPS * (5 + 2 * (FORMAT_1_PHASES + 1)) + 1; i++)
		put_number(&w, 0);
	assert_true(format1_decode(w.blob.bytes, w.blob.size, &sample));
	assert_true(sample.off && sample.inflight.known && sample_is_idle(&sample, ANY_ACTIVITY));
	for (size_t size = 0; size <= w.blob.size; size++)
		assert_int_equal(decodes(&w.blob, size, DEVICE, SPAN_NS), size == w.blob.size);
	assert_false(decodes(&w.blob, w.blob.size, HOST_DEVICE, SPAN_NS));
	free(w.blob.bytes);
}

TEST(a_process_with_an_empty_name_keeps_it)
{
	struct breakdown_row row = {
		.title = "", .by = IOLAT_BY_PROCESS, .key = 1 << 30, .pid = 7, .stats.untimed = 1
	};
	struct sample in = random_sample(), out = { .figures = ALL_FIGURES };
	struct sections sections = {};
	struct blob blob;

	rows_free(&in.rows);
	rows_append_copy(&in.rows, &row);
	blob = blob_of(&in);
	assert_true(blob_decode(blob.bytes, blob.size, DEVICE, SPAN_NS, &sections));
	assert_true(sample_from_sections(&sections, &out));
	assert_string_equal(out.rows.rows->title, "");
	sample_free(&in);
	sample_free(&out);
	sections_free(&sections);
	free(blob.bytes);
}
