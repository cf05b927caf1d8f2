/* SPDX-License-Identifier: GPL-2.0 */
/* Recordings, and which of their device rows are the same disk. */
#ifndef IOLAT_TOOL_SOURCE_RECORDING_H
#define IOLAT_TOOL_SOURCE_RECORDING_H

#include "model/keyed.h"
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
	struct library *library;
	struct db db;
	char *host;
	char *module;
	size_t host_index; /* the first recording of the same host */
	uint64_t start_ns;
	uint64_t end_ns;
	struct device_row *entries;
	size_t nr_entries;
	struct losses losses; /* the times that could not be read */
};

/*
 * Going through a range of recordings in steps. A window is made of whole intervals, so
 * its real ends are near those of its step, or farther apart where the intervals are long.
 */
struct part {
	struct period interval;
	struct recording *recording;
};

/* The caller sets the first three members, and in the end frees @parts. */
struct walk {
	struct library *library;
	struct visit visit; /* the range, the step, and what to read; no callback is called */
	uint64_t origin_ns; /* a time at which a step begins */
	struct part *parts;
	size_t count;
	uint64_t first_ns, last_ns; /* the start and the end of all the parts, or 0 */

	/* These describe the last window: its parts, and its ends. */
	size_t first;
	size_t next;
	uint64_t start_ns;
	uint64_t end_ns;
};

/* The source that reads the recordings of one command together. */
struct library {
	struct source source; /* its messages take all errors and notices */
	struct recording *recordings; /* sorted by their ends */
	size_t count;
	bool several_hosts; /* a disk's name then begins with its host's */
	struct catalog catalog;
	bool *selected; /* by the index of the disk */
	struct visit range; /* as it was asked for; the source has what is recorded of that */
	struct walk walk; /* for next() */
	uint64_t outliers; /* the number that the last total counted on the selected disks */
};

#define library_of(source) ((struct library *)(source))

/*
 * Open the files of the query. Returns false if one cannot be read, or if two hold the same I/O.
 * The caller closes @library in either case. Every disk starts out selected.
 */
bool library_open(struct library *library);
/* Read the mounts and messages of a range into the catalog, and learn its containers' names. */
void library_read_facts(struct library *library, uint64_t from_ns, uint64_t to_ns);
/* Add the disks of that name to the selection. Returns whether there are any. */
bool library_select(struct source *source, const char *name);
/*
 * Add notices of what could not be read, and give up the locks. Call this before any output,
 * which can wait for ever behind a pager. Later reads may find that rows have been aged.
 */
void library_let_go(struct source *source);
/*
 * Pass on the selected disks' outliers in order, in lists of a bounded length, with no lock held.
 * Returns their number, with those that they name as dropped.
 */
uint64_t library_outliers(struct library *library, const struct visit *visit, unsigned int rings);
void library_close(struct source *source);
/* Yields NULL if there is no such row, which is damage. */
#define recording_entry(recording, id) FIND_ID(id, (recording)->entries, (recording)->nr_entries)

/* Find the parts of the whole range, or with @outer those of the last window of that walk. */
void walk_plan(struct walk *walk, const struct walk *outer);
bool walk_next(struct walk *walk, struct interval *window);

#endif
