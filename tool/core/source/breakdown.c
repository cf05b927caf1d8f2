// SPDX-License-Identifier: GPL-2.0
/* Reading breakdowns from the module, and naming their rows. */
#include "source/live.h"

struct nl_msg *breakdown_request(struct link *link, int command, int flags, const struct disk *disk,
				 enum iolat_by by)
{
	struct nl_msg *request = link_request(link, command, flags, disk->name);

	must_put(nla_put_u32(request, IOLAT_A_DEV_BY, by));
	return request;
}

void read_breakdown(struct live *live, const struct disk *disk, enum iolat_by by)
{
	struct nl_msg *request =
		breakdown_request(&live->link, IOLAT_CMD_BREAKDOWN_GET, NLM_F_DUMP, disk, by);
	struct rows *rows = &live->reading.rows;
	size_t first = rows->count;

	must_put(nla_put_flag(request, IOLAT_A_DEV_DETAILED));
	for_each_reply(reply, &live->link, request) {
		struct breakdown_row row = { .disk = disk, .by = by };

		client_check_reply(live, decode_row(reply, &row));
		/* If the table was reset or reused a row during the dump, the module sends it again. */
		while (rows->count > first && (rows->rows[first].generation != row.generation ||
					       rows->rows[first].retired != row.retired))
			row_free(&rows->rows[--rows->count]);
		*APPEND(rows->rows, rows->count) = row;
	}
	/* A part of a table would make its other rows seem to have been reused. */
	while (live->link.error && rows->count > first)
		row_free(&rows->rows[--rows->count]);
	client_check_call(live, live->link.error, "this breakdown");
}

static char *cgroup_title(uint64_t id, struct messages *messages)
{
	char *path = cgroup_path(id, messages);

	if (!path)
		return xformat("(cgroup %" PRIu64 ")", id);
	cgroup_check_controller(path, messages);
	return path;
}

char *row_title(const struct breakdown_row *row, struct messages *messages)
{
	const char *const *names = breakdown_table[row->by].key_names;

	/* The count makes it a new series each time that it takes over the history of another row. */
	if (row->kind == ROW_GONE)
		return row->retired ? xformat("(%" PRIu64 " gone)", row->retired) : xstrdup("gone");
	if (row->kind != ROW_KEYED)
		return xstrdup(row->kind == ROW_NONE ? "none" : "other");
	if (row->title)
		return xstrdup(row->title);
	if (row->by == IOLAT_BY_CGROUP || row->by == IOLAT_BY_WAITER)
		return cgroup_title(row->key, messages);
	if (row->by == IOLAT_BY_PARTITION)
		return sysfs_partition_name(row->disk->name, row->key);
	for (uint64_t key = 0; names && names[key]; key++)
		if (key == row->key)
			return xstrdup(names[key]);
	return xformat("%" PRIu64, row->key);
}
