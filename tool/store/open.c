// SPDX-License-Identifier: GPL-2.0
/* Opening, checking and creating the file. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/db.h"
#include "util.h"

#define APPLICATION_ID 0x696f6c74 /* "iolt" */
#define BUSY_TIMEOUT_MS 30000

/* Of format 1. A later format is this, followed by its migrations. */
static const char *const creation[] = {
	"PRAGMA page_size = 16384",
	"BEGIN",
	"PRAGMA application_id = 0x696f6c74",
	"PRAGMA user_version = 1",
	"CREATE TABLE device (id INTEGER PRIMARY KEY, major INTEGER, minor INTEGER, has_phases INTEGER, shares_wwid INTEGER, read_threshold_ns INTEGER, write_threshold_ns INTEGER, flush_threshold_ns INTEGER, discard_threshold_ns INTEGER, stuck_threshold_ns INTEGER, host TEXT, boot TEXT, kernel TEXT, module TEXT, name TEXT, label TEXT, wwid TEXT, lower TEXT, type TEXT, model TEXT, serial TEXT, firmware TEXT, enclosure TEXT, slot TEXT)",
	"CREATE TABLE interval (level INTEGER, start_ns INTEGER, end_ns INTEGER, span_ns INTEGER, PRIMARY KEY (level, start_ns)) WITHOUT ROWID",
	"CREATE TABLE sample (level INTEGER, start_ns INTEGER, device INTEGER, data BLOB, PRIMARY KEY (level, start_ns, device))",
	"CREATE TABLE outlier (time_ns INTEGER, device INTEGER, op INTEGER, flags INTEGER, sector INTEGER, bytes INTEGER, total_ns INTEGER, disk_ns INTEGER, error INTEGER, cpu INTEGER, dropped INTEGER, cgroup_id INTEGER, cgroup TEXT)",
	"CREATE INDEX outlier_time ON outlier (time_ns)",
	"COMMIT",
};

/* Returns the size. */
static off_t check_access(const char *path, int fd)
{
	struct stat file;

	if (fd < 0 && errno == ENOENT && !strcmp(path, DEFAULT_RECORDING))
		fail("%s does not exist; name a recording with -f, or start one with %s", path,
		     "'sudo systemctl enable --now iolat iolat-record'");
	if (fd < 0 && errno == EACCES && !strcmp(path, DEFAULT_RECORDING))
		fail("%s: %s; use sudo, or join the group iolat", path, strerror(errno));
	if (fd < 0 || fstat(fd, &file))
		fail("%s: %s", path, strerror(errno));
	if (!S_ISREG(file.st_mode))
		fail("%s is not a regular file, as a recording must be", path);
	return file.st_size;
}

/* As a URI, so that no name is special to SQLite. */
static void connect_to(struct db *db, int flags, const char *parameters)
{
	char *full = must(realpath(db->path, NULL)), *uri;
	sqlite3_str *text = sqlite3_str_new(NULL);

	sqlite3_str_appendall(text, "file:");
	for (const char *c = full; *c; c++)
		sqlite3_str_appendf(text, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
	sqlite3_str_appendall(text, parameters);
	uri = must(sqlite3_str_finish(text));
	if (sqlite3_open_v2(uri, &db->sqlite, flags | SQLITE_OPEN_URI, NULL))
		fail("%s: %s", db->path, sqlite3_errmsg(db->sqlite));
	sqlite3_free(uri);
	free(full);

	sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS);
	/* Recordings come from other people. */
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
}

static bool has_log(const struct db *db)
{
	struct stat log;

	return !stat(sqlite3_filename_wal(sqlite3_db_filename(db->sqlite, "main")), &log) &&
	       log.st_size;
}

static void check_format(const struct db *db, off_t size)
{
	uint64_t version = db_run(db, "PRAGMA user_version", NO_VALUES);

	if (db_run(db, "PRAGMA application_id", NO_VALUES) != APPLICATION_ID)
		fail("%s is %s", db->path, size ? "not an iolat recording" : "empty");
	if (version > FORMAT_VERSION)
		fail("%s is of format %" PRIu64 ", newer than this tool's %d; upgrade iolat",
		     db->path, version, FORMAT_VERSION);
	/*
	 * SQLite itself notices whole pages that are missing. A full disk can leave
	 * part of one, but then the log has all of it.
	 */
	if (size % db_run(db, "PRAGMA page_size", NO_VALUES) && !has_log(db))
		db_damaged(db);
	db_run(db, "SELECT 1 FROM device, interval, sample, outlier WHERE 0", NO_VALUES);
}

void db_open_to_read(struct db *db, const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), result;
	off_t size = check_access(path, fd);

	close(fd);
	*db = (struct db){ .path = path, .lock = -1 };
	connect_to(db, SQLITE_OPEN_READONLY, "");

	/* A copy made during recording asks for a log, which cannot be made everywhere. */
	result = sqlite3_exec(db->sqlite, "PRAGMA user_version", NULL, NULL, NULL);
	if (result == SQLITE_READONLY || result == SQLITE_CANTOPEN) {
		sqlite3_close(db->sqlite);
		connect_to(db, SQLITE_OPEN_READONLY, "?immutable=1");
	}
	db_run(db, "BEGIN", NO_VALUES);
	check_format(db, size);
}

void db_open_to_write(struct db *db, const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0644);

	*db = (struct db){ .path = path, .lock = fd };
	check_access(path, fd);
	if (flock(fd, LOCK_EX | LOCK_NB))
		fail("%s: %s", path,
		     errno == EWOULDBLOCK ? "another iolat is recording to it" : strerror(errno));
	connect_to(db, SQLITE_OPEN_READWRITE, "");

	/* The first reading undoes a creation that was cut short. */
	db_run(db, "PRAGMA user_version", NO_VALUES);
	if (check_access(path, fd))
		check_format(db, check_access(path, fd));
	else
		for (size_t i = 0; i < ARRAY_SIZE(creation); i++)
			db_run(db, creation[i], NO_VALUES);

	/* With the log, no reader can hold up the writer. */
	db_run(db, "PRAGMA journal_mode = WAL", NO_VALUES);
	db_run(db, "PRAGMA synchronous = FULL", NO_VALUES);
	db_run(db, "PRAGMA journal_size_limit = 4194304", NO_VALUES);
	/* So the file alone is complete, for whoever copies it. */
	db_run(db, "PRAGMA wal_autocheckpoint = 1", NO_VALUES);
}

void db_close(struct db *db)
{
	/* Leave one file. If a reader prevents that, the log stays, and does no harm. */
	if (db->lock >= 0) {
		sqlite3_busy_timeout(db->sqlite, 0);
		sqlite3_exec(db->sqlite, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
	}
	sqlite3_close(db->sqlite);
	if (db->lock >= 0)
		close(db->lock);
}
