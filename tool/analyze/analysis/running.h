/* SPDX-License-Identifier: GPL-2.0 */
/* The verdicts of iolat check on the module that is running. */
#ifndef IOLAT_TOOL_ANALYSIS_RUNNING_H
#define IOLAT_TOOL_ANALYSIS_RUNNING_H

#include "analysis/selection.h"
#include "source/installation.h"

/* The verdicts on whether the module is loaded, and on its version. */
struct loaded {
	const char *version; /* NULL if no module answers */
	const char *error; /* why its answer could not be read, or NULL */
	bool counting;
};

void judge_loading(struct verdicts *verdicts, const struct loaded *loaded);
void judge_versions(struct verdicts *verdicts, const struct loaded *loaded,
		    const struct module_file *file);

/* What the module shows of each disk. @untracked is its count of those that it could not track. */
void judge_coverage(struct verdicts *verdicts, const struct selection *disks, uint32_t untracked);

#endif
