/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sampling the tasks that are blocked, in a thread of its own. The module lists them, and /proc says
 * what they wait for. Nothing is added to the path of an I/O.
 */
#ifndef IOLAT_TOOL_SOURCE_BLOCKED_H
#define IOLAT_TOOL_SOURCE_BLOCKED_H

#include "base/messages.h"
#include "model/interval.h"

#define BLOCKED_NEEDS \
	"root in the host's PID namespace, a kernel with /proc/PID/stack, and this release's module"

struct blocked_sampler;
struct titles;

/* Returns NULL if this process may not read the stacks of others, or after an error. */
struct blocked_sampler *blocked_start(bool with_files, struct titles *titles,
				      struct messages *messages);
/* Move the samples so far to @interval. This never waits for /proc. */
void blocked_take(struct blocked_sampler *sampler, struct interval *interval);
/* @sampler may be NULL. */
void blocked_stop(struct blocked_sampler *sampler);

#endif
