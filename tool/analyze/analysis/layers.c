// SPDX-License-Identifier: GPL-2.0
#include "analysis/layers.h"

void disk_list_add(struct disk_list *list, const struct disk *disk)
{
	if (!disk_list_has(list, disk))
		*APPEND(list->disks, list->count) = disk;
}

static void join_stack(struct topology *topology, const struct disk *disk, struct disk_list *stack)
{
	struct node *node = &topology->nodes[disk->index];

	if (node->stack)
		return;
	node->stack = stack;
	*APPEND(stack->disks, stack->count) = disk;
	for_each_disk(lower, &node->lower)
		join_stack(topology, lower, stack);
	for_each_disk(upper, &node->upper)
		join_stack(topology, upper, stack);
}

struct topology topology_of(const struct catalog *catalog)
{
	struct disk_list disks = {};
	struct topology topology;

	for (size_t i = 0; i < catalog->count; i++)
		*APPEND(disks.disks, disks.count) = catalog->disks[i];
	topology = topology_of_list(disks);
	for_each_disk(disk, &disks)
		join_stack(&topology, disk, &topology.nodes[disk->index].own_stack);
	return topology;
}

bool is_beneath(const struct topology *topology, const struct disk *lower, const struct disk *upper)
{
	return disk_list_has(&node_of(topology, upper)->beneath, lower) &&
	       !disk_list_has(&node_of(topology, lower)->beneath, upper);
}

const char *host_prefix(const struct disk *disk)
{
	bool named = disk->host && starts_with(disk->name, disk->host) &&
		     disk->name[strlen(disk->host)] == ':';

	return named ? disk->host : NULL;
}

size_t stack_select_layer(struct selection *selection, bool bottom)
{
	size_t left_out = bottom ? 0 : stack_select_tops(selection, true);

	__autofree bool *reached = stack_reached(selection);

	for_each_entry(entry, selection) {
		if (bottom)
			entry->selected = reached[entry - selection->entries] &&
					  !entry->disk->nr_lower;
		entry->selected &= entry->named || !sample_is_idle(entry->sample, ANY_ACTIVITY);
	}
	return left_out;
}

void stack_select_above(struct selection *selection)
{
	for_each_entry(entry, selection)
		for_each_disk(lower, &node_of(&selection->topology, entry->disk)->beneath)
			entry->selected |= selection_has(selection, lower);
}

bool disk_list_has(const struct disk_list *list, const struct disk *disk)
{
	for_each_disk(other, list)
		if (other == disk)
			return true;
	return false;
}
