/* SPDX-License-Identifier: GPL-2.0 */
/* The helpers for numbers and text that the reporter does not need. */
#ifndef IOLAT_TOOL_BASE_EXTRAS_H
#define IOLAT_TOOL_BASE_EXTRAS_H

#include "base/format.h"

/* Sort an array of structs by a @field that is a double, largest first. */
#define SORT_DOWN(array, count, field) \
	sort_down(array, count, sizeof(*(array)), offsetof(typeof(*(array)), field))
void sort_down(void *array, size_t count, size_t item_size, size_t offset);

/*
 * A weighted mean, to which a @value of that @weight is added. @sum_weight is the weight so far.
 * @rest starts as 0, and keeps what division has cut off, so that no error builds up.
 */
void mean_add(uint64_t *mean, uint64_t *rest, uint64_t sum_weight, uint64_t value, uint64_t weight);

struct number format_percent(uint64_t percent);
/* Add a word to an allocated command, quoted so that it can be pasted into a shell. */
void command_append(char **command, const char *word);

#endif
