// SPDX-License-Identifier: GPL-2.0
#include "base/parse.h"
#include "iolat_buckets.h"

#define DIGITS "0123456789"
#define MAX_DIGITS 20

/* The first @len characters of @text, times @scale, with no floating point. */
static const char *parse_decimal(const char *text, size_t len, uint64_t scale, uint64_t *value)
{
	__uint128_t scaled = 0, divisor = 1;
	bool after_point = false;
	size_t digits = 0;

	for (size_t i = 0; i < len; i++) {
		if (text[i] == '.' && !after_point) {
			after_point = true;
			continue;
		}
		if (!isdigit((unsigned char)text[i]))
			return "not a number such as 2 or 1.5";
		if (++digits > MAX_DIGITS)
			return "too many digits";
		scaled = scaled * 10 + (__uint128_t)scale * (text[i] - '0');
		divisor *= after_point ? 10 : 1;
	}
	if (!digits)
		return "not a number such as 2 or 1.5";
	if (scaled % divisor)
		return "too many decimal places";
	if (scaled / divisor > UINT64_MAX)
		return "too large";
	*value = scaled / divisor;
	return NULL;
}

/* A multipath name such as 3600a0b8 also starts with a digit, but has digits after letters. */
bool looks_like_time(const char *text)
{
	size_t len = strspn(text, DIGITS ".,+- ");
	uint64_t ns;

	return strcspn(text, DIGITS) < len &&
	       (!strpbrk(text + len, DIGITS ":/") || !parse_time(text, &ns));
}

static const char *parse_unit(const char *text, size_t len, uint64_t *ns)
{
	if (len == 1 && *text == 'M')
		return "M is ambiguous; write ms or m";
	for_each_item(unit, time_units, NR_TIME_UNITS) {
		*ns = unit->ns;
		for (const char *const *name = unit->names; *name; name++)
			if (strlen(*name) == len && !strncasecmp(text, *name, len))
				return NULL;
	}
	return "the unit must be ns, us, ms, s, m, h, d or w";
}

/* One or more numbers, each with a smaller unit than the last, as in 7h30m. */
static const char *parse_terms(const char *text, uint64_t *sum_ns)
{
	uint64_t last_unit_ns = UINT64_MAX;

	for (*sum_ns = 0; *text; text += strspn(text, " ")) {
		size_t len = strspn(text, DIGITS ".,+-");
		const char *unit = text + len + strspn(text + len, " ");
		size_t unit_len = strcspn(unit, DIGITS " ");
		uint64_t unit_ns = 0, ns = 0;
		const char *why = parse_unit(unit, unit_len, &unit_ns);

		why = why ?: parse_decimal(text, len, unit_ns, &ns);
		if (why)
			return why;
		if (unit_ns >= last_unit_ns)
			return "the larger unit goes first, as in 1h30m";
		if (__builtin_add_overflow(*sum_ns, ns, sum_ns))
			return "too large";
		last_unit_ns = unit_ns;
		text = unit + unit_len;
	}
	return NULL;
}

/* @bare_ns is the unit of a bare number, or 0 if there is none. */
static const char *parse_duration(const char *text, uint64_t bare_ns, uint64_t *ns)
{
	const char *number = text + strspn(text, " "), *why;
	size_t len = strspn(number, DIGITS ".,+-");

	if (number[len + strspn(number + len, " ")])
		return parse_terms(number, ns);

	why = parse_decimal(number, len, bare_ns ?: NSEC_PER_SEC, ns);
	/* Zero is the same in any unit. */
	if (!why && !bare_ns && *ns)
		return "ambiguous without a unit; write it like 250us, 1.5ms or 2s";
	return why;
}

const char *parse_time(const char *text, uint64_t *ns)
{
	return parse_duration(text, 0, ns);
}

const char *parse_seconds(const char *text, uint64_t *ns)
{
	return parse_decimal(text, strlen(text), NSEC_PER_SEC, ns);
}

const char *parse_interval(const char *text, uint64_t *ns)
{
	const char *why = parse_duration(text, NSEC_PER_SEC, ns);

	if (!why && (*ns < NSEC_PER_MSEC || *ns > 365 * NSEC_PER_DAY))
		return "it must be from 1ms to 365d";
	return why;
}

const char *parse_count(const char *text, uint64_t *count)
{
	if (strchr(text, '.') || parse_decimal(text, strlen(text), 1, count) || !*count)
		return "it must be a whole number, 1 or more";
	return NULL;
}

/* Commas separate the items. So do spaces, except between a number and its unit. */
const char *parse_list(const char *text, const char *(*parse)(const char *item, void *out),
		       void *out)
{
	char *copy = xstrdup(text), *state = NULL;
	const char *why = "it is empty";

	for (char *c = copy; *c; c++)
		if (*c == ' ' &&
		    !(c > copy && isdigit((unsigned char)c[-1]) && !strchr(DIGITS " ,.pP", c[1])))
			*c = ',';
	for (char *item = strtok_r(copy, ",", &state); item; item = strtok_r(NULL, ",", &state)) {
		why = parse(item, out);
		if (why)
			break;
	}
	free(copy);
	return why;
}

const char *parse_amount(const char *text, bool bytes, double *amount)
{
	static const char prefixes[] = "KMGT";
	size_t len = strspn(text, DIGITS ".,+-");
	const char *unit = text + len + strspn(text + len, " ");
	const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
	uint64_t thousandths = 0;
	const char *why = parse_decimal(text, len, 1000, &thousandths);

	*amount = (double)thousandths;
	for (const char *p = prefixes; prefix && p <= prefix; p++)
		*amount *= bytes && unit[1] != 'B' ? 1024 : 1000;
	*amount /= 1000;
	if (why)
		return why;
	/* A small m could be meant as minutes. */
	if (!bytes)
		return *unit == 'm' || unit[!!prefix] ? "write the number like 5000, 5K or 1.5M" :
							NULL;
	unit += !!prefix;
	unit += prefix && *unit == 'i';
	unit += *unit == 'B';
	return *unit && strcmp(unit, "/s") ?
		       "the unit must be like M or MiB/s, or MB/s for 10^6 bytes" :
		       NULL;
}

/* Takes 99.9, p99.9 and 99.9%. */
const char *parse_percentile(const char *text, uint64_t *value)
{
	const char *why;
	size_t len;

	text += tolower((unsigned char)*text) == 'p';
	len = strlen(text);
	len -= len && text[len - 1] == '%';
	why = parse_decimal(text, len, PERCENT, value);
	if (!why && (!*value || *value >= 100 * PERCENT))
		return "a percentile lies above 0 and below 100";
	return why;
}

static const char *add_percentile(const char *item, void *out)
{
	struct percentiles *list = out;
	uint64_t value;
	const char *why = parse_percentile(item, &value);

	if (why)
		return why;
	for (size_t i = 0; i < list->count; i++)
		if (list->value[i] == value)
			return NULL;
	if (list->count == MAX_PERCENTILES)
		return "at most 16 percentiles can be shown";
	list->value[list->count++] = value;
	return NULL;
}

const char *parse_percentiles(const char *text, void *out)
{
	struct percentiles *percentiles = out;

	percentiles->count = 0;
	return parse_list(text, add_percentile, percentiles);
}

static const char *add_bound(const char *item, void *out)
{
	struct bounds *bounds = out;
	size_t place = 0;
	uint64_t ns;
	const char *why = parse_time(item, &ns);

	if (why)
		return why;
	if (ns >= iolat_bucket_first_ns(IOLAT_TIME_BUCKETS - 1))
		return "times past 133s are not told apart";
	while (place < bounds->count && bounds->ns[place] < ns)
		place++;
	if (place < bounds->count && bounds->ns[place] == ns)
		return NULL;
	if (bounds->count == MAX_BOUNDS)
		return "there can be at most 128 bounds";
	memmove(&bounds->ns[place + 1], &bounds->ns[place], (bounds->count++ - place) * sizeof(ns));
	bounds->ns[place] = ns;
	return NULL;
}

const char *parse_bounds(const char *text, void *out)
{
	struct bounds *bounds = out;

	bounds->count = 0;
	return parse_list(text, add_bound, bounds);
}
