// SPDX-License-Identifier: GPL-2.0
/* The outliers of recordings. */
#include <stdlib.h>

#include "source/replay.h"
#include "util.h"

#define LIST_LENGTH 4096

/* The next outlier of one recording. */
struct head {
	const struct recording *recording;
	sqlite3_stmt *row; /* NULL at the end */
	uint64_t time_ns;
};

static void advance(struct head *head)
{
	if (db_step(&head->recording->db, head->row)) {
		head->time_ns = column_number(head->row, 0);
	} else {
		sqlite3_finalize(head->row);
		head->row = NULL;
	}
}

static void add_io(struct io_list *list, const struct head *head)
{
	sqlite3_stmt *row = head->row;
	const struct disk *disk = recording_entry(head->recording, column_number(row, 1))->disk;

	if (column_number(row, 2) >= IOLAT_NR_OPS)
		db_damaged(&head->recording->db);
	if (disk->device.selected)
		*APPEND(list->ios, list->count) = (struct io){
			.disk = disk->device.name,
			.label = disk->device.label,
			.time_ns = head->time_ns,
			.op = column_number(row, 2),
			.flags = column_number(row, 3),
			.sector = column_number(row, 4),
			.bytes = column_number(row, 5),
			.total_ns = column_number(row, 6),
			.disk_ns = column_number(row, 7),
			.error = column_number(row, 8),
			.cpu = column_number(row, 9),
			.dropped = column_number(row, 10),
			.cgroup_id = column_number(row, 11),
			.cgroup = column_text(row, 12),
		};
}

static struct head *earliest(struct head *heads, size_t count)
{
	struct head *first = NULL;

	for (size_t i = 0; i < count; i++)
		if (heads[i].row && (!first || heads[i].time_ns < first->time_ns))
			first = &heads[i];
	return first;
}

void replay_ios(const struct replay *replay, ios_fn *on_ios, void *data)
{
	const struct library *library = &replay->library;
	struct head *heads = must(calloc(library->count, sizeof(*heads))), *head;
	struct io_list list = {};

	for (size_t i = 0; i < library->count; i++) {
		heads[i].recording = &library->recordings[i];
		/* Those of the same intervals as in any other report. */
		heads[i].row = db_query(
			&library->recordings[i].db,
			"SELECT * FROM outlier WHERE time_ns >= ? AND time_ns < ? ORDER BY time_ns",
			VALUES(replay->from_ns ? replay->start_ns : 0,
			       replay->to_ns == UINT64_MAX ? LAST_TIME_NS : replay->end_ns));
		advance(&heads[i]);
	}
	while ((head = earliest(heads, library->count))) {
		if (list.count == LIST_LENGTH) {
			on_ios(&list, data);
			io_list_free(&list);
			list = (struct io_list){};
		}
		add_io(&list, head);
		advance(head);
	}
	on_ios(&list, data);
	io_list_free(&list);
	free(heads);
}
