/* SPDX-License-Identifier: GPL-2.0 */
/* How disks are related: which lie beneath which, and which should be alike. */
#ifndef IOLAT_TOOL_ANALYSIS_TOPOLOGY_H
#define IOLAT_TOOL_ANALYSIS_TOPOLOGY_H

#include "model/interval.h"

/* __autofree frees a list. */
struct disk_list {
	const struct disk **disks; /* only the array is owned */
	size_t count;
};

#define for_each_disk(pos, list)                                                        \
	for (const struct disk **pos##_at = (list)->disks, *(pos);                      \
	     (size_t)(pos##_at - (list)->disks) < (list)->count && ((pos) = *pos##_at); \
	     pos##_at++)

struct node {
	struct disk_list lower; /* directly beneath it */
	struct disk_list upper;
	struct disk_list beneath; /* at any depth */
	/* All disks that are joined to it, by any layers and either way. Only topology_of() sets it. */
	const struct disk_list *stack;
	size_t stack_index; /* the index of the first disk in @stack */
	struct disk_list own_stack; /* what @stack points to, in the node of that index */
	struct disk_list kind; /* the disk and its twins, if it can have any; the array is shared */
};

struct topology {
	struct disk_list all;
	struct node *nodes; /* by the index of the disk */
	size_t nr_nodes; /* for a catalog, the number of its disks */
	const struct disk **by_kind; /* the array that each @kind is a part of */
};

bool disk_list_has(const struct disk_list *list, const struct disk *disk);

/* The topology takes over the array of @disks, whose indexes must differ. */
struct topology topology_of_list(struct disk_list disks);
void topology_free(struct topology *topology);

static inline const struct node *node_of(const struct topology *topology, const struct disk *disk)
{
	return &topology->nodes[disk->index];
}

/* Twins have the same host, type and model. A stacked device or a loop device has none. */
bool are_twins(const struct disk *a, const struct disk *b);

#endif
