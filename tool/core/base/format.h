/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as text, short for people or exact with -p, times of day, and lists of names. */
#ifndef IOLAT_TOOL_BASE_FORMAT_H
#define IOLAT_TOOL_BASE_FORMAT_H

#include "base/util.h"

/* A formatted number. It is returned by value, so it lasts to the end of the calling expression. */
struct number {
	char text[32];
};

#define ABSENT "-"

#define NR_TIME_UNITS 8
extern const struct time_unit {
	uint64_t ns;
	const char *names[5]; /* up to a NULL; users may type any, and the first is printed */
} time_units[NR_TIME_UNITS];

PRINTF(1, 2) struct number format_number(const char *format, ...);
struct number format_integer(uint64_t value);
/* At most five characters. Counts and their rates are in powers of 1000, and bytes of 1024. */
struct number format_count(uint64_t value, bool exact);
struct number format_bytes(uint64_t bytes, bool exact);
struct number format_per_second(double rate, bool exact);
struct number format_bandwidth(double rate, bool exact);
/* Over no time the rate is NAN, which is shown as absent. */
double per_second(uint64_t amount, uint64_t span_ns);
/* Three digits and a unit: 88.1us. */
struct number format_time(uint64_t ns, bool exact);
/* Rounded down to a whole unit, as zpool iostat labels its rows: 65us. */
struct number format_bucket_end(uint64_t ns, bool exact);
/* With every significant digit, so that a user can type it back: 1.5ms. */
struct number format_setting(uint64_t ns, bool exact);
/* Exact, in seconds, with no unit: 0.0015. */
struct number format_seconds(uint64_t ns);
/* For spans of up to years: 3h12m. */
struct number format_span(uint64_t ns);
struct number format_percentile(uint64_t percentile);

/* In local time. @format is strftime()'s. */
struct number format_when(const char *format, uint64_t ns);
/* The seconds that local time is ahead of UTC. */
long utc_offset(uint64_t ns);
/* As format_when(), but in the hour that the clocks show twice, the offset follows. */
struct number format_clock(const char *format, uint64_t ns);
/* The same, to the nearest second and with the date. */
struct number format_moment(uint64_t ns);
/* The allocated text "2026-12-25 03:00:00 to 04:00:00 CET". */
char *format_range(uint64_t from_ns, uint64_t to_ns);

/* A remark on many devices names at most this many, unless they are what the user asked about. */
#define FEW_NAMES 6

/* The allocated text "a, b and 3 more", or NULL if there are no names. */
char *few_names(const char *const *names, size_t count, size_t most);

#endif
