// SPDX-License-Identifier: GPL-2.0
#include "analysis/topology.h"

static int compare_names(const void *left, const void *right)
{
	const struct disk *a = *(const struct disk *const *)left;
	const struct disk *b = *(const struct disk *const *)right;

	return strcmp(a->name, b->name) ?: COMPARE(a->index, b->index);
}

/* Several disks can have had a name, so the name belongs before the first of them. */
static int compare_to_name(const void *name, const void *disk)
{
	return strcmp(name, (*(const struct disk *const *)disk)->name) ?: -1;
}

static void link_layers(struct topology *topology, const struct disk_list *by_name,
			const struct disk *disk)
{
	struct node *node = &topology->nodes[disk->index];

	for (size_t i = 0, n; i < disk->nr_lower; i++) {
		find_place(disk->lower[i], by_name->disks, by_name->count, sizeof(struct disk *),
			   compare_to_name, &n);
		for (; n < by_name->count && !strcmp(by_name->disks[n]->name, disk->lower[i]);
		     n++) {
			const struct disk *lower = by_name->disks[n];
			struct disk_list *upper = &topology->nodes[lower->index].upper;

			if (lower == disk)
				continue;
			*APPEND(node->lower.disks, node->lower.count) = lower;
			*APPEND(upper->disks, upper->count) = disk;
		}
	}
}

/* @found_for has, for each disk, the last list that it was added to. */
static void collect_beneath(const struct topology *topology, const struct disk *disk,
			    struct disk_list *beneath, const void **found_for)
{
	for_each_disk(lower, &node_of(topology, disk)->lower) {
		if (found_for[lower->index] == beneath)
			continue;
		found_for[lower->index] = beneath;
		*APPEND(beneath->disks, beneath->count) = lower;
		collect_beneath(topology, lower, beneath, found_for);
	}
}

/* A loop device is as fast as the disk that holds its file, which is not known. */
static bool can_have_twins(const struct disk *disk)
{
	return !disk->nr_lower && strcmp(disk->identity.type ?: "", "loop");
}

static int compare_kinds(const void *left, const void *right)
{
	const struct disk *a = *(const struct disk *const *)left;
	const struct disk *b = *(const struct disk *const *)right;
	int order = COMPARE(a->host_index, b->host_index);

	order = order ?: COMPARE(can_have_twins(a), can_have_twins(b));
	order = order ?: strcmp(a->identity.type ?: "", b->identity.type ?: "");
	return order ?: strcmp(a->identity.model ?: "", b->identity.model ?: "");
}

bool are_twins(const struct disk *a, const struct disk *b)
{
	return can_have_twins(a) && !compare_kinds(&a, &b);
}

static struct disk_list sorted(const struct disk_list *list, comparison_fn_t compare)
{
	struct disk_list copy = { must(calloc(list->count + 1, sizeof(struct disk *))) };

	for_each_disk(disk, list)
		copy.disks[copy.count++] = disk;
	qsort(copy.disks, copy.count, sizeof(struct disk *), compare);
	return copy;
}

static void find_twins(struct topology *topology)
{
	struct disk_list by_kind = sorted(&topology->all, compare_kinds);

	topology->by_kind = by_kind.disks;
	for (size_t first = 0; first < by_kind.count;) {
		struct disk_list kind = { &by_kind.disks[first] };

		while (first + kind.count < by_kind.count &&
		       are_twins(kind.disks[0], kind.disks[kind.count]))
			kind.count++;
		for_each_disk(disk, &kind)
			topology->nodes[disk->index].kind = kind;
		first += kind.count ?: 1;
	}
}

struct topology topology_of_list(struct disk_list disks)
{
	__autofree const void **found_for = NULL;
	struct disk_list by_name = sorted(&disks, compare_names);
	struct topology topology = { disks };

	for_each_disk(disk, &disks)
		topology.nr_nodes = MAX(topology.nr_nodes, disk->index + 1);
	topology.nodes = must(calloc(topology.nr_nodes + 1, sizeof(struct node)));
	found_for = must(calloc(topology.nr_nodes + 1, sizeof(*found_for)));
	for_each_disk(disk, &disks)
		link_layers(&topology, &by_name, disk);
	for_each_disk(disk, &disks)
		collect_beneath(&topology, disk, &topology.nodes[disk->index].beneath, found_for);
	find_twins(&topology);
	free(by_name.disks);
	return topology;
}

void topology_free(struct topology *topology)
{
	for (size_t i = 0; i < topology->nr_nodes; i++) {
		free(topology->nodes[i].lower.disks);
		free(topology->nodes[i].upper.disks);
		free(topology->nodes[i].beneath.disks);
		free(topology->nodes[i].own_stack.disks);
	}
	free(topology->nodes);
	free(topology->by_kind);
	free(topology->all.disks);
}
