/* SPDX-License-Identifier: GPL-2.0 */
/* The verdicts on whether the module is loaded, and on its version. */
#ifndef IOLAT_TOOL_ANALYSIS_LOADED_H
#define IOLAT_TOOL_ANALYSIS_LOADED_H

#include "source/module_file.h"

struct loaded {
	const char *version; /* NULL if no module answers */
	const char *error; /* why its answer could not be read, or NULL */
	bool counting;
};

void judge_loading(struct verdicts *verdicts, const struct loaded *loaded);
void judge_versions(struct verdicts *verdicts, const struct loaded *loaded,
		    const struct module_file *file);

#endif
