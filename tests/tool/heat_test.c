// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/heat.h"
#include "fake.h"

#define SLOTS 40

static void start(struct heat *heat, struct heat_plan plan)
{
	plan.ops = BLOCK_OPS;
	*heat = heat_of(plan);
	heat->step_ns = NSEC_PER_SEC;
}

/* Add a column with the fake's counts, which starts where the last column ended. */
static void add_column(struct heat *heat, uint64_t seconds)
{
	struct source *source = fake_open(&(struct query){}, NULL);
	struct interval interval = fake.counts;
	struct selection layer = selection_of(&interval, source);

	interval.start_ns = heat->nr_columns ? heat->columns[heat->nr_columns - 1].end_ns :
					       FAKE_NOW_NS;
	interval.span_ns = seconds * NSEC_PER_SEC;
	interval.end_ns = interval.start_ns + interval.span_ns;
	heat_rank_hues(heat, &layer);
	heat_add(heat, &interval, &layer);
	selection_free(&layer);
	source->ops->close(source);
}

static struct heat_cells cells_of(struct heat *heat, size_t column)
{
	struct heat_cells cells;

	heat_fit(heat, SLOTS, false);
	heat_cells(heat, &heat->columns[column], &cells);
	return cells;
}

static unsigned int row_of(const struct heat *heat, uint64_t value)
{
	unsigned int row = heat->axis.nr_rows - 1;

	while (row && axis_edge(&heat->axis, heat->axis.rows[row].first) > value)
		row--;
	return row;
}

TEST(every_io_is_in_the_cell_of_its_time)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct heat_plan plan = { .scale = random_below(3), .min = random_ns(20) };
		uint64_t times[10], expected[MAX_ROWS] = {};
		struct sample *sample = fake_disk("sda");
		struct heat_cells cells;
		struct heat heat;

		plan.max = random_below(2) ? plan.min + 1 + random_ns(30) : 0;
		for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
			times[i] = random_ns(38);
			add_io(sample, random_below(IOLAT_NR_OPS), times[i], i + 1);
		}
		start(&heat, plan);
		add_column(&heat, 1);
		cells = cells_of(&heat, 0);

		for (size_t i = 0; i < ARRAY_SIZE(times); i++)
			expected[row_of(&heat, times[i])] += i + 1;
		assert_memory_equal(cells.counts, expected, sizeof(expected));
		assert_int_equal(cells.total, 55);
		heat_clear(&heat);
		fake_reset();
	}
}

TEST(a_longer_column_is_no_darker_at_the_same_rate)
{
	struct heat_cells narrow, wide;
	struct heat heat;
	unsigned int row;

	add_io(fake_disk("sda"), IOLAT_OP_READ, NSEC_PER_MSEC, 600);
	start(&heat, (struct heat_plan){});
	for (int i = 0; i < 3; i++)
		add_column(&heat, 1);
	heat_join(&heat, 1);

	narrow = cells_of(&heat, 0);
	wide = cells_of(&heat, 1);
	row = row_of(&heat, NSEC_PER_MSEC);
	assert_int_equal(heat.nr_columns, 2);
	assert_int_equal(wide.counts[row], 1200);
	assert_true(narrow.density[row] > 0 &&
		    fabs(wide.density[row] - narrow.density[row]) < 1e-6);
	assert_true(fabs(heat.peak - narrow.density[row]) < 1e-6);
	assert_int_equal(heat.columns[1].marks, 0);
	heat_clear(&heat);
}

TEST(a_cell_has_the_hue_of_the_disk_with_most_of_its_io)
{
	struct heat_cells cells;
	struct heat heat;

	add_io(fake_disk("fast"), IOLAT_OP_READ, 100000, 50);
	add_io(fake_disk("slow"), IOLAT_OP_READ, 100000, 49);
	add_io(fake_sample("slow"), IOLAT_OP_READ, NSEC_PER_SEC, 1);
	start(&heat, (struct heat_plan){ .by = HUE_DEVICE });
	add_column(&heat, 1);

	cells = cells_of(&heat, 0);
	assert_string_equal(heat.hue_names[cells.hue[row_of(&heat, 100000)]], "fast");
	assert_string_equal(heat.hue_names[cells.hue[row_of(&heat, NSEC_PER_SEC)]], "slow");
	assert_string_equal(heat.columns->worst_disk->name, "slow");
	heat_clear(&heat);
}

TEST(the_slowest_disk_never_shares_its_hue)
{
	struct heat heat;

	for (char name[] = "sda"; name[2] <= 'z'; name[2]++)
		add_io(fake_disk(name), IOLAT_OP_READ, 1000 * name[2], 1);
	start(&heat, (struct heat_plan){ .by = HUE_DEVICE });
	add_column(&heat, 1);

	assert_string_equal(heat.hue_names[0], "sdz");
	assert_string_equal(heat.hue_names[MAX_HUES - 1], "others");
	assert_int_equal(heat.columns->hues[MAX_HUES - 1].count, 26 - (MAX_HUES - 1));
	heat_clear(&heat);
}

TEST(io_with_no_place_on_the_axis_is_counted_apart)
{
	struct heat heat;

	add_io(fake_disk("sda"), IOLAT_OP_READ, 1000, 5);
	fake_sample("sda")->op[IOLAT_OP_WRITE].untimed = 3;
	fake_sample("sda")->off = true;
	start(&heat, (struct heat_plan){});
	add_column(&heat, 1);

	assert_int_equal(cells_of(&heat, 0).total, 5);
	assert_int_equal(heat.left_out, 3);
	assert_int_equal(heat.columns->marks, BIT(MARK_GAP));
	heat_clear(&heat);
}

TEST(utilization_counts_disks_by_their_busy_time)
{
	struct heat_cells cells;
	struct heat heat;

	fake_disk("full")->busy_ns = 10 * NSEC_PER_SEC;
	fake_disk("half")->busy_ns = 5 * NSEC_PER_SEC;
	fake_disk("idle")->placeholder = true;
	start(&heat, (struct heat_plan){ AXIS_UTILIZATION });
	add_column(&heat, 10);

	cells = cells_of(&heat, 0);
	assert_int_equal(cells.total, 3);
	assert_int_equal(cells.counts[row_of(&heat, 0)], 1);
	assert_int_equal(cells.counts[row_of(&heat, 50)], 1);
	assert_int_equal(cells.counts[row_of(&heat, 99)], 1);
	heat_clear(&heat);
}

static void add_range(struct sample *sample, uint64_t sector, uint64_t sectors, uint64_t count)
{
	rows_append_copy(&sample->rows, &(struct breakdown_row){ .by = IOLAT_BY_OFFSET,
								 .key = sector,
								 .sectors = sectors,
								 .stats.untimed = count });
	add_io(sample, IOLAT_OP_READ, 1000, count);
}

TEST(offsets_of_a_small_disk_fold_into_those_of_a_large_one)
{
	struct heat_cells cells;
	struct heat heat;

	add_range(fake_disk("a-small"), 40 * 1024, 1024, 3);
	add_range(fake_disk("b-large"), 100 * 8192, 8192, 4);
	start(&heat, (struct heat_plan){ AXIS_OFFSET });
	add_column(&heat, 1);

	cells = cells_of(&heat, 0);
	assert_int_equal(cells.counts[row_of(&heat, 40 * 1024 * 512)], 3);
	assert_int_equal(cells.counts[row_of(&heat, 100 * 8192 * 512)], 4);
	assert_int_equal(heat.left_out, 0);
	heat_clear(&heat);
}

TEST(shades_rise_with_the_count_and_the_legend_inverts_them)
{
	for (int linear = 0; linear < 2; linear++) {
		const struct heat heat = { .plan.shade = linear ? SCALE_LINEAR : SCALE_LOG,
					   .peak = 1e6 };
		double last = -1;

		for (double density = 1; density <= 1e6; density *= 10) {
			double shade = heat_shade(&heat, density);

			assert_true(shade > last && shade >= 0);
			assert_true(fabs(heat_density(&heat, shade) / density - 1) < 1e-6);
			last = shade;
		}
		assert_true(fabs(last - 1) < 1e-9);
	}
}
