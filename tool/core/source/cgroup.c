// SPDX-License-Identifier: GPL-2.0
/* The paths of cgroups, and the notices on why they cannot be told apart. */
#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>

#include "source/machine.h"

/* A cgroup's id is its file handle, of this type. */
#define FILEID_KERNFS 0xfe

/* A cgroup's id is also the inode number of its directory. */
#define ROOT_CGROUP_ID 1

struct hierarchy {
	char *folder; /* where cgroup v2 is mounted, or NULL */
	bool whole; /* the mount shows the host's root cgroup, not that of a cgroup namespace */
};

/* A container may have the host's hierarchy mounted beside its own, and that one is better. */
static const struct hierarchy *hierarchy(void)
{
	static struct hierarchy found;
	struct mntent *mount;
	FILE *mounts = found.folder ? NULL : setmntent("/proc/self/mounts", "re");

	while (mounts && !found.whole && (mount = getmntent(mounts))) {
		struct stat root;

		if (strcmp(mount->mnt_type, "cgroup2") || stat(mount->mnt_dir, &root))
			continue;
		found.whole = root.st_ino == ROOT_CGROUP_ID;
		if (found.whole || !found.folder) {
			free(found.folder);
			found.folder = xstrdup(mount->mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	return &found;
}

const char *cgroup_mount(void)
{
	return hierarchy()->folder;
}

static bool has_word(char *list, const char *separators, const char *word)
{
	while (list)
		if (!strcmp(strsep(&list, separators), word))
			return true;
	return false;
}

bool cgroup_lists_io(char *controllers)
{
	return has_word(controllers, "\n ", "io");
}

/* Each hierarchy of cgroup v1 has a line such as "3:blkio,cpu:/" there. */
static bool v1_has_controller(void)
{
	__autofree char *text = sysfs_read("/proc/self", "cgroup");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (strsep(&line, ":") && has_word(strsep(&line, ":"), ",", "blkio"))
			return true;
	return false;
}

bool cgroup_check_hierarchy(struct messages *messages)
{
	static bool checked, usable;

	if (checked)
		return usable;
	checked = true;
	if (v1_has_controller())
		add_notice(
			messages,
			"cgroup v1 holds the io controller (blkio), so I/O cannot be told apart by cgroup; that needs cgroup v2, as after booting with systemd.unified_cgroup_hierarchy=1");
	else if (!hierarchy()->folder)
		add_notice(messages,
			   "no cgroup v2 hierarchy is mounted, so cgroups are shown by their ids");
	else
		usable = true;
	if (usable && !hierarchy()->whole)
		add_notice(
			messages,
			"%s shows only a part of the host's cgroups, as in a cgroup namespace; paths start from there, and cgroups outside it are shown by their ids; for all paths, use the host's cgroup namespace",
			hierarchy()->folder);
	return usable;
}

/* Returns a file descriptor, or a negative errno. */
static int open_cgroup(const char *root, uint64_t id)
{
	__autofree struct file_handle *handle = must(malloc(sizeof(*handle) + sizeof(id)));
	int root_fd = open(root, O_RDONLY | O_CLOEXEC), fd;

	handle->handle_bytes = sizeof(id);
	handle->handle_type = FILEID_KERNFS;
	memcpy(handle->f_handle, &id, sizeof(id));
	fd = root_fd < 0 ? -1 : open_by_handle_at(root_fd, handle, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		fd = -errno;
	if (root_fd >= 0)
		close(root_fd);
	return fd;
}

/* The kernel gives a path even for a cgroup outside the mount, so the id must confirm it. */
static char *path_within(const char *root, int fd, uint64_t id)
{
	__autofree char *link = xformat("/proc/self/fd/%d", fd), *full = realpath(link, NULL);
	struct stat folder;

	if (!full || !starts_with(full, root) || stat(full, &folder) || folder.st_ino != (ino_t)id)
		return NULL;
	return xstrdup(full[strlen(root)] ? full + strlen(root) : "/");
}

char *cgroup_path(uint64_t id, struct messages *messages)
{
	static bool said;
	char *path;
	int fd;

	if (!cgroup_check_hierarchy(messages))
		return NULL;

	fd = open_cgroup(hierarchy()->folder, id);
	/* These two errors mean that the cgroup has been deleted. */
	if (fd < 0 && fd != -ESTALE && fd != -ENOENT && !said) {
		add_notice(
			messages,
			"cgroups are shown by their ids, as their paths cannot be looked up: %s%s",
			strerror(-fd), fd == -EPERM ? "; that needs CAP_DAC_READ_SEARCH" : "");
		said = true;
	}
	if (fd < 0)
		return NULL;
	path = path_within(hierarchy()->folder, fd, id);
	close(fd);
	return path;
}

static bool lists_io(const char *folder, const char *file)
{
	__autofree char *line = sysfs_read(folder, file);

	return cgroup_lists_io(line);
}

void cgroup_check_controller(const char *path, struct messages *messages)
{
	static bool said;
	struct stat cgroup;
	__autofree char *folder = NULL;

	if (said || !cgroup_check_hierarchy(messages))
		return;

	folder = xformat("%s%s", hierarchy()->folder, strcmp(path, "/") ? path : "");
	/* A directory has two links, and one more for each subdirectory. */
	said = !stat(folder, &cgroup) && cgroup.st_nlink > 2 &&
	       !lists_io(folder, "cgroup.subtree_control");
	/* Users can name cgroups, so the notice offers no shell command to paste. */
	if (said && lists_io(folder, "cgroup.controllers"))
		add_notice(
			messages,
			"the io controller is off below %s, so I/O there is charged to it; to turn it on, write +io to %s/cgroup.subtree_control",
			path, folder);
	else if (said)
		add_notice(
			messages,
			"the io controller is not available in %s, so I/O below it cannot be told apart; %s",
			folder,
			hierarchy()->whole ? "the kernel was built or booted without it" :
					     "the host must turn it on in the cgroups above");
}
