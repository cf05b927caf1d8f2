// SPDX-License-Identifier: GPL-2.0
#include "store/db.h"

/* A new file is created in format 1, and then upgraded like any other. */
const char *const schema_creation =
	"PRAGMA page_size = 16384;"
	"BEGIN;"
	"PRAGMA application_id = 0x696f6c74;"
	"CREATE TABLE device (id INTEGER PRIMARY KEY, major INTEGER, minor INTEGER, has_phases INTEGER, shares_wwid INTEGER, read_threshold_ns INTEGER, write_threshold_ns INTEGER, flush_threshold_ns INTEGER, discard_threshold_ns INTEGER, stuck_threshold_ns INTEGER, host TEXT, boot TEXT, kernel TEXT, module TEXT, name TEXT, label TEXT, wwid TEXT, lower TEXT, type TEXT, model TEXT, serial TEXT, firmware TEXT, enclosure TEXT, slot TEXT);"
	"CREATE TABLE interval (level INTEGER, start_ns INTEGER, end_ns INTEGER, span_ns INTEGER, PRIMARY KEY (level, start_ns)) WITHOUT ROWID;"
	"CREATE TABLE sample (level INTEGER, start_ns INTEGER, device INTEGER, data BLOB, PRIMARY KEY (level, start_ns, device));"
	"CREATE TABLE outlier (time_ns INTEGER, device INTEGER, op INTEGER, flags INTEGER, sector INTEGER, bytes INTEGER, total_ns INTEGER, disk_ns INTEGER, error INTEGER, cpu INTEGER, dropped INTEGER, cgroup_id INTEGER, cgroup TEXT);"
	"CREATE INDEX outlier_time ON outlier (time_ns);"
	"PRAGMA user_version = 1;"
	"COMMIT;";

/*
 * The upgrade to format 2 is one transaction that changes only the schema, so it needs next to no
 * space or time. Old rows stay as they are, since each sample shows its own format.
 */
const char *const schema_upgrade = "BEGIN IMMEDIATE;"
				   "ALTER TABLE device ADD COLUMN phases INTEGER;"
				   "ALTER TABLE device ADD COLUMN thresholds_ns TEXT;"
				   "ALTER TABLE device ADD COLUMN figures INTEGER;"
				   "ALTER TABLE outlier ADD COLUMN ring INTEGER;"
				   "ALTER TABLE outlier ADD COLUMN admit_ns INTEGER;"
				   "ALTER TABLE outlier ADD COLUMN pid INTEGER;"
				   "ALTER TABLE outlier ADD COLUMN uid INTEGER;"
				   "ALTER TABLE outlier ADD COLUMN inode INTEGER;"
				   "ALTER TABLE outlier ADD COLUMN comm TEXT;"
				   "ALTER TABLE outlier ADD COLUMN file TEXT;"
				   "PRAGMA user_version = 2;"
				   "COMMIT;";

const char *const schema_of_facts =
	"CREATE TABLE IF NOT EXISTS fact (kind INTEGER, first_ns INTEGER, device INTEGER, text TEXT, last_ns INTEGER, count INTEGER, PRIMARY KEY (kind, first_ns, device, text)) WITHOUT ROWID";

/* This is called with the names of a table and of a column. Returning true ends the query. */
static int lacks_column(void *sqlite, int count, char **names, char **headings)
{
	return sqlite3_table_column_metadata(sqlite, "main", names[0], names[1], NULL, NULL, NULL,
					     NULL, NULL) == SQLITE_ERROR;
}

/* The file is compared with a new one of its format, which is made in memory. */
bool schema_is_damaged(const struct db *db)
{
	static const char columns[] =
		"SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c";
	sqlite3 *model;
	int result;

	sqlite3_open(":memory:", &model);
	sqlite3_exec(model, db->format >= 1 ? schema_creation : "", NULL, NULL, NULL);
	sqlite3_exec(model, db->format >= 2 ? schema_upgrade : "", NULL, NULL, NULL);
	result = sqlite3_exec(model, columns, lacks_column, db->sqlite, NULL);
	sqlite3_close(model);
	return result == SQLITE_ABORT;
}
