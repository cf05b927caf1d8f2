// SPDX-License-Identifier: GPL-2.0
#include "store/db.h"

void facts_write(const struct db *db, unsigned int kind, uint64_t device, const struct fact *fact)
{
	/* Other readers of SQLite expect text to be UTF-8. */
	__autofree char *text = text_valid(fact->text);

	db_run(db, "REPLACE INTO fact VALUES (?1, ?2, ?3, ?6, ?4, ?5)",
	       (struct values){ NUMBERS(kind, MIN(fact->first_ns, LAST_TIME_NS), device,
					MIN(fact->last_ns, LAST_TIME_NS), fact->count),
				TEXTS(text) });
}

void facts_read(const struct db *db, uint64_t from_ns, uint64_t to_ns, fact_fn *on_fact, void *data,
		struct messages *messages)
{
	static const char sql[] =
		"SELECT kind, device, text, first_ns, last_ns, count FROM fact WHERE last_ns >= ? AND first_ns <= ?";
	struct db lenient = LENIENT(db);
	bool exists = db_run(&lenient, "SELECT count(*) FROM pragma_table_info('fact')", NO_VALUES);

	for_each_row(row, &lenient, exists ? sql : "", VALUES(from_ns, MIN(to_ns, LAST_TIME_NS))) {
		struct fact fact = { NULL, (char *)sqlite3_column_text(row, 2),
				     column_number(row, 3), column_number(row, 4),
				     column_number(row, 5) };

		if (fact.text && fact.first_ns <= fact.last_ns && fact.last_ns <= LAST_TIME_NS)
			on_fact(column_number(row, 0), column_number(row, 1), &fact, data);
		else
			*lenient.damaged = true;
	}
	if (*lenient.damaged)
		add_notice(messages,
			   "%s is damaged, so names and the kernel's messages may be missing",
			   db->path);
}
