/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc and sysfs say of this machine's disks, mounts and cgroups. */
#ifndef IOLAT_TOOL_SOURCE_MACHINE_H
#define IOLAT_TOOL_SOURCE_MACHINE_H

#include "model/disk.h"

/* What sysfs says about a disk. Strings are allocated, or NULL if unknown. */

/* The disk's directory in /sys/block. */
char *sysfs_path(const char *disk);
/* The disk that @link leads to, or the disk of the partition that it leads to. */
char *sysfs_disk_of(const char *link, bool *is_partition);
/* The text of a file in a folder, with no space around it. */
char *sysfs_read(const char *folder, const char *file);
bool any_path_matches(const char *pattern);

/*
 * Fill in the label, the WWID and the lower devices. The kernel has these at
 * hand, so reading them never waits for the disk.
 */
void sysfs_describe(struct disk *disk);
/* The name of a partition by its number, or the disk's own for 0. Never NULL. */
char *sysfs_partition_name(const char *disk, uint64_t number);
/*
 * virtio sends the disk a command for its serial number, and waits for as long
 * as the disk hangs. Without @may_ask, the number comes from udev's database.
 */
struct identity sysfs_identity(const char *disk, bool may_ask);

/* From a device as the user names it to the kernel's name for its disk. */

enum name_kind {
	NAME_DISK,
	NAME_PARTITION,
	NAME_FILE, /* a mount point, or anything else in a filesystem */
};

struct resolved {
	char *disk; /* allocated, or NULL */
	enum name_kind kind;
	const char *why; /* if there is no disk */
};

struct resolved resolve_name(const char *name);
/* The allocated device-mapper name. LVM calls vg/lv "vg-lv", and doubles the names' own dashes. */
char *mapper_name(const char *name);

/*
 * The mounts of a namespace. This reads only /proc and sysfs, and never looks a mount point up,
 * since that would wait for a filesystem that hangs. Only btrfs can still delay the caller, because
 * it looks up a subvolume's name to print mountinfo.
 */

/* A line of mountinfo. Its strings point into the @text of its table. */
struct mount {
	uint64_t id;
	const char *number; /* of its device, as in "8:1" */
	const char *root; /* the folder of its filesystem that it shows */
	const char *point;
	const char *type;
	const char *source;
	bool whole; /* it shows all of a filesystem or subvolume, or else a device's node */
	char *disk; /* of a whole mount, once host_mounts_update() has found it */
};

struct mount_table {
	struct mount *list;
	size_t count;
	char *text;
};

/* @mountinfo may be NULL. */
struct mount_table mount_table_parse(const char *mountinfo);
void mount_table_free(struct mount_table *table);
/* The allocated name of the disk beneath a mount, or NULL. */
char *mount_disk(const struct mount *mount);
/* Read the host's table if it has changed, and return whether it had. @file is NULL at first. */
bool host_mounts_update(FILE **file, struct mount_table *table);

/* Cgroups, by the ids that the module reports. */

/* Where cgroup v2 is mounted, or NULL. The text lasts until the program ends. */
const char *cgroup_mount(void);
/* Does a list of controllers, which may be NULL, name io? This cuts the list into words. */
bool cgroup_lists_io(char *controllers);
/* An allocated path from the root, or NULL if the cgroup is deleted or cannot be looked up. */
char *cgroup_path(uint64_t id, struct messages *messages);
/* Can ids be turned into paths? The first call adds a notice if some or all cannot. */
bool cgroup_check_hierarchy(struct messages *messages);
/* Add a notice, once, if the io controller is off below @path, so that I/O is charged to it. */
void cgroup_check_controller(const char *path, struct messages *messages);

#endif
