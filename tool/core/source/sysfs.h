/* SPDX-License-Identifier: GPL-2.0 */
/* What sysfs says about a disk. Strings are allocated, or NULL if unknown. */
#ifndef IOLAT_TOOL_SOURCE_SYSFS_H
#define IOLAT_TOOL_SOURCE_SYSFS_H

#include "model/disk.h"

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
/* The disk's io_ticks: for how long it has had I/O in flight. The counter wraps. */
uint32_t sysfs_busy_ms(const char *disk);

#endif
