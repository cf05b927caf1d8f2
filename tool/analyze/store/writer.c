// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/sysmacros.h>

#include "model/containers.h"
#include "model/keyed.h"
#include "model/merge.h"
#include "store/writer.h"

/* Every column but the id: first the numbers, then the texts. */
#define DEVICE_COLUMNS \
	"major, minor, has_phases, shares_wwid, read_threshold_ns, write_threshold_ns, flush_threshold_ns, discard_threshold_ns, stuck_threshold_ns, phases, figures, host, boot, kernel, module, name, label, wwid, lower, type, model, serial, firmware, enclosure, slot, thresholds_ns"
#define DEVICE_VALUES "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"

/* With its row's share of the file, a host sample of this size stays within 2 KiB. */
#define HOST_SAMPLE_SIZE 1750
/* However large the rest of a host sample is, it may name this many processes. */
#define FEWEST_PROCESSES 4

static void batch_add_sample(struct batch *batch, const struct sample *sample)
{
	struct sections sections = sample_to_sections(sample);
	struct packed_sample packed = { sample->disk, {}, sample->figures, sample->inflight.known };

	if (!sections_are_blank(&sections))
		packed.blob = sections_encode(&sections);
	*APPEND(batch->samples, batch->nr_samples) = packed;
	batch->bytes += sizeof(packed) + packed.blob.size;
	batch->fsync_ns = MAX(batch->fsync_ns, sample->fsync_span_ns);
	sections_free(&sections);
}

static void batch_add_fact(struct batch *batch, enum fact_kind kind, struct fact fact)
{
	fact.text = xstrdup(fact.text);
	*APPEND(batch->facts[kind].list, batch->facts[kind].count) = fact;
	batch->bytes += 2 * sizeof(fact) + strlen(fact.text);
}

struct batch batch_of(const struct interval *interval, const struct catalog *catalog)
{
	struct batch batch = { { interval->start_ns, interval->end_ns, interval->span_ns } };
	struct who_set *who = &batch.interval.who;

	interval_add_host(&batch.interval, interval);
	batch.bytes = sizeof(batch) + interval->series.count * 2 * sizeof(struct series);
	*who = busiest_of(&interval->who, RECORDED_PROCESSES);
	for (size_t i = 0; i < who->count; i++)
		batch.bytes += 2 * sizeof(struct who) + strlen(who->list[i].cgroup ?: "") +
			       strlen(who->list[i].mount ?: "") + strlen(who->list[i].file ?: "");
	for (size_t i = 0; i < interval->cpus.count; i++)
		batch.bytes += cpus_count(&interval->cpus.hosts[i]) * NR_CPU_TIMES *
			       sizeof(struct iolat_bucket);
	for (size_t i = 0; i < interval->nr_samples; i++)
		batch_add_sample(&batch, &interval->samples[i]);
	for (enum fact_kind kind = 0; kind < NR_FACT_KINDS; kind++)
		for_each_item(fact, catalog->facts[kind].list, catalog->facts[kind].count)
			if (fact_is_in(fact, interval->start_ns, interval->end_ns))
				batch_add_fact(&batch, kind, *fact);
	return batch;
}

void batch_add_io(struct batch *batch, const struct disk *disk, const struct io *io)
{
	struct packed_io *packed = APPEND(batch->ios, batch->nr_ios);

	*packed = (struct packed_io){ disk, io_copy(io) };
	batch->bytes += 2 * sizeof(*packed);
}

/* A recorder that is restarted reuses the rows of its earlier run. */
static uint64_t row_of_disk(const struct db *db, const struct disk *disk, unsigned int figures,
			    const struct origin *origin)
{
	__autofree char *lower = NULL, *thresholds = NULL;

	for (size_t i = 0; i < disk->nr_lower; i++)
		text_append(&lower, "%s%s", i ? " " : "", disk->lower[i]);
	for_each_op(op, ALL_OPS)
		text_append(&thresholds, "%s%" PRIu64, op ? " " : "", disk->threshold_ns[op]);

	const struct identity *id = &disk->identity;
	const struct values columns = {
		NUMBERS(major(disk->devt), minor(disk->devt), disk->phases != TOTAL_PHASE,
			disk->shares_wwid, disk->threshold_ns[IOLAT_OP_READ],
			disk->threshold_ns[IOLAT_OP_WRITE], disk->threshold_ns[IOLAT_OP_FLUSH],
			disk->threshold_ns[IOLAT_OP_DISCARD], disk->stuck_threshold_ns,
			disk->phases, figures),
		TEXTS(disk->host, origin->boot, origin->kernel, origin->module, disk->name,
		      disk->label, disk->wwid, lower, id->type, id->model, id->serial, id->firmware,
		      id->enclosure, id->slot, thresholds)
	};
	uint64_t row = db_run(db,
			      "SELECT id FROM device WHERE (" DEVICE_COLUMNS ") IS (" DEVICE_VALUES
			      ")",
			      columns);

	if (row)
		return row;
	db_run(db, "INSERT INTO device (" DEVICE_COLUMNS ") VALUES (" DEVICE_VALUES ")", columns);
	return sqlite3_last_insert_rowid(db->sqlite);
}

static struct known_disk *known_as(struct writer *writer, const struct disk *disk)
{
	return GET_ID(disk->index, writer->disks, writer->nr_disks);
}

/*
 * A row of the table of devices says which figures its samples have. So that costs a sample
 * nothing, holds for idle disks too, and keeps unlike samples from being merged in the file.
 */
static void find_rows(struct writer *writer, const struct db *db, const struct batch *batch)
{
	for_each_item(sample, batch->samples, batch->nr_samples) {
		struct known_disk *known = known_as(writer, sample->disk);

		if (!known->row || known->figures != sample->figures)
			known->row = row_of_disk(db, sample->disk, sample->figures, &batch->origin);
		known->figures = sample->figures;
	}
}

static uint64_t row_of(struct writer *writer, const struct disk *disk)
{
	return disk ? known_as(writer, disk)->row : HOST_DEVICE;
}

/*
 * An outlier is dated by the wall clock at its completion, which may have been set since.
 * Its time must lie in its interval, or it would be aged and replayed apart from its count.
 */
static uint64_t time_of_io(const struct io *io, const struct interval *sampled,
			   const struct period *placed)
{
	/* Outliers are read a little after the counters. */
	if (io->time_ns + CLOCK_SLACK_NS < sampled->start_ns ||
	    io->time_ns > sampled->end_ns + CLOCK_SLACK_NS)
		return interval_middle(placed);
	if (placed->end_ns == sampled->end_ns)
		return io->time_ns;
	return MIN(placed->start_ns + (io->time_ns - MIN(io->time_ns, sampled->start_ns)) / 2,
		   placed->end_ns - 1);
}

static void write_io(const struct db *db, uint64_t device, const struct io *io, uint64_t time_ns)
{
	/* Other readers of SQLite expect text to be UTF-8. */
	__autofree char *comm = io->comm ? text_valid(io->comm) : NULL;
	__autofree char *file = io->file ? text_valid(io->file) : NULL;

	db_run(db,
	       "INSERT INTO outlier (time_ns, device, op, flags, sector, bytes, total_ns, disk_ns, error, cpu, dropped, cgroup_id, ring, admit_ns, pid, uid, inode, cgroup, comm, file) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
	       (struct values){ NUMBERS(time_ns, device, io->op, io->flags, io->sector, io->bytes,
					io->total_ns, io->disk_ns, io->error, io->cpu, io->dropped,
					io->cgroup_id, io->ring, io->admit_ns, io->pid, io->uid,
					io->inode),
				TEXTS(io->cgroup, comm, file) });
}

/*
 * Where names are long or disks are many, fewer entries are named, so that the sample fits.
 * Compressing is dear, so the search starts from what fitted last time.
 */
static struct blob encode_host_sample(struct writer *writer, struct sections *sections)
{
	struct blob blob;

	for (;; writer->named--) {
		sections_keep_busiest(sections, writer->named);
		blob = sections_encode(sections);
		if (blob.size <= HOST_SAMPLE_SIZE || writer->named == FEWEST_PROCESSES)
			break;
		free(blob.bytes);
	}
	if (blob.size < HOST_SAMPLE_SIZE * 9 / 10)
		writer->named =
			MIN(writer->named * HOST_SAMPLE_SIZE / blob.size + 1, RECORDED_PROCESSES);
	return blob;
}

/* An interval has no host sample if there is nothing to put in it. */
static void write_host_sample(struct writer *writer, const struct db *db, const struct batch *batch,
			      const struct period *placed)
{
	const struct interval *interval = &batch->interval;
	struct host_sample host = { *interval, .fsync_ns = batch->fsync_ns };
	struct sections sections;

	for_each_item(sample, batch->samples, batch->nr_samples) {
		uint64_t row = row_of(writer, sample->disk);

		hist_count(&host.idle[sample->inflight_known], row, !sample->blob.size);
	}
	sections = host_to_sections(&host);
	for_each_item(who, interval->who.list, interval->who.count)
		who_to_section(&sections, who, row_of(writer, who->disk));
	if (sections.count) {
		struct blob blob = encode_host_sample(writer, &sections);

		db_write_sample(db, placed, HOST_DEVICE, &blob);
		free(blob.bytes);
	}
	sections_free(&sections);
	hist_free(&host.idle[false]);
	hist_free(&host.idle[true]);
}

static void write_batch(struct writer *writer, const struct db *db, const struct batch *batch)
{
	const struct interval *sampled = &batch->interval;
	struct period placed = timeline_place(db, &writer->timeline,
					      (struct period){ 0, sampled->start_ns,
							       sampled->end_ns, sampled->span_ns });

	find_rows(writer, db, batch);
	db_write_interval(db, &placed);
	write_host_sample(writer, db, batch, &placed);
	for_each_item(sample, batch->samples, batch->nr_samples)
		if (sample->blob.size)
			db_write_sample(db, &placed, row_of(writer, sample->disk), &sample->blob);
	for_each_item(packed, batch->ios, batch->nr_ios)
		write_io(db, row_of(writer, packed->disk), &packed->io,
			 time_of_io(&packed->io, sampled, &placed));
}

/* Most facts hold for long, so one is skipped if the @next batch has it in the same place. */
static void write_facts(struct writer *writer, const struct db *db, enum fact_kind kind,
			const struct batch *batch, const struct batch *next)
{
	const struct facts *facts = &batch->facts[kind];

	for (size_t i = 0; i < facts->count; i++) {
		const struct fact *fact = &facts->list[i],
				  *later = next && i < next->facts[kind].count ?
						   &next->facts[kind].list[i] :
						   NULL;
		struct known_disk *known = fact->disk ? known_as(writer, fact->disk) : NULL;

		if (later && later->disk == fact->disk && later->first_ns == fact->first_ns &&
		    !strcmp(later->text, fact->text))
			continue;
		if (known && !known->fact_row)
			known->fact_row = known->row ?:
						       row_of_disk(db, fact->disk, 0, &batch->origin);
		facts_write(db, kind, known ? known->fact_row : HOST_DEVICE, fact);
	}
}

/* A name holds from just before it was learnt until it is next learnt. */
static void write_containers(struct writer *writer, const struct db *db, uint64_t start_ns)
{
	struct facts entries = containers_since(&writer->containers);

	for_each_item(entry, entries.list, entries.count) {
		entry->first_ns = start_ns;
		entry->last_ns = writer->timeline.end_ns + CONTAINERS_RENEWED_NS;
		facts_write(db, FACT_CONTAINER, HOST_DEVICE, entry);
	}
	facts_free(&entries);
}

static void batch_free(struct batch *batch)
{
	for_each_item(facts, batch->facts, NR_FACT_KINDS)
		facts_free(facts);
	for (size_t i = 0; i < batch->nr_samples; i++)
		free(batch->samples[i].blob.bytes);
	for (size_t i = 0; i < batch->nr_ios; i++)
		io_free(&batch->ios[i].io);
	free(batch->samples);
	interval_free(&batch->interval);
	free(batch->ios);
}

void writer_open(struct writer *writer, const char *path, uint64_t keep_ns)
{
	*writer = (struct writer){ .keep_ns = keep_ns, .named = RECORDED_PROCESSES };
	/* A recording names processes and files, which the kernel does not show to everyone. */
	db_open_to_write(&writer->db, path, 0640);
}

/* The caller has closed the previous file. */
static void open_next_file(struct writer *writer)
{
	/* SQLite gives its side files the permissions that it finds, so those are set first. */
	int fd = open(writer->db.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0) {
		readers_admit(&writer->readers, fd);
		close(fd);
	}
	db_open_to_write(&writer->db, writer->db.path, 0600);
	writer->timeline = (struct timeline){};
	writer->containers = 0;
	writer->nr_disks = 0;
}

static void check_file(struct writer *writer, uint64_t now_ns)
{
	const char *how = db_displaced(&writer->db);
	struct stat file = {};

	fstat(writer->db.lock, &file);
	writer->readers = (struct readers){ 0666 };
	readers_narrow(&writer->readers, writer->db.path, &file);
	if (how) {
		note("%s was %s; starting a new file of that name", writer->db.path, how);
		db_close(&writer->db);
		open_next_file(writer);
	} else if (timeline_is_lost(&writer->timeline, now_ns)) {
		__autofree char *aside = db_set_aside(&writer->db);

		note("the clock stays behind what was recorded, which is now in %s; starting a new %s",
		     aside, writer->db.path);
		open_next_file(writer);
	}
}

/* Returns false, with nothing written, if the file is too damaged to take the batches. */
static bool try_commit(struct writer *writer, const struct batch *batches, size_t count)
{
	struct db db = LENIENT(&writer->db);

	db_run(&db, "BEGIN IMMEDIATE", NO_VALUES);
	/* Level 0 always has the file's last interval, since that is never deleted. */
	if (!writer->timeline.continued) {
		db_run(&db, schema_of_facts, NO_VALUES);
		writer->timeline.end_ns = db_level_end(&db, 0);
		if (db_run(&db,
			   "SELECT end_ns <= start_ns FROM interval WHERE level = 0 ORDER BY start_ns DESC",
			   NO_VALUES) ||
		    writer->timeline.end_ns > LAST_TIME_NS)
			*db.damaged = true;
	}
	for (size_t i = 0; !*db.damaged && i < count; i++) {
		write_batch(writer, &db, &batches[i]);
		for (enum fact_kind kind = 0; kind < NR_FACT_KINDS; kind++)
			write_facts(writer, &db, kind, &batches[i],
				    i + 1 < count ? &batches[i + 1] : NULL);
	}
	if (!*db.damaged)
		write_containers(writer, &db,
				 MIN(batches->interval.start_ns, writer->timeline.end_ns));
	if (!*db.damaged)
		rollup(&db, writer->keep_ns, &writer->losses);
	if (!*db.damaged)
		db_run(&db, "COMMIT", NO_VALUES);
	db_let_go(&writer->db);
	return !*db.damaged;
}

static void rebuild(struct writer *writer)
{
	__autofree char *aside = db_set_aside(&writer->db);

	note("%s is damaged; it is kept as %s, and recording goes on in a copy of what is whole",
	     writer->db.path, aside);
	open_next_file(writer);
	salvage(aside, &writer->db);
	writer->losses.count = 0;
}

void writer_commit(struct writer *writer, struct batch *batches, size_t count)
{
	struct messages messages = {};

	if (!count)
		return;
	check_file(writer, batches[count - 1].interval.end_ns);
	if (!try_commit(writer, batches, count)) {
		rebuild(writer);
		if (!try_commit(writer, batches, count))
			db_damaged(&writer->db);
	}
	losses_say(&writer->losses, writer->db.path, &messages);
	messages_print(&messages);
	for (size_t i = 0; i < count; i++)
		batch_free(&batches[i]);
}

void writer_close(struct writer *writer)
{
	db_close(&writer->db);
	free(writer->losses.list);
	free(writer->disks);
}
