// SPDX-License-Identifier: GPL-2.0
/* Replacing an output file atomically. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/readers.h"
#include "cmd/input.h"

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

/*
 * The file is judged by its content, so that no other name or link hides a recording.
 * Output is text, while an SQLite file, its log and its index all have a zero in their first
 * bytes, even once they are damaged.
 */
static bool may_be_recording(const char *path)
{
	char head[32];
	struct stat file;
	ssize_t size;
	int fd;

	if (stat(path, &file) || !S_ISREG(file.st_mode) || !file.st_size)
		return false;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	size = fd < 0 ? -1 : read(fd, head, sizeof(head));
	if (size < 0)
		fail("cannot tell whether %s is a recording, so it is not replaced: %s", path,
		     strerror(errno));
	close(fd);
	return memchr(head, 0, size);
}

static void output_check(const char *path)
{
	__autofree char *full = NULL, *owner = NULL;

	if (!path || !strcmp(path, "-"))
		return;
	if (may_be_recording(path))
		fail("%s is a recording or another binary file, which -o does not replace", path);

	/* A log that is empty or absent now can be in use a moment later. */
	full = realpath(path, NULL) ?: xstrdup(path);
	owner = xformat("%.*s", (int)(strlen(full) - db_side_suffix(full)), full);
	if (db_side_suffix(full) && may_be_recording(owner))
		fail("%s belongs to the recording %s, which -o does not replace", path, owner);
}

static FILE *open_beside_target(const struct readers *readers)
{
	const char *name = basename(target);
	/* The textfile collector reads whatever ends in .prom, so this must not. */
	char *pattern = xformat("%.*s.iolat.XXXXXX", (int)(name - target), target);
	int fd = mkostemp(pattern, O_CLOEXEC);

	if (fd < 0)
		fail_to_write();
	temporary = pattern;
	atexit(discard);
	signal(SIGXFSZ, SIG_IGN);
	return readers_admit(readers, fd) ? fdopen(fd, "w") : NULL;
}

FILE *output_open(const char *path, mode_t mode, const struct query *query)
{
	struct readers readers = { mode };
	struct stat existing;
	FILE *out;

	if (!path || !strcmp(path, "-"))
		return stdout;

	output_check(path);
	for (size_t i = 0; i < query->nr_files; i++) {
		/* A recording that is gone by now counts as private. */
		struct stat file = {};

		stat(query->files[i], &file);
		readers_narrow(&readers, query->files[i], &file);
	}
	/* Replace the target of a symlink, and write to a device such as /dev/null in place. */
	target = realpath(path, NULL) ?: xstrdup(path);
	if (!stat(target, &existing) && !S_ISREG(existing.st_mode))
		out = fopen(target, "we");
	else
		out = open_beside_target(&readers);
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

void output_check_kind(const char *path, const char *suffix)
{
	if (path && strcmp(path, "-") && !starts_with(path, "/dev/") &&
	    strncasecmp(strrchr(path, '.') ?: "", suffix, strlen(".htm")))
		usage_error("-o takes a name that ends in %s, or - for standard output", suffix);
	output_check(path);
}
