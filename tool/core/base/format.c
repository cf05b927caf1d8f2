// SPDX-License-Identifier: GPL-2.0
#include "base/format.h"

#define COUNT_WIDTH 5

const struct time_unit time_units[NR_TIME_UNITS] = {
	{ 1, { "ns", "nsec" } },
	{ NSEC_PER_USEC, { "us", "usec", "\u00b5s", "\u03bcs" } },
	{ NSEC_PER_MSEC, { "ms", "msec" } },
	{ NSEC_PER_SEC, { "s", "sec", "second", "seconds" } },
	{ NSEC_PER_MINUTE, { "m", "min", "minute", "minutes" } },
	{ NSEC_PER_HOUR, { "h", "hour", "hours" } },
	{ NSEC_PER_DAY, { "d", "day", "days" } },
	{ 7 * NSEC_PER_DAY, { "w", "week", "weeks" } },
};

struct number format_number(const char *format, ...)
{
	struct number number;
	va_list args;

	va_start(args, format);
	vsnprintf(number.text, sizeof(number.text), format, args);
	va_end(args);
	return number;
}

struct number format_integer(uint64_t value)
{
	return format_number("%" PRIu64, value);
}

static struct number print_scaled(uint64_t value, uint64_t base)
{
	const char *prefix = " KMGTPE";
	uint64_t unit = 1;
	struct number number;
	int decimals;

	/* A value that would round up to the base is shown in the next unit. */
	for (; (double)value / (double)unit >= (double)base - 0.5; prefix++)
		unit *= base;
	if (unit == 1)
		return format_integer(value);
	decimals = value % unit ? 2 : 0;
	do {
		number = format_number("%.*f%c", decimals, (double)value / (double)unit, *prefix);
	} while (strlen(number.text) > COUNT_WIDTH && decimals--);
	return number;
}

struct number format_count(uint64_t value, bool exact)
{
	return exact ? format_integer(value) : print_scaled(value, 1000);
}

struct number format_bytes(uint64_t bytes, bool exact)
{
	return exact ? format_integer(bytes) : print_scaled(bytes, 1024);
}

/* Rates below 100 keep their decimals, so that one I/O in a minute is not 0. */
static struct number print_rate(double rate, uint64_t base, bool exact)
{
	if (isnan(rate))
		return format_number(ABSENT);
	if (exact)
		return format_number("%.3f", rate);
	if (!rate || rate >= 99.95)
		return print_scaled(integer_of(rate + 0.5), base);
	if (rate < 0.005)
		return format_number("<0.01");
	return format_number("%.*f", rate < 9.995 ? 2 : 1, rate);
}

struct number format_per_second(double rate, bool exact)
{
	return print_rate(rate, 1000, exact);
}

struct number format_bandwidth(double rate, bool exact)
{
	return print_rate(rate, 1024, exact);
}

double per_second(uint64_t amount, uint64_t span_ns)
{
	return span_ns ? (double)amount * (double)NSEC_PER_SEC / (double)span_ns : NAN;
}

/* Latencies are shown in no larger unit than seconds. */
static const struct time_unit *unit_for(uint64_t ns)
{
	return &time_units[(ns >= NSEC_PER_USEC) + (ns >= NSEC_PER_MSEC) + (ns >= NSEC_PER_SEC)];
}

struct number format_time(uint64_t ns, bool exact)
{
	/* A value that would round up to 1000 is shown in the next unit. */
	const struct time_unit *unit = unit_for(ns < NSEC_PER_SEC ? ns + ns / 1999 : ns);
	double value = (double)ns / (double)unit->ns;
	int decimals = (value < 99.95) + (value < 9.995);

	if (exact)
		return format_integer(ns);
	return format_number("%.*f%s", unit->ns == 1 ? 0 : decimals, value, *unit->names);
}

struct number format_bucket_end(uint64_t ns, bool exact)
{
	const struct time_unit *unit = unit_for(ns);

	return exact ? format_integer(ns) :
		       format_number("%" PRIu64 "%s", ns / unit->ns, *unit->names);
}

/* @value / @scale, where @scale is a power of ten, with no trailing zeros. */
static struct number print_decimal(uint64_t value, uint64_t scale, const char *suffix)
{
	struct number fraction = format_integer(scale + value % scale);
	char *end = strchr(fraction.text, '\0');

	/* The leading 1 kept the fraction's zeros in place. */
	fraction.text[0] = '.';
	while (end > fraction.text && strchr("0.", end[-1]))
		*--end = '\0';
	return format_number("%" PRIu64 "%.10s%s", value / scale, fraction.text, suffix);
}

struct number format_setting(uint64_t ns, bool exact)
{
	const struct time_unit *unit = unit_for(ns);

	return exact ? format_integer(ns) : print_decimal(ns, unit->ns, *unit->names);
}

struct number format_seconds(uint64_t ns)
{
	return print_decimal(ns, NSEC_PER_SEC, "");
}

struct number format_span(uint64_t ns)
{
	uint64_t seconds = ns / NSEC_PER_SEC, minutes = seconds / 60, hours = minutes / 60;

	if (hours >= 24)
		return format_number("%" PRIu64 "d%02" PRIu64 "h", hours / 24, hours % 24);
	if (hours)
		return format_number("%" PRIu64 "h%02" PRIu64 "m", hours, minutes % 60);
	if (minutes)
		return format_number("%" PRIu64 "m%02" PRIu64 "s", minutes, seconds % 60);
	return format_time(ns, false);
}

struct number format_percentile(uint64_t percentile)
{
	return print_decimal(percentile, PERCENT, "");
}

struct number format_when(const char *format, uint64_t ns)
{
	time_t seconds = (time_t)(ns / NSEC_PER_SEC);
	struct number number;
	struct tm local;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	strftime(number.text, sizeof(number.text), format, localtime_r(&seconds, &local));
#pragma GCC diagnostic pop
	return number;
}

long utc_offset(uint64_t ns)
{
	time_t seconds = (time_t)(ns / NSEC_PER_SEC);
	struct tm local;

	return localtime_r(&seconds, &local)->tm_gmtoff;
}

/* Clocks go back by less than a day, so a change that repeats @ns lies within a day of it. */
static bool is_shown_twice(uint64_t ns)
{
	long before = utc_offset(ns - MIN(ns, NSEC_PER_DAY)), after = utc_offset(ns + NSEC_PER_DAY);
	uint64_t back_ns = (before - after) * NSEC_PER_SEC;

	return before > after && utc_offset(ns - back_ns) != utc_offset(ns + back_ns);
}

struct number format_clock(const char *format, uint64_t ns)
{
	__autofree char *whole = xformat("%s%s", format, is_shown_twice(ns) ? "%z" : "");

	return format_when(whole, ns);
}

struct number format_moment(uint64_t ns)
{
	return format_clock("%F %T", ns + NSEC_PER_SEC / 2);
}

char *format_range(uint64_t from_ns, uint64_t to_ns)
{
	uint64_t from = from_ns + NSEC_PER_SEC / 2, to = to_ns + NSEC_PER_SEC / 2;
	bool one_day = !strcmp(format_when("%F", from).text, format_when("%F", to).text);
	bool one_zone = utc_offset(from) == utc_offset(to);

	return xformat("%s to %s", format_when(one_zone ? "%F %T" : "%F %T %Z", from).text,
		       format_when(one_day ? "%T %Z" : "%F %T %Z", to).text);
}

char *few_names(const char *const *names, size_t count, size_t most)
{
	char *text = NULL;

	for (size_t i = 0; i < count && i < most; i++)
		text_append(&text, "%s%s", i ? ", " : "", names[i]);
	if (count > most)
		text_append(&text, " and %zu more", count - most);
	return text;
}
