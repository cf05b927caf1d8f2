/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's SQLite file, its statements, its rows, and the damage that they can have. */
#ifndef IOLAT_TOOL_STORE_DB_H
#define IOLAT_TOOL_STORE_DB_H

#include <sqlite3.h>

#include "base/readers.h"
#include "store/codec.h"

#define FORMAT_VERSION 2

/*
 * Level 0 has the intervals as they were sampled. Each level above has the same
 * counts again, merged by the minute, the hour and the day.
 */
#define NR_LEVELS 4
extern const uint64_t level_ns[NR_LEVELS];

struct db {
	sqlite3 *sqlite;
	const char *path;
	uint64_t format; /* or 0 until that is known */
	int lock; /* the descriptor on which a writer holds its flock(), or -1 */
	/*
	 * A reader's errors go here, and after the first its statements yield no rows. The recorder
	 * has NULL, and exits at an error.
	 */
	struct messages *messages;
	bool *damaged; /* if not NULL, damage sets this flag and is not an error */
};

/* The same connection with a flag of its own, for a caller that can do without damaged rows. */
#define LENIENT(of)                                                               \
	((struct db){ (of)->sqlite, (of)->path, (of)->format, -1, (of)->messages, \
		      &(bool){ false } })

/* The row of an interval, without its samples. */
struct period {
	unsigned int level;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t span_ns; /* 0 stands for a stretch whose rows are damaged */
};

/* __autofree frees it. */
struct periods {
	struct period *list;
	size_t count;
};

/* An interval counts towards the minute, step or range in which its middle lies. */
static inline uint64_t interval_middle(const struct period *interval)
{
	return interval->start_ns + (interval->end_ns - interval->start_ns) / 2;
}

/*
 * A reader sees the file as it was at this moment, until db_let_go(). Returns false after an
 * error. The caller closes @db in either case.
 */
bool db_open_to_read(struct db *db, const char *path, struct messages *messages);
/* End the transaction. A reader then holds a lock only during a statement, and sees new commits. */
void db_let_go(const struct db *db);
/* Create the file with what the umask leaves of @mode, or else upgrade it to FORMAT_VERSION. */
void db_open_to_write(struct db *db, const char *path, mode_t mode);
/* Returns what has happened to a writer's file, such as "deleted", or NULL if it is in place. */
const char *db_displaced(const struct db *db);
/* Close a writer's file and rename it PATH.1, or the next free number. The caller frees the name. */
char *db_set_aside(struct db *db);
void db_close(struct db *db);

/* These report an error as @db->messages says, and return false. */
PRINTF(2, 3) bool db_error(const struct db *db, const char *format, ...);
bool db_damaged(const struct db *db);

static inline bool db_failed(const struct db *db)
{
	return db->messages && db->messages->error;
}

/* The first parameters of a statement: integers, and after those texts. */
struct values {
	const uint64_t *numbers;
	int nr_numbers;
	const char *const *texts;
	int nr_texts;
};

#define NUMBER_LIST(...) ((const uint64_t[]){ __VA_ARGS__ })
#define TEXT_LIST(...) ((const char *const[]){ __VA_ARGS__ })
#define NUMBERS(...) .numbers = NUMBER_LIST(__VA_ARGS__), ARRAY_SIZE(NUMBER_LIST(__VA_ARGS__))
#define TEXTS(...) .texts = TEXT_LIST(__VA_ARGS__), ARRAY_SIZE(TEXT_LIST(__VA_ARGS__))
#define VALUES(...) ((struct values){ NUMBERS(__VA_ARGS__) })
#define NO_VALUES ((struct values){})

/* Prepare a statement. The caller binds its other parameters, and finalizes it. */
sqlite3_stmt *db_query(const struct db *db, const char *sql, struct values values);
/* Returns whether the statement has yielded another row. */
bool db_step(const struct db *db, sqlite3_stmt *statement);
/* Step once and finalize. Returns the first column, or 0. */
uint64_t db_finish(const struct db *db, sqlite3_stmt *statement);
/* The same for each statement of @sql in turn, with the same parameters. The last gives the result. */
uint64_t db_run(const struct db *db, const char *sql, struct values values);

static inline void finalize_row(sqlite3_stmt **row)
{
	sqlite3_finalize(*row);
}

#define __autofinalize __attribute__((cleanup(finalize_row)))
#define for_each_row(row, db, sql, values) \
	for (__autofinalize sqlite3_stmt * (row) = db_query(db, sql, values); db_step(db, row);)

/* Returns UINT64_MAX for NULL. */
uint64_t column_number(sqlite3_stmt *statement, int column);
/* Returns an allocated copy, or NULL. */
char *column_text(sqlite3_stmt *statement, int column);

/*
 * Returns a level's intervals that start from @from_ns up to @to_ns.
 * Damage is not an error: a damaged stretch is an interval with a span of 0.
 */
struct periods db_intervals(const struct db *db, unsigned int level, uint64_t from_ns,
			    uint64_t to_ns);
/* Set the two zeroed times to the ends of all that can be read. Returns false after an error. */
bool db_find_ends(const struct db *db, uint64_t *start_ns, uint64_t *end_ns);
/* These return the start of a level's first interval and the end of its last, or 0. */
uint64_t db_level_start(const struct db *db, unsigned int level);
uint64_t db_level_end(const struct db *db, unsigned int level);

struct stored_sample {
	uint64_t id; /* a row of the table of devices, or HOST_DEVICE */
	struct sections sections;
};

struct stored_samples {
	struct stored_sample *list;
	size_t count;
};

enum rows_state { ROWS_WHOLE, ROWS_DAMAGED, ROWS_GONE };

/* The caller zeroes @samples, and frees them whatever the result. Damage is not an error. */
enum rows_state db_read_samples(const struct db *db, const struct period *interval,
				struct stored_samples *samples);
void stored_samples_free(struct stored_samples *samples);
/* Write the interval's own row as well as its samples. */
void db_write_samples(const struct db *db, const struct period *interval,
		      const struct stored_samples *samples);
void db_write_interval(const struct db *db, const struct period *interval);
/* This seals @blob with its checksum. */
void db_write_sample(const struct db *db, const struct period *interval, uint64_t device,
		     const struct blob *blob);

/* The tables of a recording. They use nothing that SQLite 3.34 lacks, and nor does any query. */
extern const char *const schema_creation;
extern const char *const schema_upgrade;
extern const char *const schema_of_facts;

/* Does the file lack a table or a column that its format has? */
bool schema_is_damaged(const struct db *db);

enum loss_cause {
	LOSS_DAMAGED,
	LOSS_CHANGED, /* the recorder removed the rows while a reader waited for its pager */
};

struct loss {
	enum loss_cause cause;
	uint64_t from_ns; /* 0 if it is not known */
	uint64_t to_ns; /* LAST_TIME_NS or more if it is not known */
	bool said; /* the user has been told */
};

struct losses {
	struct loss *list;
	size_t count;
	bool skipped; /* a reader has passed over something that a later release recorded */
	bool skipped_said;
};

void losses_add(struct losses *losses, enum loss_cause cause, uint64_t from_ns, uint64_t to_ns);
/* Add a notice for each loss that has not had one yet. */
void losses_say(struct losses *losses, const char *path, struct messages *messages);

/* Make the connection fail with SQLITE_CORRUPT when it reads a page that is partly zeroed. */
void check_pages_on_read(sqlite3 *sqlite, bool has_locks);

/* Going through the rows of outliers in order of time, skipping damaged pages. */
struct outlier_cursor {
	const struct db *db;
	struct losses *losses;
	uint64_t time_ns; /* of the current row; at first, where to begin */
	uint64_t to_ns;
	uint64_t rowid;
	sqlite3_stmt *row; /* the rowid, and then every column; NULL while paused, and at the end */
};

/* Returns false at the end. */
bool outliers_next(struct outlier_cursor *cursor);
/* Give up the current row, and the lock that it holds. outliers_next() yields that row again. */
void outliers_pause(struct outlier_cursor *cursor);

/*
 * The table of facts: mount points, the kernel's messages, and the names of containers. A file need
 * not have it, and release 0.2 ignores it, so it needs no format of its own.
 * This further kind holds the entries of model/containers.h.
 */
#define FACT_CONTAINER 16

/* Add a fact, or update the one with the same start. @device is HOST_DEVICE if it has no disk. */
void facts_write(const struct db *db, unsigned int kind, uint64_t device, const struct fact *fact);

/* This does not own @fact, which has no disk. */
typedef void fact_fn(unsigned int kind, uint64_t device, const struct fact *fact, void *data);
/* Pass on the facts of a range. If damage hides some, @messages gets a notice. */
void facts_read(const struct db *db, uint64_t from_ns, uint64_t to_ns, fact_fn *on_fact, void *data,
		struct messages *messages);

#endif
