// SPDX-License-Identifier: GPL-2.0
/* Parsing mountinfo, and finding the disk beneath a mount. */
#include <poll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "source/machine.h"

/* The next field, in which the kernel has written spaces and the like as octal escapes. */
static const char *take_field(char **line)
{
	char *field = strsep(line, " "), *out = field;

	if (!field)
		return "";
	for (const char *in = field; *in;) {
		bool escaped = *in == '\\' && strspn(in + 1, "01234567") >= 3;

		*out++ = (char)(escaped ? (in[1] & 7) << 6 | (in[2] & 7) << 3 | (in[3] & 7) : *in);
		in += escaped ? 4 : 1;
	}
	*out = '\0';
	return field;
}

/* A line is like "36 35 98:0 /mnt1 /mnt2 rw,noatime master:1 - ext3 /dev/root rw". */
struct mount_table mount_table_parse(const char *mountinfo)
{
	struct mount_table table = { .text = xstrdup(mountinfo) };
	char *text = table.text;

	for (char *line, *end; (line = strsep(&text, "\n")) && (end = strstr(line, " - "));) {
		struct mount *mount = APPEND(table.list, table.count);
		char *option = strstr(end, ",subvol=");
		const char *subvolume;

		end += strlen(" - ");
		mount->id = strtoull(strsep(&line, " "), NULL, 10);
		strsep(&line, " ");
		mount->number = take_field(&line);
		mount->root = take_field(&line);
		mount->point = take_field(&line);
		mount->type = take_field(&end);
		mount->source = take_field(&end);
		subvolume = take_field(&option);
		mount->whole =
			!strcmp(mount->type, "devtmpfs") ||
			!strcmp(mount->root, *subvolume ? subvolume + strlen(",subvol=") : "/");
	}
	return table;
}

void mount_table_free(struct mount_table *table)
{
	for_each_item(mount, table->list, table->count)
		free(mount->disk);
	free(table->text);
	free(table->list);
}

/* btrfs has a made-up device number. Only its source, a node in /dev, is safe to look up. */
char *mount_disk(const struct mount *mount)
{
	__autofree char *link = NULL;
	bool is_partition;
	struct stat node;

	if (!strcmp(mount->type, "btrfs") && starts_with(mount->source, "/dev/") &&
	    !stat(mount->source, &node))
		link = xformat("/sys/dev/block/%u:%u", major(node.st_rdev), minor(node.st_rdev));
	else if (!strcmp(mount->type, "devtmpfs"))
		link = xformat("/sys/class/block%s", mount->root);
	else if (!starts_with(mount->number, "0:"))
		link = xformat("/sys/dev/block/%s", mount->number);
	return link ? sysfs_disk_of(link, &is_partition) : NULL;
}

/*
 * Process 1 has the host's mounts. The export's sandbox hides that process, but has the same whole
 * mounts itself. The kernel tells of a change through poll().
 */
bool host_mounts_update(FILE **file, struct mount_table *table)
{
	__autofree char *text = NULL;
	size_t room = 0;

	if (*file && poll(&(struct pollfd){ fileno(*file), POLLPRI }, 1, 0) <= 0)
		return false;
	*file = *file ?: fopen("/proc/1/mountinfo", "re") ?: fopen("/proc/self/mountinfo", "re");
	if (!*file)
		return false;
	rewind(*file);
	mount_table_free(table);
	*table = mount_table_parse(getdelim(&text, &room, '\0', *file) > 0 ? text : NULL);
	for_each_item(mount, table->list, table->count)
		mount->disk = mount->whole ? mount_disk(mount) : NULL;
	return true;
}
