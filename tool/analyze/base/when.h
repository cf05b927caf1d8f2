/* SPDX-License-Identifier: GPL-2.0 */
/* Times on the wall clock, as people type them for --from and --to. */
#ifndef IOLAT_TOOL_BASE_WHEN_H
#define IOLAT_TOOL_BASE_WHEN_H

#include "base/format.h"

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
