// SPDX-License-Identifier: GPL-2.0
#include "source/installation.h"

const char *const verdict_status_names[NR_VERDICT_STATUSES] = {
	"ok", "off", "limit", "unknown", "problem",
};

struct verdict *verdict_add(struct verdicts *verdicts, const char *topic,
			    enum verdict_status status, const char *format, ...)
{
	struct verdict *verdict = APPEND(verdicts->list, verdicts->count);

	*verdict = (struct verdict){ topic, status, FORMATTED(format) };
	return verdict;
}

void verdict_mend(struct verdict *verdict, const char *format, ...)
{
	__autofree char *step = FORMATTED(format);

	text_append(&verdict->command, "%s%s", verdict->command ? " && " : "", step);
}

const struct verdict *verdicts_worst(const struct verdicts *verdicts)
{
	const struct verdict *worst = verdicts->list;

	for (size_t i = 1; i < verdicts->count; i++)
		if (verdicts->list[i].status > worst->status)
			worst = &verdicts->list[i];
	return worst;
}

void verdicts_free(struct verdicts *verdicts)
{
	for (size_t i = 0; i < verdicts->count; i++) {
		free(verdicts->list[i].summary);
		free(verdicts->list[i].command);
		free_strings(verdicts->list[i].devices, verdicts->list[i].nr_devices);
	}
	free(verdicts->list);
}
