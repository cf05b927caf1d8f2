// SPDX-License-Identifier: GPL-2.0
/* iolat-analyze, which the reporter runs. It has the reporter's commands too, for recordings. */
#include <sys/prctl.h>

#include "cmd/analyzer.h"

int main(int argc, char **argv)
{
	/* ps, pkill and recordings know the process by the name that the user typed. */
	prctl(PR_SET_NAME, "iolat");
	text_init();
	analyzer_init();
	return run_command_line(argc, argv);
}
