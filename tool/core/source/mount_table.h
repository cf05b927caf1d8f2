/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The mounts of a namespace. This reads only /proc and sysfs, and never looks a mount point up,
 * since that would wait for a filesystem that hangs. Only btrfs can still delay the caller, because
 * it looks up a subvolume's name to print mountinfo.
 */
#ifndef IOLAT_TOOL_SOURCE_MOUNT_TABLE_H
#define IOLAT_TOOL_SOURCE_MOUNT_TABLE_H

#include "base/util.h"

/* A line of mountinfo. It owns its texts. */
struct mount {
	uint64_t id;
	char *number; /* of its device, as in "8:1" */
	char *root; /* the folder of its filesystem that it shows */
	char *point;
	char *type;
	char *source;
	bool whole; /* it shows all of a filesystem or subvolume, or else a device's node */
	char *disk; /* of a whole mount, once host_mounts_update() has found it */
};

struct mount_table {
	struct mount *list;
	size_t count;
};

/* This cuts @text, which may be NULL, into pieces. */
struct mount_table mount_table_parse(char *text);
void mount_table_free(struct mount_table *table);
/* The allocated name of the disk beneath a mount, or NULL. */
char *mount_disk(const struct mount *mount);
/* Read the host's table if it has changed, and return whether it had. @file is NULL at first. */
bool host_mounts_update(FILE **file, struct mount_table *table);

#endif
