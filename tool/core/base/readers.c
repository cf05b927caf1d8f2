// SPDX-License-Identifier: GPL-2.0
#include <sys/xattr.h>

#include "base/readers.h"

#define OWNER_ONLY 0600

size_t db_side_suffix(const char *path)
{
	const char *dash = strrchr(path, '-') ?: "";

	if (!strcmp(dash, "-wal") || !strcmp(dash, "-shm") || !strcmp(dash, "-journal"))
		return strlen(dash);
	return 0;
}

void readers_narrow(struct readers *readers, const char *path, const struct stat *file)
{
	readers->mode &= file->st_mode | OWNER_ONLY;
	/* With an ACL, the mode does not say who may read. */
	if (getxattr(path, "system.posix_acl_access", NULL, 0) > 0)
		readers->mode &= OWNER_ONLY;
	if (!(file->st_mode & 0040) == !(file->st_mode & 0004))
		return;
	if (readers->has_group && readers->group != file->st_gid)
		readers->mode &= OWNER_ONLY;
	readers->has_group = true;
	readers->group = file->st_gid;
}

bool readers_admit(const struct readers *readers, int fd)
{
	struct stat file;

	if (fstat(fd, &file))
		return false;
	if (readers->has_group && file.st_gid != readers->group && fchown(fd, -1, readers->group))
		return true;
	return !fchmod(fd, readers->mode);
}
