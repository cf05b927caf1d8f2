// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <sys/utsname.h>

#include "source/live.h"

/* Nothing looks further back into a live source than "iolat why", which watches for 15 minutes. */
#define FACTS_KEPT_NS (20 * NSEC_PER_MINUTE)

static int compare_descriptions(const void *left, const void *right)
{
	const struct disk *a = left, *b = right;
	int order = strcmp(a->name, b->name) ?: strcmp(a->label, b->label);

	order = order ?: strcmp(a->wwid ?: "", b->wwid ?: "");
	order = order ?: COMPARE(a->shares_wwid, b->shares_wwid);
	order = order ?: COMPARE(a->devt, b->devt);
	order = order ?: COMPARE(a->phases, b->phases);
	order = order ?: COMPARE(a->breakdowns, b->breakdowns);
	order = order ?: COMPARE(a->stuck_threshold_ns, b->stuck_threshold_ns);
	for_each_op(op, ALL_OPS)
		order = order ?: COMPARE(a->threshold_ns[op], b->threshold_ns[op]);
	order = order ?: COMPARE(a->nr_lower, b->nr_lower);
	for (size_t i = 0; !order && i < a->nr_lower; i++)
		order = strcmp(a->lower[i], b->lower[i]);
	return order;
}

/* The catalog's entry that equals @wanted, which is added if there is none. */
static const struct disk *catalog_entry(struct live *live, const struct disk *wanted)
{
	const struct query *query = &live->source.query;
	struct disk **found = tfind(wanted, &live->known, compare_descriptions), *disk;
	struct utsname system;

	if (found)
		return *found;

	uname(&system);
	disk = catalog_add(&live->catalog);
	*disk = *wanted;
	disk->index = live->catalog.count - 1;
	disk->name = xstrdup(wanted->name);
	disk->label = xstrdup(wanted->label);
	disk->wwid = xstrdup(wanted->wwid);
	disk->host = xstrdup(system.nodename);
	disk->facts = live->catalog.facts;
	disk->lower = NULL;
	disk->nr_lower = 0;
	for (size_t i = 0; i < wanted->nr_lower; i++)
		disk_add_lower(disk, wanted->lower[i]);
	if (query->identity && (query->whole_stack || source_selects(&live->source, disk)))
		disk->identity = sysfs_identity(disk->name, query->ask_disks);
	must(tsearch(disk, &live->known, compare_descriptions));
	return disk;
}

static void confirm_mounts(struct live *live, uint64_t before_ns)
{
	struct facts *facts = &live->catalog.facts[FACT_MOUNT];
	uint64_t now_ns = live->reading.time_ns;

	/* A report of stuck I/O must not wait for btrfs, and does without the mounts instead. */
	if (!live->mounts_are_fed &&
	    !(reading_has_stuck(&live->reading) && any_path_matches("/sys/fs/btrfs/*/devices")))
		host_mounts_update(&live->mountinfo, &live->mounts);
	if (live->mounts.count)
		facts_confirm(facts, NULL, "", before_ns, now_ns);
	for_each_item(mount, live->mounts.list, live->mounts.count) {
		const struct device *device =
			mount->disk ? reading_find(&live->reading, mount->disk) : NULL;

		if (device)
			facts_confirm(facts, device->sample.disk, mount->point, before_ns, now_ns);
	}
	/* A fact that lies ahead, since the clock was set back, must not seem to go on holding. */
	for_each_item(all, live->catalog.facts, NR_FACT_KINDS)
		facts_keep(all, now_ns - MIN(now_ns, FACTS_KEPT_NS), now_ns + CLOCK_SLACK_NS);
}

static void read_counters(struct live *live, const struct reading *before)
{
	struct reading *reading = &live->reading;

	*reading = client_read(live, before);
	if (live->extension)
		live->extension->describe(live, before);
	for (size_t i = 0; i < reading->nr_devices; i++) {
		struct device *device = &reading->devices[i];

		device->sample.disk = catalog_entry(live, &device->disk);
		device->selected = source_selects(&live->source, &device->disk);
	}
	if (live->source.query.mounts)
		confirm_mounts(live, before->time_ns);
}

void sampler_read_first(struct live *live)
{
	reading_free(&live->reading);
	read_counters(live, &(struct reading){});
}

void sampler_read_rows(struct live *live)
{
	struct reading *reading = &live->reading;

	for (size_t i = 0; i < reading->nr_devices; i++) {
		const struct device *device = &reading->devices[i];

		for_each_breakdown(by, device_breakdowns(device) & live->source.query.breakdowns)
			read_breakdown(live, device->sample.disk, by);
	}
	if (live->extension)
		live->extension->lease(live);
}

void sampler_add_rows(struct live *live, const struct rows *rows, struct interval *interval)
{
	for (size_t i = 0; i < rows->count; i++) {
		const struct breakdown_row *row = &rows->rows[i];
		struct sample *sample = interval_sample(interval, row->disk);
		struct breakdown_row *copy = rows_append_copy(&sample->rows, row);

		free(copy->title);
		copy->title = row_title(row, live->source.messages);
		copy->disk = NULL;
		op_keep(&copy->stats, sample->figures);
	}
}

bool sampler_total(struct source *source, struct interval *interval)
{
	struct live *live = live_of(source);
	const struct reading *reading = &live->reading;

	*interval = (struct interval){ reading->time_ns, reading->time_ns,
				       .kind = INTERVAL_CUMULATIVE,
				       .uncounted = !reading->counting };
	reading_subtract(reading, NULL, interval);
	sampler_add_rows(live, &reading->rows, interval);
	return true;
}

/* An interval starts where the last one ended, unless the wall clock has been set meanwhile. */
static void place_interval(struct live *live, const struct reading *before,
			   struct interval *interval)
{
	const struct reading *now = &live->reading;
	uint64_t span_ns = MAX(now->end_ns - before->end_ns, 1);
	int64_t step_ns = (int64_t)(now->time_ns - before->time_ns - span_ns);

	interval->span_ns = span_ns;
	interval->start_ns = live->end_ns ?: before->time_ns;
	if ((uint64_t)llabs(step_ns) > CLOCK_SLACK_NS) {
		interval->clock_step_ns = step_ns;
		interval->start_ns = now->time_ns > span_ns ? now->time_ns - span_ns : 1;
	}
	interval->end_ns = MAX(now->time_ns, interval->start_ns + (span_ns + 1) / 2);
	live->end_ns = interval->uncounted ? 0 : interval->end_ns;
}

static void notice_lost_disks(const struct live *live, const struct reading *before)
{
	for (size_t i = 0; live->source.module_version && i < before->nr_devices; i++) {
		const struct disk *disk = &before->devices[i].disk;

		if (before->devices[i].selected && !reading_find(&live->reading, disk->name))
			add_notice(live->source.messages,
				   "%s is gone, and with it its I/O of the last interval",
				   disk->label);
	}
}

void sampler_next(struct live *live, struct interval *interval)
{
	struct messages *messages = live->source.messages;
	struct reading before = live->reading;
	bool lacked_memory = live->no_memory;

	*interval = (struct interval){ .kind = INTERVAL_LATEST, .uncounted = true };
	live->no_memory = false;
	client_resolve(live);
	read_counters(live, &before);
	sampler_read_rows(live);
	if (live->no_memory && !lacked_memory)
		add_notice(messages,
			   "the kernel is out of memory; this interval lasts until it can answer");
	if (live->no_memory || messages->error) {
		reading_free(&live->reading);
		live->reading = before;
		return;
	}

	notice_lost_disks(live, &before);
	interval->uncounted = !live->source.module_version ||
			      !(live->reading.counting || before.counting);
	place_interval(live, &before, interval);
	reading_subtract(&live->reading, &before, interval);
	if (live->extension)
		live->extension->add(live, &before, interval);
	reading_free(&before);
}
