// SPDX-License-Identifier: GPL-2.0
#include "test.h"

#define READS(snapshot, i) ((snapshot).devices[i].op[IOLAT_OP_READ].time[IOLAT_PHASE_TOTAL].count)

static struct snapshot at(uint64_t seconds)
{
	return (struct snapshot){ .begin_ns = seconds * NSEC_PER_SEC,
				  .end_ns = seconds * NSEC_PER_SEC };
}

TEST(a_delta_holds_just_the_io_of_its_interval)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct snapshot before = at(10), now = at(20), between = {}, delta;

		add_device(&before, "sda", 1);
		add_device(&now, "sda", 1)->span_ns *= 2;
		add_device(&between, "sda", 1);
		for (int i = random_below(20); i; i--) {
			uint64_t ns = random_ns(40), count = 1 + random_ns(40);
			enum iolat_op op = random_below(IOLAT_NR_OPS);

			add_io(random_below(2) ? before.devices : between.devices, op, ns, count);
			add_io(now.devices, op, ns, count);
		}

		delta = snapshot_delta(&before, &now);
		assert_int_equal(delta.interval_ns, 10 * NSEC_PER_SEC);
		assert_int_equal(delta.devices->span_ns, 10 * NSEC_PER_SEC);
		for_each_op(op, ALL_OPS) {
			const struct op_stats *got = &delta.devices->op[op];
			const struct op_stats *want = &between.devices->op[op];

			for (int phase = 0; phase < IOLAT_NR_PHASES; phase++)
				assert_hist_equal(&got->time[phase], &want->time[phase]);
			assert_hist_equal(&got->size, &want->size);
			assert_int_equal(got->bytes, want->bytes);
			assert_int_equal(got->outliers, want->outliers);
			assert_true(got->max_ns >= want->max_ns);
			if (want->max_ns < 130 * NSEC_PER_SEC)
				assert_true(got->max_ns <= want->max_ns + want->max_ns / 16);
		}
		snapshot_free(&before);
		snapshot_free(&now);
		snapshot_free(&between);
		snapshot_free(&delta);
	}
}

TEST(nothing_is_subtracted_across_generations)
{
	struct snapshot before = at(10), now = at(20), delta;

	add_io(add_device(&before, "sda", 1), IOLAT_OP_READ, 1000, 50);
	add_io(add_device(&before, "sdb", 2), IOLAT_OP_READ, 1000, 50);
	add_io(add_device(&now, "sda", 3), IOLAT_OP_READ, 1000, 7);
	add_io(add_device(&now, "sdc", 4), IOLAT_OP_READ, 1000, 9);
	/* A stable name has moved to a disk with a past. */
	add_io(add_device(&now, "sdd", 5), IOLAT_OP_READ, 1000, 1000000);
	now.devices[2].span_ns = 11 * NSEC_PER_SEC;

	delta = snapshot_delta(&before, &now);
	assert_int_equal(delta.nr_devices, 3);
	assert_int_equal(READS(delta, 0), 7);
	assert_int_equal(READS(delta, 1), 9);
	assert_int_equal(READS(delta, 2), 0);
	assert_true(delta.devices[0].restarted);
	snapshot_free(&before);
	snapshot_free(&now);
	snapshot_free(&delta);
}

TEST(the_newer_of_two_namesakes_is_kept)
{
	struct snapshot snapshot = {};

	add_device(&snapshot, "loop10", 1);
	add_device(&snapshot, "loop9", 2);
	add_device(&snapshot, "loop10", 3)->span_ns = 5;
	snapshot_finish(&snapshot);
	assert_int_equal(snapshot.nr_devices, 2);
	assert_string_equal(snapshot.devices[0].name, "loop9");
	assert_int_equal(snapshot_find(&snapshot, "loop10")->generation, 3);
	snapshot_free(&snapshot);
}
