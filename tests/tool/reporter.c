// SPDX-License-Identifier: GPL-2.0
/* The suite of the reporter: the tests in core/, and what it does without iolat-analyze. */
#include "fake.h"

const char *start_suite(void)
{
	return "reporter";
}

TEST(the_other_commands_name_their_package)
{
	check_failure("why", EXIT_FAILURE, "iolat: why needs iolat-analyze");
	check_failure("run sda -- true", EXIT_FAILURE, "install the package iolat\n");
	check_failure("help record", EXIT_FAILURE, "record needs iolat-analyze");
	check_failure("-H top", EXIT_USAGE, "the command 'top' goes before the options");
}

TEST(the_help_marks_the_other_commands)
{
	const char *help = run_iolat("--help").out;

	assert_contains(help, "\n  watch      (needs the package iolat)\n  list       List the");
	check_failure("list --follow", EXIT_USAGE, "--follow does not go with list");
	check_failure("list --rounds", EXIT_USAGE, "unknown or ambiguous option --rounds");
}
