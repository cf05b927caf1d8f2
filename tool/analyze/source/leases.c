// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "source/leases.h"

/*
 * Keep a breakdown on until the source closes, and read it. Returns 0 or the errno of the lease,
 * which is ERANGE from a module that has no such breakdown.
 */
static int lease_and_read(struct live *live, const struct disk *disk, enum iolat_by by)
{
	struct link *link = &live->client.link;
	int error = 0;

	/* A persistent breakdown needs no lease, and so no root. */
	if (!(disk->breakdowns & BIT(by)))
		error = link_call(link,
				  breakdown_request(link, IOLAT_CMD_BREAKDOWN_HOLD, 0, disk, by),
				  NULL, NULL);
	if (!error)
		read_breakdown(&live->client, disk, by, &live->reading.rows);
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

	for (size_t i = 0; query->breakdowns && i < reading->nr_devices; i++) {
		struct device *device = &reading->devices[i];
		const struct disk *disk = device->sample.disk;
		bool leased = device->leased && !(query->lease == LEASE_BOTTOM && disk->nr_lower);

		if (device->sample.off)
			continue;
		for_each_breakdown(by, leased ? query->breakdowns & ~device_breakdowns(device) : 0)
			client_check_call(&live->client, lease_and_read(live, disk, by),
					  "this breakdown");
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
static void add_baselines(const struct rows *now, struct reading *before)
{
	uint64_t since_ns = monotonic_ns() - before->begin_ns;
	size_t nr_read = before->rows.count;
	bool unread = false;

	for (size_t i = 0; i < now->count; i++) {
		const struct breakdown_row *row = &now->rows[i];

		if (!i || row->generation != row[-1].generation) {
			unread = row->age_ns > since_ns;
			for (size_t n = 0; unread && n < nr_read; n++)
				unread = before->rows.rows[n].generation != row->generation;
		}
		if (unread)
			rows_append_copy(&before->rows, row);
	}
}

void leases_subtract(struct live *live, struct reading *before, struct interval *interval,
		     struct who_set *waits)
{
	struct rows rows;

	add_baselines(&live->reading.rows, before);
	rows = rows_delta(&before->rows, &live->reading.rows);
	sampler_add_rows(live, &rows, interval);
	rows_free(&rows);

	for (size_t i = 0; live->source.privileged && i < interval->nr_samples; i++) {
		struct sample *sample = &interval->samples[i];
		const struct device *then = reading_find(before, sample->disk->name);
		const struct device *now = reading_find(&live->reading, sample->disk->name);

		if (now && now->selected)
			waiters_take(waits, sample, then && then->has_waiters && now->has_waiters);
	}
}
