// SPDX-License-Identifier: GPL-2.0
#include "store/db.h"

void facts_create_table(const struct db *db)
{
	db_run(db,
	       "CREATE TABLE IF NOT EXISTS fact (kind INTEGER, first_ns INTEGER, device INTEGER, text TEXT, last_ns INTEGER, count INTEGER, PRIMARY KEY (kind, first_ns, device, text)) WITHOUT ROWID",
	       NO_VALUES);
}

void facts_write(const struct db *db, unsigned int kind, uint64_t device, const struct fact *fact)
{
	/* Other readers of SQLite expect text to be UTF-8. */
	__autofree char *text = text_valid(fact->text);

	db_run(db, "REPLACE INTO fact VALUES (?1, ?2, ?3, ?6, ?4, ?5)",
	       (struct values){ NUMBERS(kind, MIN(fact->first_ns, LAST_TIME_NS), device,
					MIN(fact->last_ns, LAST_TIME_NS), fact->count),
				TEXTS(text) });
}

/* Messages last as long as the minutes do, and the other facts as long as the hours. */
void facts_expire(const struct db *db, unsigned int level, uint64_t end_ns)
{
	if (level && end_ns)
		db_run(db, "DELETE FROM fact WHERE last_ns < ? AND (kind = ? OR ? > 1)",
		       VALUES(end_ns, FACT_MESSAGE, level));
}

void facts_read(const struct db *db, uint64_t from_ns, uint64_t to_ns, fact_fn *on_fact, void *data,
		struct messages *messages)
{
	static const char sql[] =
		"SELECT kind, device, text, first_ns, last_ns, count FROM fact WHERE last_ns >= ? AND first_ns <= ?";
	bool damaged = false;
	struct db lenient = db_lenient(db, &damaged);
	sqlite3_stmt *row = NULL;

	if (db_run(&lenient, "SELECT count(*) FROM pragma_table_info('fact')", NO_VALUES))
		row = db_query(&lenient, sql, VALUES(from_ns, MIN(to_ns, LAST_TIME_NS)));
	while (db_step(&lenient, row)) {
		struct fact fact = { NULL, (char *)sqlite3_column_text(row, 2),
				     column_number(row, 3), column_number(row, 4),
				     column_number(row, 5) };

		if (fact.text && fact.first_ns <= fact.last_ns && fact.last_ns <= LAST_TIME_NS)
			on_fact(column_number(row, 0), column_number(row, 1), &fact, data);
		else
			damaged = true;
	}
	sqlite3_finalize(row);
	if (damaged)
		add_notice(messages,
			   "%s is damaged, so names and the kernel's messages may be missing",
			   db->path);
}
