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
	bool behind; /* the ring has changed since it was last read */
};

static const char seeing[] = "seeing single I/Os";

bool may_see_ios(struct link *link)
{
	return link_call(link, link_request(link, IOLAT_CMD_OUTLIER_GET, NLM_F_DUMP, NULL)) !=
	       EPERM;
}

/* Append the I/Os of the one disk that @request is about. Returns whether the module has it. */
static bool ask(struct live *live, struct nl_msg *request, struct io_reply *head,
		struct io_list *list)
{
	bool answered = false;

	for_each_reply(reply, &live->link, request)
		answered = client_check_reply(live, decode_ios(reply, head, list));
	client_check_call(live, live->link.error, seeing);
	return answered;
}

/* Give the I/Os of @list from @first on their disk and the paths of their cgroups. */
static void name_ios(struct live *live, struct io_list *list, size_t first, const struct disk *disk)
{
	for (size_t i = first; i < list->count; i++) {
		struct io *io = &list->ios[i];

		io->disk = disk->name;
		io->label = disk->label;
		/* Most I/Os have the cgroup of the one before, which saves a look-up. */
		if (i && io[-1].cgroup_id == io->cgroup_id)
			io->cgroup = xstrdup(io[-1].cgroup);
		else if (io->cgroup_id != IO_UNKNOWN)
			io->cgroup = cgroup_path(io->cgroup_id, live->source.messages);
	}
}

static void pass_on(struct source *source, struct io_list list, ios_fn *on_ios, void *data)
{
	if (!source->messages->error)
		on_ios(&list, data);
	io_list_free(&list);
}

static struct cursor *start_cursor(struct cursor *cursor, const char *name, enum iolat_ring ring,
				   uint64_t generation)
{
	struct disk old = cursor->disk;

	*cursor = (struct cursor){ { .name = xstrdup(name) }, ring, generation };
	sysfs_describe(&cursor->disk);
	disk_free(&old);
	return cursor;
}

static struct cursor *cursor_for(struct live *live, const struct io_reply *head,
				 enum iolat_ring ring)
{
	for_each_item(cursor, live->cursors, live->nr_cursors)
		if (cursor->ring == ring && !strcmp(cursor->disk.name, head->name))
			return cursor;
	return start_cursor(APPEND(live->cursors, live->nr_cursors), head->name, ring,
			    head->generation);
}

static void catch_up(struct live *live, struct cursor *cursor, struct io_list *list)
{
	struct nl_msg *request =
		link_request(&live->link, IOLAT_CMD_OUTLIER_GET, 0, cursor->disk.name);
	size_t first = list->count;
	struct io_reply head = { .generation = cursor->generation, .seq = cursor->counted_to };

	must_put(nla_put_u64(request, IOLAT_A_DEV_GENERATION, cursor->generation));
	must_put(nla_put_u64(request, IOLAT_A_DEV_SEQ, cursor->read_to));
	must_put(nla_put_u32(request, IOLAT_A_DEV_RING, cursor->ring));
	ask(live, request, &head, list);
	if (head.generation != cursor->generation)
		start_cursor(cursor, cursor->disk.name, cursor->ring, head.generation);
	name_ios(live, list, first, &cursor->disk);
	for (size_t i = first; i < list->count; i++) {
		list->ios[i].ring = cursor->ring;
		list->ios[i].dropped = list->ios[i].seq - cursor->read_to - 1;
		cursor->read_to = list->ios[i].seq;
	}
	cursor->counted_to = head.seq;
	cursor->behind = false;
}

/* A dump gives only the head of each disk's ring. */
static void read_ring(struct live *live, enum iolat_ring ring, struct io_list *list)
{
	struct nl_msg *request = link_request(&live->link, IOLAT_CMD_OUTLIER_GET, NLM_F_DUMP, NULL);
	struct io_reply head;

	must_put(nla_put_u32(request, IOLAT_A_DEV_RING, ring));
	for_each_reply(reply, &live->link, request) {
		struct cursor *cursor;

		if (!client_check_reply(live, decode_ios(reply, &head, list)) ||
		    !client_selects(live, head.name))
			continue;
		cursor = cursor_for(live, &head, ring);
		cursor->behind = head.generation != cursor->generation ||
				 head.seq != cursor->read_to;
	}
	client_check_call(live, live->link.error, seeing);
	for_each_item(cursor, live->cursors, live->nr_cursors)
		if (cursor->behind)
			catch_up(live, cursor, list);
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
	if (source->query.rings && link_find_module(&live->link)) {
		client_hold_fsync(live);
		for_each_ring(ring, source->query.rings)
			read_ring(live, ring, &list);
	}
	SORT(list.ios, list.count, compare_times);
	pass_on(source, list, on_ios, data);
}

void slow_wait(struct source *source)
{
	struct live *live = live_of(source);
	struct link *link = &live->link;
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
	client_resolve(live);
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

static void add_stuck(struct live *live, struct io_list *list, const struct disk *disk)
{
	size_t first = list->count, listed;
	struct io_reply head;
	bool answered = ask(live, link_request(&live->link, IOLAT_CMD_STUCK_GET, 0, disk->name),
			    &head, list);

	name_ios(live, list, first, disk);
	listed = list->count - first;
	if (answered && head.inflight.stuck > listed)
		add_notice(live->source.messages, "%s: these are the %zu oldest of %u stuck I/Os",
			   disk->label, listed, head.inflight.stuck);
	if (answered && (!inflight_is_sure(&head.inflight) || (head.inflight.stuck && !listed)))
		*APPEND(list->unknown, list->nr_unknown) = disk->label;
}

void slow_stuck(struct source *source, ios_fn *on_ios, void *data)
{
	struct live *live = live_of(source);
	struct io_list list = {};

	for_each_item(device, live->reading.devices, live->reading.nr_devices)
		add_stuck(live, &list, device->sample.disk);
	io_list_sort_by_time(&list);
	pass_on(source, list, on_ios, data);
}
