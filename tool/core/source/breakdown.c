// SPDX-License-Identifier: GPL-2.0
#include "source/client.h"

struct rows_call {
	struct client *client;
	struct rows *rows;
	size_t first; /* the index of the first row of this call */
	const struct disk *disk;
	enum iolat_by by;
};

static void on_row(struct nlmsghdr *message, void *data)
{
	struct rows_call *call = data;
	struct rows *rows = call->rows;
	struct breakdown_row row = { .disk = call->disk, .by = call->by };

	client_check_reply(call->client, decode_row(message, &row));
	/* If the table was reset or reused a row during the dump, the module sends it again. */
	while (rows->count > call->first &&
	       (rows->rows[rows->count - 1].generation != row.generation ||
		rows->rows[rows->count - 1].retired != row.retired))
		row_free(&rows->rows[--rows->count]);
	*APPEND(rows->rows, rows->count) = row;
}

struct nl_msg *breakdown_request(struct link *link, int command, int flags, const struct disk *disk,
				 enum iolat_by by)
{
	struct nl_msg *request = link_device_request(link, command, flags, disk->name);

	must_put(nla_put_u32(request, IOLAT_A_DEV_BY, by));
	return request;
}

void read_breakdown(struct client *client, const struct disk *disk, enum iolat_by by,
		    struct rows *rows)
{
	struct rows_call call = { client, rows, rows->count, disk, by };
	struct nl_msg *request =
		breakdown_request(&client->link, IOLAT_CMD_BREAKDOWN_GET, NLM_F_DUMP, disk, by);
	int error;

	must_put(nla_put_flag(request, IOLAT_A_DEV_DETAILED));
	error = link_call(&client->link, request, on_row, &call);
	/* A part of a table would make its other rows seem to have been reused. */
	while (error && rows->count > call.first)
		row_free(&rows->rows[--rows->count]);
	client_check_call(client, error, "this breakdown");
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
