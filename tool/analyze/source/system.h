/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at the files of the installed system. Every path is absolute. */
#ifndef IOLAT_TOOL_SOURCE_SYSTEM_H
#define IOLAT_TOOL_SOURCE_SYSTEM_H

#include <glob.h>

#include "base/util.h"

/* This goes before each path. It is empty, except in tests. */
extern const char *system_root;

/* The paths that match a shell pattern, which may have braces. They begin with the root. */
glob_t system_glob(const char *pattern);
/* The last of those in the order of versions, allocated and without the root; or NULL. */
PRINTF(1, 2) char *system_find(const char *format, ...);
PRINTF(1, 2) bool system_has(const char *format, ...);
/* Does a readable file that matches @pattern hold those bytes? */
bool system_holds(const char *pattern, const void *bytes, size_t size);
/* The same for a text. The empty text tells whether there is such a file. */
bool system_says(const char *pattern, const char *text);

#endif
