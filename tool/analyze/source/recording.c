// SPDX-License-Identifier: GPL-2.0
#include <sys/sysmacros.h>

#include "model/containers.h"
#include "source/procfile.h"
#include "source/recording.h"

/* A column beyond the last reads as NULL, so this query serves format 1 as well. */
#define DEVICES "SELECT max(shares_wwid) OVER (PARTITION BY wwid, name), * FROM device ORDER BY id"

enum {
	COLUMN_EVER_SHARED,
	COLUMN_ID,
	COLUMN_MAJOR,
	COLUMN_MINOR,
	COLUMN_HAS_PHASES,
	COLUMN_THRESHOLDS = COLUMN_HAS_PHASES + 2,
	COLUMN_STUCK_THRESHOLD = COLUMN_THRESHOLDS + FORMAT_1_OPS,
	COLUMN_BOOT = COLUMN_STUCK_THRESHOLD + 2,
	COLUMN_NAME = COLUMN_BOOT + 3, /* the first of ten texts */
	/* Format 2 added these, which take the place of the columns above for phases and ops. */
	COLUMN_PHASES = COLUMN_NAME + 10,
	COLUMN_ALL_THRESHOLDS,
	COLUMN_FIGURES,
};

static bool open_recording(struct recording *recording, const char *path, struct library *library)
{
	const struct db *db = &recording->db;

	recording->library = library;
	if (!db_open_to_read(&recording->db, path, library->source.messages) ||
	    !db_find_ends(db, &recording->start_ns, &recording->end_ns))
		return false;
	for_each_row(latest, db, "SELECT host, module FROM device ORDER BY id DESC", NO_VALUES) {
		recording->host = column_text(latest, 0);
		recording->module = column_text(latest, 1);
		return recording->host && recording->module ? !db_failed(db) : db_damaged(db);
	}
	return db_error(db, "%s has no devices", path);
}

/* Read a row into @entry, and return the disk as that row describes it. */
static struct disk read_entry(const struct recording *recording, sqlite3_stmt *row,
			      struct device_row *entry)
{
	char *thresholds = (char *)sqlite3_column_text(row, COLUMN_ALL_THRESHOLDS);
	uint64_t phases = column_number(row, COLUMN_PHASES);
	struct disk disk = {
		.shares_wwid = column_number(row, COLUMN_EVER_SHARED),
		.devt = makedev(column_number(row, COLUMN_MAJOR), column_number(row, COLUMN_MINOR)),
		.host = xstrdup(recording->host),
		.host_index = recording->host_index,
		.facts = recording->library->catalog.facts,
		.stuck_threshold_ns = column_number(row, COLUMN_STUCK_THRESHOLD),
	};
	struct identity *id = &disk.identity;
	char **texts[] = { &disk.name, &disk.label, &disk.wwid,	   &entry->lower,  &id->type,
			   &id->model, &id->serial, &id->firmware, &id->enclosure, &id->slot };

	for (int i = 0; i < (int)ARRAY_SIZE(texts); i++)
		*texts[i] = column_text(row, COLUMN_NAME + i);
	if (phases == UINT64_MAX)
		phases = column_number(row, COLUMN_HAS_PHASES) ? REQUEST_PHASES : 0;
	disk.phases = (phases & ALL_PHASES & ~WAIT_PHASES) | TOTAL_PHASE;
	/* An op that the recorder did not have gets NO_THRESHOLD. */
	for_each_op(op, ALL_OPS) {
		if (!thresholds && op < FORMAT_1_OPS)
			disk.threshold_ns[op] = column_number(row, COLUMN_THRESHOLDS + (int)op);
		else
			disk.threshold_ns[op] = thresholds && *thresholds ?
							strtoull(thresholds, &thresholds, 10) :
							NO_THRESHOLD;
		entry->threshold_ns[op] = disk.threshold_ns[op];
	}
	entry->name = xstrdup(disk.name);
	entry->label = xstrdup(disk.label);
	entry->boot = column_text(row, COLUMN_BOOT);
	entry->figures = sqlite3_column_int(row, COLUMN_FIGURES) & ALL_FIGURES;
	return disk;
}

/* Names can move at a reboot, so a disk is identified by its WWID, unless other disks share it. */
static int compare_disks(const void *key, const void *item)
{
	const struct disk *a = key, *b = *(struct disk *const *)item;
	int order = strcmp(a->host, b->host) ?: compare_texts(a->wwid, b->wwid);

	return order ?:
		       compare_texts(a->wwid && !a->shares_wwid ? NULL : a->label,
				     b->wwid && !b->shares_wwid ? NULL : b->label);
}

/* A disk's last row describes it. @known has the disks of the catalog, in the order above. */
static void read_entries(struct recording *recording, struct catalog *known)
{
	for_each_row(row, &recording->db, DEVICES, NO_VALUES) {
		struct device_row *entry = APPEND(recording->entries, recording->nr_entries);
		struct disk now = read_entry(recording, row, entry);
		struct disk **disk = SEARCH_OR_ADD(&now, known->disks, known->count, compare_disks);

		if (!now.name || !*now.name || !now.label)
			db_damaged(&recording->db);
		entry->id = column_number(row, COLUMN_ID);
		entry->disk = *disk = *disk ?: catalog_add(&recording->library->catalog);
		now.index = entry->disk->index;
		disk_free(entry->disk);
		*entry->disk = now;
	}
}

static bool share_a_boot(const struct recording *a, const struct recording *b)
{
	for_each_row(boot, &a->db, "SELECT DISTINCT boot FROM device", NO_VALUES)
		if (db_run(&b->db, "SELECT 1 FROM device WHERE boot = ?",
			   (struct values){ TEXTS((const char *)sqlite3_column_text(boot, 0)) }))
			return true;
	return false;
}

/* Two recordings that overlap under one host name are of two hosts, or hold the same I/O. */
static void find_host(struct library *library, size_t index)
{
	struct recording *recording = &library->recordings[index];

	recording->host_index = index;
	for (size_t i = index; i--;) {
		const struct recording *other = &library->recordings[i];

		if (strcmp(other->host, recording->host))
			continue;
		if (other->end_ns <= recording->start_ns) {
			recording->host_index = other->host_index;
			return;
		}
		if (share_a_boot(other, recording))
			set_error(
				library->source.messages,
				"%s and %s cover the same time on %s, so I/O could count twice; give one",
				other->db.path, recording->db.path, other->host);
		text_append(&recording->host, "~%zu", index + 1);
	}
	library->several_hosts |= index > 0;
}

struct names {
	const char **list; /* sorted */
	size_t count;
};

/* The disk that had a name last keeps it, and others become sda~2 and so on. */
static void claim_name(const struct library *library, struct names *taken, const struct disk *disk,
		       char **name)
{
	__autofree char *plain = library->several_hosts ? xformat("%s:%s", disk->host, *name) :
							  xstrdup(*name);

	for (int n = 1; n == 1 || SEARCH(*name, taken->list, taken->count, compare_text_key); n++) {
		free(*name);
		*name = n == 1 ? xstrdup(plain) : xformat("%s~%d", plain, n);
	}
	*SEARCH_OR_ADD(*name, taken->list, taken->count, compare_text_key) = *name;
}

/* A disk keeps every lower disk that it ever had, or a member that left would count twice. */
static void add_lower(const struct recording *recording, const struct device_row *entry)
{
	__autofree char *copy = xstrdup(entry->lower);
	char *rest = copy;

	for (const char *name; (name = strsep(&rest, " "));) {
		for (size_t i = recording->nr_entries; i--;) {
			const struct device_row *lower = &recording->entries[i];

			if (!strcmp(lower->name, name) && are_same(lower->boot, entry->boot)) {
				name = lower->disk->name;
				break;
			}
		}
		disk_add_lower(entry->disk, name);
	}
}

static void name_disks(struct library *library)
{
	__autofree bool *named = must(calloc(library->catalog.count + 1, sizeof(*named)));
	__autofree struct names names = {}, labels = {};

	for (size_t r = library->count; r--;) {
		for (size_t i = library->recordings[r].nr_entries; i--;) {
			struct disk *disk = library->recordings[r].entries[i].disk;

			if (named[disk->index])
				continue;
			named[disk->index] = true;
			claim_name(library, &names, disk, &disk->name);
			claim_name(library, &labels, disk, &disk->label);
		}
	}
	for (size_t r = 0; r < library->count; r++)
		for (size_t i = 0; i < library->recordings[r].nr_entries; i++)
			add_lower(&library->recordings[r], &library->recordings[r].entries[i]);
}

static bool is_repeat(const char *const *paths, size_t index)
{
	struct stat file, other;

	for (size_t i = 0; i < index && !stat(paths[index], &file); i++)
		if (!stat(paths[i], &other) && other.st_dev == file.st_dev &&
		    other.st_ino == file.st_ino)
			return true;
	return false;
}

static int compare_ends(const void *left, const void *right)
{
	const struct recording *a = left, *b = right;

	return COMPARE(a->end_ns, b->end_ns);
}

bool library_open(struct library *library)
{
	const char *const *paths = library->source.query.files;
	size_t count = library->source.query.nr_files;
	__autofree struct catalog known = {};

	/* A recording with a log takes three descriptors. */
	allow_many_files();
	library->recordings = must(calloc(count, sizeof(struct recording)));
	for (size_t i = 0; i < count; i++)
		if (!is_repeat(paths, i) &&
		    !open_recording(&library->recordings[library->count++], paths[i], library))
			return false;
	qsort(library->recordings, library->count, sizeof(struct recording), compare_ends);

	for (size_t i = 0; i < library->count; i++) {
		find_host(library, i);
		read_entries(&library->recordings[i], &known);
	}
	if (library->source.messages->error)
		return false;
	name_disks(library);
	library->selected = must(malloc(library->catalog.count + 1));
	memset(library->selected, true, library->catalog.count);
	return true;
}

static void add_fact(unsigned int kind, uint64_t device, const struct fact *fact, void *data)
{
	struct recording *recording = data;
	const struct device_row *entry = recording_entry(recording, device);
	struct facts *facts = recording->library->catalog.facts;

	if (kind == FACT_CONTAINER)
		containers_learn("%s", fact->text);
	else if (kind >= NR_FACT_KINDS)
		recording->losses.skipped = true;
	else if (entry || device == HOST_DEVICE)
		*APPEND(facts[kind].list, facts[kind].count) =
			(struct fact){ entry ? entry->disk : NULL,
				       xstrdup(fact->text),
				       fact->first_ns,
				       fact->last_ns,
				       fact->count,
				       recording->host_index };
}

void library_read_facts(struct library *library, uint64_t from_ns, uint64_t to_ns)
{
	for_each_item(recording, library->recordings, library->count)
		facts_read(&recording->db, from_ns, to_ns, add_fact, recording,
			   library->source.messages);
}

void library_let_go(struct source *source)
{
	const struct library *library = library_of(source);

	for_each_item(recording, library->recordings, library->count) {
		db_let_go(&recording->db);
		losses_say(&recording->losses, recording->db.path, source->messages);
	}
}

void library_close(struct source *source)
{
	struct library *library = library_of(source);

	library_let_go(source);
	for_each_item(recording, library->recordings, library->count) {
		for_each_item(entry, recording->entries, recording->nr_entries) {
			free(entry->name);
			free(entry->label);
			free(entry->boot);
			free(entry->lower);
		}
		free(recording->entries);
		free(recording->host);
		free(recording->module);
		free(recording->losses.list);
		db_close(&recording->db);
	}
	free(library->recordings);
	free(library->selected);
	free(library->walk.parts);
	catalog_free(&library->catalog);
	free(library);
}
