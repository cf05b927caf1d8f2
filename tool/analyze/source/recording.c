// SPDX-License-Identifier: GPL-2.0
#include <json.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "source/recording.h"
#include "store/format1.h"

/* A column beyond the last reads as NULL, so this query serves format 1 as well. */
#define DEVICES "SELECT max(shares_wwid) OVER (PARTITION BY wwid, name), * FROM device ORDER BY id"

enum {
	COLUMN_EVER_SHARED,
	COLUMN_ID,
	COLUMN_MAJOR,
	COLUMN_MINOR,
	COLUMN_HAS_PHASES,
	COLUMN_SHARES_WWID,
	COLUMN_THRESHOLDS,
	COLUMN_STUCK_THRESHOLD = COLUMN_THRESHOLDS + FORMAT_1_OPS,
	COLUMN_HOST,
	COLUMN_BOOT,
	COLUMN_KERNEL,
	COLUMN_MODULE,
	COLUMN_NAME,
	COLUMN_LABEL,
	COLUMN_WWID,
	COLUMN_LOWER,
	COLUMN_IDENTITY,
	/* Format 2 added these, which take the place of the columns above for phases and ops. */
	COLUMN_PHASES = COLUMN_IDENTITY + 6,
	COLUMN_ALL_THRESHOLDS,
	COLUMN_FIGURES,
};

/* Returns whether @key is new to @map, which numbers its keys from 0 as they are added. */
static bool add_key(json_object *map, const char *key)
{
	int count = json_object_object_length(map);

	if (!json_object_object_get(map, key) &&
	    json_object_object_add(map, key, must(json_object_new_int(count))))
		must(NULL);
	return json_object_object_length(map) > count;
}

static char *required_text(const struct recording *recording, sqlite3_stmt *row, int column)
{
	char *text = column_text(row, column);

	if (!text || (column == COLUMN_NAME && !*text))
		db_damaged(&recording->db);
	return text ?: xstrdup("");
}

/* Find the ends by reading every interval, for a file whose first or last rows are damaged. */
static void scan_for_ends(struct recording *recording)
{
	recording->start_ns = UINT64_MAX;
	recording->end_ns = 0;
	for (unsigned int level = 0; level < NR_LEVELS; level++) {
		size_t count;
		struct period *rows = db_intervals(&recording->db, level, 0, UINT64_MAX, &count);

		for (size_t i = 0; i < count; i++) {
			if (!rows[i].span_ns)
				continue;
			recording->start_ns = MIN(recording->start_ns, rows[i].start_ns);
			recording->end_ns = MAX(recording->end_ns, rows[i].end_ns);
		}
		free(rows);
	}
	if (!recording->end_ns)
		db_damaged(&recording->db);
}

static void find_ends(struct recording *recording)
{
	bool damaged = false;
	struct db db = db_lenient(&recording->db, &damaged);

	recording->start_ns = UINT64_MAX;
	for (unsigned int level = 0; level < NR_LEVELS; level++) {
		uint64_t start_ns = db_level_start(&db, level), end_ns = db_level_end(&db, level);

		recording->start_ns = MIN(recording->start_ns, start_ns ?: UINT64_MAX);
		recording->end_ns = MAX(recording->end_ns, end_ns);
		damaged |= end_ns > LAST_TIME_NS || (start_ns && end_ns <= start_ns);
	}
	if (damaged)
		scan_for_ends(recording);
}

static bool open_recording(struct recording *recording, const char *path, struct messages *messages)
{
	const struct db *db = &recording->db;
	sqlite3_stmt *latest;

	recording->losses = must(calloc(1, sizeof(*recording->losses)));
	if (!db_open_to_read(&recording->db, path, messages))
		return false;
	find_ends(recording);
	if (!recording->end_ns)
		return db_error(db, "%s has no intervals yet", path);

	latest = db_query(db, DEVICES " DESC", NO_VALUES);
	if (!db_step(db, latest))
		db_error(db, "%s has no devices", path);
	recording->host = required_text(recording, latest, COLUMN_HOST);
	recording->module = required_text(recording, latest, COLUMN_MODULE);
	sqlite3_finalize(latest);
	return !db_failed(db);
}

static unsigned int read_phases(sqlite3_stmt *row)
{
	if (sqlite3_column_type(row, COLUMN_PHASES) != SQLITE_NULL)
		return (column_number(row, COLUMN_PHASES) & ALL_PHASES & ~WAIT_PHASES) |
		       TOTAL_PHASE;
	return column_number(row, COLUMN_HAS_PHASES) ? REQUEST_PHASES : TOTAL_PHASE;
}

/* An op that the recorder did not have gets NO_THRESHOLD. */
static void read_thresholds(sqlite3_stmt *row, uint64_t *threshold_ns)
{
	char *list = (char *)sqlite3_column_text(row, COLUMN_ALL_THRESHOLDS);

	for_each_op(op, ALL_OPS) {
		if (!list && op < FORMAT_1_OPS)
			threshold_ns[op] = column_number(row, COLUMN_THRESHOLDS + (int)op);
		else
			threshold_ns[op] = list && *list ? strtoull(list, &list, 10) : NO_THRESHOLD;
	}
}

/* Describe @disk by a row, in place of whatever its earlier rows said. */
static void describe(struct disk *disk, const struct recording *recording,
		     const struct device_row *entry, sqlite3_stmt *row)
{
	struct identity *id = &disk->identity;
	char **facts[] = { &id->type,	  &id->model,	  &id->serial,
			   &id->firmware, &id->enclosure, &id->slot };

	disk_free(disk);
	*disk = (struct disk){
		.index = disk->index,
		.facts = disk->facts,
		.name = xstrdup(entry->name),
		.label = xstrdup(entry->label),
		.wwid = column_text(row, COLUMN_WWID),
		.shares_wwid = column_number(row, COLUMN_EVER_SHARED),
		.devt = makedev(column_number(row, COLUMN_MAJOR), column_number(row, COLUMN_MINOR)),
		.host = xstrdup(recording->host),
		.host_index = recording->host_index,
		.phases = read_phases(row),
		.stuck_threshold_ns = column_number(row, COLUMN_STUCK_THRESHOLD),
	};
	memcpy(disk->threshold_ns, entry->threshold_ns, sizeof(disk->threshold_ns));
	for (int i = 0; i < (int)ARRAY_SIZE(facts); i++)
		*facts[i] = column_text(row, COLUMN_IDENTITY + i);
}

/* Names can move at a reboot, so a disk is identified by its WWID, unless other disks share it. */
static void read_entries(struct library *library, struct recording *recording, json_object *disks)
{
	sqlite3_stmt *row = db_query(&recording->db, DEVICES, NO_VALUES);

	while (db_step(&recording->db, row)) {
		__autofree char *wwid = column_text(row, COLUMN_WWID), *key = NULL;
		struct device_row *entry = APPEND(recording->entries, recording->nr_entries);
		bool by_wwid = wwid && !column_number(row, COLUMN_EVER_SHARED);

		entry->id = column_number(row, COLUMN_ID);
		entry->name = required_text(recording, row, COLUMN_NAME);
		entry->label = required_text(recording, row, COLUMN_LABEL);
		entry->boot = column_text(row, COLUMN_BOOT) ?: xstrdup("");
		entry->lower = column_text(row, COLUMN_LOWER);
		read_thresholds(row, entry->threshold_ns);
		entry->figures = sqlite3_column_int(row, COLUMN_FIGURES) & ALL_FIGURES;

		key = xformat("%s\n%s\n%s", recording->host, wwid ?: "",
			      by_wwid ? "" : entry->label);
		if (add_key(disks, key))
			catalog_add(&library->catalog)->facts = library->catalog.facts;
		entry->disk =
			library->catalog
				.disks[json_object_get_int(json_object_object_get(disks, key))];
		describe(entry->disk, recording, entry, row);
	}
	sqlite3_finalize(row);
}

static bool share_a_boot(const struct recording *a, const struct recording *b)
{
	sqlite3_stmt *boots = db_query(&a->db, "SELECT DISTINCT boot FROM device", NO_VALUES);
	bool shared = false;

	while (!shared && db_step(&a->db, boots)) {
		sqlite3_stmt *find =
			db_query(&b->db, "SELECT 1 FROM device WHERE boot = ?", NO_VALUES);

		sqlite3_bind_value(find, 1, sqlite3_column_value(boots, 0));
		shared = db_finish(&b->db, find);
	}
	sqlite3_finalize(boots);
	return shared;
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
				library->messages,
				"%s and %s cover the same time on %s, so I/O could count twice; give one",
				other->db.path, recording->db.path, other->host);
		text_append(&recording->host, "~%zu", index + 1);
	}
	library->several_hosts |= index > 0;
}

/* The disk that had a name last keeps it, and others become sda~2 and so on. */
static void claim_name(const struct library *library, json_object *taken, const struct disk *disk,
		       char **name)
{
	__autofree char *plain = library->several_hosts ? xformat("%s:%s", disk->host, *name) :
							  xstrdup(*name);

	for (int n = 1; n == 1 || !add_key(taken, *name); n++) {
		free(*name);
		*name = n == 1 ? xstrdup(plain) : xformat("%s~%d", plain, n);
	}
}

/* A disk keeps every lower disk that it ever had, or a member that left would count twice. */
static void add_lower(const struct recording *recording, const struct device_row *entry)
{
	__autofree char *copy = xstrdup(entry->lower);
	char *rest = copy;

	for (const char *name; (name = strsep(&rest, " "));) {
		for (size_t i = recording->nr_entries; i--;) {
			const struct device_row *lower = &recording->entries[i];

			if (!strcmp(lower->name, name) && !strcmp(lower->boot, entry->boot)) {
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
	json_object *names = must(json_object_new_object()),
		    *labels = must(json_object_new_object());

	for (size_t r = library->count; r--;) {
		for (size_t i = library->recordings[r].nr_entries; i--;) {
			struct disk *disk = library->recordings[r].entries[i].disk;

			if (named[disk->index])
				continue;
			named[disk->index] = true;
			claim_name(library, names, disk, &disk->name);
			claim_name(library, labels, disk, &disk->label);
		}
	}
	json_object_put(names);
	json_object_put(labels);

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

bool library_open(struct library *library, const char *const *paths, size_t count,
		  struct messages *messages)
{
	struct rlimit files;
	json_object *disks;

	/* A recording with a log takes three descriptors, and the usual limit is 1024. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	*library = (struct library){ must(calloc(count, sizeof(struct recording))),
				     .messages = messages };
	for (size_t i = 0; i < count; i++)
		if (!is_repeat(paths, i) &&
		    !open_recording(&library->recordings[library->count++], paths[i], messages))
			return false;
	qsort(library->recordings, library->count, sizeof(struct recording), compare_ends);

	disks = must(json_object_new_object());
	for (size_t i = 0; i < library->count; i++) {
		find_host(library, i);
		read_entries(library, &library->recordings[i], disks);
	}
	json_object_put(disks);
	name_disks(library);
	library->selected = must(malloc(library->catalog.count + 1));
	memset(library->selected, true, library->catalog.count);
	return !messages->error;
}

static int compare_id(const void *id, const void *entry)
{
	return COMPARE(*(const uint64_t *)id, ((const struct device_row *)entry)->id);
}

const struct device_row *recording_entry(const struct recording *recording, uint64_t id)
{
	return bsearch(&id, recording->entries, recording->nr_entries, sizeof(*recording->entries),
		       compare_id);
}

void library_let_go(const struct library *library)
{
	for (size_t r = 0; r < library->count; r++) {
		const struct recording *recording = &library->recordings[r];

		db_let_go(&recording->db);
		losses_say(recording->losses, recording->db.path, library->messages);
	}
}

void library_close(struct library *library)
{
	library_let_go(library);
	for (size_t r = 0; r < library->count; r++) {
		struct recording *recording = &library->recordings[r];

		for (size_t i = 0; i < recording->nr_entries; i++) {
			free(recording->entries[i].name);
			free(recording->entries[i].label);
			free(recording->entries[i].boot);
			free(recording->entries[i].lower);
		}
		free(recording->entries);
		free(recording->host);
		free(recording->module);
		free(recording->losses->list);
		free(recording->losses);
		db_close(&recording->db);
	}
	free(library->recordings);
	free(library->selected);
	catalog_free(&library->catalog);
}
