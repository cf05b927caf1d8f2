/* SPDX-License-Identifier: GPL-2.0 */
/* The one rule for whether waits are a real part of the latency. docs/reports.md states it. */
#ifndef IOLAT_TOOL_ANALYSIS_WAITS_H
#define IOLAT_TOOL_ANALYSIS_WAITS_H

#include "model/sample.h"

enum wait_verdict {
	WAIT_NONE, /* too small to matter, or unknown */
	WAIT_UNEXPLAINED,
	WAIT_LIMITED, /* a cgroup's io.max is the cause */
};

enum wait_verdict judge_waits(const struct sample *sample, enum iolat_op op);
/* Those of @ops whose waits matter. */
unsigned int ops_that_waited(const struct sample *sample, unsigned int ops);

#endif
