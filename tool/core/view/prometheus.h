/* SPDX-License-Identifier: GPL-2.0 */
/* The Prometheus text format. */
#ifndef IOLAT_TOOL_VIEW_PROMETHEUS_H
#define IOLAT_TOOL_VIEW_PROMETHEUS_H

#include "view/view.h"

/* What an export has only on request. The bits below these are the histograms of phases. */
#define EXTRA_SIZES BIT(IOLAT_NR_ALL_PHASES)
#define EXTRA_CGROUPS BIT(IOLAT_NR_ALL_PHASES + 1)

struct metrics {
	const char *module_version; /* NULL if the module is not loaded */
	uint32_t untracked;
	const struct selection *disks; /* the selected ones are exported */
	const char *selection; /* a label for the metrics of the whole host; or NULL */
	unsigned int ops;
	unsigned int extras;
	const struct bounds *le;
	const struct bounds *fsync_le;
};

void view_prometheus(FILE *out, const struct metrics *metrics);

#endif
