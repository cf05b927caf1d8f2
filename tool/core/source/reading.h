/* SPDX-License-Identifier: GPL-2.0 */
/* The module's cumulative counters at one moment. An interval is the difference of two readings. */
#ifndef IOLAT_TOOL_SOURCE_READING_H
#define IOLAT_TOOL_SOURCE_READING_H

#include "model/interval.h"

struct device {
	struct disk disk; /* as it was read; @sample points to its equal in the catalog */
	struct sample sample;
	char *head; /* for an NVMe path, the name of its namespace; else NULL */
	uint32_t busy_ms; /* the kernel's io_ticks, which wraps */
	bool selected; /* at the time of the reading, as names can move */
	bool leased; /* the query's breakdowns are to be switched on for it */
	bool has_paths; /* the disks beneath it are NVMe paths, which sysfs does not list */
	bool has_waiters; /* its breakdown by waiter was read */
};

struct reading {
	uint64_t begin_ns; /* on the monotonic clock, before and after the module was asked */
	uint64_t end_ns;
	uint64_t time_ns; /* on the wall clock, at the end */
	bool counting; /* the module was loaded and switched on */
	struct device *devices;
	size_t nr_devices;
	struct rows rows; /* of all devices, without titles */
};

/* The breakdowns that are on for a selected device without a lease. */
static inline unsigned int device_breakdowns(const struct device *device)
{
	return device->selected && !device->sample.off ? device->disk.breakdowns : 0;
}

void device_free(struct device *device);
/* Has any device stuck I/O, or stopped running? */
bool reading_has_stuck(const struct reading *reading);
void reading_free(struct reading *reading);
/* Sort by name. Of two devices with one name, the older one is dropped. */
void reading_sort(struct reading *reading);
/* For a sorted reading. Returns NULL if it has no such device. */
struct device *reading_find(const struct reading *reading, const char *name);
/* Add a sample for each device of @now: what it did since @before, or in all if that is NULL. */
void reading_subtract(const struct reading *now, const struct reading *before,
		      struct interval *interval);

#endif
