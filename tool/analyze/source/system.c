// SPDX-License-Identifier: GPL-2.0
/* Looking at the files of the installed system. */
#include "source/installation.h"

/* The firmware's lists of keys and the list in /proc/keys are far shorter than this. */
#define MAX_FILE_SIZE (1 << 20)

const char *system_root = "";

glob_t system_glob(const char *pattern)
{
	__autofree char *rooted = xformat("%s%s", system_root, pattern);
	glob_t matches = {};

	glob(rooted, GLOB_BRACE, NULL, &matches);
	return matches;
}

char *system_find(const char *format, ...)
{
	__autofree char *pattern = FORMATTED(format);
	glob_t matches = system_glob(pattern);
	char *last = NULL;

	for (size_t i = 0; i < matches.gl_pathc; i++)
		if (!last || strverscmp(matches.gl_pathv[i], last) > 0)
			last = matches.gl_pathv[i];
	last = last ? xstrdup(last + strlen(system_root)) : NULL;
	globfree(&matches);
	return last;
}

bool system_has(const char *format, ...)
{
	__autofree char *pattern = FORMATTED(format), *path = system_find("%s", pattern);

	return path;
}

bool system_holds(const char *pattern, const void *bytes, size_t size)
{
	__autofree char *content = must(malloc(MAX_FILE_SIZE));
	glob_t matches = system_glob(pattern);
	bool found = false;

	for (size_t i = 0; !found && i < matches.gl_pathc; i++) {
		FILE *file = fopen(matches.gl_pathv[i], "re");

		if (!file)
			continue;
		found = memmem(content, fread(content, 1, MAX_FILE_SIZE, file), bytes, size) &&
			!ferror(file);
		fclose(file);
	}
	globfree(&matches);
	return found;
}

bool system_says(const char *pattern, const char *text)
{
	return system_holds(pattern, text, strlen(text));
}
