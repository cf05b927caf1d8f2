// SPDX-License-Identifier: GPL-2.0
/* From a device as the user names it to the kernel's name for its disk. */
#include <glob.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "source/machine.h"

static const struct resolved no_such_device = {
	.why = "no such device; 'iolat list' shows the ones there are",
};

/* @link leads to a disk or a partition in sysfs, or nowhere. It is freed. */
static struct resolved from_sysfs(char *link)
{
	struct resolved found = no_such_device;
	bool is_partition;

	found.disk = sysfs_disk_of(link, &is_partition);
	found.kind = is_partition ? NAME_PARTITION : NAME_DISK;
	free(link);
	return found;
}

static struct resolved from_number(dev_t devt)
{
	return from_sysfs(xformat("/sys/dev/block/%u:%u", major(devt), minor(devt)));
}

/* btrfs gives its files made-up device numbers, so look up the source of the mount. */
static struct resolved from_mount_source(const char *path)
{
	__autofree char *real = realpath(path, NULL);
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	size_t longest = 0;
	struct mntent *mount;
	dev_t devt = 0;

	while (mounts && real && (mount = getmntent(mounts))) {
		size_t len = strlen(mount->mnt_dir);
		struct stat source;

		if (len < longest || !starts_with(real, mount->mnt_dir) ||
		    (len > 1 && real[len] && real[len] != '/'))
			continue;
		longest = len;
		devt = 0;
		if (mount->mnt_fsname[0] == '/' && !stat(mount->mnt_fsname, &source) &&
		    S_ISBLK(source.st_mode))
			devt = source.st_rdev;
	}
	if (mounts)
		endmntent(mounts);
	return from_number(devt);
}

static struct resolved from_path(const char *path)
{
	struct resolved found;
	struct stat file;

	if (stat(path, &file))
		return errno == EACCES ? (struct resolved){ .why = strerror(errno) } :
					 no_such_device;
	if (S_ISBLK(file.st_mode))
		return from_number(file.st_rdev);
	if (S_ISCHR(file.st_mode))
		return (struct resolved){ .why = "not a block device; 'iolat list' shows those" };

	found = major(file.st_dev) ? from_number(file.st_dev) : from_mount_source(path);
	found.kind = NAME_FILE;
	found.why = "its filesystem is not on one block device; name a disk from 'iolat list'";
	return found;
}

char *mapper_name(const char *name)
{
	char *mapped = must(malloc(2 * strlen(name) + 1)), *out = mapped;
	bool is_lv = strchr(name, '/');

	for (; *name; name++) {
		if (is_lv && *name == '-')
			*out++ = '-';
		*out++ = (char)(*name == '/' ? '-' : *name);
	}
	*out = '\0';
	return mapped;
}

/* Search sysfs, which works even where udev has made no links. */
static struct resolved from_mapper(const char *name)
{
	struct resolved found = no_such_device;
	__autofree char *wanted = mapper_name(name);
	glob_t disks;

	glob("/sys/block/dm-*", GLOB_NOSORT, NULL, &disks);
	for (size_t i = 0; i < disks.gl_pathc && !found.disk; i++) {
		__autofree char *candidate = sysfs_read(disks.gl_pathv[i], "dm/name");

		if (candidate && !strcmp(candidate, wanted))
			found = from_sysfs(xstrdup(disks.gl_pathv[i]));
	}
	globfree(&disks);
	return found;
}

/* sda, sda1, 8:0, vg/lv, a device-mapper name, or a path below /dev. */
static struct resolved from_word(const char *word)
{
	struct resolved found = from_sysfs(sysfs_path(word));
	__autofree char *path = xformat("/dev/%s", word);
	struct stat node;

	if (!found.disk)
		found = from_sysfs(xformat("/sys/class/block/%s", word));
	if (!found.disk)
		found = from_sysfs(xformat("/sys/dev/block/%s", word));
	if (!found.disk)
		found = from_mapper(starts_with(word, "mapper/") ? word + strlen("mapper/") : word);
	if (!found.disk && !stat(path, &node) && S_ISBLK(node.st_mode))
		found = from_number(node.st_rdev);
	return found;
}

struct resolved resolve_name(const char *name)
{
	struct resolved found;

	if (starts_with(name, "/sys/"))
		return from_sysfs(xstrdup(name));
	/* A container, or a hidden NVMe path, may have no node for the disk. */
	if (starts_with(name, "/dev/") && access(name, F_OK))
		return from_word(name + strlen("/dev/"));
	if (name[0] == '/' || name[0] == '.')
		return from_path(name);

	found = from_word(name);
	return found.disk || !strchr(name, '/') ? found : from_path(name);
}
