// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>

#include "cmd/recorder.h"
#include "model/merge.h"
#include "model/who_set.h"
#include "source/sysfs.h"

struct query recorder_query(struct query query)
{
	query.identity = true;
	query.mounts = true;
	query.busy_time = true;
	query.breakdowns = NAMED_BREAKDOWNS;
	query.fsync = query.fsync ?: FSYNC_IF_POSSIBLE;
	query.rings = ALL_RINGS;
	query.warnings = WARN_DISKS;
	query.patient = true;
	query.archival = true;
	return query;
}

static void skip_ios(struct io_list *list, void *data)
{
}

void recorder_start(struct recorder *recorder, struct input *input, const char *path,
		    uint64_t keep_ns)
{
	struct source *source = input->source;
	struct utsname system;

	if (!source->privileged)
		note("recording without single outliers and the latency of cgroups, which need root");
	/* The outliers from before the first interval are not part of the recording. */
	source->ops->outliers(source, skip_ios, NULL);
	input_unlock(input);

	uname(&system);
	*recorder = (struct recorder){ source,
				       .boot = sysfs_read("/proc/sys/kernel/random", "boot_id"),
				       .kernel = xstrdup(system.release) };
	writer_open(&recorder->writer, path, keep_ns);
	queue_start(&recorder->queue, &recorder->writer);
}

static void add_ios(struct io_list *list, void *data)
{
	struct recorder *recorder = data;

	for (size_t i = 0; i < list->count; i++) {
		const struct entry *entry = selection_find(&recorder->disks, list->ios[i].disk);
		struct io io = list->ios[i];

		if (recorder->source->query.no_files)
			io.file = NULL;
		if (entry)
			batch_add_io(&recorder->batch, entry->disk, &io);
	}
}

static void add_interval(struct recorder *recorder, const struct interval *interval)
{
	struct source *source = recorder->source;
	struct batch *batch = &recorder->batch;

	if (interval->uncounted)
		return;
	*batch = batch_of(interval, source->catalog, recorder->disks_sent);
	recorder->disks_sent = source->catalog->count;
	batch->origin = (struct origin){ recorder->boot, recorder->kernel };
	snprintf(batch->origin.module, sizeof(batch->origin.module), "%s", source->module_version);

	who_say_lacks(&interval->who, &recorder->lacks_said, source->messages);

	recorder->disks = selection_of(interval, source);
	source->ops->outliers(source, add_ios, recorder);
	selection_free(&recorder->disks);
	queue_put(&recorder->queue, batch);
}

/* If not, take no reading now. That makes the next interval longer, and loses no count. */
static bool has_room(struct recorder *recorder)
{
	bool full = queue_is_full(&recorder->queue);

	if (full && !recorder->held_up)
		note("the recording's disk is far behind; this interval lasts until it has caught up");
	recorder->held_up = full;
	return !full;
}

void take_intervals(struct input *input, uint64_t count, struct recorder *recorder,
		    struct interval *total)
{
	struct source *source = input->source;
	struct interval interval;

	for (bool going = true; going && count; count--) {
		going = source->ops->wait(source);
		if (recorder && !has_room(recorder) && going && count > 1)
			continue;
		if (!source->ops->next(source, &interval))
			return;
		if (recorder)
			add_interval(recorder, &interval);
		if (total)
			interval_extend(total, &interval);
		interval_free(&interval);
		/* An error ends the program, so it waits until the queue has been written. */
		if (input->messages.error)
			return;
		input_unlock(input);
	}
}

void recorder_finish(struct recorder *recorder)
{
	queue_finish(&recorder->queue);
	writer_close(&recorder->writer);
	free(recorder->boot);
	free(recorder->kernel);
}
