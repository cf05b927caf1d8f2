// SPDX-License-Identifier: GPL-2.0
#include "store/db.h"

void outliers_pause(struct outlier_cursor *cursor)
{
	if (cursor->row)
		cursor->rowid--;
	sqlite3_finalize(cursor->row);
	cursor->row = NULL;
}

bool outliers_next(struct outlier_cursor *cursor)
{
	static const char sql[] =
		"SELECT rowid, * FROM outlier WHERE time_ns >= ?1 AND time_ns < ?2 AND (time_ns > ?1 OR rowid > ?3) ORDER BY time_ns, rowid";

	/* The end of a damaged stretch is found by retrying at ever later times. */
	for (uint64_t skip_ns = NSEC_PER_MSEC; cursor->time_ns < cursor->to_ns;
	     skip_ns += skip_ns / 8) {
		struct db db = LENIENT(cursor->db);
		uint64_t next_ns = MIN(cursor->time_ns + skip_ns, cursor->to_ns);

		if (!cursor->row)
			cursor->row = db_query(
				&db, sql, VALUES(cursor->time_ns, cursor->to_ns, cursor->rowid));
		if (db_step(&db, cursor->row)) {
			cursor->rowid = column_number(cursor->row, 0);
			cursor->time_ns = column_number(cursor->row, 1);
			return true;
		}
		outliers_pause(cursor);
		if (*db.damaged)
			losses_add(cursor->losses, LOSS_DAMAGED, cursor->time_ns, next_ns);
		cursor->time_ns = *db.damaged ? next_ns : cursor->to_ns;
		cursor->rowid = 0;
	}
	outliers_pause(cursor);
	return false;
}
