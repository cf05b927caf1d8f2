// SPDX-License-Identifier: GPL-2.0
/*
 * Switching breakdowns on while a live source is open, and their changes over an interval. From the
 * breakdown by waiter, a recorder takes the time that each cgroup lost to waits.
 */
#include "model/merge.h"
#include "source/full.h"

/* The waits of cgroups, until an interval has their other counts. */
static struct reader waiters = { PTHREAD_MUTEX_INITIALIZER };

/* Has any I/O of the sample waited? Until one has, the table is not worth its memory. */
static bool waiters_exist(const struct sample *sample)
{
	for_each_op(op, BLOCK_OPS)
		if (sample->op[op].time[IOLAT_PHASE_ADMIT].sum_ns)
			return true;
	return false;
}

/*
 * Keep a breakdown on until the source closes, and read it. Returns 0 or the errno of the lease,
 * which is ERANGE from a module that has no such breakdown.
 */
static int lease_and_read(struct live *live, const struct disk *disk, enum iolat_by by)
{
	struct link *link = &live->link;
	int error = 0;

	/* A persistent breakdown needs no lease, and so no root. */
	if (!(disk->breakdowns & BIT(by)))
		error = link_call(link,
				  breakdown_request(link, IOLAT_CMD_BREAKDOWN_HOLD, 0, disk, by));
	if (!error)
		read_breakdown(live, disk, by);
	return error;
}

static void mark_leased(const struct reading *reading, struct device *device, bool beneath_too)
{
	if (!device || device->leased)
		return;
	device->leased = true;
	for (size_t i = 0; beneath_too && i < device->disk.nr_lower; i++)
		mark_leased(reading, reading_find(reading, device->disk.lower[i]), true);
}

/* A breakdown makes each I/O cost more, so it is leased only where it will be shown. */
void leases_read(struct live *live)
{
	const struct query *query = &live->source.query;
	struct reading *reading = &live->reading;

	for (size_t i = 0; query->lease && i < reading->nr_devices; i++)
		if (reading->devices[i].selected)
			mark_leased(reading, &reading->devices[i], query->lease != LEASE_SELECTED);

	for_each_item(device, reading->devices, query->breakdowns ? reading->nr_devices : 0) {
		const struct disk *disk = device->sample.disk;
		bool leased = device->leased && !(query->lease == LEASE_BOTTOM && disk->nr_lower);

		if (device->sample.off)
			continue;
		for_each_breakdown(by, leased ? query->breakdowns & ~device_breakdowns(device) : 0)
			client_check_call(live, lease_and_read(live, disk, by), "this breakdown");
		/* A recorder goes on without a lease that is refused. */
		device->has_waiters = live->source.privileged && device->selected &&
				      waiters_exist(&device->sample) &&
				      !lease_and_read(live, disk, IOLAT_BY_WAITER);
	}
}

/*
 * A table that was not read last time may be much older than the interval, if another program
 * had leased it. Its first reading is then only the baseline for the next.
 */
static void drop_unread(struct rows *delta, const struct reading *before)
{
	__autofree uint64_t *tables = NULL;
	uint64_t since_ns = monotonic_ns() - before->begin_ns;
	size_t nr_tables = 0;

	for_each_item(row, before->rows.rows, before->rows.count)
		*SEARCH_OR_ADD(&row->generation, tables, nr_tables, compare_id) = row->generation;
	KEEP_IF(row, delta->rows, delta->count,
		row->age_ns <= since_ns || FIND_ID(row->generation, tables, nr_tables),
		row_free(row));
}

static void add_waits(const struct disk *disk, char *cgroup, const struct op_stats *stats)
{
	const struct waits *waits = &stats->waits;
	struct who who = { WHO_CGROUP_DISK, .disk = disk, .cgroup = cgroup,
			   .known = WHO_DISK_FIGURES };

	who.value[WHO_ADMIT_NS] = stats->time[IOLAT_PHASE_ADMIT].sum_ns;
	who.value[WHO_LIMITED_NS] = waits->limited_ns;
	who.value[WHO_LIMITED_COUNT] = waits->limited_count;
	if (who.value[WHO_ADMIT_NS] || waits->limited_count)
		who_add(&waiters.found, &who);
}

/*
 * Take the sample's rows by waiter out of it. Unless the table was on for the @whole interval, it
 * is not known who waited, and the disk's remainder gets all of the time.
 */
static void waiters_take(struct sample *sample, bool whole)
{
	struct rows *rows = &sample->rows;

	for_each_item(row, rows->rows, whole ? rows->count : 0)
		if (row->by == IOLAT_BY_WAITER)
			add_waits(sample->disk, row->kind == ROW_KEYED ? row->title : NULL,
				  &row->stats);
	for_each_op(op, whole ? 0 : BLOCK_OPS)
		add_waits(sample->disk, NULL, &sample->op[op]);
	KEEP_IF(row, rows->rows, rows->count, row->by != IOLAT_BY_WAITER, row_free(row));
}

void leases_subtract(struct live *live, struct reading *before, struct interval *interval)
{
	struct rows rows = rows_delta(&before->rows, &live->reading.rows);

	drop_unread(&rows, before);
	sampler_add_rows(live, &rows, interval);
	rows_free(&rows);

	for_each_item(sample, interval->samples,
		      live->source.privileged ? interval->nr_samples : 0) {
		const struct device *then = reading_find(before, sample->disk->name);
		const struct device *now = reading_find(&live->reading, sample->disk->name);

		if (now && now->selected)
			waiters_take(sample, then && then->has_waiters && now->has_waiters);
	}
}

void waiters_add(struct interval *interval)
{
	/* io.stat counts an I/O before it waits, so a cgroup can have waits and no I/O. */
	if (who_span_ns(&interval->who, WHO_CGROUP_DISK, NULL))
		reader_take(&waiters, interval);
	who_set_free(&waiters.found);

	for_each_item(who, interval->who.list, interval->who.count) {
		const struct sample *sample = interval_find_name(interval, who->disk);

		if (sample && sample->figures & HAS_WAITS)
			who->known |= BIT(WHO_ADMIT_NS);
		if (sample && sample->figures & HAS_LIMITS)
			who->known |= WHO_LIMIT_FIGURES;
	}
}
