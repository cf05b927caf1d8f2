// SPDX-License-Identifier: GPL-2.0
#include "analysis/ranking.h"
#include "model/merge.h"
#include "test.h"

static const struct disk disk = { .label = "sda" };

static void add_row(struct rows *rows, uint64_t generation, uint64_t key, unsigned int log2,
		    uint64_t count)
{
	struct breakdown_row *row = APPEND(rows->rows, rows->count);

	*row = (struct breakdown_row){ &disk, .generation = generation, .key = key,
				       .stats.bytes = 512 * count };
	hist_count(&row->stats.time[IOLAT_PHASE_TOTAL], log2, count);
}

TEST(rows_subtract_only_within_their_table)
{
	static const uint64_t counts[] = { 3, 5, 4 };
	struct rows before = {}, now = {}, delta;

	add_row(&before, 1, 9, 10, 50);
	add_row(&before, 1, 7, 10, 40);
	add_row(&before, 2, 7, 10, 1000);
	add_row(&now, 1, 7, 10, 43);
	add_row(&now, 1, 8, 10, 5);
	add_row(&now, 1, 9, 10, 50);
	add_row(&now, 3, 7, 10, 4);

	delta = rows_delta(&before, &now);
	assert_int_equal(delta.count, 3);
	for (int i = 0; i < 3; i++) {
		assert_int_equal(delta.rows[i].stats.time[IOLAT_PHASE_TOTAL].count, counts[i]);
		assert_int_equal(delta.rows[i].stats.bytes, 512 * counts[i]);
	}
	rows_free(&before);
	rows_free(&now);
	rows_free(&delta);
}

TEST(a_rows_percentile_is_an_upper_bound)
{
	struct rows rows = {};
	uint64_t ns;

	add_row(&rows, 1, 1, 10, 100);
	assert_true(
		row_percentile_bound(&rows.rows->stats.time[IOLAT_PHASE_TOTAL], 99 * PERCENT, &ns));
	assert_int_equal(ns, 2047);
	rows_free(&rows);
}

static void add_gone(struct rows *rows, uint64_t count)
{
	add_row(rows, 1, 0, 10, count);
	rows->rows[rows->count - 1].kind = ROW_GONE;
}

TEST(a_reused_row_takes_only_its_unseen_io_to_gone)
{
	for (uint64_t earlier = 0; earlier <= 1000; earlier += 1000) {
		struct rows before = {}, now = {}, delta;

		if (earlier)
			add_gone(&before, earlier);
		add_row(&before, 1, 7, 10, 40);
		add_row(&before, 1, 8, 10, 50);
		add_row(&before, 1, 9, 10, 60);
		/* Keys 7 and 8 did 3 more and lost their rows. Key 8 has a row again. */
		add_gone(&now, earlier + 93);
		add_row(&now, 1, 8, 10, 2);
		now.rows[1].serial = 1;
		add_row(&now, 1, 9, 10, 60);

		delta = rows_delta(&before, &now);
		assert_int_equal(delta.count, 2);
		assert_true(delta.rows[0].key == 8 && delta.rows[0].stats.bytes == 2 * 512);
		assert_true(delta.rows[1].kind == ROW_GONE && delta.rows[1].stats.bytes == 3 * 512);
		assert_int_equal(delta.rows[1].stats.time[IOLAT_PHASE_TOTAL].count, 3);
		rows_free(&before);
		rows_free(&now);
		rows_free(&delta);
	}
}

TEST(a_row_has_waits_only_if_both_readings_do)
{
	for (unsigned int figures = 0; figures <= HAS_WAITS; figures++) {
		struct rows before = {}, now = {}, delta;

		add_row(&before, 1, 7, 10, 40);
		add_row(&now, 1, 7, 10, 43);
		before.rows->figures = HAS_WAITS;
		hist_count(&before.rows->stats.time[IOLAT_PHASE_FULL], 25, 40);
		now.rows->figures = figures;
		hist_count(&now.rows->stats.time[IOLAT_PHASE_FULL], 25, figures ? 43 : 0);

		delta = rows_delta(&before, &now);
		assert_int_equal(delta.rows->figures, figures);
		assert_int_equal(delta.rows->stats.time[IOLAT_PHASE_FULL].count, figures ? 3 : 0);
		rows_free(&before);
		rows_free(&now);
		rows_free(&delta);
	}
}
