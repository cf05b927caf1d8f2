// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>

#include "cmd/commands.h"

#define ANALYZER "iolat-analyze"

static char **arguments;

void hand_over_prepare(int argc, char **argv)
{
	arguments = memcpy(must(calloc(argc + 1, sizeof(*argv))), argv, argc * sizeof(*argv));
}

/* The program beside the reporter is of the same build, so it comes before the one in $PATH. */
int hand_over(void)
{
	__autofree char *own = realpath("/proc/self/exe", NULL),
			*beside = own ? xformat("%s/" ANALYZER, dirname(own)) : NULL;

	if (!arguments)
		return -ENOENT;
	if (beside && execv(beside, arguments) && errno != ENOENT)
		return -errno;
	execvp(ANALYZER, arguments);
	/* execvp() reports EACCES for any folder of $PATH that this user cannot search. */
	return errno == EACCES ? -ENOENT : -errno;
}

void hand_over_or_fail(const char *what)
{
	int error = -hand_over();

	if (error != ENOENT)
		fail("%s needs " ANALYZER ", which cannot be run: %s", what, strerror(error));
	fail("%s needs " ANALYZER ", which is not installed; install the package iolat", what);
}
