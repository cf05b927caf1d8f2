// SPDX-License-Identifier: GPL-2.0
#include "model/who_set.h"
#include "source/blocked.h"
#include "source/census.h"
#include "source/full.h"
#include "source/host.h"
#include "source/installation.h"
#include "source/kernel_log.h"
#include "source/leases.h"
#include "source/runtimes.h"
#include "source/sysfs.h"
#include "source/titles.h"

struct full {
	struct live live;
	struct census *census; /* NULL unless the query needs it */
	struct host_reader *host; /* likewise */
	struct blocked_sampler *blocked; /* likewise, or if it lacks the privilege */
	struct kernel_log *log; /* NULL unless the query is archival */
	struct who_set waits; /* of cgroups, until an interval has their other counts */
};

#define full_of(live) ((struct full *)(live))

static int compare_wwids(const void *left, const void *right)
{
	return strcmp((*(struct device *const *)left)->disk.wwid,
		      (*(struct device *const *)right)->disk.wwid);
}

/* An NVMe path's WWID counts as shared. Its namespace's does not, so it survives path changes. */
static void find_shared_wwids(struct reading *reading)
{
	__autofree struct device **all = NULL;
	size_t count = 0;

	for (size_t i = 0; i < reading->nr_devices; i++) {
		struct device *device = &reading->devices[i];

		device->disk.shares_wwid = device->head;
		if (device->disk.wwid && !device->head)
			*APPEND(all, count) = device;
	}
	if (all)
		qsort(all, count, sizeof(struct device *), compare_wwids);
	for (size_t i = 1; i < count; i++)
		if (!compare_wwids(&all[i - 1], &all[i]))
			all[i - 1]->disk.shares_wwid = all[i]->disk.shares_wwid = true;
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
					  sysfs_busy_ms(device->disk.name);
	}
}

static void start_facts(struct full *full)
{
	const struct source *source = &full->live.source;

	runtimes_watch();
	full->live.mounts_are_fed = runtimes_watch_mounts();
	full->log = must(malloc(sizeof(*full->log)));
	if (!kernel_log_open(full->log, "/dev/kmsg", source->query.no_files) && source->privileged)
		add_notice(
			source->messages,
			"the kernel's messages are left out: /dev/kmsg: %s; that needs CAP_SYSLOG",
			strerror(errno));
}

/* The recorder locks its memory before this. With the threads' stacks, that could pass its limit. */
static void start_readers(struct live *live)
{
	const struct source *source = &live->source;
	struct full *full = full_of(live);
	bool counts = source->query.who || source->query.archival;
	bool samples = source->query.blocked || source->query.archival;
	struct titles *titles = counts || samples ? titles_open("/proc") : NULL;

	if (source->query.host || source->query.archival) {
		full->host = must(malloc(sizeof(*full->host)));
		host_open(full->host, "/", source->messages);
	}
	if (source->query.archival)
		start_facts(full);
	if (counts)
		full->census = census_start(titles, source->messages);
	if (samples)
		full->blocked = blocked_start(!source->query.no_files, titles, source->messages);
	titles_close(titles);
	if (source->query.blocked && !full->blocked)
		set_error(source->messages, "sampling blocked tasks needs " BLOCKED_NEEDS);
}

/* The disks have been sampled by now, and the wait for the census ends well before the next tick. */
static void add_to_interval(struct live *live, struct reading *before, struct interval *interval)
{
	uint64_t patience_ns =
		MIN(live->stopping ? UINT64_MAX : live->pace.step_ns / 2, NSEC_PER_SEC);
	struct full *full = full_of(live);

	leases_subtract(live, before, interval, &full->waits);
	if (full->host)
		host_read(full->host, interval);
	/* A disk that has just died is only in the earlier reading. */
	if (full->log)
		kernel_log_read(full->log, before, interval, &live->catalog.facts[FACT_MESSAGE],
				live->source.messages);
	if (full->census)
		census_take(full->census, interval, patience_ns, live->stopping);
	if (live->source.privileged)
		waiters_add(&full->waits, interval);
	else if (live->source.query.archival && interval->who.nr_covers)
		who_add_cover(&interval->who, &(struct who_cover){ .lacks = BIT(LACKS_WAITS) });
	if (full->blocked)
		blocked_take(full->blocked, interval);
}

static void close_readers(struct live *live)
{
	struct full *full = full_of(live);

	who_set_free(&full->waits);
	census_stop(full->census);
	blocked_stop(full->blocked);
	if (full->host)
		host_close(full->host);
	free(full->host);
	if (full->log)
		kernel_log_close(full->log);
	free(full->log);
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
	module_file_free(&file);
}

struct source *full_open(const struct query *query, struct messages *messages)
{
	static const struct live_extension extension = {
		sizeof(struct full), describe,	      leases_read,
		start_readers,	     add_to_interval, close_readers,
	};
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
