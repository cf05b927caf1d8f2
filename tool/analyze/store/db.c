// SPDX-License-Identifier: GPL-2.0
#include "model/keyed.h"
#include "store/db.h"

const uint64_t level_ns[NR_LEVELS] = { 0, NSEC_PER_MINUTE, NSEC_PER_HOUR, NSEC_PER_DAY };

bool db_error(const struct db *db, const char *format, ...)
{
	__autofree char *text = FORMATTED(format);

	if (!db->messages)
		fail("%s", text);
	return set_error(db->messages, "%s", text);
}

bool db_damaged(const struct db *db)
{
	return db_error(db, "%s is truncated or damaged", db->path);
}

/* Returns whether @result is a success. */
static bool check(const struct db *db, int result)
{
	int error = sqlite3_system_errno(db->sqlite);
	__autofree char *why = NULL;

	/* SQLite calls it an I/O error when the log's index file cannot grow. */
	if ((result & 0xff) == SQLITE_IOERR && error == ENOSPC)
		result = SQLITE_FULL;
	switch (result & 0xff) {
	case SQLITE_OK:
	case SQLITE_ROW:
	case SQLITE_DONE:
		return true;
	case SQLITE_NOTADB:
		return db_error(db, "%s is not an iolat recording", db->path);
	case SQLITE_CORRUPT:
		if (!db->damaged)
			return db_damaged(db);
		*db->damaged = true;
		return false;
	case SQLITE_ERROR:
		/* SQLite has this code for a missing column, and for a statement that it does not know. */
		why = xstrdup(sqlite3_errmsg(db->sqlite));
		if (schema_is_damaged(db))
			return db_damaged(db);
		return db_error(db, "%s: SQLite %s failed: %s", db->path, sqlite3_libversion(),
				why);
	case SQLITE_BUSY:
		return db_error(db, "%s is locked by another program", db->path);
	case SQLITE_FULL:
		return db_error(db, "%s: the disk is full; what was recorded before is kept",
				db->path);
	case SQLITE_CANTOPEN:
	case SQLITE_IOERR:
		return db_error(db, "%s: %s: %s", db->path, sqlite3_errmsg(db->sqlite),
				strerror(error));
	default:
		return db_error(db, "%s: %s", db->path, sqlite3_errmsg(db->sqlite));
	}
}

/* Prepare the first statement of @sql, and move @sql past that. */
static sqlite3_stmt *prepare(const struct db *db, const char **sql, struct values values)
{
	sqlite3_stmt *statement;

	if (db_failed(db) || !check(db, sqlite3_prepare_v2(db->sqlite, *sql, -1, &statement, sql)))
		return NULL;
	/* UINT64_MAX stands for an unknown value. It is left unbound, and so becomes NULL. */
	for (int i = 0; i < values.nr_numbers; i++)
		if (values.numbers[i] != UINT64_MAX)
			sqlite3_bind_int64(statement, i + 1, (int64_t)values.numbers[i]);
	for (int i = 0; i < values.nr_texts; i++)
		sqlite3_bind_text(statement, values.nr_numbers + i + 1, values.texts[i], -1,
				  SQLITE_STATIC);
	return statement;
}

sqlite3_stmt *db_query(const struct db *db, const char *sql, struct values values)
{
	return prepare(db, &sql, values);
}

bool db_step(const struct db *db, sqlite3_stmt *statement)
{
	/* A statement is NULL if it could not be prepared, which db_query() has reported. */
	int result = statement ? sqlite3_step(statement) : SQLITE_DONE;

	return check(db, result) && result == SQLITE_ROW;
}

uint64_t db_finish(const struct db *db, sqlite3_stmt *statement)
{
	uint64_t value = db_step(db, statement) ? sqlite3_column_int64(statement, 0) : 0;

	check(db, sqlite3_finalize(statement));
	return value;
}

uint64_t db_run(const struct db *db, const char *sql, struct values values)
{
	uint64_t value = 0;

	for (sqlite3_stmt *statement; *sql && (statement = prepare(db, &sql, values));)
		value = db_finish(db, statement);
	return value;
}

uint64_t column_number(sqlite3_stmt *statement, int column)
{
	if (sqlite3_column_type(statement, column) == SQLITE_NULL)
		return UINT64_MAX;
	return sqlite3_column_int64(statement, column);
}

char *column_text(sqlite3_stmt *statement, int column)
{
	return xstrdup((const char *)sqlite3_column_text(statement, column));
}

#define INTERVALS \
	"SELECT start_ns, end_ns, span_ns FROM interval WHERE level = ?1 AND start_ns >= ?2 AND start_ns < ?3 ORDER BY start_ns"

static struct periods scan(const struct db *db, const char *sql, unsigned int level,
			   uint64_t from_ns, uint64_t to_ns)
{
	struct periods found = {};

	for_each_row(row, db, sql, VALUES(level, MIN(from_ns, INT64_MAX), MIN(to_ns, INT64_MAX)))
		*APPEND(found.list, found.count) = (struct period){ level, column_number(row, 0),
								    column_number(row, 1),
								    column_number(row, 2) };
	return found;
}

static bool is_sound(const struct period *row)
{
	return row->start_ns < row->end_ns && row->end_ns <= LAST_TIME_NS && row->span_ns &&
	       row->span_ns <= LAST_TIME_NS;
}

struct periods db_intervals(const struct db *db, unsigned int level, uint64_t from_ns,
			    uint64_t to_ns)
{
	struct db lenient = LENIENT(db);
	struct periods all = scan(&lenient, INTERVALS, level, from_ns, to_ns);
	bool lost = false;
	size_t kept = 0;

	/* The rows beyond a damaged page are reached by scanning backwards from the other end. */
	if (*lenient.damaged) {
		uint64_t rest_ns = all.count ? all.list[all.count - 1].start_ns + 1 : from_ns;
		__autofree struct periods rest =
			scan(&lenient, INTERVALS " DESC", level, rest_ns, to_ns);

		APPEND(all.list, all.count)->level = level;
		while (rest.count)
			*APPEND(all.list, all.count) = rest.list[--rest.count];
	}

	/* A run of unsound rows becomes one damaged stretch between the sound rows around it. */
	for_each_item(row, all.list, all.count) {
		if (is_sound(row) && row->start_ns >= from_ns) {
			if (lost)
				all.list[kept - 1].end_ns = row->start_ns;
			all.list[kept++] = *row;
			from_ns = row->end_ns;
			lost = false;
		} else if (!lost) {
			all.list[kept++] = (struct period){ level, from_ns, to_ns };
			lost = true;
		}
	}
	return (struct periods){ all.list, kept };
}

/* A level is read whole only if its first or last row is damaged. */
bool db_find_ends(const struct db *db, uint64_t *start_ns, uint64_t *end_ns)
{
	static const char sql[] = "SELECT * FROM (" INTERVALS
				  " LIMIT 1) UNION ALL SELECT * FROM (" INTERVALS " DESC LIMIT 1)";
	bool has_rows = false;

	for (unsigned int level = 0; level < NR_LEVELS; level++) {
		struct db lenient = LENIENT(db);
		__autofree struct periods rows = scan(&lenient, sql, level, 0, UINT64_MAX);

		if (*lenient.damaged || (rows.count && !(is_sound(rows.list) &&
							 is_sound(&rows.list[rows.count - 1])))) {
			free(rows.list);
			rows = db_intervals(db, level, 0, UINT64_MAX);
		}
		has_rows |= rows.count > 0;
		KEEP_IF(row, rows.list, rows.count, row->span_ns, 0);
		if (rows.count) {
			*start_ns = MIN(*end_ns ? *start_ns : UINT64_MAX, rows.list->start_ns);
			*end_ns = MAX(*end_ns, rows.list[rows.count - 1].end_ns);
		}
	}
	return *end_ns ||
	       (has_rows ? db_damaged(db) : db_error(db, "%s has no intervals yet", db->path));
}

uint64_t db_level_start(const struct db *db, unsigned int level)
{
	return db_run(db, "SELECT min(start_ns) FROM interval WHERE level = ?", VALUES(level));
}

uint64_t db_level_end(const struct db *db, unsigned int level)
{
	return db_run(db, "SELECT end_ns FROM interval WHERE level = ? ORDER BY start_ns DESC",
		      VALUES(level));
}

enum rows_state db_read_samples(const struct db *db, const struct period *interval,
				struct stored_samples *samples)
{
	/* The join tells an interval that has no samples from one that has been deleted. */
	static const char sql[] =
		"SELECT device, data FROM interval LEFT JOIN sample USING (level, start_ns) WHERE level = ? AND start_ns = ?";
	enum rows_state state = ROWS_GONE;
	struct db lenient = LENIENT(db);

	if (!interval->span_ns)
		return ROWS_DAMAGED;
	for_each_row(row, &lenient, sql, VALUES(interval->level, interval->start_ns)) {
		const void *bytes = sqlite3_column_blob(row, 1);
		struct stored_sample *stored;

		state = ROWS_WHOLE;
		if (sqlite3_column_type(row, 0) == SQLITE_NULL)
			continue;
		stored = APPEND(samples->list, samples->count);
		stored->id = column_number(row, 0);
		if (!blob_decode(bytes, sqlite3_column_bytes(row, 1), stored->id, interval->span_ns,
				 &stored->sections))
			return ROWS_DAMAGED;
	}
	return *lenient.damaged ? ROWS_DAMAGED : state;
}

void stored_samples_free(struct stored_samples *samples)
{
	for (size_t i = 0; i < samples->count; i++)
		sections_free(&samples->list[i].sections);
	free(samples->list);
	*samples = (struct stored_samples){};
}

void db_write_samples(const struct db *db, const struct period *interval,
		      const struct stored_samples *samples)
{
	db_write_interval(db, interval);
	for (size_t i = 0; i < samples->count; i++) {
		struct blob blob = sections_encode(&samples->list[i].sections);

		db_write_sample(db, interval, samples->list[i].id, &blob);
		free(blob.bytes);
	}
}

void db_write_interval(const struct db *db, const struct period *interval)
{
	db_run(db, "INSERT INTO interval VALUES (?, ?, ?, ?)",
	       VALUES(interval->level, interval->start_ns, interval->end_ns, interval->span_ns));
}

void db_write_sample(const struct db *db, const struct period *interval, uint64_t device,
		     const struct blob *blob)
{
	sqlite3_stmt *insert = db_query(db, "INSERT INTO sample VALUES (?, ?, ?, ?)",
					VALUES(interval->level, interval->start_ns, device));

	blob_seal(blob, device, interval->span_ns);
	sqlite3_bind_blob64(insert, 4, blob->bytes, blob->size, SQLITE_STATIC);
	db_finish(db, insert);
}
