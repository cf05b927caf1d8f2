/* SPDX-License-Identifier: GPL-2.0 */
/* Recordings, and which of their device rows are the same disk. */
#ifndef IOLAT_TOOL_SOURCE_RECORDING_H
#define IOLAT_TOOL_SOURCE_RECORDING_H

#include "source/source.h"
#include "store/db.h"

/* A row of a recording's table of devices. A disk gets another row whenever its settings change. */
struct device_row {
	uint64_t id;
	struct disk *disk;
	char *name;
	char *label;
	char *boot;
	char *lower; /* names, with spaces between; or NULL */
	uint64_t threshold_ns[IOLAT_NR_ALL_OPS];
	unsigned int figures; /* the HAS_* bits of every sample that names this row */
};

struct recording {
	struct db db;
	char *host;
	char *module;
	size_t host_index; /* the first recording of the same host */
	uint64_t start_ns;
	uint64_t end_ns;
	struct device_row *entries; /* sorted by id */
	size_t nr_entries;
	struct losses *losses; /* the times that could not be read */
};

/* The recordings that one command reads together. */
struct library {
	struct recording *recordings; /* sorted by their ends */
	size_t count;
	bool several_hosts; /* a disk's name then begins with its host's */
	struct catalog catalog;
	bool *selected; /* by the index of the disk */
	struct messages *messages; /* takes the errors and notices of everything that reads it */
};

/*
 * Returns false if a file cannot be read, or if two hold the same I/O. The caller closes @library
 * in either case. Every disk starts out selected.
 */
bool library_open(struct library *library, const char *const *paths, size_t count,
		  struct messages *messages);
/* Read the mounts and messages of a range into the catalog, and learn its containers' names. */
void library_read_facts(struct library *library, uint64_t from_ns, uint64_t to_ns);
/* Add the disks of that name to the selection. Returns whether there are any. */
bool library_choose(struct library *library, const char *name);
/*
 * Add notices of what could not be read, and give up the locks. Call this before any output,
 * which can wait for ever behind a pager. Later reads may find that rows have been aged.
 */
void library_let_go(const struct library *library);
/*
 * Pass on the selected disks' outliers in order, in lists of a bounded length, with no lock held.
 * Returns their number, with those that they name as dropped.
 */
uint64_t library_outliers(const struct library *library, const struct visit *visit,
			  unsigned int rings);
void library_close(struct library *library);
/* Returns NULL if there is no such row, which is damage. */
const struct device_row *recording_entry(const struct recording *recording, uint64_t id);

#endif
