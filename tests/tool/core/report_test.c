// SPDX-License-Identifier: GPL-2.0
#include "analysis/report.h"
#include "fake.h"

#define WRITES(report) ((report)->sum.op[IOLAT_OP_WRITE].time[IOLAT_PHASE_TOTAL].count)

static bool is_not(const struct disk *disk, const void *name)
{
	return strcmp(disk->name, name);
}

static struct report *arrange_by(struct query query, struct report_plan plan)
{
	struct source *source = fake_open(&query, NULL);
	struct selection all = selection_of(&fake.counts, source);
	struct report *report;

	plan.ops = BLOCK_OPS;
	report = report_arrange(&all, &plan);
	selection_free(&all);
	source->ops->close(source);
	return report;
}

/* A report of every disk but @left_out. */
static struct report *arrange(const char *left_out, struct report_plan plan)
{
	return arrange_by((struct query){ .filter = is_not, .filter_data = left_out }, plan);
}

/* @expected has one digit of depth, and the name, for each disk. Frees @report. */
static void assert_order(struct report *report, const char *expected)
{
	char order[256] = "", *end = order;

	for_each_entry(entry, report) {
		*end++ = '0' + entry->depth;
		end = stpcpy(stpcpy(end, entry->disk->label), " ");
	}
	assert_string_equal(order, expected);
	report_free(report);
}

/* Two volumes on a mirror, one of them idle; and a disk of its own. */
static void add_stack(void)
{
	add_io(fake_disk("busy"), IOLAT_OP_WRITE, 1000, 10);
	fake_disk("idle");
	add_io(fake_disk("md0"), IOLAT_OP_WRITE, 1000, 10);
	add_io(fake_disk("sda"), IOLAT_OP_WRITE, 1000, 10);
	add_io(fake_disk("sdb"), IOLAT_OP_WRITE, 2000, 10);
	add_io(fake_disk("sdc"), IOLAT_OP_WRITE, 1000, 7);
	fake_stack("busy", "md0");
	fake_stack("idle", "md0");
	fake_stack("md0", "sda");
	fake_stack("md0", "sdb");
}

TEST(a_tree_repeats_what_is_shared)
{
	add_stack();
	assert_order(arrange("", (struct report_plan){ .tree = true, .sort.kind = STAT_MEAN }),
		     "0busy 1md0 2sdb 2sda 0sdc 0idle 1md0 2sdb 2sda ");
}

TEST(a_tree_that_loops_ends)
{
	struct report *report;

	add_stack();
	fake_stack("sda", "md0");
	report = arrange("", (struct report_plan){ .tree = true });
	assert_in_range(report->count, 10, 100);
	report_free(report);
}

TEST(a_sum_counts_one_layer)
{
	struct report_plan plan = { .sum = true };
	struct report *report;

	add_stack();
	report = arrange("", plan);
	assert_int_equal(WRITES(report), 17);
	assert_int_equal(report->entries[0].left_out, 3);
	assert_order(report, "0sum ");

	/* The layer between two selected ones need not be selected. */
	report = arrange("md0", plan);
	assert_int_equal(WRITES(report), 17);
	report_free(report);

	/* An idle volume hides nothing. */
	report = arrange("busy", plan);
	assert_int_equal(WRITES(report), 17);
	assert_int_equal(report->entries[0].left_out, 2);
	report_free(report);
}

TEST(a_sum_equals_one_device_that_did_it_all)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct sample whole = idle_sample(&(struct disk){ .phases = REQUEST_PHASES });
		struct report *report;

		for (char name[] = "a"; name[0] < 'b' + round % 8; name[0]++) {
			uint64_t ns = random_ns(37), count = 1 + random_ns(20);

			add_io(fake_disk(name), IOLAT_OP_WRITE, ns, count);
			add_io(&whole, IOLAT_OP_WRITE, ns, count);
		}
		report = arrange("", (struct report_plan){ .sum = true });
		assert_int_equal(report->count, 1);
		assert_hist_equal(report->sum.op[1].time, whole.op[1].time);
		assert_int_equal(report->sum.op[1].max_ns, whole.op[1].max_ns);
		assert_int_equal(report->sum.op[1].outliers, whole.op[1].outliers);
		report_free(report);
		sample_free(&whole);
		fake_reset();
	}
}

TEST(the_maximum_sorts_in_place_of_an_unknown_percentile)
{
	struct query query = { .names = (char *[]){ "a", "b", "c", "fast", "slow" }, 5 };

	fake_disk("a");
	add_io(fake_disk("b"), IOLAT_OP_READ, 9000, 5);
	add_io(fake_disk("c"), IOLAT_OP_READ, 9000000, 5);
	add_io(fake_disk("fast"), IOLAT_OP_READ, 1000, 500);
	add_io(fake_disk("slow"), IOLAT_OP_WRITE, 50000, 500);
	assert_order(arrange_by(query,
				(struct report_plan){
					.sort = { STAT_PERCENTILE, .percentile = 99 * PERCENT } }),
		     "0c 0slow 0b 0fast 0a ");
}

TEST(a_sum_never_hides_stuck_or_unknown_io)
{
	struct report_plan plan = { .sum = true };
	struct report *report;

	add_stack();
	report = arrange("", plan);
	assert_true(report->sum.inflight.known && !report->nr_unknown);
	report_free(report);

	fake_sample("idle")->inflight.known = false;
	report = arrange("", plan);
	assert_false(report->sum.inflight.known);
	assert_int_equal(report->nr_unknown, 1);
	assert_string_equal(report->unknown[0], "idle");
	report_free(report);

	fake_sample("idle")->inflight.known = true;
	fake_sample("sda")->inflight = (struct inflight){ true, .count = 2, .stuck = 2 };
	report = arrange("", plan);
	assert_int_equal(report->sum.inflight.stuck, 2);
	report_free(report);
}
