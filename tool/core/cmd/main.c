// SPDX-License-Identifier: GPL-2.0
/* iolat, the reporter. */
#include "cmd/commands.h"
#include "source/live.h"

/* This looks at cgroups, and not at a runtime's files, because those may be on a disk that hangs. */
static bool has_containers(void)
{
	__autofree char *pattern = xformat("%s/{kubepods*,docker,*.slice/{docker,libpod}-*}",
					   cgroup_mount() ?: "/sys");

	return any_path_matches(pattern);
}

static struct source *open_module(const struct query *query, struct messages *messages)
{
	struct source *source;

	if (query->nr_files)
		hand_over_or_fail("reading a recording");
	source = live_open(query, messages, NULL);
	/* iolat-analyze can tell why the module is not loaded. */
	if (!source && !strcmp(messages->error, LOAD_IT))
		hand_over();
	/* iolat-analyze names containers by reading files, so it is not run while a disk hangs. */
	if (source && query->containers && !reading_has_stuck(&live_of(source)->reading) &&
	    has_containers())
		hand_over();
	return source;
}

int main(int argc, char **argv)
{
	text_init();
	hand_over_prepare(argc, argv);
	open_source = open_module;
	return run_command_line(argc, argv);
}
