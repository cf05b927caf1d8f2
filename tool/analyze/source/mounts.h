/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a task's open file is, as a person on the host would look for it. This reads only /proc and
 * sysfs, and never looks a path up, since that would wait for a filesystem that hangs. Only btrfs
 * can still delay the caller, because it looks up a subvolume's name to print mountinfo.
 */
#ifndef IOLAT_TOOL_SOURCE_MOUNTS_H
#define IOLAT_TOOL_SOURCE_MOUNTS_H

#include "source/procfile.h"

/* A line of mountinfo. It owns its texts. */
struct mount {
	uint64_t id;
	char *number; /* of its device, as in "8:1" */
	char *root; /* the folder of its filesystem that it shows */
	char *point;
	char *type;
	char *source;
};

struct mount_table {
	struct mount *list;
	size_t count;
};

/* The table of a process, or an empty one. Process 1 has the host's. */
struct mount_table mount_table_read(struct procfiles *proc, uint32_t pid);
void mount_table_free(struct mount_table *table);
/* The allocated name of the disk beneath a mount, or NULL. */
char *mount_disk(const struct mount *mount);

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
