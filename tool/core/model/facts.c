// SPDX-License-Identifier: GPL-2.0
#include "base/format.h"
#include "model/disk.h"

#define MOUNTS_IN_WORDS 3

__weak struct container container_of_cgroup(const char *cgroup)
{
	return (struct container){};
}

void facts_confirm(struct facts *facts, const struct disk *disk, const char *text,
		   uint64_t before_ns, uint64_t now_ns)
{
	for_each_item(fact, facts->list, facts->count) {
		if (fact->disk == disk && fact->last_ns >= before_ns && fact->last_ns <= now_ns &&
		    !strcmp(fact->text, text)) {
			fact->last_ns = now_ns;
			return;
		}
	}
	*APPEND(facts->list, facts->count) = (struct fact){ disk, xstrdup(text), now_ns, now_ns };
}

void facts_keep(struct facts *facts, uint64_t from_ns, uint64_t to_ns)
{
	KEEP_IF(fact, facts->list, facts->count, fact->last_ns >= from_ns && fact->last_ns <= to_ns,
		free(fact->text));
}

void facts_free(struct facts *facts)
{
	for_each_item(fact, facts->list, facts->count)
		free(fact->text);
	free(facts->list);
	*facts = (struct facts){};
}

/*
 * The kubelet mounts a filesystem at ROOT/pods/UID/volumes/kubernetes.io~csi/NAME/mount, or the like
 * for other plugins, and a raw device at ROOT/plugins/PLUGIN/volumeDevices/publish/NAME/UID.
 */
char *volume_at(const char *point)
{
	const char *pod = strstr(point, "/pods/"), *raw = strstr(point, "/volumeDevices/publish/");
	char name[256];

	if (pod && sscanf(pod, "/pods/%*[-0-9a-f]/volumes/%*[^/~]~%*[^/]/%255[^/]", name) == 1)
		return xstrdup(name);
	if (raw && sscanf(raw, "/volumeDevices/publish/%255[^/]", name) == 1)
		return xstrdup(name);
	return NULL;
}

bool is_kubelets(const char *point)
{
	__autofree char *volume = volume_at(point);

	return volume || strstr(point, "/plugins/kubernetes.io/");
}

struct mount_points disk_mounts(const struct disk *disk, uint64_t start_ns, uint64_t end_ns)
{
	const struct facts *facts = disk->facts ? &disk->facts[FACT_MOUNT] : &(struct facts){};
	struct mount_points points = {};
	bool several = false;

	for_each_item(fact, facts->list, facts->count) {
		__autofree char *volume = NULL;

		if (fact->host_index != disk->host_index || !fact_is_in(fact, start_ns, end_ns))
			continue;
		points.known = true;
		if (fact->disk != disk)
			continue;
		*SEARCH_OR_ADD(fact->text, points.list, points.count, compare_text_key) =
			fact->text;
		volume = volume_at(fact->text);
		several |= volume && *points.volume && strcmp(volume, points.volume);
		if (volume)
			snprintf(points.volume, sizeof(points.volume), "%s", several ? "" : volume);
	}
	return points;
}

char *mounts_in_words(const struct disk *disk, uint64_t start_ns, uint64_t end_ns)
{
	__autofree struct mount_points points = disk_mounts(disk, start_ns, end_ns);
	char *text;

	KEEP_IF(point, points.list, points.count, !is_kubelets(*point), 0);
	text = few_names(points.list, points.count, MOUNTS_IN_WORDS);
	if (*points.volume)
		text_append(&text, "%svolume %s", text ? ", " : "", points.volume);
	return text;
}
