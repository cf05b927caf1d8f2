// SPDX-License-Identifier: GPL-2.0
#include "model/disk.h"

void identity_free(struct identity *identity)
{
	free(identity->type);
	free(identity->model);
	free(identity->serial);
	free(identity->firmware);
	free(identity->enclosure);
	free(identity->slot);
}

void disk_add_lower(struct disk *disk, const char *name)
{
	for (size_t i = 0; i < disk->nr_lower; i++)
		if (!strcmp(disk->lower[i], name))
			return;
	*APPEND(disk->lower, disk->nr_lower) = xstrdup(name);
}

bool disk_is_sum(const struct disk *disk)
{
	return !disk->name[0];
}

void disk_free(struct disk *disk)
{
	free(disk->name);
	free(disk->label);
	free(disk->wwid);
	free_strings(disk->lower, disk->nr_lower);
	free(disk->host);
	identity_free(&disk->identity);
}

struct disk *catalog_add(struct catalog *catalog)
{
	struct disk *disk = must(calloc(1, sizeof(*disk)));

	disk->index = catalog->count;
	*APPEND(catalog->disks, catalog->count) = disk;
	return disk;
}

void catalog_free(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++) {
		disk_free(catalog->disks[i]);
		free(catalog->disks[i]);
	}
	free(catalog->disks);
	for_each_item(facts, catalog->facts, NR_FACT_KINDS)
		facts_free(facts);
}
