// SPDX-License-Identifier: GPL-2.0
/* Copying the undamaged rows out of a recording that SQLite can no longer write to. */
#include "store/writer.h"

/* Insert the current @row, which has the rowid and then every column of the table. */
static void copy_row(const struct db *to, const char *table, sqlite3_stmt *row)
{
	__autofree char *sql = xformat("INSERT INTO %s VALUES (", table);
	int count = sqlite3_column_count(row);
	sqlite3_stmt *insert;

	for (int i = 1; i < count; i++)
		text_append(&sql, i + 1 < count ? "?, " : "?)");
	insert = db_query(to, sql, NO_VALUES);
	for (int i = 1; i < count; i++)
		sqlite3_bind_value(insert, i, sqlite3_column_value(row, i));
	db_finish(to, insert);
}

static void copy_fact(unsigned int kind, uint64_t device, const struct fact *fact, void *to)
{
	facts_write(to, kind, device, fact);
}

/* A damaged interval is merged again from the level below, which has already been copied. */
static void copy_level(const struct db *from, const struct db *to, unsigned int level,
		       struct losses *losses)
{
	__autofree struct periods rows = db_intervals(from, level, 0, UINT64_MAX);

	for_each_item(row, rows.list, rows.count) {
		struct stored_samples samples = {};

		if (db_read_samples(from, row, &samples) == ROWS_WHOLE)
			db_write_samples(to, row, &samples);
		else if (!level || !fill_level(to, level, row->start_ns, row->end_ns, losses))
			losses_add(losses, LOSS_DAMAGED, row->start_ns, row->end_ns);
		stored_samples_free(&samples);
	}
}

void salvage(const char *path, const struct db *to)
{
	struct messages messages = {};
	struct losses losses = {};
	bool lacks_devices = false;
	struct db from;
	struct outlier_cursor outliers = { &from, &losses, 0, LAST_TIME_NS };

	db_open_to_read(&from, path, NULL);
	/* Every other reading of rows has a flag of its own. */
	from.damaged = &lacks_devices;
	db_run(to, "BEGIN IMMEDIATE", NO_VALUES);
	for_each_row(row, &from, "SELECT rowid, * FROM device", NO_VALUES)
		copy_row(to, "device", row);
	if (!lacks_devices) {
		for (unsigned int level = 0; level < NR_LEVELS; level++)
			copy_level(&from, to, level, &losses);
		while (outliers_next(&outliers))
			copy_row(to, "outlier", outliers.row);
		db_run(to, schema_of_facts, NO_VALUES);
		facts_read(&from, 0, LAST_TIME_NS, copy_fact, (void *)to, &messages);
	} else {
		losses_add(&losses, LOSS_DAMAGED, 0, UINT64_MAX);
	}
	db_run(to, "COMMIT", NO_VALUES);
	losses_say(&losses, path, &messages);
	messages_print(&messages);
	free(losses.list);
	db_close(&from);
}
