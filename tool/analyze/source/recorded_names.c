// SPDX-License-Identifier: GPL-2.0
/* From a device as the user names it to the disks of a recording. */
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "source/machine.h"
#include "source/recording.h"

/* Does @name, which has no host and no directory, fit the disk? */
typedef bool fits_fn(const struct library *library, const struct disk *disk, const char *name);

/* The length of the "db1:" before the disk's name and label. */
static size_t host_length(const struct library *library, const struct disk *disk)
{
	return library->several_hosts ? strlen(disk->host) + 1 : 0;
}

static bool is_called(const struct library *library, const struct disk *disk, const char *name)
{
	__autofree char *number = xformat("%u:%u", major(disk->devt), minor(disk->devt));
	__autofree char *mapped = mapper_name(name);
	size_t host = host_length(library, disk);

	return !strcmp(name, disk->name + host) || !strcmp(name, disk->label + host) ||
	       !strcmp(mapped, disk->label + host) || (disk->devt && !strcmp(name, number)) ||
	       (disk->wwid && !strcmp(name, disk->wwid));
}

/* Did the disk have that name before a reboot? */
static bool was_called(const struct library *library, const struct disk *disk, const char *name)
{
	for_each_item(recording, library->recordings, library->count)
		for_each_item(entry, recording->entries, recording->nr_entries)
			if (entry->disk == disk &&
			    (!strcmp(name, entry->name) || !strcmp(name, entry->label)))
				return true;
	return false;
}

/* A recording lists no partitions, but the kernel names them after their disk. */
static bool has_partition(const struct library *library, const struct disk *disk, const char *name)
{
	const char *whole = disk->name + host_length(library, disk);
	const char *number = strchr(name, '\0');
	__autofree char *expected = NULL;

	while (number > name && isdigit((unsigned char)number[-1]))
		number--;
	expected = sysfs_partition_name(whole, strtoull(number, NULL, 10));
	if (strcmp(name, expected))
		return false;
	add_notice(library->source.messages, "%s is a partition; using its whole disk, %s", name,
		   disk->label);
	return true;
}

/* Is that one of its recorded mount points, or its volume? The shell completes with a slash. */
static bool was_mounted_as(const struct library *library, const struct disk *disk, const char *name)
{
	__autofree struct mount_points points = disk_mounts(disk, 0, UINT64_MAX);

	for_each_item(point, points.list, points.count) {
		const char *rest = starts_with(name, *point) ? name + strlen(*point) : name;

		if (rest != name && !rest[strspn(rest, "/")])
			return true;
	}
	return *name && !strcmp(name, points.volume);
}

/* The allocated name of the disk that a path in /dev or /sys stands for on any host. */
static char *without_folder(const char *path)
{
	static const char *const folders[] = {
		"/dev/mapper/", "/dev/block/", "/dev/disk/by-id/dm-name-", "/dev/", "mapper/",
	};
	char *name;

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (starts_with(path, folders[i]))
			return xstrdup(path + strlen(folders[i]));
	name = xstrdup(path);
	if (!starts_with(path, "/sys/"))
		return name;

	for (char *end = strchr(name, '\0'); end[-1] == '/';)
		*--end = '\0';
	memmove(name, basename(name), strlen(basename(name)) + 1);
	/* sysfs spells cciss/c0d0 as cciss!c0d0. */
	for (char *c = name; (c = strchr(c, '!'));)
		*c = '/';
	return name;
}

/* Any name may have its host before it, as in db1:sda. */
static bool choose_by(struct library *library, const char *name, fits_fn *fits)
{
	bool found = false;

	for (size_t i = 0; i < library->catalog.count; i++) {
		const struct disk *disk = library->catalog.disks[i];
		size_t host = strlen(disk->host);
		bool has_host = starts_with(name, disk->host) && name[host] == ':';
		__autofree char *whole = without_folder(name);
		__autofree char *rest = has_host ? without_folder(name + host + 1) : NULL;

		if (fits(library, disk, whole) || (rest && fits(library, disk, rest)))
			found = library->selected[i] = true;
	}
	return found;
}

/* Select this host's disks that equal @here, among those whose WWID is @shared, or is not. */
static bool choose_same(struct library *library, const struct disk *here, bool shared)
{
	struct utsname system;
	bool found = false;

	uname(&system);
	for (size_t i = 0; i < library->catalog.count; i++) {
		struct disk *disk = library->catalog.disks[i];

		/* Only their names tell apart the disks that share a WWID. */
		if (!strcmp(disk->host, system.nodename) && disk->shares_wwid == shared &&
		    is_called(library, disk, here->wwid ?: here->label) &&
		    (!shared || is_called(library, disk, here->label)))
			found = library->selected[i] = true;
	}
	return found;
}

/* Any other path means something only on the host that has it. */
static bool choose_as_on_this_host(struct library *library, const char *name)
{
	struct disk here = { .name = resolve_name(name).disk };
	bool found;

	if (!here.name)
		return false;
	sysfs_describe(&here);
	found = choose_same(library, &here, true) || choose_same(library, &here, false);
	if (found)
		add_notice(library->source.messages, "%s is on %s now; using that whole disk", name,
			   here.label);
	disk_free(&here);
	return found;
}

bool library_select(struct source *source, const char *name)
{
	struct library *library = library_of(source);

	if (!source->named)
		memset(library->selected, false, library->catalog.count);
	source->named = true;
	return choose_by(library, name, is_called) || choose_by(library, name, was_called) ||
	       choose_by(library, name, has_partition) ||
	       choose_by(library, name, was_mounted_as) || choose_as_on_this_host(library, name);
}
