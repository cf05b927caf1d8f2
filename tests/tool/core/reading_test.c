// SPDX-License-Identifier: GPL-2.0
#include "fake.h"
#include "source/reading.h"

#define READS(interval, i) ((interval).samples[i].op[IOLAT_OP_READ].time[IOLAT_PHASE_TOTAL].count)

static struct reading at(uint64_t seconds)
{
	return (struct reading){ .begin_ns = seconds * NSEC_PER_SEC,
				 .end_ns = seconds * NSEC_PER_SEC };
}

static struct sample *add_device(struct reading *reading, const char *name, uint64_t generation)
{
	struct device *device = APPEND(reading->devices, reading->nr_devices);

	device->disk.name = xstrdup(name);
	device->sample = idle_sample(fake_disk(name)->disk);
	device->sample.generation = generation;
	device->sample.figures = HAS_WAITS | HAS_LIMITS;
	return &device->sample;
}

TEST(a_delta_holds_just_the_io_of_its_interval)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct reading before = at(10), now = at(20), between = {};
		struct sample *old = add_device(&before, "sda", 1),
			      *all = add_device(&now, "sda", 1);
		struct sample *recent = add_device(&between, "sda", 1);
		struct interval delta = { .span_ns = 10 * NSEC_PER_SEC };

		all->span_ns *= 2;
		for (int i = random_below(20); i; i--) {
			uint64_t ns = random_ns(40), count = 1 + random_ns(40);
			enum iolat_op op = random_below(IOLAT_NR_OPS);

			add_io(random_below(2) ? old : recent, op, ns, count);
			add_io(all, op, ns, count);
		}

		reading_subtract(&now, &before, &delta);
		assert_int_equal(delta.samples->watched_ns, 10 * NSEC_PER_SEC);
		assert_int_equal(delta.samples->span_ns, 10 * NSEC_PER_SEC);
		for_each_op(op, BLOCK_OPS) {
			const struct op_stats *got = &delta.samples->op[op],
					      *want = &recent->op[op];

			for_each_phase(phase, ALL_PHASES)
				assert_hist_equal(&got->time[phase], &want->time[phase]);
			assert_hist_equal(&got->size, &want->size);
			assert_int_equal(got->bytes, want->bytes);
			assert_int_equal(got->outliers, want->outliers);
			assert_true(got->max_ns >= want->max_ns);
			if (want->max_ns < 130 * NSEC_PER_SEC)
				assert_true(got->max_ns <= want->max_ns + want->max_ns / 16);
		}
		reading_free(&before);
		reading_free(&now);
		reading_free(&between);
		interval_free(&delta);
	}
}

TEST(nothing_is_subtracted_across_generations)
{
	struct reading before = at(10), now = at(20);
	struct interval delta = {};

	add_io(add_device(&before, "sda", 1), IOLAT_OP_READ, 1000, 50);
	add_io(add_device(&before, "sdb", 2), IOLAT_OP_READ, 1000, 50);
	add_io(add_device(&now, "sda", 3), IOLAT_OP_READ, 1000, 7);
	add_io(add_device(&now, "sdc", 4), IOLAT_OP_READ, 1000, 9);
	/* A stable name has moved to a disk with a past. */
	add_io(add_device(&now, "sdd", 5), IOLAT_OP_READ, 1000, 1000000);
	now.devices[2].sample.span_ns = 11 * NSEC_PER_SEC;

	reading_subtract(&now, &before, &delta);
	assert_int_equal(delta.nr_samples, 3);
	assert_int_equal(READS(delta, 0), 7);
	assert_int_equal(READS(delta, 1), 9);
	assert_int_equal(READS(delta, 2), 0);
	assert_true(delta.samples[0].restarted);
	reading_free(&before);
	reading_free(&now);
	interval_free(&delta);
}

/* The interval between two readings of one generation, which have these figures. */
static struct interval delta_of(unsigned int figures_before, unsigned int figures_now,
				uint64_t more_fsync_ns)
{
	struct reading before = at(10), now = at(20);
	struct sample *old = add_device(&before, "sda", 1), *all = add_device(&now, "sda", 1);
	struct interval delta = {};

	old->figures = figures_before;
	all->figures = figures_now;
	add_waiting_io(old, IOLAT_OP_READ, 9000, 1000, 5);
	add_waiting_io(all, IOLAT_OP_READ, 9000, 1000, 7);
	old->op[IOLAT_OP_READ].waits.limited_count = figures_before & HAS_LIMITS ? 4 : 0;
	all->op[IOLAT_OP_READ].waits.limited_count = figures_now & HAS_LIMITS ? 5 : 0;
	old->fsync_span_ns = figures_before & HAS_FSYNC ? NSEC_PER_SEC : 0;
	all->fsync_span_ns = old->fsync_span_ns + more_fsync_ns;
	reading_subtract(&now, &before, &delta);
	reading_free(&before);
	reading_free(&now);
	return delta;
}

TEST(an_interval_has_waits_only_if_both_readings_do)
{
	static const unsigned int sets[] = { 0, HAS_WAITS, HAS_WAITS | HAS_LIMITS };

	for (int i = 0; i < 9; i++) {
		unsigned int both = sets[i / 3] & sets[i % 3];
		struct interval delta = delta_of(sets[i / 3], sets[i % 3], 0);
		const struct op_stats *stats = &delta.samples->op[IOLAT_OP_READ];

		assert_int_equal(delta.samples->figures, both);
		assert_int_equal(stats->time[IOLAT_PHASE_ADMIT].sum_ns, both ? 18000 : 0);
		assert_int_equal(stats->time[IOLAT_PHASE_FULL].count, both ? 2 : 0);
		assert_int_equal(stats->waits.limited_count, !!(both & HAS_LIMITS));
		interval_free(&delta);
	}
}

TEST(an_interval_has_fsync_only_if_its_span_grew)
{
	for (int i = 0; i < 4; i++) {
		uint64_t more_ns = i % 2 * NSEC_PER_MSEC;
		struct interval delta = delta_of(i / 2 ? HAS_FSYNC : 0, HAS_FSYNC, more_ns);

		assert_int_equal(delta.samples->figures, more_ns ? HAS_FSYNC : 0);
		assert_int_equal(delta.samples->fsync_span_ns, more_ns);
		interval_free(&delta);
	}
}

TEST(the_newer_of_two_namesakes_is_kept)
{
	struct reading reading = {};

	add_device(&reading, "loop10", 1);
	add_device(&reading, "loop9", 2);
	add_device(&reading, "loop10", 3)->span_ns = 5;
	reading_sort(&reading);
	assert_int_equal(reading.nr_devices, 2);
	assert_string_equal(reading.devices[0].disk.name, "loop9");
	assert_int_equal(reading_find(&reading, "loop10")->sample.generation, 3);
	reading_free(&reading);
}
