// SPDX-License-Identifier: GPL-2.0
/* Reading outliers and stuck I/O from the module. */
#include <netlink/genl/ctrl.h>
#include <poll.h>

#include "source/live.h"

/* Wake-ups do not reach other network namespaces, or survive a reload. */
#define POLL_MS 250

/* How far one of a disk's rings has been read. */
struct cursor {
	struct disk disk; /* only its names */
	enum iolat_ring ring;
	uint64_t generation;
	uint64_t read_to; /* the sequence number of the last outlier that was read */
	uint64_t counted_to; /* and of the last that the module counted */
};

struct replies {
	struct client *client;
	struct io_reply *list;
	size_t count;
};

static void on_reply(struct nlmsghdr *message, void *data)
{
	struct replies *replies = data;

	client_check_reply(replies->client,
			   decode_ios(message, APPEND(replies->list, replies->count)));
}

static void replies_free(struct replies *replies)
{
	for_each_item(reply, replies->list, replies->count) {
		free(reply->name);
		io_list_free(&reply->list);
	}
	free(replies->list);
	*replies = (struct replies){};
}

static struct replies ask(struct client *client, struct nl_msg *request)
{
	struct replies replies = { client };

	client_call(client, request, on_reply, &replies, "seeing single I/Os");
	/* A reply that could not be decoded may lack even its name. */
	if (client->messages->error)
		replies_free(&replies);
	return replies;
}

bool may_see_ios(struct link *link)
{
	struct nl_msg *request = link_request(link, IOLAT_CMD_OUTLIER_GET, NLM_F_DUMP);

	return link_call(link, request, NULL, NULL) != EPERM;
}

static struct io *add_io(struct client *client, struct io_list *list, const struct io *io,
			 const struct disk *disk)
{
	struct io *added = APPEND(list->ios, list->count);

	*added = io_copy(io);
	added->disk = disk->name;
	added->label = disk->label;
	/* Most I/Os have the cgroup of the one before, which saves a look-up. */
	if (list->count > 1 && added[-1].cgroup_id == io->cgroup_id)
		added->cgroup = xstrdup(added[-1].cgroup);
	else if (io->cgroup_id != IO_UNKNOWN)
		added->cgroup = cgroup_path(io->cgroup_id, client->messages);
	return added;
}

static void pass_on(struct source *source, struct io_list list, ios_fn *on_ios, void *data)
{
	if (!source->messages->error)
		on_ios(&list, data);
	io_list_free(&list);
}

static struct cursor *start_cursor(struct cursor *cursor, const struct io_reply *reply,
				   enum iolat_ring ring)
{
	disk_free(&cursor->disk);
	*cursor = (struct cursor){ { .name = xstrdup(reply->name) }, ring, reply->generation };
	sysfs_describe(&cursor->disk);
	return cursor;
}

static struct cursor *cursor_for(struct live *live, const struct io_reply *reply,
				 enum iolat_ring ring)
{
	for_each_item(cursor, live->cursors, live->nr_cursors)
		if (cursor->ring == ring && !strcmp(cursor->disk.name, reply->name))
			return cursor;
	return start_cursor(APPEND(live->cursors, live->nr_cursors), reply, ring);
}

static void read_device(struct client *client, struct cursor *cursor, struct io_list *list)
{
	struct nl_msg *request =
		link_device_request(&client->link, IOLAT_CMD_OUTLIER_GET, 0, cursor->disk.name);
	struct replies replies;

	must_put(nla_put_u64(request, IOLAT_A_DEV_GENERATION, cursor->generation));
	must_put(nla_put_u64(request, IOLAT_A_DEV_SEQ, cursor->read_to));
	must_put(nla_put_u32(request, IOLAT_A_DEV_RING, cursor->ring));
	replies = ask(client, request);
	for_each_item(reply, replies.list, replies.count) {
		if (reply->generation != cursor->generation)
			start_cursor(cursor, reply, cursor->ring);
		for_each_item(read, reply->list.ios, reply->list.count) {
			struct io *io = add_io(client, list, read, &cursor->disk);

			io->ring = cursor->ring;
			io->dropped = io->seq - cursor->read_to - 1;
			cursor->read_to = io->seq;
		}
		cursor->counted_to = reply->seq;
	}
	replies_free(&replies);
}

/* A dump gives only the head of each disk's ring. */
static void read_ring(struct live *live, enum iolat_ring ring, struct io_list *list)
{
	struct client *client = &live->client;
	struct nl_msg *request = link_request(&client->link, IOLAT_CMD_OUTLIER_GET, NLM_F_DUMP);
	struct replies heads;

	must_put(nla_put_u32(request, IOLAT_A_DEV_RING, ring));
	heads = ask(client, request);
	for_each_item(head, heads.list, heads.count) {
		struct cursor *cursor =
			client_selects(client, head->name) ? cursor_for(live, head, ring) : NULL;

		if (cursor &&
		    (head->generation != cursor->generation || head->seq != cursor->read_to))
			read_device(client, cursor, list);
	}
	replies_free(&heads);
}

static int compare_times(const void *left, const void *right)
{
	const struct io *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->seq, b->seq);
}

void slow_outliers(struct source *source, ios_fn *on_ios, void *data)
{
	struct live *live = live_of(source);
	struct io_list list = {};

	if (!source->query.archival)
		cgroup_check_hierarchy(source->messages);
	else if (!source->privileged)
		return;
	if (source->query.rings && link_find_module(&live->client.link)) {
		client_hold_fsync(&live->client);
		for_each_ring(ring, source->query.rings)
			read_ring(live, ring, &list);
	}
	SORT(list.ios, list.count, compare_times);
	pass_on(source, list, on_ios, data);
}

void slow_wait(struct source *source)
{
	struct live *live = live_of(source);
	struct link *link = &live->client.link;
	struct pollfd socket = { .events = POLLIN };

	if (!live->wake_ups) {
		live->wake_ups = must(nl_socket_alloc());
		link_check(link, genl_connect(live->wake_ups));
	}
	if (live->woken_by != link->family) {
		int group = genl_ctrl_resolve_grp(link->socket, IOLAT_FAMILY_NAME,
						  IOLAT_MCGRP_OUTLIERS);

		if (group >= 0 && !nl_socket_add_membership(live->wake_ups, group))
			live->woken_by = link->family;
	}

	socket.fd = nl_socket_get_fd(live->wake_ups);
	poll(&socket, 1, POLL_MS);
	/* Wake-ups carry no data, so it does not matter if some were lost. */
	while (recv(socket.fd, NULL, 0, MSG_DONTWAIT) >= 0 || errno == ENOBUFS)
		;
	client_resolve_again(&live->client);
}

/* Outliers that were dropped after the last one that was read get a notice. */
void slow_free(struct live *live)
{
	for_each_item(cursor, live->cursors, live->nr_cursors) {
		if (cursor->counted_to > cursor->read_to)
			add_notice(live->source.messages,
				   "%s: the last %" PRIu64 " outliers were counted but dropped",
				   cursor->disk.label, cursor->counted_to - cursor->read_to);
		disk_free(&cursor->disk);
	}
	free(live->cursors);
	nl_socket_free(live->wake_ups);
}

static void add_stuck(struct client *client, struct io_list *list, const struct disk *disk)
{
	struct replies replies =
		ask(client, link_device_request(&client->link, IOLAT_CMD_STUCK_GET, 0, disk->name));

	for_each_item(reply, replies.list, replies.count) {
		size_t listed = reply->list.count;

		for_each_item(io, reply->list.ios, listed)
			add_io(client, list, io, disk);
		if (reply->inflight.stuck > listed)
			add_notice(client->messages,
				   "%s: these are the %zu oldest of %u stuck I/Os", disk->label,
				   listed, reply->inflight.stuck);
		if (!inflight_is_sure(&reply->inflight) || (reply->inflight.stuck && !listed))
			*APPEND(list->unknown, list->nr_unknown) = disk->label;
	}
	replies_free(&replies);
}

void slow_stuck(struct source *source, ios_fn *on_ios, void *data)
{
	struct live *live = live_of(source);
	struct io_list list = {};

	for_each_item(device, live->reading.devices, live->reading.nr_devices)
		add_stuck(&live->client, &list, device->sample.disk);
	io_list_sort_by_time(&list);
	pass_on(source, list, on_ios, data);
}
