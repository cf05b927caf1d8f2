/* SPDX-License-Identifier: GPL-2.0 */
/* What only iolat-analyze asks of stacks: their whole extent, and one layer of each. */
#ifndef IOLAT_TOOL_ANALYSIS_LAYERS_H
#define IOLAT_TOOL_ANALYSIS_LAYERS_H

#include "analysis/selection.h"

bool disk_list_has(const struct disk_list *list, const struct disk *disk);
/* Add the disk unless the list has it. */
void disk_list_add(struct disk_list *list, const struct disk *disk);

struct topology topology_of(const struct catalog *catalog);
/* A recording can have two disks that were each beneath the other once. Then neither is. */
bool is_beneath(const struct topology *topology, const struct disk *lower,
		const struct disk *upper);
/* The name of the disk's host if several hosts are merged, and otherwise NULL. */
const char *host_prefix(const struct disk *disk);

/*
 * Select one layer of each stack: the highest active one that is selected, or the @bottom one.
 * Idle disks stay only if they are named. Returns how many active disks lie beneath that layer.
 */
size_t stack_select_layer(struct selection *selection, bool bottom);
/* Also select every device that is stacked on a selected one, at any height. */
void stack_select_above(struct selection *selection);

#endif
