// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"
#include "util.h"

static char *target, *temporary;

static void discard(void)
{
	if (temporary)
		unlink(temporary);
}

static _Noreturn void fail_to_write(void)
{
	fail("cannot write %s: %s", target, strerror(errno));
}

static FILE *open_beside_target(mode_t mode)
{
	const char *name = basename(target);
	/* The textfile collector reads whatever ends in .prom, so this must not. */
	char *pattern = xformat("%.*s.iolat.XXXXXX", (int)(name - target), target);
	int fd = mkstemp(pattern);

	if (fd < 0)
		fail_to_write();
	temporary = pattern;
	atexit(discard);
	signal(SIGXFSZ, SIG_IGN);
	return fchmod(fd, mode) ? NULL : fdopen(fd, "w");
}

FILE *output_open(const char *path, mode_t mode)
{
	struct stat existing;
	FILE *out;

	if (!path || !strcmp(path, "-"))
		return stdout;

	/* A link stays a link, and /dev/null stays a device. */
	target = realpath(path, NULL) ?: xstrdup(path);
	if (!stat(target, &existing) && !S_ISREG(existing.st_mode))
		out = fopen(target, "we");
	else
		out = open_beside_target(mode);
	if (!out)
		fail_to_write();
	return out;
}

mode_t output_usual_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

void output_close(FILE *out)
{
	if (out == stdout)
		return;
	if (fflush(out) || ferror(out) || (temporary && fsync(fileno(out))) || fclose(out) ||
	    (temporary && rename(temporary, target)))
		fail_to_write();
	free(temporary);
	free(target);
	temporary = NULL;
}
