/* SPDX-License-Identifier: GPL-2.0 */
/* The values that users type. A parser returns NULL, or says what is wrong. */
#ifndef IOLAT_TOOL_BASE_PARSE_H
#define IOLAT_TOOL_BASE_PARSE_H

#include "base/format.h"

#define MAX_PERCENTILES 16

struct percentiles {
	uint64_t value[MAX_PERCENTILES];
	size_t count;
};

#define DEFAULT_PERCENTILES \
	((struct percentiles){ { 50 * PERCENT, 99 * PERCENT, 999 * PERCENT / 10 }, 3 })

#define MAX_BOUNDS 128

/* The upper bounds of Prometheus buckets, in rising order. */
struct bounds {
	uint64_t ns[MAX_BOUNDS];
	size_t count;
};

/* Is the word meant as a time or a number, well formed or not, rather than as a device? */
bool looks_like_time(const char *text);

const char *parse_time(const char *text, uint64_t *ns);
const char *parse_seconds(const char *text, uint64_t *ns);
const char *parse_interval(const char *text, uint64_t *ns);
const char *parse_count(const char *text, uint64_t *count);
/* A count such as 1.5K, which is 1500; or with @bytes, a size such as 4K, 1MiB or 1MB/s. */
const char *parse_amount(const char *text, bool bytes, double *amount);
const char *parse_percentile(const char *text, uint64_t *value);
/* These fill a struct percentiles and a struct bounds, and have the type of an option's parser. */
const char *parse_percentiles(const char *text, void *out);
const char *parse_bounds(const char *text, void *out);
/* Call @parse on each item of a list. */
const char *parse_list(const char *text, const char *(*parse)(const char *item, void *out),
		       void *out);

#endif
