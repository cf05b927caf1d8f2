/* SPDX-License-Identifier: GPL-2.0 */
/* What a disk is: its names, its place in a stack and its settings. A disk has no counts. */
#ifndef IOLAT_TOOL_MODEL_DISK_H
#define IOLAT_TOOL_MODEL_DISK_H

#include <sys/types.h>

#include "model/counters.h"
#include "model/facts.h"

/* Which piece of hardware a disk is. A field that is unknown is NULL. */
struct identity {
	char *type; /* such as nvme, scsi, lvm or raid1 */
	char *model;
	char *serial;
	char *firmware;
	char *enclosure;
	char *slot;
};

/* Any block device, stacked ones included. It owns its strings. */
struct disk {
	size_t index; /* its place in its catalog */
	char *name; /* the kernel's name; empty for a sum of disks */
	char *label; /* the name that users know: the same, or the device-mapper name */
	char *wwid; /* or NULL */
	bool shares_wwid; /* another disk had the same WWID at the same time, as paths do */
	dev_t devt; /* 0 if the disk is hidden */
	char **lower; /* the names of the disks directly beneath it, or of the members of a sum */
	size_t nr_lower;
	char *host;
	size_t host_index; /* the same for all disks of a host */
	struct identity identity;
	const struct facts *facts; /* those of its catalog, or NULL */

	unsigned int phases; /* a mask of the phases that it always has; see sample_phases() */
	unsigned int breakdowns; /* a mask of the persistent breakdowns */
	uint64_t threshold_ns[IOLAT_NR_ALL_OPS]; /* NO_THRESHOLD for an op that a recording lacks */
	uint64_t stuck_threshold_ns;
};

/* The disks of a source. They keep their addresses, and outlive the intervals that name them. */
struct catalog {
	struct disk **disks;
	size_t count;
	struct facts facts[NR_FACT_KINDS];
};

void identity_free(struct identity *identity);
void disk_add_lower(struct disk *disk, const char *name);
bool disk_is_sum(const struct disk *disk);
void disk_free(struct disk *disk);

/* Returns a new disk, which is zeroed but for its index. */
struct disk *catalog_add(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

#endif
