// SPDX-License-Identifier: GPL-2.0
/*
 * I/O in flight. The I/O path keeps no count of it. When a reader asks, one work
 * item has the probes scan every device. Readers only wait for that work, briefly.
 * So however many readers there are and however slowly they run, they hold nothing
 * up, and cause at most ten scans a second.
 */
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "control/control.h"

#define FRESH_NS (100 * NSEC_PER_MSEC)
#define STALE_NS NSEC_PER_SEC
#define MAX_WAIT (HZ / 2)
/* A slow scan is followed by a rest this many times as long. */
#define REST_FACTOR 10

static void scan_all(struct work_struct *work);
static DECLARE_DELAYED_WORK(scan_work, scan_all);
static DECLARE_WAIT_QUEUE_HEAD(scan_done);
static unsigned long scan_due;
static u64 rest_until_ns;

/* A device that was switched during the scan was seen only in part, and is scanned again. */
static void publish(struct iolat_dev *dev, u64 began, u64 now)
{
	bool switched;

	dev->scan.time_ns = now;

	raw_spin_lock(&dev->lock);
	switched = max(dev->since_ns, dev->until_ns) > began;
	if (!switched)
		dev->inflight = dev->scan;
	raw_spin_unlock(&dev->lock);
	memset(&dev->scan, 0, sizeof(dev->scan));
	if (switched)
		queue_delayed_work(iolat_wq, &scan_work, 0);
}

static void scan_all(struct work_struct *work)
{
	struct iolat_dev *dev;
	unsigned int id;
	u64 began, now = ktime_get_ns();

	if (now < rest_until_ns) {
		queue_delayed_work(iolat_wq, &scan_work, nsecs_to_jiffies(rest_until_ns - now) + 1);
		return;
	}

	began = now;
	iolat_scan();
	now = ktime_get_ns();
	iolat_for_each_locked_dev(dev, id)
		publish(dev, began, now);
	rest_until_ns = now + max_t(u64, FRESH_NS, REST_FACTOR * (now - began));
	wake_up_all(&scan_done);
}

static bool is_fresh(struct iolat_dev *dev, u64 now)
{
	return iolat_elapsed(READ_ONCE(dev->inflight.time_ns), now) < FRESH_NS ||
	       !READ_ONCE(dev->disk);
}

void iolat_inflight_read(struct iolat_dev *dev, struct iolat_inflight *out)
{
	u64 now = ktime_get_ns();
	long patience;

	if (!is_fresh(dev, now)) {
		/* If the work is held up, one deadline serves all the devices of a dump. */
		if (!delayed_work_pending(&scan_work))
			WRITE_ONCE(scan_due, jiffies + MAX_WAIT);
		queue_delayed_work(iolat_wq, &scan_work, 0);
		patience = READ_ONCE(scan_due) - jiffies;
		if (patience > 0)
			wait_event_killable_timeout(scan_done, is_fresh(dev, now), patience);
	}

	raw_spin_lock(&dev->lock);
	*out = dev->inflight;
	raw_spin_unlock(&dev->lock);
	out->stale = iolat_elapsed(out->time_ns, ktime_get_ns()) > STALE_NS;
}

void iolat_inflight_exit(void)
{
	cancel_delayed_work_sync(&scan_work);
}
