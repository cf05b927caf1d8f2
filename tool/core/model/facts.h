/* SPDX-License-Identifier: GPL-2.0 */
/* What a host said of its disks for a time, and the names that it gave to its containers. */
#ifndef IOLAT_TOOL_MODEL_FACTS_H
#define IOLAT_TOOL_MODEL_FACTS_H

#include "base/util.h"

/* These numbers are in recordings. */
enum fact_kind { FACT_MOUNT, FACT_MESSAGE, NR_FACT_KINDS };

/*
 * A mount point, or a message of the kernel's. A fact with no disk and an empty text says that its
 * kind was being watched. Outside of those times, the facts of that kind are unknown.
 */
struct fact {
	const struct disk *disk; /* NULL if it is about the host */
	char *text;
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t count; /* of a message and its repeats */
	size_t host_index;
};

/* The text of a message that stands for those past a limit. */
#define MESSAGES_LEFT_OUT "(other messages, which were only counted)"

struct facts {
	struct fact *list;
	size_t count;
};

/* Say that a fact holds at @now_ns. It is a new one, unless it also held at @before_ns. */
void facts_confirm(struct facts *facts, const struct disk *disk, const char *text,
		   uint64_t before_ns, uint64_t now_ns);
/* Keep the facts that last held within a range, and free the others. */
void facts_keep(struct facts *facts, uint64_t from_ns, uint64_t to_ns);
void facts_free(struct facts *facts);

static inline bool fact_is_in(const struct fact *fact, uint64_t start_ns, uint64_t end_ns)
{
	return fact->first_ns <= end_ns && fact->last_ns >= start_ns;
}

/* Where a disk or its partitions were mounted at any time in a range. __autofree frees it. */
struct mount_points {
	const char **list; /* sorted */
	size_t count;
	bool known;
	char volume[256]; /* the Kubernetes volume; empty unless there is exactly one */
};

struct mount_points disk_mounts(const struct disk *disk, uint64_t start_ns, uint64_t end_ns);
/* The same for people, allocated, as in "/, /boot" or "volume pvc-1"; or NULL if there is none. */
char *mounts_in_words(const struct disk *disk, uint64_t start_ns, uint64_t end_ns);
/* The allocated name of the volume that the kubelet has mounted there, or NULL. */
char *volume_at(const char *point);
/* Is it one of the kubelet's own mount points, which mean nothing to people? */
bool is_kubelets(const char *point);

/* What a cgroup belongs to. A name that is unknown is empty. */
struct container {
	char space[64];
	char pod[256];
	char name[256];
	char title[512]; /* for people: "namespace/pod/container", "docker name" and so on */
	size_t pod_length; /* of the part of the path that is the pod's own cgroup */
};

/* Only iolat-analyze knows any names, and replaces this. @cgroup may be NULL. */
struct container container_of_cgroup(const char *cgroup);

#endif
