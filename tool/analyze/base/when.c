// SPDX-License-Identifier: GPL-2.0
/* Parsing times on the wall clock. */
#include "base/parse.h"
#include "base/extras.h"

#define DIGITS "0123456789"

static const char unknown[] =
	"write it like 03:00, '2026-12-25 03:00', 2026-12-25T03:00:00Z or -2h";

/* What was typed, piece by piece. Each take_*() moves past what it recognizes. */
struct typed {
	const char *rest;
	struct tm tm;
	uint64_t fraction_ns;
	bool has_date, has_time, has_zone;
	bool lacks_year; /* as a date in syslog does */
	bool ends_day; /* 24:00, which is held as 00:00 */
	int weekday; /* -1 if none was typed */
	long zone_seconds;
};

static bool take_word(struct typed *t, const char *word)
{
	const char *at = t->rest + strspn(t->rest, " ");

	if (strncasecmp(at, word, strlen(word)))
		return false;
	t->rest = at + strlen(word);
	return true;
}

static bool take_format(struct typed *t, const char *format)
{
	struct tm tm = t->tm;
	const char *end = strptime(t->rest, format, &tm);

	if (!end)
		return false;
	t->tm = tm;
	t->rest = end;
	return true;
}

static void set_day(struct typed *t, uint64_t ns, int days_later)
{
	time_t seconds = (time_t)(ns / NSEC_PER_SEC) + days_later * 24L * 3600 +
			 (t->has_zone ? t->zone_seconds : utc_offset(ns));
	struct tm day;

	gmtime_r(&seconds, &day);
	t->tm.tm_year = day.tm_year;
	t->tm.tm_mon = day.tm_mon;
	t->tm.tm_mday = day.tm_mday;
}

/* The year follows the day, or in the output of date(1), the time and the zone. */
static void take_year(struct typed *t)
{
	size_t gap = strspn(t->rest, ", /-");

	if (!t->lacks_year || strspn(t->rest + gap, DIGITS) != strlen("2026"))
		return;
	t->rest += gap;
	t->lacks_year = !take_format(t, "%Y");
}

/* Takes Dec 26, 26 December 2026, and 26/Dec/2026: as web servers log dates. */
static bool take_date_with_month_name(struct typed *t)
{
	struct typed before = *t;

	t->lacks_year = take_format(t, "%b %d") || take_format(t, "%d %b") ||
			take_format(t, "%d/%b") || take_format(t, "%d-%b");
	/* In "Dec 2026" and "Dec 03:00", the number after the month is not a day. */
	if (!t->lacks_year || isdigit((unsigned char)*t->rest) || *t->rest == ':') {
		*t = before;
		return false;
	}
	take_year(t);
	t->rest += *t->rest == ':' || *t->rest == ',';
	return true;
}

static void take_date(struct typed *t, uint64_t now_ns)
{
	size_t digits = strspn(t->rest, DIGITS);

	t->has_date = true;
	if (take_word(t, "today"))
		set_day(t, now_ns, 0);
	else if (take_word(t, "yesterday"))
		set_day(t, now_ns, -1);
	else if (digits == strlen("20261225"))
		t->has_date = take_format(t, "%Y%m%d");
	else if (digits == strlen("2026"))
		t->has_date = take_format(t, "%Y-%m-%d") || take_format(t, "%Y/%m/%d");
	else
		t->has_date = take_date_with_month_name(t);
}

static void take_fraction(struct typed *t)
{
	uint64_t scale = NSEC_PER_SEC;

	if ((*t->rest != '.' && *t->rest != ',') || !isdigit((unsigned char)t->rest[1]))
		return;
	for (t->rest++; isdigit((unsigned char)*t->rest); t->rest++)
		t->fraction_ns += (*t->rest - '0') * (scale /= 10);
}

static bool take_half_of_day(struct typed *t)
{
	bool pm = take_word(t, "pm") || take_word(t, "p.m.");
	bool am = !pm && (take_word(t, "am") || take_word(t, "a.m."));

	if (!am && !pm)
		return false;
	t->has_time &= t->tm.tm_hour >= 1 && t->tm.tm_hour <= 12;
	t->tm.tm_hour = t->tm.tm_hour % 12 + 12 * pm;
	return true;
}

/* Returns false if the text begins as a time of day does, but is not a valid one. */
static bool take_time(struct typed *t)
{
	bool after_t = t->has_date && take_word(t, "T"), whole = true;

	t->has_time = true;
	t->ends_day = take_word(t, "24:00:00") || take_word(t, "24:00");
	if (t->ends_day || take_word(t, "midnight"))
		return true;
	if (take_word(t, "noon")) {
		t->tm.tm_hour = 12;
		return true;
	}
	if (take_format(t, " %H:%M:%S") ||
	    (after_t && strspn(t->rest, DIGITS) == 6 && take_format(t, "%H%M%S"))) {
		take_fraction(t);
	} else if (!take_format(t, " %H:%M")) {
		if (!take_format(t, " %H")) {
			t->has_time = false;
			return !after_t;
		}
		whole = false;
	}
	return (take_half_of_day(t) || whole) && t->has_time;
}

static void take_zone(struct typed *t)
{
	t->has_zone = take_word(t, "UTC") || take_word(t, "GMT") || take_word(t, "Z");
	tzset();
	for (long summer = 0; summer < 2 && !t->has_zone; summer++) {
		t->has_zone = isalpha((unsigned char)*tzname[summer]) &&
			      take_word(t, tzname[summer]);
		t->zone_seconds = t->has_zone ? 3600 * summer - timezone : 0;
	}
	if (!t->zone_seconds && take_format(t, "%z")) {
		t->has_zone = true;
		t->zone_seconds = t->tm.tm_gmtoff;
	}
}

static bool same_reading(const struct tm *a, const struct tm *b)
{
	return a->tm_mday == b->tm_mday && a->tm_hour == b->tm_hour && a->tm_min == b->tm_min;
}

/* Even on failure, @ns is set to an approximate time, from which callers choose the day. */
static const char *resolve(const struct typed *t, uint64_t *ns)
{
	struct tm reading = t->tm;
	int found = t->has_zone;
	time_t seconds;

	timegm(&reading);
	if (!same_reading(&reading, &t->tm))
		return "there is no such date";
	if (t->weekday >= 0 && reading.tm_wday != t->weekday)
		return "that date falls on another day of the week";
	reading.tm_mday += t->has_date && t->ends_day;
	seconds = timegm(&reading) - t->zone_seconds;
	for (int summer = 0; !t->has_zone && summer < 2; summer++) {
		struct tm local = reading;
		time_t candidate;

		local.tm_isdst = summer;
		candidate = mktime(&local);
		if (!found || same_reading(&local, &reading)) {
			found += same_reading(&local, &reading) && (!found || candidate != seconds);
			seconds = candidate;
		}
	}
	if (seconds < 0 || (uint64_t)seconds >= LAST_TIME_NS / NSEC_PER_SEC)
		return "the year must be from 1970 to 2199";
	*ns = seconds * NSEC_PER_SEC + t->fraction_ns;
	if (found == 1)
		return NULL;
	return found ? "the clocks showed that twice; add an offset such as +01:00" :
		       "the clocks skipped that time";
}

static const char *resolve_time_of_day(struct typed *t, const struct clock *clock, uint64_t *ns)
{
	uint64_t anchor_ns = clock->after_ns ?: clock->latest_ns;
	const char *why;

	*ns = anchor_ns;
	set_day(t, anchor_ns, 0);
	why = resolve(t, ns);
	if (clock->after_ns ? *ns <= anchor_ns : *ns > anchor_ns) {
		set_day(t, anchor_ns, clock->after_ns ? 1 : -1);
		why = resolve(t, ns);
	}
	/* 24:00 is the end of a recorded day, so it cannot precede the recording. */
	if (t->ends_day && !clock->after_ns && *ns <= clock->earliest_ns) {
		set_day(t, clock->earliest_ns, 1);
		why = resolve(t, ns);
	}
	return why;
}

/* Choose the year that puts the date within the recording, or else nearest to it. */
static void guess_year(struct typed *t, const struct clock *clock)
{
	time_t first = (time_t)((clock->after_ns ?: clock->earliest_ns) / NSEC_PER_SEC);
	time_t last = MAX(first, (time_t)(clock->latest_ns / NSEC_PER_SEC)), least = INT32_MAX;
	struct tm anchor;

	gmtime_r(clock->after_ns ? &first : &last, &anchor);
	t->tm.tm_year = anchor.tm_year;
	/* If two years fit, --from takes the later, and --to takes the one nearest --from. */
	for (int step = -1; step <= 1; step++) {
		struct tm tm = t->tm;
		time_t seconds, distance;

		tm.tm_year = anchor.tm_year + (clock->after_ns ? step : -step);
		seconds = timegm(&tm);
		distance = MAX(MAX(first - seconds, seconds - last), 0);
		if (same_reading(&tm, &t->tm) && distance < least) {
			least = distance;
			t->tm.tm_year = tm.tm_year;
		}
	}
}

static const char *parse_relative(const char *span, bool back, uint64_t from_ns, uint64_t *ns)
{
	const char *why = parse_time(span, ns);

	if (why)
		return why;
	if (!from_ns)
		return "a time with + counts from --from";
	if (*ns > (back ? from_ns : LAST_TIME_NS - from_ns))
		return "too large";
	*ns = back ? from_ns - *ns : from_ns + *ns;
	return NULL;
}

static const char *parse_absolute(const char *text, const struct clock *clock, uint64_t *ns)
{
	struct typed t = { .rest = text, .weekday = -1 };
	size_t digits = strspn(text, DIGITS);

	if (digits && digits < 3 && strpbrk(text, "/.") == text + digits &&
	    !isalpha((unsigned char)text[digits + 1]))
		return "that date is ambiguous; write the year first, as in 2026-12-25";
	if (take_format(&t, "%a")) {
		t.weekday = t.tm.tm_wday;
		t.rest += strspn(t.rest, ", ");
	}
	take_date(&t, clock->now_ns);
	if (t.weekday >= 0 && !t.has_date)
		return "a day of the week needs its date, as in 'Fri 2026-12-25 03:00'";
	if (!take_time(&t) || !(t.has_date || t.has_time))
		return unknown;
	if (!t.has_date && *t.rest == '-')
		return "that could be a range or an offset; give the two ends with --from and --to";
	take_zone(&t);
	take_year(&t);
	if (t.has_time && !t.has_zone && *t.rest == ' ' && isupper((unsigned char)t.rest[1]))
		return "that is not UTC or the local time zone, and such names are ambiguous; write it like +01:00";
	if (*t.rest)
		return unknown;
	if (t.lacks_year)
		guess_year(&t, clock);
	return t.has_date ? resolve(&t, ns) : resolve_time_of_day(&t, clock, ns);
}

/* @text must have no leading or trailing space. It is modified. */
static const char *parse_trimmed(char *text, const struct clock *clock, uint64_t *ns)
{
	char *ago = strcasestr(text, " ago");
	const char *why;

	if (!strcasecmp(text, "now")) {
		*ns = clock->now_ns;
		return NULL;
	}
	if (ago && !ago[strlen(" ago")]) {
		*ago = '\0';
		return parse_relative(text, true, clock->now_ns, ns);
	}
	text += strncasecmp(text, "now-", strlen("now-")) ? 0 : strlen("now");
	if (*text == '-')
		return parse_relative(text + 1, true, clock->now_ns, ns);
	if (*text == '+')
		return parse_relative(text + 1, false, clock->after_ns, ns);
	if (*text != '@')
		return parse_absolute(text, clock, ns);
	why = parse_seconds(text + 1, ns);
	return why ?: *ns < LAST_TIME_NS ? NULL : "too large";
}

const char *parse_when(const char *text, const struct clock *clock, uint64_t *ns)
{
	__autofree char *copy = text_trimmed(text, strlen(text));
	char *end = strchr(copy, '\0');
	/* dmesg -T and web servers put a time in brackets. */
	bool bracketed = *copy == '[' && end[-1] == ']';

	if (bracketed)
		end[-1] = '\0';
	return parse_trimmed(copy + bracketed, clock, ns);
}

struct number format_argument(uint64_t ns)
{
	return format_when("%FT%T%z", ns);
}

struct number format_step(uint64_t ns)
{
	static const uint64_t units_ns[] = { NSEC_PER_DAY, NSEC_PER_HOUR, NSEC_PER_MINUTE };

	for (size_t i = 0; i < ARRAY_SIZE(units_ns); i++)
		if (!(ns % units_ns[i]))
			return format_number("%" PRIu64 "%c", ns / units_ns[i], "dhm"[i]);
	return format_setting(ns, false);
}

uint64_t round_step_ns(uint64_t span_ns, uint64_t sampled_ns, unsigned int columns)
{
	static const uint64_t round_ms[] = {
		1,	2,	 5,	  10,	   20,	     50,       100,
		200,	250,	 500,	  1000,	   2000,     5000,     10000,
		15000,	30000,	 60000,	  120000,  180000,   300000,   600000,
		900000, 1800000, 3600000, 7200000, 10800000, 21600000, 43200000,
	};
	/* Allow for jitter in the sampling, and for a range that is one interval too long. */
	uint64_t least = MAX(span_ns / (columns + 1), sampled_ns - sampled_ns / 10);

	for (size_t i = 0; i < ARRAY_SIZE(round_ms); i++)
		if (round_ms[i] * NSEC_PER_MSEC >= least)
			return round_ms[i] * NSEC_PER_MSEC;
	return (least / NSEC_PER_DAY + 1) * NSEC_PER_DAY;
}
