/* SPDX-License-Identifier: GPL-2.0 */
/* What sysfs says about a disk. Strings are allocated, or NULL if unknown. */
#ifndef IOLAT_TOOL_SOURCE_SYSFS_H
#define IOLAT_TOOL_SOURCE_SYSFS_H

#include "data/identity.h"

/* The disk's folder. */
char *sysfs_path(const char *disk);
/* A file in a folder, as one line with no space around it. */
char *sysfs_read(const char *folder, const char *file);

/* The kernel has this at hand, so reading it never waits for the disk. */
char *sysfs_wwid(const char *disk);
/* This can send a command to the disk: virtio fetches its serial number. */
struct identity sysfs_identity(const char *disk);
void identity_free(struct identity *identity);

#endif
