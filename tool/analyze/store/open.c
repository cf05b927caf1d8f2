// SPDX-License-Identifier: GPL-2.0
/* Opening, checking, creating and upgrading a recording's file. */
#include <fcntl.h>
#include <sys/file.h>

#include "store/db.h"

#define APPLICATION_ID 0x696f6c74 /* "iolt" */
#define BUSY_TIMEOUT_MS 30000
#define WITHOUT_LOCKS "?vfs=unix-none"

static bool cannot_open(const struct db *db)
{
	const char *path = db->path;

	if (errno == ENOENT && !strcmp(path, DEFAULT_RECORDING))
		return db_error(db,
				"%s does not exist; name a recording with -f, or start one with %s",
				path, "'sudo systemctl enable --now iolat iolat-record'");
	if (errno == EACCES && !strcmp(path, DEFAULT_RECORDING))
		return db_error(db, "%s: %s; use sudo, or join the group iolat", path,
				strerror(errno));
	return db_error(db, "%s: %s", path, strerror(errno));
}

/*
 * This must not open the file: closing any descriptor of it would drop the locks of every
 * connection that this process has to it.
 */
static bool check_access(const struct db *db, struct stat *file)
{
	if (stat(db->path, file) || faccessat(AT_FDCWD, db->path, R_OK, AT_EACCESS))
		return cannot_open(db);
	return S_ISREG(file->st_mode) ||
	       db_error(db, "%s is not a regular file, as a recording must be", db->path);
}

/* The path is passed as a URI, so that no file name has a special meaning to SQLite. */
static bool connect_to(struct db *db, int flags, const char *parameters)
{
	__autofree char *full = realpath(db->path, NULL), *uri = NULL;

	if (!full)
		return cannot_open(db);
	text_append(&uri, "file:");
	for (const char *c = full; *c; c++)
		text_append(&uri, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
	text_append(&uri, "%s", parameters);
	if (sqlite3_open_v2(uri, &db->sqlite, flags | SQLITE_OPEN_URI, NULL))
		return db_error(db, "%s: %s", db->path, sqlite3_errmsg(db->sqlite));

	check_pages_on_read(db->sqlite, strcmp(parameters, WITHOUT_LOCKS) != 0);
	sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS);
	/* A recording may come from anyone, so no SQL that it holds is run. */
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	return true;
}

static const char *file_name(const struct db *db)
{
	return sqlite3_db_filename(db->sqlite, "main");
}

static bool has_content(const char *path)
{
	struct stat file;

	return !stat(path, &file) && file.st_size;
}

static bool has_log(const struct db *db)
{
	return has_content(sqlite3_filename_wal(file_name(db)));
}

static bool check_format(struct db *db, off_t size)
{
	db->format = db_run(db, "PRAGMA user_version", NO_VALUES);
	if (db_run(db, "PRAGMA application_id", NO_VALUES) != APPLICATION_ID)
		return db_error(db, "%s is %s", db->path,
				size ? "not an iolat recording" : "empty");
	if (db->format > FORMAT_VERSION)
		return db_error(db,
				"%s is of format %" PRIu64
				", newer than this tool's %d; upgrade iolat",
				db->path, db->format, FORMAT_VERSION);
	/*
	 * SQLite itself notices when whole pages are missing. A full disk can leave a partial page
	 * at the end, but then the write-ahead log holds all of that page.
	 */
	if (size % (db_run(db, "PRAGMA page_size", NO_VALUES) ?: 1) && !has_log(db))
		return db_damaged(db);
	db_run(db, "SELECT 1 FROM device, interval, sample, outlier WHERE 0", NO_VALUES);
	return !db_failed(db);
}

/* Connect again, after SQLite lacked the permission or the space to write a side file. */
static bool connect_without_writing(struct db *db)
{
	const char *journal = sqlite3_filename_journal(file_name(db));
	const char *log = sqlite3_filename_wal(file_name(db));
	__autofree char *index = xformat("%s-shm", file_name(db));
	bool logged = has_log(db);

	if (has_content(journal))
		db_error(db,
			 "%s has a change to undo in %s; open it once as a user who can write it",
			 db->path, journal);
	if (logged && faccessat(AT_FDCWD, log, R_OK, AT_EACCESS))
		db_error(db, "cannot read %s, which has the latest part of the recording: %s", log,
			 strerror(errno));
	if (logged && faccessat(AT_FDCWD, index, R_OK, AT_EACCESS) && errno != ENOENT)
		db_error(db, "cannot read %s, which the recording needs: %s", index,
			 strerror(errno));

	/*
	 * The log has no index file, so no recorder is running. In exclusive mode, SQLite builds the
	 * index in memory.
	 */
	sqlite3_close(db->sqlite);
	db->sqlite = NULL;
	if (db_failed(db) ||
	    !connect_to(db, SQLITE_OPEN_READONLY, logged ? WITHOUT_LOCKS : "?immutable=1"))
		return false;
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	db_run(db, "PRAGMA locking_mode = EXCLUSIVE", NO_VALUES);
	return true;
}

bool db_open_to_read(struct db *db, const char *path, struct messages *messages)
{
	struct stat file;
	int result;

	*db = (struct db){ .path = path, .lock = -1, .messages = messages };
	if (!check_access(db, &file) || !connect_to(db, SQLITE_OPEN_READONLY, ""))
		return false;
	result = sqlite3_exec(db->sqlite, "PRAGMA user_version", NULL, NULL, NULL);
	if (result == SQLITE_IOERR && sqlite3_system_errno(db->sqlite) == ENOSPC)
		result = SQLITE_CANTOPEN;
	if ((result == SQLITE_READONLY || result == SQLITE_CANTOPEN) &&
	    !connect_without_writing(db))
		return false;
	db_run(db, "BEGIN", NO_VALUES);
	return check_format(db, file.st_size);
}

void db_let_go(const struct db *db)
{
	if (db->sqlite && !sqlite3_get_autocommit(db->sqlite))
		sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL);
}

/*
 * With a write-ahead log, no reader can hold up the writer. Switching to or from it changes only
 * the file's first sector. That is done without a rollback journal, because one that a kill left
 * behind would keep readers out until the next recorder had undone it.
 */
static void start_log(const struct db *db)
{
	if (!db_run(db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode", NO_VALUES))
		db_run(db, "PRAGMA journal_mode = OFF", NO_VALUES);
	db_run(db, "PRAGMA journal_mode = WAL", NO_VALUES);
	db_run(db, "PRAGMA synchronous = FULL", NO_VALUES);
	db_run(db, "PRAGMA journal_size_limit = 4194304", NO_VALUES);
	/* A checkpoint after each commit makes the file complete without its log, for copying. */
	db_run(db, "PRAGMA wal_autocheckpoint = 1", NO_VALUES);
}

void db_open_to_write(struct db *db, const char *path, mode_t mode)
{
	struct stat file;

	if (db_side_suffix(path))
		fail("%s is named like a side file of another recording; choose another name",
		     path);
	*db = (struct db){ .path = path };
	db->lock = open(path, O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC, mode);
	if (db->lock < 0)
		cannot_open(db);
	check_access(db, &file);
	if (flock(db->lock, LOCK_EX | LOCK_NB))
		fail("%s: %s", path,
		     errno == EWOULDBLOCK ? "another iolat is recording to it" : strerror(errno));
	connect_to(db, SQLITE_OPEN_READWRITE, "");

	/* The first read rolls back a creation that was cut short, which empties the file. */
	db_run(db, "PRAGMA user_version", NO_VALUES);
	check_access(db, &file);
	if (file.st_size)
		check_format(db, file.st_size);
	else
		db_run(db, schema_creation, NO_VALUES);

	start_log(db);
	if (db->format == FORMAT_VERSION)
		return;
	db_run(db, schema_upgrade, NO_VALUES);
	db->format = FORMAT_VERSION;
	if (file.st_size)
		note("%s is now of format %d, which older releases of iolat cannot read", path,
		     FORMAT_VERSION);
}

const char *db_displaced(const struct db *db)
{
	struct stat held, named;

	if (fstat(db->lock, &held))
		fail("%s: %s", db->path, strerror(errno));
	if (stat(db->path, &named) || named.st_dev != held.st_dev || named.st_ino != held.st_ino)
		return held.st_nlink ? "moved" : "deleted";
	return held.st_size ? NULL : "emptied";
}

/* SQLite finds the side files by name, so a new file of that name must not inherit them. */
static void close_displaced(struct db *db, const char *new_name)
{
	__autofree char *log = xformat("%s-wal", file_name(db)),
			*kept = xformat("%s-wal", new_name ?: "");
	__autofree char *index = xformat("%s-shm", file_name(db));
	struct stat held = {};
	bool emptied = !fstat(db->lock, &held) && !held.st_size;
	int taken = open(file_name(db), O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	/* The checkpoint goes through the open descriptor, and so into the moved file. */
	if (!emptied && held.st_nlink &&
	    sqlite3_wal_checkpoint_v2(db->sqlite, "main", SQLITE_CHECKPOINT_FULL, NULL, NULL) &&
	    (!new_name || rename(log, kept)))
		note("the file that was %s may lack its last intervals: %s", db->path,
		     sqlite3_errmsg(db->sqlite));
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_close(db->sqlite);
	close(db->lock);
	/* If another recorder has the name by now, the side files belong to that recorder. */
	if (taken < 0 || !flock(taken, LOCK_EX | LOCK_NB)) {
		unlink(log);
		unlink(index);
	}
	if (taken >= 0)
		close(taken);
}

char *db_set_aside(struct db *db)
{
	for (unsigned int n = 1;; n++) {
		char *name = xformat("%s.%u", file_name(db), n);
		int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (fd < 0 && errno == EEXIST) {
			free(name);
			continue;
		}
		if (fd < 0 || close(fd) || rename(file_name(db), name))
			fail("cannot move %s to %s: %s", db->path, name, strerror(errno));
		close_displaced(db, name);
		return name;
	}
}

void db_close(struct db *db)
{
	if (db->lock >= 0 && db_displaced(db)) {
		close_displaced(db, NULL);
		return;
	}
	/* Fold the log into the file. If a reader prevents that, the log stays and does no harm. */
	if (db->lock >= 0) {
		sqlite3_busy_timeout(db->sqlite, 0);
		sqlite3_exec(db->sqlite, "PRAGMA journal_mode = OFF", NULL, NULL, NULL);
	}
	sqlite3_close(db->sqlite);
	if (db->lock >= 0)
		close(db->lock);
}
