// SPDX-License-Identifier: GPL-2.0
#include "test.h"
#include "base/extras.h"

/* 2026-12-25 09:00 in central Europe. */
#define NOW (UINT64_C(1798185600) * NSEC_PER_SEC)

static const char *parse(const char *text, uint64_t after_ns, uint64_t *ns)
{
	const char *why;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	why = parse_when(text, &(struct clock){ NOW, NOW, after_ns }, ns);
	unsetenv("TZ");
	tzset();
	return why;
}

static void check(const char *text, uint64_t after_ns, double hours_ago)
{
	uint64_t ns;

	assert_string_equal(parse(text, after_ns, &ns) ? text : "", "");
	assert_int_equal(ns, NOW - (int64_t)(hours_ago * NSEC_PER_HOUR));
}

TEST(moments_as_people_type_them)
{
	static const char *const three[] = {
		"03:00",
		"3:00",
		" 03:00:00\r",
		"3am",
		"3 a.m.",
		"3:00 AM",
		"today 03:00",
		"2026-12-25 03:00",
		"2026/12/25 3:00",
		"2026-12-25T03:00",
		"2026-12-25t02:00:00.000Z",
		"2026-12-25T07:30:00+05:30",
		"2026-12-24 21:00 -0500",
		"20261225T020000Z",
		"02:00 UTC",
		"03:00 CET",
		"-6h",
		"- 6 h",
		"now-360m",
		"6 hours ago",
		"@1798164000",
		"Dec 25 03:00:00",
		"Dec 25 03:00:00.000000",
		"Fri 2026-12-25 03:00:00 CET",
		"Fri 2026-12-25 02:00:00 UTC",
		"Fri Dec 25 03:00:00 CET 2026",
		"Fri Dec 25 02:00:00 AM UTC 2026",
		"Fri Dec 25 05:00:00 +03 2026",
		"Fri 25 Dec 2026 03:00:00 AM CET",
		"Fri 25 Dec 02:00:00 GMT 2026",
		"Fri, 25 Dec 2026 02:00:00 +0000",
		"[Fri Dec 25 03:00:00 2026]",
		"[25/Dec/2026:02:00:00 +0000]",
		"25-Dec-2026 03:00:00",
		"Friday, December 25, 2026, 3am",
		"2026-12-25 03:00:00,000",
		"-5h60m",
		"5 hours 59 minutes 60 seconds ago",
	};

	for (size_t i = 0; i < ARRAY_SIZE(three); i++)
		check(three[i], 0, 6);
	check("now", 0, 0);
	check("2026-12-25", 0, 9);
	check("12am", 0, 9);
	check("yesterday 9pm", 0, 12);
	check("-7h30m", 0, 7.5);
	check("noon", 0, 21);
	check("today noon", 0, -3);
	check("midnight", 0, 9);
	check("24:00", 0, 9);
	check("2026-12-25 24:00", 0, -15);
	check("Mon 2026-11-30T24:00:00", 0, 24 * 24 + 9);
	check("Dec  5 09:00:00", 0, 20 * 24);
	check("Dec 25", 0, 9);
	check("2026-07-01 09:00", 0, 177 * 24 + 1);
}

TEST(a_time_of_day_is_the_latest_or_follows_the_start)
{
	check("23:00", 0, 10);
	check("01:00", NOW - 10 * NSEC_PER_HOUR, 8);
	check("midnight", NOW - NSEC_PER_HOUR, -15);
	check("24:00", NOW - NSEC_PER_HOUR, -15);
	check("Jan 1 09:00", NOW - NSEC_PER_HOUR, -7 * 24);
	check("+30m", NOW - 10 * NSEC_PER_HOUR, 9.5);
}

TEST(bad_moments_name_their_cause)
{
	static const char *const cases[][2] = {
		{ "01/02/2026", "ambiguous" },
		{ "25.12.2026", "ambiguous" },
		{ "-2", "ambiguous" },
		{ "2026-02-30", "no such date" },
		{ "2026-10-25 02:30", "twice" },
		{ "2026-03-29 02:30", "skipped" },
		{ "1969-01-01", "year" },
		{ "9999-01-01", "year" },
		{ "+1h", "--from" },
		{ "03:00-04:00", "range" },
		{ "Sat 2026-12-25 03:00", "another day of the week" },
		{ "Fri 03:00", "needs its date" },
		{ "Feb 30 03:00", "no such date" },
		{ "2026-02-30 24:00", "no such date" },
		{ "Fri Dec 25 03:00:00 IST 2026", "ambiguous" },
		{ "Dec 2026", "write it like" },
		{ "Dec 03:00", "write it like" },
		{ "24:01", "write it like" },
		{ "24:00:01", "write it like" },
		{ "-7h30", "unit" },
		{ "-30m7h", "larger unit" },
		{ "[", "write it like" },
		{ "3", "write it like" },
		{ "25:00", "write it like" },
		{ "13pm", "write it like" },
		{ "03:00 EST", "write it like" },
		{ "", "write it like" },
		{ "2026-12-25T", "write it like" },
		{ "-99999w", "too large" },
	};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *why = parse(cases[i][0], 0, &ns);

		assert_non_null(why);
		assert_non_null(strstr(why, cases[i][1]));
	}
}

TEST(only_the_hour_that_occurs_twice_is_shown_with_its_offset)
{
	const uint64_t change_ns = UINT64_C(1792890000) * NSEC_PER_SEC;
	static const struct {
		int64_t seconds;
		const char *text;
	} cases[] = {
		{ -3601, "01:59:59" },	{ -3600, "02:00:00+0200" }, { -1, "02:59:59+0200" },
		{ 0, "02:00:00+0100" }, { 3599, "02:59:59+0100" },  { 3600, "03:00:00" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t ns = change_ns + cases[i].seconds * NSEC_PER_SEC, parsed_ns;
		struct number argument;

		setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
		tzset();
		assert_string_equal(format_clock("%T", ns).text, cases[i].text);
		argument = format_argument(ns);
		assert_null(parse(argument.text, 0, &parsed_ns));
		assert_int_equal(parsed_ns, ns);
	}
}
