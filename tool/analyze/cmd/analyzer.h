/* SPDX-License-Identifier: GPL-2.0 */
/* What iolat-analyze adds to the reporter. */
#ifndef IOLAT_TOOL_CMD_ANALYZER_H
#define IOLAT_TOOL_CMD_ANALYZER_H

#include "cmd/commands.h"

extern const struct command why_command, watch_command, top_command, run_command, record_command,
	heatmap_command, report_command, diff_command, overhead_command, check_command;

/* Provide its commands and its sources. */
void analyzer_init(void);

#endif
