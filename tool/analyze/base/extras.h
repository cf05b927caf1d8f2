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

/* Times on the wall clock, as people type them for --from and --to. */

struct clock {
	uint64_t now_ns; /* for -2h, today and yesterday */
	uint64_t latest_ns; /* a time of day means its last occurrence up to this time */
	uint64_t after_ns; /* if set, its first after this time, from which +10m also counts */
	uint64_t earliest_ns; /* where the recording begins */
};

/* Returns NULL, or what is wrong. */
const char *parse_when(const char *text, const struct clock *clock, uint64_t *ns);
/* For --from and --to, rounded down. It means the same in any zone: 2026-10-25T02:21:00+0200. */
struct number format_argument(uint64_t ns);
/* A round span in its largest unit: 5m. */
struct number format_step(uint64_t ns);
/* A round step that cuts @span_ns into at most @columns, and is no shorter than @sampled_ns. */
uint64_t round_step_ns(uint64_t span_ns, uint64_t sampled_ns, unsigned int columns);

#endif
