/* SPDX-License-Identifier: GPL-2.0 */
/* Adding to a recording. */
#ifndef IOLAT_TOOL_STORE_WRITER_H
#define IOLAT_TOOL_STORE_WRITER_H

#include "model/io.h"
#include "store/db.h"

/* Where a disk was recorded, apart from the host's name. */
struct origin {
	const char *boot;
	const char *kernel;
	char module[32];
};

struct packed_sample {
	const struct disk *disk;
	struct blob blob; /* empty if the disk did nothing, and so needs no row */
	unsigned int figures;
	bool inflight_known;
};

struct packed_io {
	const struct disk *disk;
	struct io io; /* without its names */
};

/* One interval, encoded so that it takes little memory while it waits to be written. */
struct batch {
	struct interval interval; /* with no samples, and only the busiest cgroups and processes */
	struct origin origin;
	struct packed_sample *samples;
	size_t nr_samples;
	uint64_t fsync_ns; /* for how long fsync was timed */
	struct packed_io *ios;
	size_t nr_ios;
	struct facts facts[NR_FACT_KINDS]; /* those that held during the interval */
	size_t bytes; /* roughly the memory that it takes */
};

/* Where the next interval can go in the file. */
struct timeline {
	uint64_t end_ns; /* of the last interval in the file */
	uint64_t clock_ns; /* the wall clock at the end of the last interval that was placed */
	uint64_t late_for_ns; /* for how long intervals have been dated later than the clock */
	bool continued; /* this writer wrote the last interval */
};

struct known_disk {
	uint64_t id; /* the disk's index */
	uint64_t row; /* its id in the table of devices */
	unsigned int figures; /* of that row */
	uint64_t fact_row; /* the row of its facts, which is in their key and so must not change */
};

struct writer {
	struct db db;
	uint64_t keep_ns; /* 0 keeps every detail */
	struct readers readers; /* of the file, and so of a file that replaces it */
	struct timeline timeline;
	struct losses losses;
	struct known_disk *disks; /* those that this file has */
	size_t nr_disks;
	size_t containers; /* the cursor of the names that this file has; see containers_since() */
	size_t named; /* for how many processes the next host sample probably has room */
};

/* The caller sets the origin. */
struct batch batch_of(const struct interval *interval, const struct catalog *catalog);
void batch_add_io(struct batch *batch, const struct disk *disk, const struct io *io);

void writer_open(struct writer *writer, const char *path, uint64_t keep_ns);
/* Write the batches in one durable transaction, and free what they hold. */
void writer_commit(struct writer *writer, struct batch *batches, size_t count);
void writer_close(struct writer *writer);

/* Merge each complete minute, hour and day, and delete detail that is older than @keep_ns. */
void rollup(const struct db *db, uint64_t keep_ns, struct losses *losses);
/*
 * Merge a stretch of the level below into @level. If @to_ns is UINT64_MAX, the last minute, hour or
 * day is left unmerged, as it may still grow.
 * Returns whether the level below reaches back to @from_ns.
 */
bool fill_level(const struct db *db, unsigned int level, uint64_t from_ns, uint64_t to_ns,
		struct losses *losses);
/* Date an interval so that it follows the end of the file, which may be moved to make room. */
struct period timeline_place(const struct db *db, struct timeline *timeline,
			     struct period interval);
/* Has the clock stayed so far behind the file's end that waiting for it is pointless? */
bool timeline_is_lost(const struct timeline *timeline, uint64_t now_ns);
/* Copy the undamaged part of the recording at @path into an empty one, and name the losses. */
void salvage(const char *path, const struct db *to);

/* Open a recording, and write to it in a thread, so that sampling goes on while the disk is stalled. */
void queue_start(const char *path, uint64_t keep_ns);
bool queue_is_full(void);
void queue_put(const struct batch *batch);
/* Wait until everything is written, and close the recording. */
void queue_finish(void);

#endif
