// SPDX-License-Identifier: GPL-2.0
/* Statements, and the rows of intervals and samples. */
#include <string.h>
#include <sys/param.h>

#include "store/db.h"
#include "util.h"

const uint64_t level_ns[NR_LEVELS] = { 0, NSEC_PER_MINUTE, NSEC_PER_HOUR, NSEC_PER_DAY };

void db_damaged(const struct db *db)
{
	fail("%s is truncated or damaged", db->path);
}

static void check(const struct db *db, int result)
{
	int error = sqlite3_system_errno(db->sqlite);

	switch (result & 0xff) {
	case SQLITE_OK:
	case SQLITE_ROW:
	case SQLITE_DONE:
		return;
	case SQLITE_NOTADB:
		fail("%s is not an iolat recording", db->path);
	case SQLITE_ERROR: /* a table or a column is missing */
	case SQLITE_CORRUPT:
		db_damaged(db);
	case SQLITE_BUSY:
		fail("%s is held by another program, such as a reader behind a pager", db->path);
	case SQLITE_FULL:
		fail("%s: the disk is full; what was recorded before is kept", db->path);
	case SQLITE_CANTOPEN:
	case SQLITE_IOERR:
		fail("%s: %s: %s", db->path, sqlite3_errmsg(db->sqlite), strerror(error));
	default:
		fail("%s: %s", db->path, sqlite3_errmsg(db->sqlite));
	}
}

sqlite3_stmt *db_query(const struct db *db, const char *sql, struct values values)
{
	sqlite3_stmt *statement;

	check(db, sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL));
	/* So UINT64_MAX, which stands for what is unknown, becomes NULL. */
	for (int i = 0; i < values.count; i++)
		if (values.list[i] != UINT64_MAX)
			sqlite3_bind_int64(statement, i + 1, (int64_t)values.list[i]);
	return statement;
}

void db_bind_text(sqlite3_stmt *statement, int parameter, const char *text)
{
	sqlite3_bind_text(statement, parameter, text, -1, SQLITE_STATIC);
}

bool db_step(const struct db *db, sqlite3_stmt *statement)
{
	int result = sqlite3_step(statement);

	check(db, result);
	return result == SQLITE_ROW;
}

uint64_t db_finish(const struct db *db, sqlite3_stmt *statement)
{
	uint64_t value = db_step(db, statement) ? sqlite3_column_int64(statement, 0) : 0;

	check(db, sqlite3_finalize(statement));
	return value;
}

uint64_t db_run(const struct db *db, const char *sql, struct values values)
{
	return db_finish(db, db_query(db, sql, values));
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

struct interval *db_intervals(const struct db *db, unsigned int level, uint64_t from_ns,
			      uint64_t to_ns, size_t *count)
{
	sqlite3_stmt *query = db_query(
		db,
		"SELECT start_ns, end_ns, span_ns FROM interval WHERE level = ? AND start_ns >= ? AND start_ns < ? ORDER BY start_ns",
		VALUES(level, MIN(from_ns, INT64_MAX), MIN(to_ns, INT64_MAX)));
	struct interval *intervals = NULL;

	for (*count = 0; db_step(db, query);) {
		struct interval row = { level, column_number(query, 0), column_number(query, 1),
					column_number(query, 2) };

		if (row.end_ns <= row.start_ns || row.end_ns > LAST_TIME_NS || !row.span_ns ||
		    row.span_ns > LAST_TIME_NS)
			db_damaged(db);
		*APPEND(intervals, *count) = row;
	}
	sqlite3_finalize(query);
	return intervals;
}

uint64_t db_level_end(const struct db *db, unsigned int level)
{
	return db_run(db, "SELECT end_ns FROM interval WHERE level = ? ORDER BY start_ns DESC",
		      VALUES(level));
}

void db_read_samples(const struct db *db, const struct interval *interval, sample_fn *on_sample,
		     void *data)
{
	sqlite3_stmt *query =
		db_query(db, "SELECT device, data FROM sample WHERE level = ? AND start_ns = ?",
			 VALUES(interval->level, interval->start_ns));

	while (db_step(db, query)) {
		const void *bytes = sqlite3_column_blob(query, 1);
		struct sample sample = {};

		if (!sample_decode(bytes, sqlite3_column_bytes(query, 1), &sample))
			db_damaged(db);
		on_sample(column_number(query, 0), &sample, data);
		sample_free(&sample);
	}
	sqlite3_finalize(query);
}

void db_write_interval(const struct db *db, const struct interval *interval)
{
	db_run(db, "INSERT INTO interval VALUES (?, ?, ?, ?)",
	       VALUES(interval->level, interval->start_ns, interval->end_ns, interval->span_ns));
}

void db_write_sample(const struct db *db, const struct interval *interval, uint64_t device,
		     const struct blob *blob)
{
	sqlite3_stmt *insert = db_query(db, "INSERT INTO sample VALUES (?, ?, ?, ?)",
					VALUES(interval->level, interval->start_ns, device));

	sqlite3_bind_blob64(insert, 4, blob->bytes, blob->size, SQLITE_STATIC);
	db_finish(db, insert);
}
