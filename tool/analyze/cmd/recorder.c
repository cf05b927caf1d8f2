// SPDX-License-Identifier: GPL-2.0
/* Writing the intervals of a live source to a recording, for record and for run. */
#include <sys/utsname.h>

#include "cmd/analyzer.h"
#include "model/merge.h"
#include "model/who.h"
#include "source/machine.h"
#include "store/writer.h"

static struct {
	struct source *source; /* NULL if nothing is recorded */
	struct utsname system;
	char *boot;
	bool held_up;
	unsigned int lacks_said;
	struct selection disks; /* of the interval that is being recorded */
} recorder;

/* @batch is NULL for the outliers from before the first interval, which are not recorded. */
static void add_ios(struct io_list *list, void *batch)
{
	for (size_t i = 0; batch && i < list->count; i++) {
		const struct entry *entry = selection_find(&recorder.disks, list->ios[i].disk);
		struct io io = list->ios[i];

		if (recorder.source->query.no_files)
			io.file = NULL;
		if (entry)
			batch_add_io(batch, entry->disk, &io);
	}
}

void recorder_open(struct input *input, struct query query, struct operands names, const char *path,
		   uint64_t keep_ns)
{
	query.warnings = WARN_DISKS;
	query.patient = true;
	if (!path) {
		input_open(input, query, NULL, names);
		return;
	}
	query.identity = true;
	query.mounts = true;
	query.busy_time = true;
	query.breakdowns = NAMED_BREAKDOWNS;
	query.fsync = query.fsync ?: FSYNC_IF_POSSIBLE;
	query.rings = ALL_RINGS;
	query.archival = true;
	recorder.source = input_open(input, query, NULL, names);
	if (!recorder.source->privileged)
		note("recording without single outliers and the latency of cgroups, which need root");
	recorder.source->ops->outliers(recorder.source, add_ios, NULL);
	input_unlock(input);

	uname(&recorder.system);
	recorder.boot = sysfs_read("/proc/sys/kernel/random", "boot_id");
	queue_start(path, keep_ns);
}

static void add_interval(struct source *source, const struct interval *interval)
{
	struct batch batch = batch_of(interval, source->catalog);

	batch.origin = (struct origin){ recorder.boot, recorder.system.release };
	snprintf(batch.origin.module, sizeof(batch.origin.module), "%s", source->module_version);

	who_say_lacks(&interval->who, &recorder.lacks_said, source->messages);

	recorder.disks = selection_of(interval, source);
	source->ops->outliers(source, add_ios, &batch);
	selection_free(&recorder.disks);
	queue_put(&batch);
}

/* If not, take no reading now. That makes the next interval longer, and loses no count. */
static bool has_room(void)
{
	bool full = queue_is_full();

	if (full && !recorder.held_up)
		note("the recording's disk is far behind; this interval lasts until it has caught up");
	recorder.held_up = full;
	return !full;
}

void take_intervals(struct input *input, uint64_t count, struct interval *total)
{
	struct source *source = input->source;
	struct interval interval;

	for (bool going = true; going && count; count--) {
		going = source->ops->wait(source);
		if (recorder.source && !has_room() && going && count > 1)
			continue;
		if (!source->ops->next(source, &interval))
			return;
		if (recorder.source && !interval.uncounted)
			add_interval(source, &interval);
		if (total)
			interval_extend(total, &interval);
		interval_free(&interval);
		/* An error ends the program, so it waits until the queue has been written. */
		if (input->messages.error)
			return;
		input_unlock(input);
	}
}

void recorder_finish(void)
{
	if (!recorder.source)
		return;
	queue_finish();
	free(recorder.boot);
	memset(&recorder, 0, sizeof(recorder));
}
