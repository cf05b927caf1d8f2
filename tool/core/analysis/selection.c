// SPDX-License-Identifier: GPL-2.0
#include "analysis/selection.h"

static int compare_name(const void *name, const void *entry)
{
	return strverscmp(name, ((const struct entry *)entry)->disk->name);
}

static int compare_entries(const void *left, const void *right)
{
	return compare_name(((const struct entry *)left)->disk->name, right);
}

static void relate(struct selection *selection)
{
	struct disk_list disks = {};

	for_each_entry(entry, selection)
		*APPEND(disks.disks, disks.count) = entry->disk;
	topology_free(&selection->topology);
	selection->topology = topology_of_list(disks);
}

/* The array has room for one more entry, which is that of a sum. */
struct selection selection_of(const struct interval *interval, const struct source *source)
{
	struct entry *entries = must(calloc(interval->nr_samples + 1, sizeof(*entries)));
	struct selection selection = { interval, entries, interval->nr_samples };

	for (size_t i = 0; i < interval->nr_samples; i++) {
		const struct sample *sample = &interval->samples[i];
		bool selected = source_selects(source, sample->disk);

		entries[i] =
			(struct entry){ sample->disk, sample, selected, selected && source->named };
	}
	qsort(entries, interval->nr_samples, sizeof(*entries), compare_entries);
	relate(&selection);
	return selection;
}

void selection_add_sum(struct selection *selection, struct disk *disk, struct entry sum)
{
	disk->index = selection->topology.nr_nodes;
	memmove(selection->entries + 1, selection->entries, selection->count++ * sizeof(sum));
	selection->entries[0] = sum;
	relate(selection);
}

void selection_free(struct selection *selection)
{
	topology_free(&selection->topology);
	free(selection->entries);
}

struct entry *next_selected(const struct selection *selection, const struct entry *entry)
{
	for (size_t i = entry ? entry - selection->entries + 1 : 0; i < selection->count; i++)
		if (selection->entries[i].selected)
			return &selection->entries[i];
	return NULL;
}

struct entry *selection_find(const struct selection *selection, const char *name)
{
	return SEARCH(name, selection->entries, selection->count, compare_name);
}

bool selection_has(const struct selection *selection, const struct disk *disk)
{
	const struct entry *entry = selection_find(selection, disk->name);

	return entry && entry->selected;
}

struct rows selection_rows(const struct selection *selection, enum iolat_by by, unsigned int ops,
			   char *(*spell)(const char *title))
{
	struct rows rows = {};

	for (size_t i = 0; i < selection->interval->nr_samples; i++) {
		const struct sample *sample = &selection->interval->samples[i];
		size_t count = selection_has(selection, sample->disk) ? sample->rows.count : 0;
		struct rows own = {};

		for (size_t n = 0; n < count; n++) {
			struct breakdown_row row = sample->rows.rows[n];

			if (row.by != by || (ops && !(row.ops & ops)))
				continue;
			row.discarded = row.ops == BIT(IOLAT_OP_DISCARD) ? row.stats.bytes : 0;
			row.stats.bytes = counts_as_bandwidth(row.ops, ops) ? row.stats.bytes : 0;
			row.ops = ops;
			row.disk = sample->disk;
			row.span_ns = sample->watched_ns;
			row.figures = sample->figures;
			row.title = spell(row.title);
			rows_append_copy(&own, &row);
			free(row.title);
		}
		rows_merge_titles(&own);
		for (size_t n = 0; n < own.count; n++)
			*APPEND(rows.rows, rows.count) = own.rows[n];
		free(own.rows);
	}
	return rows;
}
