/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Noticing damage to a recording, and naming the times that it costs. A damaged sample loses its
 * interval, a damaged 16 KiB page the seconds on it, and a damaged index page the minutes under it.
 */
#ifndef IOLAT_TOOL_STORE_DAMAGE_H
#define IOLAT_TOOL_STORE_DAMAGE_H

#include <sqlite3.h>

#include "base/messages.h"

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
void check_pages_on_read(sqlite3 *sqlite);

#endif
