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
	struct disk_list own_stack; /* what @stack points to, in the node of its first disk */
	struct disk_list kind; /* the disk and its twins, if it can have any; the array is shared */
};

struct topology {
	struct disk_list all;
	struct node *nodes; /* by the index of the disk */
	size_t nr_nodes; /* for a catalog, the number of its disks */
	const struct disk **by_kind; /* the array that each @kind is a part of */
};

/* The topology takes over the array of @disks, whose indexes must differ. */
struct topology topology_of_list(struct disk_list disks);
void topology_free(struct topology *topology);

static inline const struct node *node_of(const struct topology *topology, const struct disk *disk)
{
	return &topology->nodes[disk->index];
}

/* Twins have the same host, type and model. A stacked device or a loop device has none. */
bool are_twins(const struct disk *a, const struct disk *b);

/* The one rule for whether a disk is slower than its peers. docs/stacks.md states it for users. */

/* It is zeroed if the disk has too few I/Os of the op, or too few peers that have enough. */
struct peer_verdict {
	const struct disk *parent; /* whose members the peers are, or NULL if they are twins */
	size_t nr_peers; /* that had enough I/O to be compared */
	uint64_t mean_ns; /* the disk's mean total time */
	uint64_t peers_ns; /* the median of the group's means, without the highest */
	bool slower; /* by more than its load, the size of its I/Os and chance explain */
};

/*
 * Judge one of BLOCK_OPS, for every disk or for @only. Returns an allocated array by the index of
 * the disk. This sorts each group of peers, so it is not for each disk in each second.
 */
struct peer_verdict *compare_with_peers(const struct topology *topology,
					const struct interval *interval, const struct disk *only,
					enum iolat_op op);
/* Those members of @parent that do the same job, if any. The caller frees the array. */
struct disk_list alike_members(const struct topology *topology, const struct interval *interval,
			       const struct disk *parent);

#endif
