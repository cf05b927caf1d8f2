// SPDX-License-Identifier: GPL-2.0
#include "test.h"
#include "base/format.h"

TEST(counts_are_decimal_and_bytes_are_binary)
{
	assert_string_equal(format_count(999, false).text, "999");
	assert_string_equal(format_count(1000, false).text, "1K");
	assert_string_equal(format_count(8618, false).text, "8.62K");
	assert_string_equal(format_count(999499, false).text, "999K");
	assert_string_equal(format_count(999500, false).text, "1.00M");
	assert_string_equal(format_count(UINT64_MAX, false).text, "18.4E");
	assert_string_equal(format_per_second(16000, false).text, "16K");
	assert_string_equal(format_bytes(1023, false).text, "1023");
	assert_string_equal(format_bytes(4096, false).text, "4K");
	assert_string_equal(format_bytes(UINT64_MAX, false).text, "16.0E");
	assert_string_equal(format_bandwidth(150000, false).text, "146K");
	assert_string_equal(format_count(UINT64_MAX, true).text, "18446744073709551615");
}

TEST(cells_keep_their_width)
{
	for (int round = 0; round < 100 * ROUNDS; round++) {
		assert_true(strlen(format_count(random_ns(62), false).text) <= 5);
		assert_true(
			strlen(format_bandwidth(per_second(random_ns(30), 1 + random_ns(50)), false)
				       .text) <= 5);
		assert_true(strlen(format_time(random_ns(46), false).text) <= 6);
	}
}

TEST(times_round_into_the_next_unit)
{
	assert_string_equal(format_time(999, false).text, "999ns");
	assert_string_equal(format_time(88064, false).text, "88.1us");
	assert_string_equal(format_time(999400, false).text, "999us");
	assert_string_equal(format_time(999600, false).text, "1.00ms");
	assert_string_equal(format_span(11520 * NSEC_PER_SEC).text, "3h12m");
	assert_string_equal(format_per_second(1.0 / 3600, false).text, "<0.01");
}

TEST(fine_rows_have_distinct_labels)
{
	for (unsigned int i = 1; i < IOLAT_TIME_BUCKETS; i++)
		assert_string_not_equal(format_time(iolat_bucket_last_ns(i - 1), false).text,
					format_time(iolat_bucket_last_ns(i), false).text);
}

TEST(names_cannot_drive_a_terminal)
{
	char *printable = text_printable("\u00e9\033[2J\xff\xc2\x9b"),
	     *valid = text_valid("\t\xff");

	assert_string_equal(printable, "\u00e9\\x1b[2J\\xff\\xc2\\x9b");
	assert_string_equal(valid, "\t\\xff");
	assert_int_equal(text_width("\u78c1\u76d8a"), 5);
	free(printable);
	free(valid);
}

TEST(names_cannot_turn_text_around)
{
	static const char *const controls[][2] = {
		{ "\x7f", "\\u007f" },
		{ "\xc2\x85", "\\u0085" },
		{ "\xc2\x9b", "\\u009b" },
		{ "\u061c", "\\u061c" },
		{ "\u200f", "\\u200f" },
		{ "\u2028", "\\u2028" },
		{ "\u202e\u202c", "\\u202e\\u202c" },
		{ "\u2067\u2069", "\\u2067\\u2069" },
	};
	/* Hebrew, and Persian with its non-joiner, are only text. */
	const char *name = "\u05d0\u05d1 \u0645\u06cc\u200c\u0631";

	__autofree char *kept = text_printable(name);

	assert_string_equal(kept, name);
	for (size_t i = 0; i < ARRAY_SIZE(controls); i++) {
		__autofree char *printable = text_printable(controls[i][0]);
		__autofree char *json = text_safe_json(controls[i][0]);

		assert_int_equal(strlen(printable), strlen("\\xNN") * strlen(controls[i][0]));
		assert_string_equal(json, controls[i][1]);
	}
}
