// SPDX-License-Identifier: GPL-2.0
/* list, export and the commands that change settings. */
#include "fake.h"

TEST(list_and_threshold_show_settings)
{
	fake_volume();
	fake_sample("sdb")->off = true;
	check_output("list", "list");
	check_output("list_scripted", "list -Hp");
	check_output("list_json", "list -j sda");
	fake_sample("sda")->op[IOLAT_OP_WRITE].threshold_ns = 1500000;
	check_output("list_by_op", "list sda");
	check_output("threshold", "threshold sda");
}

TEST(export_has_every_metric)
{
	fake_volume();
	rows_append_copy(&fake_sample("sda")->rows, &(struct breakdown_row){ .title = "/a\nb",
									     .stats.bytes = 512,
									     .stats.untimed = 1 });
	check_output("export", "export prometheus --le 100us,1ms --op read,write");
	check_output(
		"export_extras",
		"export prometheus --le 1ms --op read --with disk,queue,size,cgroup --include sd --exclude b$");
}

TEST(export_has_no_counters_of_a_disk_that_is_off)
{
	struct outcome outcome;

	fake_volume();
	fake_sample("sda")->off = true;
	outcome = run_iolat("export prometheus sda");
	assert_contains(outcome.out, "iolat_enabled{device=\"sda\"} 0\n");
	assert_null(strstr(outcome.out, "iolat_bytes_total"));
}

TEST(the_reports_before_an_error_are_printed)
{
	struct outcome outcome;

	fake_volume();
	fake.error = "the cable is cut";
	fake.good_calls = 3;
	outcome = run_iolat("-qH sdb 1");
	assert_string_equal(outcome.out, "sdb\t0\t0\t-\trunning\t-\nsdb\t0\t0\t-\trunning\t-\n");
	assert_string_equal(outcome.err, "iolat: the cable is cut\n");
	assert_int_equal(outcome.status, EXIT_FAILURE);
}

TEST(a_notice_from_the_source_goes_to_stderr_as_plain_text)
{
	struct outcome outcome;

	fake_volume();
	fake.notice = "a\033[2Jb";
	outcome = run_iolat("-qH sdb");
	assert_string_equal(outcome.out, "sdb\t0\t0\t-\trunning\t-\n");
	assert_string_equal(outcome.err, "iolat: a\\x1b[2Jb\n");
	assert_int_equal(outcome.status, 0);
}

static void check_change(const char *arguments, int what, uint64_t value, unsigned int ops)
{
	__autofree char *expected = xformat("iolat: sdb: change %d to %llu for ops %#x\n", what,
					    (unsigned long long)value, ops);

	assert_string_equal(run_iolat(arguments).err, expected);
}

TEST(changes_reach_the_named_disks_only)
{
	fake_volume();
	check_change("reset sdb", CHANGE_RESET, 0, 0);
	check_change("enable sdb", CHANGE_ENABLED, true, 0);
	check_change("disable sdb", CHANGE_ENABLED, false, 0);
	check_change("threshold --op write sdb 1.5ms", CHANGE_THRESHOLD, 1500000,
		     BIT(IOLAT_OP_WRITE));
	check_change("threshold --stuck sdb 2s", CHANGE_STUCK_THRESHOLD, 2 * NSEC_PER_SEC, ALL_OPS);
}
