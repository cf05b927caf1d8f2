/* SPDX-License-Identifier: GPL-2.0 */
/* The one rule for whether a disk is slower than its peers. docs/stacks.md states it for users. */
#ifndef IOLAT_TOOL_ANALYSIS_PEERS_H
#define IOLAT_TOOL_ANALYSIS_PEERS_H

#include "analysis/topology.h"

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
