/* SPDX-License-Identifier: GPL-2.0 */
/* The verdicts on what the module shows of each disk. */
#ifndef IOLAT_TOOL_ANALYSIS_COVERAGE_H
#define IOLAT_TOOL_ANALYSIS_COVERAGE_H

#include "analysis/selection.h"
#include "model/verdict.h"

/* @untracked is the module's own count of the disks that it could not track. */
void judge_coverage(struct verdicts *verdicts, const struct selection *disks, uint32_t untracked);

#endif
