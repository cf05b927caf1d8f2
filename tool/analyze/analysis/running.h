/* SPDX-License-Identifier: GPL-2.0 */
/* The verdicts of iolat check on the module that is running. */
#ifndef IOLAT_TOOL_ANALYSIS_RUNNING_H
#define IOLAT_TOOL_ANALYSIS_RUNNING_H

#include "analysis/selection.h"
#include "source/installation.h"

/* @version is NULL if no module answers, and @error is NULL unless its answer could not be read. */
void judge_loading(struct verdicts *verdicts, const char *version, const char *error,
		   bool counting);
void judge_versions(struct verdicts *verdicts, const char *version, const struct module_file *file);

/* What the module shows of each disk. @untracked is its count of those that it could not track. */
void judge_coverage(struct verdicts *verdicts, const struct selection *disks, uint32_t untracked);

#endif
