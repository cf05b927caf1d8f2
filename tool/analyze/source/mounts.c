// SPDX-License-Identifier: GPL-2.0
/*
 * Where a task's open file is, as a person on the host would look for it. This reads only /proc and
 * sysfs, and never looks a path up, since that would wait for a filesystem that hangs.
 */
#include "source/sleepers.h"

/* The kernel reuses the id of a mount, so what is known of one is trusted for this long. */
#define TRUSTED_NS (10 * NSEC_PER_SEC)
/* A host can have thousands of mounts, so an unknown one has them read no more often than this. */
#define FRESH_NS NSEC_PER_SEC

static struct mount_table host;
static uint64_t host_ns; /* when that was read */
static struct known_mount *mounts; /* those that files have been found on */
static size_t nr_mounts;
static uint64_t mounts_ns; /* when the first of those was learnt */

static bool is_remote(const struct mount *mount)
{
	static const char *const types[] = {
		"nfs", "ceph", "cifs", "smb", "fuse", "virtiofs", "9p"
	};

	for_each_item(type, types, ARRAY_SIZE(types))
		if (starts_with(mount->type, *type))
			return true;
	return false;
}

/* What follows @folder in @path, which is empty or begins with a slash; or NULL. */
static const char *within(const char *path, const char *folder)
{
	size_t length = strcmp(folder, "/") ? strlen(folder) : 0;

	if (strncmp(path, folder, length) || !strchr("/", path[length]))
		return NULL;
	return strcmp(path, "/") ? path + length : "";
}

static char *join(const char *folder, const char *rest)
{
	return xformat("%s%s", *rest && !strcmp(folder, "/") ? "" : folder, rest);
}

static const struct mount *find_id(const struct mount_table *table, uint64_t id)
{
	for_each_item(mount, table->list, table->count)
		if (mount->id == id)
			return mount;
	return NULL;
}

/* Of the host's mounts that show what @mount does, the one that shows most of the filesystem. */
static const struct mount *find_on_host(const struct mount *mount)
{
	const struct mount *best = NULL;

	for_each_item(other, host.list, host.count)
		if (!strcmp(other->number, mount->number) && within(mount->root, other->root) &&
		    (!best || strlen(other->root) < strlen(best->root)))
			best = other;
	return best;
}

/*
 * Returns NULL if it cannot tell yet. What only the task's namespace has mounted can be reached
 * through /proc while the task lives.
 */
static const struct known_mount *learn(uint32_t tid, uint64_t id, uint64_t now_ns)
{
	struct mount_table own = {};
	const struct mount *outer, *mount;
	struct known_mount *known = NULL;

	if (now_ns - host_ns > FRESH_NS) {
		mount_table_free(&host);
		host = mount_table_parse(procfile_read("1/mountinfo"));
		host_ns = now_ns;
	}
	outer = find_id(&host, id);
	if (!outer)
		own = mount_table_parse(procfile_read("%u/mountinfo", tid));
	mount = outer ?: find_id(&own, id);
	outer = outer ?: mount ? find_on_host(mount) : NULL;
	if (outer || host_ns == now_ns)
		known = GET_ID(id, mounts, nr_mounts);
	if (known && mount) {
		known->point = xstrdup(mount->point);
		known->folder =
			outer ? join(outer->point, within(mount->root, outer->root) ?: "") :
				xformat("/proc/%u/root%s", tid, within(mount->point, "/") ?: "");
		known->mount = xstrdup(outer ? outer->point : known->folder);
		known->disk = mount_disk(mount);
		known->remote = is_remote(mount);
	}
	mount_table_free(&own);
	return known;
}

/* The link of a descriptor has its path in the task's namespace, and reading it does no I/O. */
char *mounts_find_file(uint32_t tid, int fd, const struct known_mount **on)
{
	__autofree char *link = xformat("%u/fd/%d", tid, fd);
	uint64_t id, now_ns = monotonic_ns();
	char path[PATH_MAX] = {};
	const char *rest;

	if (readlinkat(proc_folder, link, path, sizeof(path) - 1) <= 0 || *path != '/' ||
	    !number_after(procfile_read("%u/fdinfo/%d", tid, fd), "mnt_id:", &id))
		return NULL;
	if (now_ns - mounts_ns > TRUSTED_NS) {
		for_each_item(known, mounts, nr_mounts) {
			free(known->point);
			free(known->folder);
			free(known->mount);
			free(known->disk);
		}
		nr_mounts = 0;
		host_ns = 0;
		mounts_ns = now_ns;
	}
	*on = FIND_ID(id, mounts, nr_mounts) ?: learn(tid, id, now_ns);
	rest = *on && (*on)->point ? within(path, (*on)->point) : NULL;
	return rest ? join((*on)->folder, rest) : NULL;
}
