// SPDX-License-Identifier: GPL-2.0
#include "fake.h"
#include "model/merge.h"

TEST(a_run_keeps_one_sample_of_a_disk_and_knows_what_it_missed)
{
	struct disk old = { 0, "sda", "sda" }, changed = { 1, "sda", "sda" };
	struct sample samples[] = { idle_sample(&old), idle_sample(&changed) };
	struct interval total = {};

	for (uint64_t i = 0; i < 2; i++) {
		samples[i].op[IOLAT_OP_READ].errors = 1;
		interval_extend(&total, &(struct interval){ 1 + i, 2 + i, 1, &samples[i], 1 });
	}
	assert_int_equal(total.nr_samples, 1);
	assert_int_equal(total.samples->op[IOLAT_OP_READ].errors, 2);
	assert_false(total.samples->off);
	interval_extend(&total, &(struct interval){ 3, 4, 1 });
	assert_true(total.samples->off);
	assert_int_equal(total.span_ns, 3);
	interval_free(&total);
}

TEST(a_range_has_no_stuck_io_only_if_every_interval_knows)
{
	const struct sample unknown = {}, quiet = { .inflight.known = true };
	const struct sample stuck = { .inflight = { true, .count = 1, .stuck = 1 } };
	struct sample range = {};

	sample_add(&range, &quiet);
	assert_true(range.inflight.known);
	sample_add(&range, &unknown);
	sample_add(&range, &quiet);
	assert_false(range.inflight.known);
	sample_add(&range, &stuck);
	sample_add(&range, &unknown);
	assert_true(range.inflight.known && range.inflight.stuck == 1);
}
