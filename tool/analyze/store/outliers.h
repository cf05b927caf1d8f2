/* SPDX-License-Identifier: GPL-2.0 */
/* Going through the rows of outliers in order of time, skipping damaged pages. */
#ifndef IOLAT_TOOL_STORE_OUTLIERS_H
#define IOLAT_TOOL_STORE_OUTLIERS_H

#include "store/db.h"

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

#endif
