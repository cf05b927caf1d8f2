/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a task's open file is, as a person on the host would look for it. This reads only /proc and
 * sysfs, and never looks a path up, since that would wait for a filesystem that hangs.
 */
#ifndef IOLAT_TOOL_SOURCE_MOUNTS_H
#define IOLAT_TOOL_SOURCE_MOUNTS_H

#include "source/mount_table.h"
#include "source/procfile.h"

/* The mounts that files have been found on. A zeroed structure is ready for use. */
struct mounts {
	struct mount_table host;
	uint64_t host_ns; /* when that was read */
	struct known_mount *known;
	size_t nr_known;
	uint64_t known_ns; /* when the first of those was learnt */
};

/* The caller frees @path. The rest lasts until the next call. All is NULL for an unknown file. */
struct place {
	char *path;
	const char *mount;
	const char *disk;
	bool remote;
};

struct place mounts_find_file(struct mounts *mounts, struct procfiles *proc, uint32_t tid, int fd);
void mounts_free(struct mounts *mounts);

#endif
