/* SPDX-License-Identifier: GPL-2.0 */
/* The options of a report and its gate, which the default command shares with run. */
#ifndef IOLAT_TOOL_CMD_REPORTING_H
#define IOLAT_TOOL_CMD_REPORTING_H

#include "cmd/commands.h"
#include "view/report.h"

/* The exit status if a rule of --fail-if fails, or cannot be judged. */
#define EXIT_GATE 3

struct reporting {
	struct report_format format;
	bool sum;
	struct gate gate;
};

/* The group of options that sets a struct reporting. */
extern const struct option_def reporting_options[];
/* clang-format off */
#define REPORTING_OPTIONS { .offset = ARG(reporting), .group = reporting_options }
/* clang-format on */

/* Check the options and fill in their defaults. Returns what the report needs from its source. */
struct query reporting_complete(struct reporting *reporting, struct style style);
/* Print a report, which changes @disks. Returns whether it passed the gate, and says why not. */
bool reporting_print(const struct reporting *reporting, struct view *view, struct selection *disks);

#endif
