/* SPDX-License-Identifier: GPL-2.0 */
/* The intervals of a live source, kept in memory so that they can be revisited like a recording. */
#ifndef IOLAT_TOOL_SOURCE_KEPT_H
#define IOLAT_TOOL_SOURCE_KEPT_H

#include "source/source.h"

struct kept {
	struct source source; /* it can only revisit and select, and its range is what is kept */
	const struct source *origin;
	struct interval *intervals;
	size_t count;
};

/* @origin must outlive the result, and gives intervals of @step_ns. */
struct kept kept_of(const struct source *origin, uint64_t step_ns);
/* Keep a copy. A cumulative interval can come first, and then lies before the range. */
void kept_add(struct kept *kept, const struct interval *interval);
/*
 * Forget the oldest intervals past @max_intervals or @max_samples, but keep enough to see an
 * incident in. A cumulative one stays, and is moved up to lie just before the others.
 */
void kept_trim(struct kept *kept, size_t max_intervals, size_t max_samples);
void kept_free(struct kept *kept);

#endif
