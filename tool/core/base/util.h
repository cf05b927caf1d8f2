/* SPDX-License-Identifier: GPL-2.0 */
/* Messages, memory and text. */
#ifndef IOLAT_TOOL_BASE_UTIL_H
#define IOLAT_TOOL_BASE_UTIL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1U << (n))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

#define NSEC_PER_MINUTE (60 * NSEC_PER_SEC)
#define NSEC_PER_HOUR (60 * NSEC_PER_MINUTE)
#define NSEC_PER_DAY (24 * NSEC_PER_HOUR)
/* The end of 2199. No time on the wall clock is later, so adding a span cannot overflow. */
#define LAST_TIME_NS (7258118400 * NSEC_PER_SEC)

/* A percentile is held in millionths of a percent, so that ranks are exact. */
#define PERCENT UINT64_C(1000000)

#define EXIT_USAGE 2

/* The command to whose help a usage error points; NULL for the default report. */
extern const char *command_name;
/* The status with which fail() exits. */
extern int failure_status;

/* For views and commands: one line on stderr, safe for a terminal whatever the arguments hold. */
PRINTF(1, 2) void note(const char *format, ...);
PRINTF(1, 2) _Noreturn void fail(const char *format, ...);
PRINTF(1, 2) _Noreturn void usage_error(const char *format, ...);

/* These functions exit when memory runs out. */
void *must(void *allocation);
void *grow_array(void *array, size_t used, size_t item_size);
PRINTF(1, 2) char *xformat(const char *format, ...);
PRINTF(1, 0) char *vformat(const char *format, va_list args);
/* In a function whose parameters end with "@format, ...", the allocated text that those make. */
#define FORMATTED(format)                       \
	({                                      \
		va_list args_;                  \
		char *text_;                    \
		va_start(args_, format);        \
		text_ = vformat(format, args_); \
		va_end(args_);                  \
		text_;                          \
	})
/* Add to the end of an allocated text, which may be NULL. */
PRINTF(2, 3) void text_append(char **text, const char *format, ...);
char *xstrdup(const char *text);
/* Free each string, and the array. */
void free_strings(char **strings, size_t count);

static inline void free_pointer(void *address)
{
	free(*(void **)address);
}

/* Marks a pointer that is freed when it goes out of scope, as the kernel's __free() does. */
#define __autofree __attribute__((cleanup(free_pointer)))

/* Append a zeroed item to an array of @n, and yield its address. */
#define APPEND(array, n) ((array) = grow_array((array), (n), sizeof(*(array))), &(array)[(n)++])

#define for_each_item(pos, array, count) \
	for (typeof(*(array)) *(pos) = (array); (size_t)((pos) - (array)) < (count); (pos)++)

/* Sort an array of structs by a @field that is a double, largest first. */
#define SORT_DOWN(array, count, field) \
	sort_down(array, count, sizeof(*(array)), offsetof(typeof(*(array)), field))
void sort_down(void *array, size_t count, size_t item_size, size_t offset);

void text_init(void);
/* Copies in which \xNN stands for bytes that are not UTF-8, or not printable. */
char *text_valid(const char *text);
char *text_printable(const char *text);
/* A copy of one line of JSON that is safe to show, and decodes to the same values. */
char *text_safe_json(const char *json);
size_t text_width(const char *printable);

/*
 * A weighted mean, to which a @value of that @weight is added. @sum_weight is the weight so far.
 * @rest starts as 0, and keeps what division has cut off, so that no error builds up.
 */
void mean_add(uint64_t *mean, uint64_t *rest, uint64_t sum_weight, uint64_t value, uint64_t weight);

/* Round down a value that is not negative, even one that is too large for the result. */
static inline uint64_t integer_of(double value)
{
	return value < (double)UINT64_MAX ? (uint64_t)value : UINT64_MAX;
}

/* NULL is the same as an empty text. */
bool are_same(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
uint64_t monotonic_ns(void);
uint64_t realtime_ns(void);
struct timespec timespec_of(uint64_t ns);
void flush_output(void);

#endif
