// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "model/blocked.h"
#include "source/full.h"
#include "source/host.h"
#include "source/installation.h"
#include "source/processes.h"

#define STAT_IO_TICKS 10

/* A program has at most one source that reads this, so it lasts until the end. */
static struct kernel_log kernel_log;

static int compare_wwid(const void *wwid, const void *disk)
{
	return strcmp(wwid, (*(struct disk *const *)disk)->wwid);
}

/* An NVMe path's WWID counts as shared. Its namespace's does not, so it survives path changes. */
static void find_shared_wwids(struct reading *reading)
{
	__autofree struct disk **seen = NULL;
	size_t count = 0;

	for_each_item(device, reading->devices, reading->nr_devices) {
		struct disk *disk = &device->disk, **other;

		disk->shares_wwid = device->head;
		if (!disk->wwid || device->head)
			continue;
		other = SEARCH_OR_ADD(disk->wwid, seen, count, compare_wwid);
		if (*other)
			(*other)->shares_wwid = disk->shares_wwid = true;
		*other = disk;
	}
}

/* The disk's io_ticks: for how long it has had I/O in flight. The counter wraps. */
static uint32_t read_busy_ms(const char *disk)
{
	__autofree char *folder = sysfs_path(disk), *line = sysfs_read(folder, "stat");
	char *next = line;
	uint32_t value = 0;

	for (int field = 0; next && field < STAT_IO_TICKS; field++)
		value = strtoull(next, &next, 10);
	return value;
}

/* The kernel's busy time of a disk stands still while the disk has no I/O. */
static bool stayed_idle(const struct sample *now, const struct sample *before)
{
	bool idle = !now->off && now->generation == before->generation &&
		    inflight_is_sure(&now->inflight) && !now->inflight.count;

	for_each_op(op, BLOCK_OPS)
		idle &= op_completions(&now->op[op]) == op_completions(&before->op[op]);
	return idle;
}

static void describe(struct live *live, const struct reading *before)
{
	if (live->source.query.archival)
		find_shared_wwids(&live->reading);
	if (live->mounts_are_fed)
		runtimes_take_mounts(&live->mounts);
	for (size_t i = 0; live->source.query.busy_time && i < live->reading.nr_devices; i++) {
		struct device *device = &live->reading.devices[i];
		const struct device *earlier = reading_find(before, device->disk.name);

		device->busy_ms = earlier && stayed_idle(&device->sample, &earlier->sample) ?
					  earlier->busy_ms :
					  read_busy_ms(device->disk.name);
	}
}

static void start_facts(struct live *live)
{
	const struct source *source = &live->source;

	runtimes_watch();
	live->mounts_are_fed = runtimes_watch_mounts();
	if (!kernel_log_open(&kernel_log, "/dev/kmsg", source->query.no_files) &&
	    source->privileged)
		add_notice(
			source->messages,
			"the kernel's messages are left out: /dev/kmsg: %s; that needs CAP_SYSLOG",
			strerror(errno));
}

/* The recorder locks its memory before this. With the threads' stacks, that could pass its limit. */
static void start_readers(struct live *live)
{
	const struct query *query = &live->source.query;
	struct messages *messages = live->source.messages;
	int error = 0;

	if (proc_folder < 0)
		proc_folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (query->who || query->blocked || query->archival)
		titles_open();
	if (query->host || query->archival)
		host_open(messages);
	if (query->archival)
		start_facts(live);
	if (query->who || query->archival)
		error = census_start();
	if (!error && (query->blocked || query->archival))
		error = blocked_start(!query->no_files, messages);
	if (error && error != -EACCES)
		set_error(messages, "cannot start a thread: %s", strerror(-error));
	else if (error && query->blocked)
		set_error(messages, "sampling blocked tasks needs " BLOCKED_NEEDS);
}

/* The disks have been sampled by now, and the wait for the census ends well before the next tick. */
static void add_to_interval(struct live *live, struct reading *before, struct interval *interval)
{
	uint64_t patience_ns =
		MIN(live->stopping ? UINT64_MAX : live->pace.step_ns / 2, NSEC_PER_SEC);
	const struct query *query = &live->source.query;
	struct messages *messages = live->source.messages;

	leases_subtract(live, before, interval);
	if (query->host || query->archival) {
		host_read(interval);
		mapper_read(interval, messages);
	}
	/* A disk that has just died is only in the earlier reading. */
	if (query->archival)
		kernel_log_read(&kernel_log, before, interval, &live->catalog.facts[FACT_MESSAGE],
				messages);
	if (query->who || query->archival)
		reader_take(census_ask(patience_ns, live->stopping, messages), interval);
	if (live->source.privileged && interval->who.nr_covers)
		waiters_add(interval);
	else if (query->archival && interval->who.nr_covers)
		who_add_cover(&interval->who, &(struct who_cover){ .lacks = BIT(LACKS_WAITS) });
	if (query->blocked || query->archival)
		reader_take(&blocked_reader, interval);
}

/* Replace the error LOAD_IT with one that says why the module would not load. */
static void explain_absence(struct messages *messages)
{
	struct module_file file = module_file_read();
	struct verdicts verdicts = {};
	const struct verdict *worst;

	free(messages->error);
	messages->error = NULL;
	judge_build(&verdicts, &file);
	judge_signature(&verdicts, &file);
	worst = verdicts_worst(&verdicts);
	if (worst->status == VERDICT_PROBLEM)
		set_error(messages, NOT_LOADED ": %s; run '%s'", worst->summary, worst->command);
	else if (worst->status == VERDICT_OK)
		set_error(messages, LOAD_IT);
	else if (worst->command)
		set_error(messages, LOAD_IT "; %s; if loading fails, run '%s'", worst->summary,
			  worst->command);
	else
		set_error(messages, LOAD_IT "; %s", worst->summary);
	verdicts_free(&verdicts);
}

struct source *full_open(const struct query *query, struct messages *messages)
{
	static const struct live_extension extension = { describe, leases_read, start_readers,
							 add_to_interval };
	struct source *source;

	if (query->nr_files)
		return recorded_open(query, messages);
	if (query->containers)
		runtimes_watch();
	source = live_open(query, messages, &extension);
	if (!source && !strcmp(messages->error, LOAD_IT))
		explain_absence(messages);
	return source;
}
