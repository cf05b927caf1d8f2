// SPDX-License-Identifier: GPL-2.0
#include "cmd/analyzer.h"
#include "source/full.h"

void analyzer_init(void)
{
	static const struct command *const commands[] = {
		&why_command,	   &watch_command,   &top_command,    &run_command,
		&record_command,   &heatmap_command, &report_command, &diff_command,
		&overhead_command, &check_command,
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		provide_command(commands[i]);
	open_source = full_open;
}
