/* SPDX-License-Identifier: GPL-2.0 */
/* Stacked devices: finding upper and lower layers, and counting each I/O only once. */
#ifndef IOLAT_TOOL_ANALYSIS_STACK_H
#define IOLAT_TOOL_ANALYSIS_STACK_H

#include "analysis/selection.h"

/* An allocated flag for each entry: is another device stacked on it? */
bool *stack_covered(const struct selection *selection);
/* An allocated flag for each entry: is it selected, or beneath one that is? */
bool *stack_reached(const struct selection *selection);
/*
 * Leave selected only the disks that have no selected disk above them, or with @only_active none
 * that has I/O. Returns how many active disks it deselects.
 */
size_t stack_select_tops(struct selection *selection, bool only_active);
/*
 * Select one layer of each stack: the highest active one that is selected, or the @bottom one.
 * Idle disks stay only if they are named. Returns how many active disks lie beneath that layer.
 */
size_t stack_select_layer(struct selection *selection, bool bottom);
/*
 * Add up that highest layer into @disk and @sample, which are zeroed. Then add an entry for
 * them, and select it alone. If the layer is empty, nothing is left selected.
 */
void stack_sum(struct selection *selection, struct disk *disk, struct sample *sample);
/* Are the disk and all devices beneath it idle in @ops? */
bool stack_is_idle(const struct selection *selection, const struct entry *entry, unsigned int ops);
/* Set slower_than_peers in each entry, by the rule in peers.h. */
void stack_find_slow_peers(struct selection *selection);
/* Also select every device that is stacked on a selected one, at any height. */
void stack_select_above(struct selection *selection);

#endif
