// SPDX-License-Identifier: GPL-2.0
/* From a device as the user names it to the disks of a recording. */
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "source/names.h"
#include "source/recording.h"
#include "source/sysfs.h"
#include "util.h"

static bool choose(struct disk *disk, bool matches)
{
	disk->device.named |= matches;
	return matches;
}

static bool is_called(const struct library *library, const struct disk *disk, const char *name)
{
	const struct device *device = &disk->device;
	size_t host = library->several_hosts ? strlen(disk->host) + 1 : 0;
	char *number = xformat("%u:%u", major(device->devt), minor(device->devt));
	char *mapped = mapper_name(name);
	bool found = !strcmp(name, device->name) || !strcmp(name, device->name + host) ||
		     !strcmp(name, device->label) || !strcmp(mapped, device->label + host) ||
		     !strcmp(name, number) || (device->wwid && !strcmp(name, device->wwid));

	free(mapped);
	free(number);
	return found;
}

static bool choose_by_name(struct library *library, const char *name)
{
	bool found = false;

	name += starts_with(name, "/dev/") ? strlen("/dev/") : 0;
	name += starts_with(name, "mapper/") ? strlen("mapper/") : 0;
	for (size_t i = 0; i < library->catalog.count; i++)
		found |= choose(library->catalog.disks[i],
				is_called(library, library->catalog.disks[i], name));
	if (found)
		return true;

	/* A name that it had before a reboot. */
	for (size_t r = 0; r < library->count; r++) {
		const struct recording *recording = &library->recordings[r];

		for (size_t i = 0; i < recording->nr_entries; i++)
			found |= choose(recording->entries[i].disk,
					!strcmp(name, recording->entries[i].name) ||
						!strcmp(name, recording->entries[i].label));
	}
	return found;
}

/* A mount point, a partition or a link means something only on the host that has it. */
static bool choose_as_on_this_host(struct library *library, const char *name)
{
	struct device here = { .name = resolve_name(name).disk };
	struct utsname system;
	bool found = false;

	if (!here.name)
		return false;
	sysfs_describe(&here);
	uname(&system);
	for (size_t i = 0; i < library->catalog.count; i++) {
		struct disk *disk = library->catalog.disks[i];

		found |= choose(disk, !strcmp(disk->host, system.nodename) &&
					      is_called(library, disk, here.wwid ?: here.label));
	}
	if (found)
		note("%s is on %s now; using that whole disk", name, here.label);
	device_free(&here);
	return found;
}

bool library_choose(struct library *library, const char *name)
{
	return choose_by_name(library, name) || choose_as_on_this_host(library, name);
}

void library_choose_like(struct library *library, const struct library *other)
{
	for (size_t i = 0; i < other->catalog.count; i++) {
		const struct disk *disk = other->catalog.disks[i];

		if (disk->device.named && disk->device.wwid && !disk->shares_wwid)
			choose_by_name(library, disk->device.wwid);
	}
}

void library_select_chosen(struct library *library)
{
	for (size_t i = 0; i < library->catalog.count; i++)
		library->catalog.disks[i]->device.selected =
			library->catalog.disks[i]->device.named;
}
