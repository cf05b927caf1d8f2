// SPDX-License-Identifier: GPL-2.0
#include "source/client.h"

/* The names and the stacking of this many disks are read anew in each reading. */
#define DESCRIBED_AT_ONCE 128
/* A new device may still lack its name or its table for this long. */
#define SETTLING_NS (10 * NSEC_PER_SEC)

static void add_target(struct client *client, const char *name)
{
	struct resolved found = resolve_name(name);

	if (found.disk && found.kind == NAME_PARTITION)
		add_notice(client->messages, "%s is a partition; using its whole disk, %s", name,
			   found.disk);
	if (found.disk && found.kind == NAME_FILE)
		add_notice(client->messages, "%s is on %s; using that whole disk", name,
			   found.disk);
	*APPEND(client->targets, client->nr_targets) = (struct target){ name, found };
}

bool client_open(struct client *client, const struct query *query, struct messages *messages)
{
	*client = (struct client){ .query = query, .messages = messages };
	for (int i = 0; i < query->nr_names; i++)
		add_target(client, query->names[i]);
	return link_open(&client->link, messages);
}

void client_close(struct client *client)
{
	for (size_t i = 0; i < client->nr_targets; i++)
		free(client->targets[i].found.disk);
	free(client->targets);
	link_close(&client->link);
}

void client_resolve_again(struct client *client)
{
	for (size_t i = 0; i < client->nr_targets; i++) {
		struct target *target = &client->targets[i];

		/* A mount point keeps its first disk. Once unmounted it would name its parent's. */
		if (target->found.kind != NAME_FILE) {
			free(target->found.disk);
			target->found = resolve_name(target->name);
		}
	}
}

bool client_selects(const struct client *client, const char *disk)
{
	for (size_t i = 0; i < client->nr_targets; i++)
		if (!strcmp(client->targets[i].found.disk ?: "", disk))
			return true;
	return !client->nr_targets;
}

void client_check_reply(struct client *client, const char *why)
{
	if (why)
		set_error(client->messages, "cannot read the module's reply: %s", why);
}

static bool lacks_memory(int error)
{
	return error == ENOMEM || error == ENOBUFS;
}

bool client_check_call(struct client *client, int error, const char *what)
{
	if (client->patient && lacks_memory(error)) {
		client->no_memory = true;
		return true;
	}
	/* A dump fails with this error while the module is being unloaded. */
	if (error == EPROTONOSUPPORT)
		return false;
	if (error == EPERM)
		set_error(client->messages,
			  "%s needs root (CAP_SYS_ADMIN on the host); run it with sudo", what);
	else if (error && error != ENOENT && error != ENODEV)
		set_error(client->messages, "the module refused %s: %s", what,
			  client->link.message);
	return error != ENOENT && !client->messages->error;
}

bool client_call(struct client *client, struct nl_msg *request, reply_fn *on_reply, void *data,
		 const char *what)
{
	return client_check_call(client, link_call(&client->link, request, on_reply, data), what);
}

/* A module that has refused is not asked again. */
void client_hold_fsync(struct client *client)
{
	struct link *link = &client->link;
	int error;

	if (!client->query->fsync || client->fsync_refused_by == link->family)
		return;
	error = link_call(link, link_request(link, IOLAT_CMD_FSYNC_HOLD, 0), NULL, NULL);
	if (!error || error == ENOENT || lacks_memory(error) || client->messages->error)
		return;
	client->fsync_refused_by = link->family;
	/* Without root, a report shows what others have had timed, or itself says that there is none. */
	if (client->query->fsync == FSYNC_ASKED_FOR && (error != EPERM || client->query->archival))
		add_notice(client->messages, "cannot switch the timing of fsync on: %s",
			   error == EPERM ? "that needs root" : link->message);
}

static const char reading_counters[] = "reading the counters";

struct device_call {
	struct client *client;
	struct device_decoder decoder;
};

static void on_module(struct nlmsghdr *reply, void *data)
{
	struct client *client = data;

	client_check_reply(client, decode_module(reply, &client->module));
}

static void on_device(struct nlmsghdr *reply, void *data)
{
	struct device_call *call = data;

	if (!call->client->messages->error)
		client_check_reply(call->client, decode_device(reply, &call->decoder));
}

static bool dump_devices(struct client *client, struct reading *reading)
{
	struct device_call call = { client, { reading, client->query->sums_only } };

	return client_call(client, link_request(&client->link, IOLAT_CMD_DEV_GET, NLM_F_DUMP),
			   on_device, &call, reading_counters);
}

/*
 * The reply for one device can need over 100 KB in one piece, which fragmented memory does not
 * have. A dump comes in small pieces, at the cost of reading every device.
 */
static bool dump_targets(struct client *client, struct reading *reading)
{
	size_t kept = 0;
	bool loaded;

	reading_free(reading);
	loaded = dump_devices(client, reading);
	for (size_t i = 0; i < reading->nr_devices; i++) {
		if (client_selects(client, reading->devices[i].disk.name))
			reading->devices[kept++] = reading->devices[i];
		else
			device_free(&reading->devices[i]);
	}
	reading->nr_devices = kept;
	return loaded;
}

static bool get_devices(struct client *client, struct reading *reading)
{
	struct device_call call = { client, { reading, client->query->sums_only } };
	struct link *link = &client->link;

	if (!client->nr_targets || client->query->whole_stack)
		return dump_devices(client, reading);

	for (size_t i = 0; i < client->nr_targets; i++) {
		const char *disk = client->targets[i].found.disk;
		int error;

		if (!disk)
			continue;
		error = link_call(link, link_device_request(link, IOLAT_CMD_DEV_GET, 0, disk),
				  on_device, &call);
		if (lacks_memory(error))
			return dump_targets(client, reading);
		if (!client_check_call(client, error, reading_counters))
			return false;
	}
	return true;
}

/* This reads sysfs, which costs more than all the rest, so on a large host the disks take turns. */
static void describe(struct device *device, const struct device *earlier, bool its_turn)
{
	struct disk *disk = &device->disk;

	if (its_turn || !earlier || earlier->sample.generation != device->sample.generation ||
	    device->sample.span_ns < SETTLING_NS) {
		sysfs_describe(disk);
		return;
	}
	disk->label = xstrdup(earlier->disk.label);
	disk->wwid = xstrdup(earlier->disk.wwid);
	for (size_t i = 0; !earlier->has_paths && i < earlier->disk.nr_lower; i++)
		disk_add_lower(disk, earlier->disk.lower[i]);
}

struct reading client_read(struct client *client, const struct reading *before)
{
	struct reading reading = { .begin_ns = monotonic_ns() };

	client->loaded = link_find_module(&client->link);
	if (client->loaded)
		client_hold_fsync(client);
	client->loaded = client->loaded &&
			 client_call(client, link_request(&client->link, IOLAT_CMD_MODULE_GET, 0),
				     on_module, client, reading_counters) &&
			 get_devices(client, &reading);
	reading.end_ns = monotonic_ns();
	reading.time_ns = realtime_ns();
	reading.counting = client->loaded && client->module.enabled;

	reading_sort(&reading);
	client->turn = (client->turn + 1) % (reading.nr_devices / DESCRIBED_AT_ONCE + 1);
	for (size_t i = 0; i < reading.nr_devices; i++) {
		struct device *device = &reading.devices[i];
		const struct device *earlier = reading_find(before, device->disk.name);

		describe(device, earlier, i / DESCRIBED_AT_ONCE == client->turn);
	}
	for (size_t i = 0; i < reading.nr_devices; i++) {
		const struct device *device = &reading.devices[i];
		struct device *head = device->head ? reading_find(&reading, device->head) : NULL;

		if (head) {
			disk_add_lower(&head->disk, device->disk.name);
			head->has_paths = true;
		}
	}
	return reading;
}
