// SPDX-License-Identifier: GPL-2.0
/* Scanning every device for I/O in flight, and judging whether the result can be believed. */
#include "probe/held.h"
#include "probe/pending.h"

static void add_bio(struct iolat_pending *entry, const struct iolat_pending *copy, void *now)
{
	if (!iolat_pending_is_counted(copy))
		iolat_noted_in_flight(&copy->noted, *(u64 *)now, 0);
}

/*
 * A bio whose completion was missed looks like a bio that hangs. So the table is believed
 * for the drivers that are known to report completions, and for another once it has.
 */
static bool bios_can_be_trusted(struct iolat_dev *dev, bool timed)
{
	if (READ_ONCE(dev->loses_bios))
		return false;
	return dev->bio_driver != IOLAT_DRIVER_UNKNOWN || READ_ONCE(dev->was_timed) || timed;
}

/*
 * Plain mode knows no states, so only a completion shows that a device is running. A failed one does
 * not, since a suspended dm device fails readahead. The first I/Os of an op are in shared counters.
 */
static bool any_succeeded(struct iolat_counters *counters)
{
	s64 count = 0;
	int op, i;

	for (op = 0; op < IOLAT_NR_OPS; op++) {
		atomic64_t *sum = counters->op[op].shared.sum;

		for (i = IOLAT_SUM_SIZE; i < IOLAT_NR_SUMS; i++)
			count += atomic64_read(&sum[i]);
		count -= atomic64_read(&sum[IOLAT_SUM_ERRORS]);
	}
	return count > 0;
}

/* Judge what the table of pending.h has shown of a bio-based device, by its driver's own count. */
static void judge_bios(struct iolat_dev *dev)
{
	struct iolat_counters *counters = iolat_dev_get_counters(dev);
	bool timed = iolat_counters_any_timed(counters);
	bool running = iolat_is_plain() ? any_succeeded(counters) :
					  READ_ONCE(dev->state) == IOLAT_STATE_RUNNING;

	iolat_counters_put(counters);
	dev->scan.known = bios_can_be_trusted(dev, timed);
	/* The table also lacks the bios that were already in flight when counting began. */
	if (timed && !READ_ONCE(dev->lacks_bios))
		return;
	if (iolat_disk_in_flight(dev->disk) > dev->scan.count)
		WRITE_ONCE(dev->lacks_bios, true);
	else if (running)
		WRITE_ONCE(dev->lacks_bios, false);
	dev->scan.incomplete = READ_ONCE(dev->lacks_bios);
}

/* Scan what the device itself has, which leaves out the table of held.h. */
static void scan_device(struct iolat_dev *dev)
{
	iolat_scan_requests(dev);
	if (dev->kind == IOLAT_KIND_BIO && !queue_is_mq(dev->disk->queue))
		judge_bios(dev);
	else
		dev->scan.known = IOLAT_CAN_SCAN_REQUESTS;
	/* The remainder of any bio that has been found so far may be parked, with no entry. */
	if (READ_ONCE(dev->parks_pieces))
		atomic_add(dev->scan.count, &dev->parked);
}

static void conclude(struct iolat_dev *dev)
{
	struct iolat_inflight *scan = &dev->scan;
	bool live = iolat_dev_is_live(dev);
	int unseen = iolat_queue_parked_bios(dev->disk->queue);

	/*
	 * A bio that io.max holds now was either found in the table or has been parked since. Any
	 * other found no room, or was parked while no probe was watching.
	 */
	if (unseen > 0)
		unseen = max(unseen - atomic_read(&dev->parked), 0);
	scan->count += max(unseen, 0);
	scan->state = READ_ONCE(dev->state);
	/* A namespace holds its bios in a list until a path returns. Plain mode cannot tell when. */
	scan->incomplete |= unseen || scan->state == IOLAT_STATE_NO_PATH ||
			    (iolat_is_plain() && dev->kind == IOLAT_KIND_HEAD);

	scan->has_state = live && !iolat_is_plain();
	/* An incomplete scan can show that I/O is stuck, but not that none is. */
	scan->known &= live && (scan->stuck || !scan->incomplete);
	if (scan->state != IOLAT_STATE_RUNNING)
		scan->state_ns = ktime_get_ns() - dev->state_since_ns;
}

void iolat_scan(void)
{
	u64 now = ktime_get_ns();
	struct iolat_dev *dev;
	unsigned int id;

	if (!iolat_is_plain())
		iolat_states_update();
	iolat_for_each_locked_dev(dev, id)
		atomic_set(&dev->parked, 0);
	iolat_pending_scan(add_bio, &now);
	iolat_for_each_locked_dev(dev, id)
		scan_device(dev);
	if (iolat_held_in_use())
		iolat_held_scan();
	/* An NVMe namespace is complete only once all of its paths have been scanned. */
	iolat_for_each_locked_dev(dev, id)
		conclude(dev);
}
