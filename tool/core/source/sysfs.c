// SPDX-License-Identifier: GPL-2.0
/* What sysfs and udev say about a disk. */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <libudev.h>

#include "source/machine.h"

#define ATTRIBUTE_SIZE 4096
#define VPD_HEADER_SIZE 4

char *sysfs_path(const char *disk)
{
	char *path = xformat("/sys/block/%s", disk);

	/* sysfs spells cciss/c0d0 as cciss!c0d0. */
	for (char *c = path + strlen("/sys/block/"); *c; c++)
		if (*c == '/')
			*c = '!';
	return path;
}

/* One read gives all of an attribute. */
static char *read_from(const char *folder, const char *file, off_t offset)
{
	__autofree char *path = xformat("%s/%s", folder, file);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[ATTRIBUTE_SIZE + 1];
	ssize_t size;

	if (fd < 0)
		return NULL;
	size = pread(fd, text, ATTRIBUTE_SIZE, offset);
	close(fd);
	text[MAX(size, 0)] = '\0';
	return text[strspn(text, " \t\n")] ? text_trimmed(text, strlen(text)) : NULL;
}

char *sysfs_read(const char *folder, const char *file)
{
	return read_from(folder, file, 0);
}

/* Drivers use different file names for the same attribute. */
static char *read_first(const char *folder, const char *const *files)
{
	char *text = NULL;

	for (; *files && !text; files++)
		text = sysfs_read(folder, *files);
	return text;
}

#define READ_FIRST(folder, ...) read_first(folder, (const char *const[]){ __VA_ARGS__, NULL })

char *sysfs_disk_of(const char *link, bool *is_partition)
{
	__autofree char *path = realpath(link, NULL),
			*size = path ? sysfs_read(path, "size") : NULL;
	__autofree char *partition = size ? sysfs_read(path, "partition") : NULL;
	char *disk = NULL;

	*is_partition = partition;
	if (size)
		disk = xstrdup(basename(partition ? dirname(path) : path));
	for (char *c = disk; c && (c = strchr(c, '!'));)
		*c = '/';
	return disk;
}

static void read_lower(const char *folder, struct disk *disk)
{
	__autofree char *path = xformat("%s/slaves", folder);
	DIR *slaves = opendir(path);
	struct dirent *entry;

	while (slaves && (entry = readdir(slaves))) {
		__autofree char *link = xformat("%s/%s", path, entry->d_name), *lower = NULL;
		bool is_partition;

		lower = entry->d_type == DT_LNK ? sysfs_disk_of(link, &is_partition) : NULL;
		if (lower)
			disk_add_lower(disk, lower);
	}
	if (slaves)
		closedir(slaves);
}

void sysfs_describe(struct disk *disk)
{
	__autofree char *folder = sysfs_path(disk->name);

	/* This runs for each disk in each interval, so it tries only the files that can exist. */
	if (starts_with(disk->name, "dm-")) {
		disk->label = sysfs_read(folder, "dm/name") ?: xstrdup(disk->name);
		disk->wwid = sysfs_read(folder, "dm/uuid");
	} else {
		disk->label = xstrdup(disk->name);
		disk->wwid = starts_with(disk->name, "md") ?
				     sysfs_read(folder, "md/uuid") :
				     READ_FIRST(folder, "wwid", "device/wwid");
	}
	read_lower(folder, disk);
}

/* The kernel's rule: sda1, but nvme0n1p1. */
char *sysfs_partition_name(const char *disk, uint64_t number)
{
	if (!number)
		return xstrdup(disk);
	return xformat("%s%s%" PRIu64, disk,
		       isdigit((unsigned char)disk[strlen(disk) - 1]) ? "p" : "", number);
}

/* The enclosure driver links a disk to <enclosure>/<component>. */
static void read_slot(const char *folder, struct identity *identity)
{
	__autofree char *pattern = xformat("%s/device/enclosure_device:*", folder),
			*component = NULL;
	glob_t found;

	if (!glob(pattern, 0, NULL, &found))
		component = realpath(found.gl_pathv[0], NULL);
	if (component) {
		identity->slot = sysfs_read(component, "slot") ?: xstrdup(basename(component));
		identity->enclosure = xstrdup(basename(dirname(component)));
	}
	globfree(&found);
}

static char *serial_from_udev(const char *folder)
{
	struct udev *udev = must(udev_new());
	struct udev_device *device = udev_device_new_from_syspath(udev, folder);
	char *serial = device ? xstrdup(udev_device_get_property_value(device, "ID_SERIAL")) : NULL;

	udev_device_unref(device);
	udev_unref(udev);
	return serial;
}

static char *read_type(const char *folder, const char *disk)
{
	/* By the start of a device-mapper UUID, or else of the disk's name. */
	static const char *const types[][2] = {
		{ "LVM-", "lvm" },  { "CRYPT-", "crypt" }, { "mpath-", "multipath" },
		{ "sd", "scsi" },   { "vd", "virtio" },	   { "xvd", "xen" },
		{ "dasd", "dasd" },
	};
	__autofree char *uuid = sysfs_read(folder, "dm/uuid");
	char *type = sysfs_read(folder, "md/level");

	for (size_t i = 0; i < ARRAY_SIZE(types) && !type; i++)
		if (starts_with(uuid ?: disk, types[i][0]))
			type = xstrdup(types[i][1]);
	return type ?: must(strndup(disk, strcspn(disk, "0123456789-/")));
}

struct identity sysfs_identity(const char *disk, bool may_ask)
{
	__autofree char *folder = sysfs_path(disk);
	struct identity identity = {
		.type = read_type(folder, disk),
		.model = READ_FIRST(folder, "device/model", "device/name"),
		.serial = sysfs_read(folder, "device/serial") ?:
				  read_from(folder, "device/vpd_pg80", VPD_HEADER_SIZE),
		.firmware = READ_FIRST(folder, "device/firmware_rev", "device/rev", "device/fwrev"),
	};

	if (!identity.serial)
		identity.serial = may_ask ? sysfs_read(folder, "serial") : serial_from_udev(folder);
	read_slot(folder, &identity);
	return identity;
}

bool any_path_matches(const char *pattern)
{
	glob_t found;
	bool any = !glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);

	globfree(&found);
	return any;
}
