/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's SQLite file. Every function exits, naming the file and the cause, if it fails. */
#ifndef IOLAT_TOOL_STORE_DB_H
#define IOLAT_TOOL_STORE_DB_H

#include <sqlite3.h>

#include "store/codec.h"

#define DEFAULT_RECORDING "/var/lib/iolat/iolat.db"
#define FORMAT_VERSION 1

/*
 * Level 0 has the intervals as they were sampled. Each level above has the same
 * counts again, merged by the minute, the hour and the day.
 */
#define NR_LEVELS 4
extern const uint64_t level_ns[NR_LEVELS];

struct db {
	sqlite3 *sqlite;
	const char *path;
	int lock; /* a writer's descriptor, or -1 */
};

struct interval {
	unsigned int level;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t span_ns;
};

/* An interval belongs wherever its middle lies. */
static inline uint64_t interval_middle(const struct interval *interval)
{
	return interval->start_ns + (interval->end_ns - interval->start_ns) / 2;
}

/* A reader sees the file as it was at this moment, for as long as it is open. */
void db_open_to_read(struct db *db, const char *path);
void db_open_to_write(struct db *db, const char *path);
void db_close(struct db *db);
_Noreturn void db_damaged(const struct db *db);

/* Integers for the first parameters of a statement. */
struct values {
	const uint64_t *list;
	int count;
};

#define VALUE_LIST(...) ((const uint64_t[]){ __VA_ARGS__ })
#define VALUES(...) \
	((struct values){ VALUE_LIST(__VA_ARGS__), ARRAY_SIZE(VALUE_LIST(__VA_ARGS__)) })
#define NO_VALUES ((struct values){})

/* The caller binds the other parameters, and finalizes it. */
sqlite3_stmt *db_query(const struct db *db, const char *sql, struct values values);
void db_bind_text(sqlite3_stmt *statement, int parameter, const char *text);
/* Is there another row? */
bool db_step(const struct db *db, sqlite3_stmt *statement);
/* Step once and finalize. Returns the first column, or 0. */
uint64_t db_finish(const struct db *db, sqlite3_stmt *statement);
uint64_t db_run(const struct db *db, const char *sql, struct values values);
uint64_t column_number(sqlite3_stmt *statement, int column);
/* Allocated, or NULL. */
char *column_text(sqlite3_stmt *statement, int column);

/* Allocated: those of a level that start from @from_ns up to @to_ns. */
struct interval *db_intervals(const struct db *db, unsigned int level, uint64_t from_ns,
			      uint64_t to_ns, size_t *count);
/* Where the last interval of a level ends, or 0. */
uint64_t db_level_end(const struct db *db, unsigned int level);
typedef void sample_fn(uint64_t device, struct sample *sample, void *data);
void db_read_samples(const struct db *db, const struct interval *interval, sample_fn *on_sample,
		     void *data);
void db_write_interval(const struct db *db, const struct interval *interval);
void db_write_sample(const struct db *db, const struct interval *interval, uint64_t device,
		     const struct blob *blob);

#endif
