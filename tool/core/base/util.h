/* SPDX-License-Identifier: GPL-2.0 */
/* Messages, memory and text. Every file gets the usual headers of the C library from here. */
#ifndef IOLAT_TOOL_BASE_UTIL_H
#define IOLAT_TOOL_BASE_UTIL_H

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1U << (n))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
/* Marks a function of the reporter that iolat-analyze replaces with one of its own. */
#define __weak __attribute__((weak))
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

/* For views and commands: one line, safe for a terminal whatever the arguments hold. */
PRINTF(2, 3) void print_safely(FILE *out, const char *format, ...);
/* The same on stderr, after the name of the program. */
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

/* Keep the items for which @condition is true, and evaluate @drop for the others. Both use @item. */
#define KEEP_IF(item, array, count, condition, drop)        \
	do {                                                \
		size_t kept_ = 0;                           \
		for_each_item(item, array, count)           \
			if (condition)                      \
				(array)[kept_++] = *(item); \
			else                                \
				(void)(drop);               \
		(count) = kept_;                            \
	} while (0)

/* qsort() and bsearch() for an array that may be NULL if it is empty. */
#define SORT(array, count, compare) \
	((count) ? qsort(array, count, sizeof(*(array)), compare) : (void)0)
#define SEARCH(key, array, count, compare) \
	((count) ? bsearch(key, array, count, sizeof(*(array)), compare) : NULL)

/* Compare a text with an item whose first member is a text. */
static inline int compare_text_key(const void *key, const void *item)
{
	return strcmp(key, *(const char *const *)item);
}

/* Returns whether an item has the key. Either way, @place is where it belongs. Most belong last. */
static inline bool find_place(const void *key, const void *items, size_t count, size_t size,
			      int (*compare)(const void *key, const void *item), size_t *place)
{
	*place = 0;
	for (size_t probe = count - 1; *place < count; probe = (*place + count) / 2) {
		int order = compare(key, items + probe * size);

		if (order < 0)
			count = probe;
		else
			*place = probe + !!order;
		if (!order)
			return true;
	}
	return false;
}

/* As SEARCH(), but a missing item is inserted, zeroed. That moves the others. */
#define SEARCH_OR_ADD(key, array, count, compare)                                             \
	({                                                                                    \
		size_t at_ = 0, size_ = sizeof(typeof(*(array)));                             \
		if (!(count) || !find_place(key, array, count, size_, compare, &at_)) {       \
			(array) = grow_array(array, count, size_);                            \
			memmove(&(array)[at_ + 1], &(array)[at_], ((count)++ - at_) * size_); \
			memset(&(array)[at_], 0, size_);                                      \
		}                                                                             \
		&(array)[at_];                                                                \
	})

void text_init(void);
/* Copies in which \xNN stands for bytes that are not UTF-8, or not printable. */
char *text_valid(const char *text);
char *text_printable(const char *text);
/* A copy of one line of JSON that is safe to show, and decodes to the same values. */
char *text_safe_json(const char *json);
/* An allocated copy of the first @length characters, without the spaces around them. */
char *text_trimmed(const char *text, size_t length);
size_t text_width(const char *printable);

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

/*
 * How code below cmd/ reports trouble, since it neither prints nor exits. A function that can
 * fail takes a struct messages, or belongs to an object that points to one, and returns false.
 */

/* A zeroed structure is empty. It has no lock, so each thread needs its own. */
struct messages {
	char *error; /* the first failure, since later ones only follow from it; or NULL */
	bool bad_usage; /* the error lies in what the user typed */
	char **notices; /* what the user should know, although the work goes on */
	size_t nr_notices;
};

/* Both return false, so that a caller can return their result. */
PRINTF(2, 3) bool set_error(struct messages *messages, const char *format, ...);
PRINTF(2, 3) bool set_usage_error(struct messages *messages, const char *format, ...);
PRINTF(2, 3) void add_notice(struct messages *messages, const char *format, ...);
void messages_free(struct messages *messages);

/* For commands: print the notices and forget them. Then, if there is an error, exit with it. */
void messages_print(struct messages *messages);

#endif
