// SPDX-License-Identifier: GPL-2.0
/*
 * Noticing damage to a recording, and naming the times that it costs. A damaged sample loses its
 * interval, a damaged 16 KiB page the seconds on it, and a damaged index page the minutes under it.
 */
#include "base/extras.h"
#include "store/db.h"

/* The first byte of a b-tree page, from SQLite's file format. */
enum { INDEX_INTERIOR = 2, TABLE_INTERIOR = 5, INDEX_LEAF = 10, TABLE_LEAF = 13 };

#define MIN_PAGE_SIZE 512
#define MIN_CELL_SIZE 4

void losses_add(struct losses *losses, enum loss_cause cause, uint64_t from_ns, uint64_t to_ns)
{
	for (size_t i = losses->count; i--;) {
		struct loss *loss = &losses->list[i];

		if (loss->cause != cause || from_ns > loss->to_ns || to_ns < loss->from_ns)
			continue;
		if (loss->said && (from_ns < loss->from_ns || to_ns > loss->to_ns))
			continue;
		loss->from_ns = MIN(loss->from_ns, from_ns);
		loss->to_ns = MAX(loss->to_ns, to_ns);
		return;
	}
	*APPEND(losses->list, losses->count) = (struct loss){ cause, from_ns, to_ns };
}

void losses_say(struct losses *losses, const char *path, struct messages *messages)
{
	if (losses->skipped && !losses->skipped_said)
		add_notice(
			messages,
			"%s also has data from a later version of iolat, which this one leaves out",
			path);
	losses->skipped_said = losses->skipped;

	for (size_t i = 0; i < losses->count; i++) {
		struct loss *loss = &losses->list[i];

		if (loss->said)
			continue;
		loss->said = true;
		add_notice(
			messages,
			"%s %s from %s to %s; what cannot be read of that time is left out", path,
			loss->cause == LOSS_DAMAGED ?
				"is damaged" :
				"has meanwhile been rewritten by its recorder",
			loss->from_ns ? format_moment(loss->from_ns).text : "the start",
			loss->to_ns < LAST_TIME_NS ? format_moment(loss->to_ns).text : "the end");
	}
}

static int be16_at(const unsigned char *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

/*
 * SQLite takes a zeroed cell for a row of NULLs, and its searches then miss rows or find the
 * wrong ones with no error. No real cell begins with four zeros, which would be a payload
 * of no bytes in a leaf, and page number 0 in an interior page.
 */
static bool has_zeroed_cell(const unsigned char *page, int size)
{
	bool leaf = page[0] == INDEX_LEAF || page[0] == TABLE_LEAF;
	int first = leaf ? 8 : 12, end = first + 2 * be16_at(page + 3);

	if (!leaf && page[0] != INDEX_INTERIOR && page[0] != TABLE_INTERIOR)
		return false;
	for (int pointer = first; pointer < MIN(end, size); pointer += 2) {
		int cell = be16_at(page + pointer);

		if (cell < end || cell > size - MIN_CELL_SIZE ||
		    !(be16_at(page + cell) | be16_at(page + cell + 2)))
			return true;
	}
	return false;
}

static int (*plain_read)(struct sqlite3_file *file, void *buffer, int size, sqlite3_int64 offset);

static int checked_read(sqlite3_file *file, void *buffer, int size, sqlite3_int64 offset)
{
	int result = plain_read(file, buffer, size, offset);

	return !result && size >= MIN_PAGE_SIZE && has_zeroed_cell(buffer, size) ? SQLITE_CORRUPT :
										   result;
}

/* The file gets a copy of its methods. Those with locks and those without read in the same way. */
void check_pages_on_read(sqlite3 *sqlite, bool has_locks)
{
	static sqlite3_io_methods checked[2];
	sqlite3_file *file;

	sqlite3_file_control(sqlite, "main", SQLITE_FCNTL_FILE_POINTER, &file);
	plain_read = file->pMethods->xRead;
	checked[has_locks] = *file->pMethods;
	checked[has_locks].xRead = checked_read;
	file->pMethods = &checked[has_locks];
}
