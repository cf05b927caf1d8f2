/* SPDX-License-Identifier: GPL-2.0 */
/* The answer to one question about an installation, with the command that mends it. */
#ifndef IOLAT_TOOL_MODEL_VERDICT_H
#define IOLAT_TOOL_MODEL_VERDICT_H

#include "model/shortfall.h"

extern const char *const verdict_status_names[NR_VERDICT_STATUSES];

/* It owns all but its topic. */
struct verdict {
	const char *topic;
	enum verdict_status status;
	char *summary;
	char *command; /* or NULL */
	char **devices; /* the labels of the disks that it is about */
	size_t nr_devices;
};

struct verdicts {
	struct verdict *list;
	size_t count;
};

/* The result holds until the next verdict is added. */
PRINTF(4, 5)
struct verdict *verdict_add(struct verdicts *verdicts, const char *topic,
			    enum verdict_status status, const char *format, ...);
/* Add a step to the command that mends it. */
PRINTF(2, 3) void verdict_mend(struct verdict *verdict, const char *format, ...);
/* The first of those with the worst status. There must be at least one verdict. */
const struct verdict *verdicts_worst(const struct verdicts *verdicts);
void verdicts_free(struct verdicts *verdicts);

#endif
