// SPDX-License-Identifier: GPL-2.0
/* The calls that read the counters, and the disks that the user named. */
#include "source/live.h"

/* The names and the stacking of this many disks are read anew in each reading. */
#define DESCRIBED_AT_ONCE 128
/* A new device may still lack its name or its table for this long. */
#define SETTLING_NS (10 * NSEC_PER_SEC)

void client_resolve(struct live *live)
{
	for (int i = 0; i < live->source.query.nr_names; i++) {
		/* A mount point keeps its first disk. Once unmounted it would name its parent's. */
		if (live->targets[i].kind != NAME_FILE) {
			free(live->targets[i].disk);
			live->targets[i] = resolve_name(live->source.query.names[i]);
		}
	}
}

bool client_selects(const struct live *live, const char *disk)
{
	for (int i = 0; i < live->source.query.nr_names; i++)
		if (are_same(live->targets[i].disk, disk))
			return true;
	return !live->source.named;
}

bool client_check_reply(struct live *live, const char *why)
{
	return !why || set_error(live->source.messages, "cannot read the module's reply: %s", why);
}

static bool lacks_memory(int error)
{
	return error == ENOMEM || error == ENOBUFS;
}

bool client_check_call(struct live *live, int error, const char *what)
{
	struct messages *messages = live->source.messages;

	/* The first reading has no interval that could last longer. */
	if (live->source.query.patient && live->origin_ns && lacks_memory(error)) {
		live->no_memory = true;
		return true;
	}
	/* A dump fails with this error while the module is being unloaded. */
	if (error == EPROTONOSUPPORT)
		return false;
	if (error == EPERM)
		set_error(messages, "%s needs root (CAP_SYS_ADMIN on the host); run it with sudo",
			  what);
	else if (error && error != ENOENT && error != ENODEV)
		set_error(messages, "the module refused %s: %s", what, live->link.message);
	return error != ENOENT && !messages->error;
}

/* A module that has refused is not asked again. */
void client_hold_fsync(struct live *live)
{
	const struct query *query = &live->source.query;
	struct link *link = &live->link;
	int error;

	if (!query->fsync || live->fsync_refused_by == link->family)
		return;
	error = link_call(link, link_request(link, IOLAT_CMD_FSYNC_HOLD, 0, NULL));
	if (!error || error == ENOENT || lacks_memory(error) || link->messages->error)
		return;
	live->fsync_refused_by = link->family;
	/* Without root, a report shows what others have had timed, or itself says that there is none. */
	if (query->fsync == FSYNC_ASKED_FOR && (error != EPERM || query->archival))
		add_notice(link->messages, "cannot switch the timing of fsync on: %s",
			   error == EPERM ? "that needs root" : link->message);
}

/* With no @disk, this reads all, and keeps those that the query needs. Returns 0 or an errno. */
static int get_device(struct live *live, const char *disk, struct reading *reading)
{
	struct device_decoder decoder = { reading, live->source.query.sums_only };
	struct link *link = &live->link;

	for_each_reply(reply, link,
		       link_request(link, IOLAT_CMD_DEV_GET, disk ? 0 : NLM_F_DUMP, disk)) {
		if (!link->messages->error &&
		    client_check_reply(live, decode_device(reply, &decoder)) && !decoder.more &&
		    !live->source.query.whole_stack &&
		    !client_selects(live, reading->devices[reading->nr_devices - 1].disk.name))
			device_free(&reading->devices[--reading->nr_devices]);
	}
	return link->error;
}

/* Returns whether the module is still loaded. */
static bool get_counters(struct live *live, struct reading *reading)
{
	static const char what[] = "reading the counters";
	bool dump = !live->source.named || live->source.query.whole_stack;
	struct link *link = &live->link;

	client_hold_fsync(live);
	for_each_reply(reply, link, link_request(link, IOLAT_CMD_MODULE_GET, 0, NULL))
		client_check_reply(live, decode_module(reply, &live->module));
	if (!client_check_call(live, link->error, what))
		return false;
	for (int i = 0; !dump && i < live->source.query.nr_names; i++) {
		const char *disk = live->targets[i].disk;
		int error = disk ? get_device(live, disk, reading) : 0;

		/*
		 * The reply for one device can need over 100 KB in one piece, which fragmented
		 * memory does not have. A dump comes in small pieces, but reads every device.
		 */
		dump = lacks_memory(error);
		if (!dump && !client_check_call(live, error, what))
			return false;
	}
	return !dump || client_check_call(live, get_device(live, NULL, reading), what);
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

struct reading client_read(struct live *live, const struct reading *before)
{
	struct reading reading = { .begin_ns = monotonic_ns() };
	bool loaded = link_find_module(&live->link) && get_counters(live, &reading);

	reading.end_ns = monotonic_ns();
	reading.time_ns = realtime_ns();
	reading.counting = loaded && live->module.enabled;
	live->source.module_version = loaded ? live->module.version : NULL;
	live->source.untracked = live->module.untracked;

	reading_sort(&reading);
	live->turn = (live->turn + 1) % (reading.nr_devices / DESCRIBED_AT_ONCE + 1);
	for (size_t i = 0; i < reading.nr_devices; i++) {
		struct device *device = &reading.devices[i];
		const struct device *earlier = reading_find(before, device->disk.name);

		describe(device, earlier, i / DESCRIBED_AT_ONCE == live->turn);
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
