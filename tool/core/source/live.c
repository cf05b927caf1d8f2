// SPDX-License-Identifier: GPL-2.0
#include <search.h>

#include "base/tick.h"
#include "model/shortfall.h"
#include "source/live.h"

struct source *(*open_source)(const struct query *query, struct messages *messages);

static void warn_of_module(const struct live *live)
{
	struct messages *messages = live->source.messages;

	if (!live->source.module_version) {
		add_notice(messages,
			   "the iolat module has been unloaded; waiting for it to return");
		return;
	}
	if (!live->module.enabled)
		add_notice(messages, SWITCHED_OFF "; turn it on with '" SWITCH_ON "'");
	if (live->module.untracked)
		add_notice(messages, UNTRACKED, live->module.untracked);
}

/* Returns whether any selected disk falls short in that way. */
static bool warn_of_disks(struct live *live, enum shortfall_kind kind)
{
	__autofree char *names = NULL, *text = NULL;
	size_t count = 0;

	for_each_item(device, live->reading.devices, live->reading.nr_devices)
		if (device->selected && falls_short(&device->disk, &device->sample, kind) &&
		    !count++)
			names = xstrdup(device->disk.label);
	if (!count)
		return false;
	if (count > 1)
		text_append(&names, " and others");
	text = shortfall_text(kind, names);
	add_notice(live->source.messages, "%s", text);
	return true;
}

static void warn_of_sharing(struct live *live)
{
	if (!live->warned_of_sharing && live->source.query.warnings >= WARN_MODULE)
		live->warned_of_sharing = warn_of_disks(live, SHORT_SHARED);
}

static uint64_t live_start(struct source *source, const struct pace *pace)
{
	struct live *live = live_of(source);

	live->pace = *pace;
	live->pace.step_ns = pace->step_ns ?: NSEC_PER_SEC;
	if (live->extension)
		live->extension->start(live);
	return live->pace.step_ns;
}

static bool live_wait(struct source *source)
{
	struct live *live = live_of(source);

	live->stopping = !live->pace.total_first &&
			 !sleep_until_tick(live->origin_ns, live->pace.step_ns);
	return !live->stopping;
}

static bool live_next(struct source *source, struct interval *interval)
{
	struct live *live = live_of(source);
	struct module_state was = live->module;
	const char *version = source->module_version;

	if (live->pace.total_first) {
		live->pace.total_first = false;
		return sampler_total(source, interval);
	}
	sampler_next(live, interval);
	if (source->messages->error)
		return false;
	if (!version != !source->module_version || live->module.enabled != was.enabled ||
	    live->module.untracked != was.untracked)
		warn_of_module(live);
	warn_of_sharing(live);
	return true;
}

static bool live_selects(const struct source *source, const struct disk *disk)
{
	return client_selects(live_of(source), disk->name);
}

/* A request with no op sets the threshold of every op that the module has. */
static int send_change(struct link *link, const char *disk, const struct change *change,
		       enum iolat_op op)
{
	int command = change->what == CHANGE_RESET ? IOLAT_CMD_DEV_RESET : IOLAT_CMD_DEV_SET;
	struct nl_msg *request = link_request(link, command, 0, disk);

	if (op < IOLAT_NR_ALL_OPS)
		must_put(nla_put_u32(request, IOLAT_A_DEV_OP, op));
	if (change->what == CHANGE_ENABLED)
		must_put(nla_put_u8(request, IOLAT_A_DEV_ENABLED, change->value));
	else if (change->what == CHANGE_THRESHOLD)
		must_put(nla_put_u64(request, IOLAT_A_DEV_THRESHOLD_NS, change->value));
	else if (change->what == CHANGE_STUCK_THRESHOLD)
		must_put(nla_put_u64(request, IOLAT_A_DEV_STUCK_THRESHOLD_NS, change->value));
	return link_call(link, request);
}

static void live_change(struct source *source, const struct change *change)
{
	struct live *live = live_of(source);
	struct link *link = &live->link;
	unsigned int ops = change->ops == ALL_OPS ? 0 : change->ops;

	for_each_item(device, live->reading.devices, live->reading.nr_devices) {
		int error = ops ? 0 :
				  send_change(link, device->disk.name, change, IOLAT_NR_ALL_OPS);

		for_each_op(op, ops)
			error = error ?: send_change(link, device->disk.name, change, op);
		if (error == EPERM)
			client_check_call(live, error, change->verb);
		if (source->messages->error)
			return;
		if (error && (error != ENODEV || source->named)) {
			add_notice(source->messages, "%s: %s", device->disk.label, link->message);
			source->incomplete = true;
		}
	}
}

static void keep(void *disk)
{
}

static void live_close(struct source *source)
{
	struct live *live = live_of(source);

	slow_free(live);
	reading_free(&live->reading);
	tdestroy(live->known, keep);
	catalog_free(&live->catalog);
	mount_table_free(&live->mounts);
	if (live->mountinfo)
		fclose(live->mountinfo);
	for (int i = 0; i < source->query.nr_names; i++)
		free(live->targets[i].disk);
	free(live->targets);
	link_close(&live->link);
	free(live);
}

static const struct source_ops live_ops = {
	.total = sampler_total,
	.start = live_start,
	.next = live_next,
	.selects = live_selects,
	.outliers = slow_outliers,
	.close = live_close,
	.wait = live_wait,
	.wait_for_outliers = slow_wait,
	.stuck = slow_stuck,
	.change = live_change,
};

/* Say of each name that stands for only a part of a disk that the whole disk is shown. */
static void explain_targets(const struct live *live)
{
	struct messages *messages = live->source.messages;

	for (int i = 0; i < live->source.query.nr_names; i++) {
		const char *name = live->source.query.names[i], *disk = live->targets[i].disk;

		if (disk && live->targets[i].kind == NAME_PARTITION)
			add_notice(messages, "%s is a partition; using its whole disk, %s", name,
				   disk);
		if (disk && live->targets[i].kind == NAME_FILE)
			add_notice(messages, "%s is on %s; using that whole disk", name, disk);
	}
}

/* Every name that is not that of a tracked disk is reported, and the last is the error. */
static void check_targets(struct live *live)
{
	struct source *source = &live->source;
	struct messages *messages = source->messages;

	for (int i = 0; i < source->query.nr_names; i++) {
		const char *name = source->query.names[i], *disk = live->targets[i].disk;

		if (disk && reading_find(&live->reading, disk))
			continue;
		if (disk)
			add_notice(messages,
				   "%s is not tracked; 'iolat list' shows the devices that are",
				   disk);
		else
			add_notice(messages, "%s: %s", name, live->targets[i].why);
		source->incomplete = true;
	}
	if (source->incomplete && !source->query.tolerant)
		messages->error = messages->notices[--messages->nr_notices];
}

/* Say why the rows that were asked for will be missing, or will tell less than they could. */
static void check_breakdowns(const struct live *live)
{
	const struct query *query = &live->source.query;
	const struct reading *reading = &live->reading;
	struct messages *messages = live->source.messages;
	unsigned int on = query->lease ? query->breakdowns : 0;

	for (size_t i = 0; i < reading->nr_devices; i++)
		on |= device_breakdowns(&reading->devices[i]) & query->breakdowns;
	for_each_breakdown(by, query->breakdowns & ~on)
		add_notice(
			messages,
			"no device keeps a breakdown by %s; write 1 to /sys/block/DISK/iolat/by_%s",
			breakdown_table[by].name, breakdown_table[by].name);
	if (on & BIT(IOLAT_BY_CGROUP) && cgroup_check_hierarchy(messages) && query->lease)
		cgroup_check_controller("/", messages);
}

static bool take_first_reading(struct live *live)
{
	struct source *source = &live->source;
	struct query *query = &source->query;

	client_resolve(live);
	explain_targets(live);
	sampler_read_first(live);
	if (source->messages->error)
		return false;
	if (!source->module_version)
		return query->tolerant || set_error(source->messages, LOAD_IT);
	check_targets(live);
	if (source->messages->error)
		return false;
	if (query->warnings >= WARN_MODULE) {
		warn_of_module(live);
		for (enum shortfall_kind kind = NR_SHORTFALL_TOPICS; kind < NR_SHORTFALLS; kind++)
			warn_of_disks(live, kind);
	}
	if (query->warnings >= WARN_DISKS)
		warn_of_disks(live, SHORT_DISABLED);
	warn_of_sharing(live);

	source->privileged = query->archival && may_see_ios(&live->link);
	for_each_breakdown(by, query->archival && !source->privileged ? ALL_BREAKDOWNS : 0)
		if (breakdown_table[by].privileged)
			query->breakdowns &= ~BIT(by);
	sampler_read_rows(live);
	/* Taking the leases can be slow, and the first interval must not include that time. */
	if (query->lease) {
		sampler_read_first(live);
		sampler_read_rows(live);
	}
	if (!query->archival && !source->messages->error)
		check_breakdowns(live);
	return !source->messages->error;
}

struct source *live_open(const struct query *query, struct messages *messages,
			 const struct live_extension *extension)
{
	struct live *live = must(calloc(1, sizeof(*live)));

	live->extension = extension;
	live->source = (struct source){
		&live_ops,	  *query, messages, &live->catalog, .named = query->nr_names,
		.can_lease = true
	};
	live->targets = must(calloc(query->nr_names + 1, sizeof(*live->targets)));
	if (!link_open(&live->link, messages) || !take_first_reading(live)) {
		live_close(&live->source);
		return NULL;
	}
	live->origin_ns = live->reading.begin_ns;
	return &live->source;
}
