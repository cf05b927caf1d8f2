// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/cgroup.h"
#include "source/sysfs.h"
#include "util.h"

/* A cgroup's id is its file handle, of this type. */
#define FILEID_KERNFS 0xfe

/* Where cgroup v2 is mounted, or NULL. */
static const char *mount_point(void)
{
	static char *found;
	struct mntent *mount;
	FILE *mounts = found ? NULL : setmntent("/proc/self/mounts", "re");

	while (mounts && !found && (mount = getmntent(mounts)))
		if (!strcmp(mount->mnt_type, "cgroup2"))
			found = xstrdup(mount->mnt_dir);
	if (mounts)
		endmntent(mounts);
	return found;
}

static int open_cgroup(const char *root, uint64_t id)
{
	struct file_handle *handle = must(malloc(sizeof(*handle) + sizeof(id)));
	int root_fd = open(root, O_RDONLY | O_CLOEXEC), fd = -1;

	handle->handle_bytes = sizeof(id);
	handle->handle_type = FILEID_KERNFS;
	memcpy(handle->f_handle, &id, sizeof(id));
	if (root_fd >= 0) {
		fd = open_by_handle_at(root_fd, handle, O_RDONLY | O_CLOEXEC);
		close(root_fd);
	}
	free(handle);
	return fd;
}

char *cgroup_path(uint64_t id)
{
	const char *root = mount_point();
	int fd = root ? open_cgroup(root, id) : -1;
	char *link, *full, *path = NULL;

	if (fd < 0)
		return NULL;

	link = xformat("/proc/self/fd/%d", fd);
	full = realpath(link, NULL);
	if (full && starts_with(full, root))
		path = xstrdup(full[strlen(root)] ? full + strlen(root) : "/");
	free(full);
	free(link);
	close(fd);
	return path;
}

static bool passes_on_io(const char *folder)
{
	char *line = sysfs_read(folder, "cgroup.subtree_control");
	char *spaced = xformat(" %s ", line ?: "");
	bool found = strstr(spaced, " io ");

	free(spaced);
	free(line);
	return found;
}

void cgroup_check_controller(const char *path)
{
	const char *root = mount_point();
	static bool said;
	struct stat cgroup;
	char *folder;

	if (said)
		return;
	if (!root) {
		note("no cgroup v2 hierarchy is mounted, so I/O cannot be told apart by cgroup");
		said = true;
		return;
	}

	folder = xformat("%s%s", root, strcmp(path, "/") ? path : "");
	/* A folder has two links, and one more for each folder in it. */
	said = !stat(folder, &cgroup) && cgroup.st_nlink > 2 && !passes_on_io(folder);
	/* No command to paste, as users can name cgroups. */
	if (said)
		note("the io controller is off below %s, so I/O there is charged to it; to turn it on, write +io to %s/cgroup.subtree_control",
		     path, folder);
	free(folder);
}
