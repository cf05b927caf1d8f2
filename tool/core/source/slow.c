// SPDX-License-Identifier: GPL-2.0
#include <netlink/genl/ctrl.h>
#include <poll.h>

#include "source/cgroup.h"
#include "source/slow.h"
#include "source/sysfs.h"

/* Wake-ups do not reach other network namespaces, or survive a reload. */
#define POLL_MS 250

static const char what[] = "seeing single I/Os";

struct replies {
	struct client *client;
	struct io_reply *replies;
	size_t count;
};

static void on_ios(struct nlmsghdr *message, void *data)
{
	struct replies *replies = data;

	client_check_reply(replies->client,
			   decode_ios(message, APPEND(replies->replies, replies->count)));
}

static void replies_free(struct replies *replies)
{
	for (size_t i = 0; i < replies->count; i++) {
		free(replies->replies[i].name);
		io_list_free(&replies->replies[i].list);
	}
	free(replies->replies);
	*replies = (struct replies){};
}

static struct replies ask(struct client *client, struct nl_msg *request)
{
	struct replies replies = { client };

	client_call(client, request, on_ios, &replies, what);
	/* A reply that could not be decoded may lack even its name. */
	if (client->messages->error)
		replies_free(&replies);
	return replies;
}

bool may_see_ios(struct client *client)
{
	struct nl_msg *request = link_request(&client->link, IOLAT_CMD_OUTLIER_GET, NLM_F_DUMP);
	struct replies replies = { client };
	int error = link_call(&client->link, request, on_ios, &replies);

	replies_free(&replies);
	return error != EPERM;
}

static struct io *add_io(struct client *client, struct io_list *list, const struct io *io,
			 const struct disk *disk)
{
	struct io *added = APPEND(list->ios, list->count);

	*added = io_copy(io);
	added->disk = disk->name;
	added->label = disk->label;
	if (io->cgroup_id == IO_UNKNOWN)
		return added;

	/* Most I/Os have the cgroup of the one before, which saves a look-up. */
	if (list->count > 1 && added[-1].cgroup_id == io->cgroup_id)
		added->cgroup = xstrdup(added[-1].cgroup);
	else
		added->cgroup = cgroup_path(io->cgroup_id, client->messages);
	return added;
}

static void restart_cursor(struct cursor *cursor, const struct io_reply *reply)
{
	disk_free(&cursor->disk);
	*cursor = (struct cursor){ { .name = xstrdup(reply->name) },
				   reply->generation,
				   .ring = cursor->ring };
	sysfs_describe(&cursor->disk);
}

static struct cursor *cursor_for(struct outlier_reader *reader, const struct io_reply *reply,
				 enum iolat_ring ring)
{
	struct cursor *cursor;

	for (size_t i = 0; i < reader->nr_cursors; i++)
		if (reader->cursors[i]->ring == ring &&
		    !strcmp(reader->cursors[i]->disk.name, reply->name))
			return reader->cursors[i];

	cursor = must(calloc(1, sizeof(*cursor)));
	*APPEND(reader->cursors, reader->nr_cursors) = cursor;
	cursor->ring = ring;
	restart_cursor(cursor, reply);
	return cursor;
}

/* A module with one ring refuses the attribute, even for that ring. */
static struct nl_msg *with_ring(struct nl_msg *request, enum iolat_ring ring)
{
	if (ring != IOLAT_RING_TOTAL)
		must_put(nla_put_u32(request, IOLAT_A_DEV_RING, ring));
	return request;
}

static void read_device(struct client *client, struct cursor *cursor, struct io_list *list)
{
	struct nl_msg *request =
		link_device_request(&client->link, IOLAT_CMD_OUTLIER_GET, 0, cursor->disk.name);
	const struct io_reply *reply;
	struct replies replies;

	must_put(nla_put_u64(request, IOLAT_A_DEV_GENERATION, cursor->generation));
	must_put(nla_put_u64(request, IOLAT_A_DEV_SEQ, cursor->read_to));
	replies = ask(client, with_ring(request, cursor->ring));
	if (!replies.count)
		return;

	reply = replies.replies;
	if (reply->generation != cursor->generation)
		restart_cursor(cursor, reply);
	for (size_t i = 0; i < reply->list.count; i++) {
		struct io *io = add_io(client, list, &reply->list.ios[i], &cursor->disk);

		io->ring = cursor->ring;
		io->dropped = io->seq - cursor->read_to - 1;
		cursor->read_to = io->seq;
	}
	cursor->counted_to = reply->seq;
	replies_free(&replies);
}

static int compare_times(const void *left, const void *right)
{
	const struct io *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->seq, b->seq);
}

static void read_ring(struct client *client, struct outlier_reader *reader, enum iolat_ring ring,
		      struct io_list *list)
{
	struct nl_msg *request = link_request(&client->link, IOLAT_CMD_OUTLIER_GET, NLM_F_DUMP);
	struct replies heads = ask(client, with_ring(request, ring));

	for (size_t i = 0; i < heads.count; i++) {
		const struct io_reply *head = &heads.replies[i];
		struct cursor *cursor;

		if (!client_selects(client, head->name))
			continue;
		cursor = cursor_for(reader, head, ring);
		if (head->generation != cursor->generation || head->seq != cursor->read_to)
			read_device(client, cursor, list);
	}
	replies_free(&heads);
}

struct io_list read_outliers(struct client *client, struct outlier_reader *reader)
{
	unsigned int rings = client->query->rings;
	struct io_list list = {};

	if (!rings || !link_find_module(&client->link))
		return list;
	client_hold_fsync(client);
	for_each_ring(ring, rings)
		read_ring(client, reader, ring, &list);
	SORT(list.ios, list.count, compare_times);
	return list;
}

static void listen_for_wake_ups(struct client *client, struct outlier_reader *reader)
{
	int group =
		genl_ctrl_resolve_grp(client->link.socket, IOLAT_FAMILY_NAME, IOLAT_MCGRP_OUTLIERS);

	if (!reader->wake_ups) {
		reader->wake_ups = must(nl_socket_alloc());
		link_check(&client->link, genl_connect(reader->wake_ups));
	}
	if (group >= 0 && !nl_socket_add_membership(reader->wake_ups, group))
		reader->family = client->link.family;
}

void wait_for_outliers(struct client *client, struct outlier_reader *reader)
{
	struct pollfd socket = { .events = POLLIN };

	if (!reader->wake_ups || reader->family != client->link.family)
		listen_for_wake_ups(client, reader);

	socket.fd = nl_socket_get_fd(reader->wake_ups);
	poll(&socket, 1, POLL_MS);
	/* Wake-ups carry no data, so it does not matter if some were lost. */
	while (recv(socket.fd, NULL, 0, MSG_DONTWAIT) >= 0 || errno == ENOBUFS)
		;
	client_resolve_again(client);
}

void outlier_reader_finish(struct outlier_reader *reader, struct messages *messages)
{
	for (size_t i = 0; i < reader->nr_cursors; i++) {
		struct cursor *cursor = reader->cursors[i];

		if (cursor->counted_to > cursor->read_to)
			add_notice(messages,
				   "%s: the last %" PRIu64 " outliers were counted but dropped",
				   cursor->disk.label, cursor->counted_to - cursor->read_to);
		disk_free(&cursor->disk);
		free(cursor);
	}
	free(reader->cursors);
	nl_socket_free(reader->wake_ups);
}

static void add_stuck(struct client *client, struct io_list *list, const struct io_reply *reply,
		      const struct disk *disk)
{
	for (size_t i = 0; i < reply->list.count; i++)
		add_io(client, list, &reply->list.ios[i], disk);
	if (reply->inflight.stuck > reply->list.count)
		add_notice(client->messages, "%s: these are the %zu oldest of %u stuck I/Os",
			   disk->label, reply->list.count, reply->inflight.stuck);
	if (!inflight_is_sure(&reply->inflight) || (reply->inflight.stuck && !reply->list.count))
		*APPEND(list->unknown, list->nr_unknown) = disk->label;
}

struct io_list read_stuck(struct client *client, const struct reading *reading)
{
	struct io_list list = {};

	for (size_t i = 0; i < reading->nr_devices; i++) {
		const struct disk *disk = reading->devices[i].sample.disk;
		struct replies replies =
			ask(client,
			    link_device_request(&client->link, IOLAT_CMD_STUCK_GET, 0, disk->name));

		if (replies.count)
			add_stuck(client, &list, replies.replies, disk);
		replies_free(&replies);
	}
	io_list_sort_by_time(&list);
	return list;
}
