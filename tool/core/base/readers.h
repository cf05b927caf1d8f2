/* SPDX-License-Identifier: GPL-2.0 */
/* The files of a recording, and who may read a new file that is made from them. */
#ifndef IOLAT_TOOL_BASE_READERS_H
#define IOLAT_TOOL_BASE_READERS_H

#include <sys/stat.h>

#include "base/util.h"

#define DEFAULT_RECORDING "/var/lib/iolat/iolat.db"

/* If @path names SQLite's log, index or journal, returns the length of its suffix, or else 0. */
size_t db_side_suffix(const char *path);

/* A new file must be no more readable than the files that it is made from. */
struct readers {
	mode_t mode;
	bool has_group; /* the mode is right only for a file of @group */
	gid_t group;
};

/* Leave out whoever may not read the file at @path, whose status is @file. */
void readers_narrow(struct readers *readers, const char *path, const struct stat *file);
/* @fd was created for its owner alone, and stays so if it cannot have the group. */
bool readers_admit(const struct readers *readers, int fd);

#endif
