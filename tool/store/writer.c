// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "store/writer.h"
#include "util.h"

/* All but the id, in the table's order. */
#define DEVICE_COLUMNS \
	"major, minor, has_phases, shares_wwid, read_threshold_ns, write_threshold_ns, flush_threshold_ns, discard_threshold_ns, stuck_threshold_ns, host, boot, kernel, module, name, label, wwid, lower, type, model, serial, firmware, enclosure, slot"
#define DEVICE_VALUES "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
#define FIRST_DEVICE_TEXT 10
#define OUTLIER_CGROUP 13

struct batch batch_of(const struct window *window, const struct catalog *catalog, size_t first_new)
{
	struct batch batch = {
		.interval = { 0, window->start_ns, window->end_ns, window->span_ns },
		.bytes = sizeof(batch),
	};

	for (size_t i = first_new; i < catalog->count; i++)
		*APPEND(batch.new_disks, batch.nr_new_disks) = catalog->disks[i];
	for (size_t i = 0; i < window->nr_samples; i++) {
		struct packed_sample packed = { window->samples[i].disk,
						sample_encode(&window->samples[i]) };

		*APPEND(batch.samples, batch.nr_samples) = packed;
		batch.bytes += sizeof(packed) + packed.blob.size;
	}
	return batch;
}

void batch_add_io(struct batch *batch, const struct disk *disk, const struct io *io)
{
	struct packed_io *packed = APPEND(batch->ios, batch->nr_ios);

	*packed = (struct packed_io){ disk, *io };
	packed->io.cgroup = xstrdup(io->cgroup);
	batch->bytes += 2 * sizeof(*packed);
}

static char *join_lower(const struct device *device)
{
	sqlite3_str *text = sqlite3_str_new(NULL);

	for (size_t i = 0; i < device->nr_lower; i++)
		sqlite3_str_appendf(text, "%s%s", i ? " " : "", device->lower[i]);
	return sqlite3_str_finish(text);
}

static uint64_t run_on_disk(const struct db *db, const char *sql, const struct disk *disk,
			    const struct origin *origin)
{
	const struct device *d = &disk->device;
	const struct identity *id = &disk->identity;
	char *lower = join_lower(d);
	const char *const texts[] = { disk->host,    origin->boot, origin->kernel, origin->module,
				      d->name,	     d->label,	   d->wwid,	   lower,
				      id->type,	     id->model,	   id->serial,	   id->firmware,
				      id->enclosure, id->slot };
	sqlite3_stmt *statement = db_query(
		db, sql,
		VALUES(major(d->devt), minor(d->devt), d->has_phases, disk->shares_wwid,
		       d->op[IOLAT_OP_READ].threshold_ns, d->op[IOLAT_OP_WRITE].threshold_ns,
		       d->op[IOLAT_OP_FLUSH].threshold_ns, d->op[IOLAT_OP_DISCARD].threshold_ns,
		       d->inflight.threshold_ns));
	uint64_t row;

	for (int i = 0; i < (int)ARRAY_SIZE(texts); i++)
		db_bind_text(statement, FIRST_DEVICE_TEXT + i, texts[i]);
	row = db_finish(db, statement);
	sqlite3_free(lower);
	return row;
}

/* A restart finds the rows of the run before it. */
static uint64_t row_of_disk(const struct db *db, const struct disk *disk,
			    const struct origin *origin)
{
	static const char find[] = "SELECT id FROM device WHERE (" DEVICE_COLUMNS
				   ") IS (" DEVICE_VALUES ")";
	static const char add[] = "INSERT INTO device VALUES (NULL, " DEVICE_VALUES
				  ") RETURNING id";

	return run_on_disk(db, find, disk, origin) ?: run_on_disk(db, add, disk, origin);
}

static void write_io(const struct db *db, uint64_t device, const struct io *io)
{
	sqlite3_stmt *insert = db_query(
		db, "INSERT INTO outlier VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		VALUES(io->time_ns, device, io->op, io->flags, io->sector, io->bytes, io->total_ns,
		       io->disk_ns, io->error, io->cpu, io->dropped, io->cgroup_id));

	db_bind_text(insert, OUTLIER_CGROUP, io->cgroup);
	db_finish(db, insert);
}

/* Frees it. */
static void write_batch(struct writer *writer, struct batch *batch)
{
	for (size_t i = 0; i < batch->nr_new_disks; i++)
		*APPEND(writer->ids, writer->nr_ids) =
			row_of_disk(&writer->db, batch->new_disks[i], &batch->origin);

	db_write_interval(&writer->db, &batch->interval);
	for (size_t i = 0; i < batch->nr_samples; i++) {
		struct packed_sample *sample = &batch->samples[i];

		db_write_sample(&writer->db, &batch->interval, writer->ids[sample->disk->index],
				&sample->blob);
		free(sample->blob.bytes);
	}
	for (size_t i = 0; i < batch->nr_ios; i++) {
		write_io(&writer->db, writer->ids[batch->ios[i].disk->index], &batch->ios[i].io);
		free(batch->ios[i].io.cgroup);
	}

	writer->end_ns = batch->interval.end_ns;
	free(batch->new_disks);
	free(batch->samples);
	free(batch->ios);
}

void writer_open(struct writer *writer, const char *path, uint64_t keep_ns)
{
	*writer = (struct writer){ .keep_ns = keep_ns };
	db_open_to_write(&writer->db, path);
	/* The last interval is never merged away. */
	writer->end_ns = db_level_end(&writer->db, 0);
}

void writer_commit(struct writer *writer, struct batch *batches, size_t count)
{
	if (!count)
		return;
	db_run(&writer->db, "BEGIN IMMEDIATE", NO_VALUES);
	for (size_t i = 0; i < count; i++)
		write_batch(writer, &batches[i]);
	rollup(&writer->db, writer->end_ns, writer->keep_ns);
	db_run(&writer->db, "COMMIT", NO_VALUES);
}

void writer_close(struct writer *writer)
{
	db_close(&writer->db);
	free(writer->ids);
}
