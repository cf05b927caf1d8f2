// SPDX-License-Identifier: GPL-2.0
#include "base/parse.h"
#include "test.h"
#include "base/format.h"

static uint64_t parsed(const char *(*parse)(const char *text, uint64_t *value), const char *text)
{
	uint64_t value;

	assert_null(parse(text, &value));
	return value;
}

static void refused(const char *(*parse)(const char *text, uint64_t *value), const char *text,
		    const char *cause)
{
	uint64_t value;

	assert_non_null(strstr(parse(text, &value) ?: "", cause));
}

TEST(times_as_people_type_them)
{
	assert_int_equal(parsed(parse_time, "250us"), 250000);
	assert_int_equal(parsed(parse_time, "250\u00b5s"), 250000);
	assert_int_equal(parsed(parse_time, "1.5ms"), 1500000);
	assert_int_equal(parsed(parse_time, " 1.5 MS"), 1500000);
	assert_int_equal(parsed(parse_time, ".1s"), 100000000);
	assert_int_equal(parsed(parse_time, "10m"), 600 * NSEC_PER_SEC);
	assert_int_equal(parsed(parse_time, "3h"), 10800 * NSEC_PER_SEC);
	assert_int_equal(parsed(parse_time, "7d"), 604800 * NSEC_PER_SEC);
	assert_int_equal(parsed(parse_time, "1d12h"), 36 * NSEC_PER_HOUR);
	assert_int_equal(parsed(parse_interval, "1m 05s"), 65 * NSEC_PER_SEC);
	assert_true(looks_like_time("1m30s") && !looks_like_time("3600d1d"));
	assert_int_equal(parsed(parse_time, "0"), 0);
	assert_int_equal(parsed(parse_time, "18446744073709551615ns"), UINT64_MAX);
}

TEST(bad_times_name_their_cause)
{
	refused(parse_time, "10", "ambiguous");
	refused(parse_time, "1.5", "ambiguous");
	refused(parse_time, "10M", "ambiguous");
	refused(parse_time, "1,5ms", "not a number");
	refused(parse_time, "-1ms", "not a number");
	refused(parse_time, "1.2.3s", "not a number");
	refused(parse_time, "ms", "not a number");
	refused(parse_time, "", "not a number");
	refused(parse_time, "10parsecs", "unit");
	refused(parse_time, "0.5ns", "decimal places");
	refused(parse_time, "18446744073709551616ns", "too large");
	refused(parse_time, "99999999999999999999999999999999999999999d", "digits");
}

TEST(a_shown_threshold_can_be_typed_back)
{
	for (int round = 0; round < 100 * ROUNDS; round++) {
		uint64_t ns = random_ns(50) * (round % 2 ? 1000 : 1);

		assert_int_equal(parsed(parse_time, format_setting(ns, false).text), ns);
	}
}

TEST(intervals_and_counts)
{
	assert_int_equal(parsed(parse_interval, "0.5"), NSEC_PER_SEC / 2);
	assert_int_equal(parsed(parse_interval, ".5"), NSEC_PER_SEC / 2);
	assert_int_equal(parsed(parse_interval, "500ms"), NSEC_PER_SEC / 2);
	refused(parse_interval, "0", "1ms");
	refused(parse_interval, "366d", "365d");
	assert_int_equal(parsed(parse_count, "12"), 12);
	refused(parse_count, "0", "whole");
	refused(parse_count, "1.0", "whole");
}

TEST(devices_are_not_taken_for_times)
{
	assert_true(looks_like_time("1") && looks_like_time(".5") && looks_like_time("2ms"));
	assert_true(looks_like_time("1,5") && looks_like_time("10x"));
	assert_false(looks_like_time("8:0") || looks_like_time("3600a0b80") ||
		     looks_like_time("."));
	assert_false(looks_like_time("./1") || looks_like_time("sda1") || looks_like_time("1/lv"));
}

TEST(lists_of_percentiles)
{
	struct percentiles list;

	assert_null(parse_percentiles("50, p99,99.990%,50.0", &list));
	assert_int_equal(list.count, 3);
	assert_string_equal(format_percentile(list.value[2]).text, "99.99");
	assert_non_null(parse_percentiles("100", &list));
	assert_non_null(parse_percentiles(",", &list));
	assert_non_null(parse_percentiles("1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17", &list));
}

TEST(bounds_are_sorted_and_need_units)
{
	struct bounds bounds;

	assert_null(parse_bounds("1s, 250 us 10ms,1000ms,", &bounds));
	assert_int_equal(bounds.count, 3);
	assert_memory_equal(bounds.ns, ((uint64_t[]){ 250000, 10000000, 1000000000 }), 24);
	assert_non_null(strstr(parse_bounds("0.001,0.01", &bounds), "ambiguous"));
	assert_non_null(strstr(parse_bounds("1,5ms", &bounds), "ambiguous"));
	assert_non_null(parse_bounds("1h", &bounds));
	assert_non_null(parse_bounds("", &bounds));
}
