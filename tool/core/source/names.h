/* SPDX-License-Identifier: GPL-2.0 */
/* From a device as the user names it to the kernel's name for its disk. */
#ifndef IOLAT_TOOL_SOURCE_NAMES_H
#define IOLAT_TOOL_SOURCE_NAMES_H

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
/* Returns an allocated device-mapper name. LVM calls vg/lv "vg-lv", and doubles the dashes that the two names hold. */
char *mapper_name(const char *name);

#endif
