// SPDX-License-Identifier: GPL-2.0
/* The outliers of recordings. */
#include "source/recording.h"

#define LIST_LENGTH 4096

/* The columns from the ring on are not in format 1, and there read as NULL. */
static struct io io_of(sqlite3_stmt *row)
{
	return (struct io){
		.time_ns = column_number(row, 1),
		.op = column_number(row, 3),
		.flags = column_number(row, 4),
		.sector = column_number(row, 5),
		.bytes = column_number(row, 6),
		.total_ns = column_number(row, 7),
		.disk_ns = column_number(row, 8),
		.error = column_number(row, 9),
		.cpu = column_number(row, 10),
		.dropped = column_number(row, 11),
		.cgroup_id = column_number(row, 12),
		.cgroup = column_text(row, 13),
		.ring = sqlite3_column_int64(row, 14),
		.admit_ns = column_number(row, 15),
		.pid = column_number(row, 16),
		.uid = column_number(row, 17),
		.inode = column_number(row, 18),
		.comm = column_text(row, 19),
		.file = column_text(row, 20),
	};
}

static void add_io(struct io_list *list, const struct library *library, unsigned int rings,
		   const struct recording *recording, const struct outlier_cursor *cursor)
{
	const struct device_row *entry = recording_entry(recording, column_number(cursor->row, 2));
	uint64_t op = column_number(cursor->row, 3), ring = sqlite3_column_int64(cursor->row, 14);

	if (!entry || op == UINT64_MAX) {
		losses_add(cursor->losses, LOSS_DAMAGED, cursor->time_ns, cursor->time_ns);
	} else if (op >= IOLAT_NR_ALL_OPS || ring >= IOLAT_NR_RINGS) {
		cursor->losses->skipped = true;
	} else if (library->selected[entry->disk->index] && rings & BIT(ring)) {
		struct io *io = APPEND(list->ios, list->count);

		*io = io_of(cursor->row);
		io->disk = entry->disk->name;
		io->label = entry->disk->label;
	}
}

static struct outlier_cursor *earliest(struct outlier_cursor *cursors, size_t count)
{
	struct outlier_cursor *first = NULL;

	for (size_t i = 0; i < count; i++)
		if (cursors[i].row && (!first || cursors[i].time_ns < first->time_ns))
			first = &cursors[i];
	return first;
}

uint64_t library_outliers(struct library *library, const struct visit *visit, unsigned int rings)
{
	__autofree struct outlier_cursor *cursors = must(calloc(library->count, sizeof(*cursors)));
	struct recording *recordings = library->recordings;
	struct outlier_cursor *next;
	uint64_t count = 0;

	for (size_t i = 0; i < library->count; i++)
		cursors[i] = (struct outlier_cursor){ &recordings[i].db, &recordings[i].losses,
						      visit->from_ns,
						      MIN(visit->to_ns, LAST_TIME_NS) };
	do {
		struct io_list list = {};

		for (size_t i = 0; i < library->count; i++)
			outliers_next(&cursors[i]);
		while ((next = earliest(cursors, library->count)) && list.count < LIST_LENGTH) {
			add_io(&list, library, rings, &recordings[next - cursors], next);
			outliers_next(next);
		}
		for (size_t i = 0; i < library->count; i++)
			outliers_pause(&cursors[i]);
		for (size_t i = 0; i < list.count; i++)
			count += 1 + list.ios[i].dropped;
		library_let_go(&library->source);
		visit->on_ios(&list, visit->data);
		io_list_free(&list);
	} while (next);
	return count;
}
