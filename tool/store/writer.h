/* SPDX-License-Identifier: GPL-2.0 */
/* Adding to a recording. */
#ifndef IOLAT_TOOL_STORE_WRITER_H
#define IOLAT_TOOL_STORE_WRITER_H

#include "data/io.h"
#include "store/db.h"

struct origin {
	const char *boot;
	const char *kernel;
	char module[32];
};

struct packed_sample {
	const struct disk *disk;
	struct blob blob;
};

struct packed_io {
	const struct disk *disk;
	struct io io; /* without its names */
};

/* One interval, as small as it can be while it waits for the disk. */
struct batch {
	struct interval interval;
	struct origin origin;
	const struct disk **new_disks; /* those that no earlier batch has brought */
	size_t nr_new_disks;
	struct packed_sample *samples;
	size_t nr_samples;
	struct packed_io *ios;
	size_t nr_ios;
	size_t bytes;
};

struct writer {
	struct db db;
	uint64_t keep_ns; /* 0 keeps every detail */
	uint64_t end_ns; /* of the last interval in the file */
	uint64_t *ids; /* the row of each disk, by its index */
	size_t nr_ids;
};

/* With the disks of the catalog from @first_new on. */
struct batch batch_of(const struct window *window, const struct catalog *catalog, size_t first_new);
void batch_add_io(struct batch *batch, const struct disk *disk, const struct io *io);

void writer_open(struct writer *writer, const char *path, uint64_t keep_ns);
/* Commit them together, durably, and free what they hold. */
void writer_commit(struct writer *writer, struct batch *batches, size_t count);
void writer_close(struct writer *writer);

/* Add the levels above to what is complete, and drop detail that is older than @keep_ns. */
void rollup(const struct db *db, uint64_t now_ns, uint64_t keep_ns);

#endif
