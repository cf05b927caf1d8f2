// SPDX-License-Identifier: GPL-2.0
/*
 * The work that runs twice a second, whether or not anybody reads. It notices when a device stops
 * running, so that a later reader learns for how long, and it looks after the table of held bios.
 */
#include <linux/workqueue.h>

#include "probe/held.h"
#include "probe/kprobe.h"

#define PERIOD (HZ / 2)
/*
 * Attaching or detaching a hook patches the kernel's code, which interrupts every CPU, and any
 * user can have a bio held. So the hooks stay for this long after they were last needed.
 */
#define LINGER (600 * HZ)

static void watch_and_repeat(struct work_struct *work);
static DECLARE_DELAYED_WORK(watch_work, watch_and_repeat);

/* Every bio in the system pays for these hooks, so they are attached only once bios are held. */
static struct iolat_hook *const hooks[] = { &iolat_bio_queue_hook, &iolat_getrq_hook };

/* These are written under iolat_lock. */
static bool watching;
static unsigned long needed_at;
static unsigned int nr_attached;

static void update_hooks(void)
{
	bool wanted = watching && test_bit(IOLAT_HELD_IN_USE, &iolat_held_flags);

	if (wanted)
		needed_at = jiffies;
	while (nr_attached && (!watching || time_after(jiffies, needed_at + LINGER))) {
		WRITE_ONCE(nr_attached, nr_attached - 1);
		iolat_hook_put(hooks[nr_attached]);
	}
	/* A failure is retried next time. Until then, a parked bio counts as such until it ends. */
	while (wanted && nr_attached < ARRAY_SIZE(hooks) && !iolat_hook_get(hooks[nr_attached]))
		WRITE_ONCE(nr_attached, nr_attached + 1);
}

/* An NVMe path that is switched off still counts for its head. */
static void update_stamps(void)
{
	struct iolat_dev *dev;
	unsigned int id;
	bool on;

	iolat_for_each_dev(dev, id) {
		on = iolat_dev_is_live(dev) || rcu_access_pointer(dev->head);
		if (queue_is_mq(dev->disk->queue))
			iolat_queue_stamp_bios(dev->disk->queue, on);
	}
}

static void watch(void)
{
	mutex_lock(&iolat_lock);
	update_hooks();
	mutex_unlock(&iolat_lock);
	/* This may have to wait for a scan, and no disk should wait with it. */
	iolat_states_update();
	mutex_lock(&iolat_lock);
	if (watching) {
		iolat_held_sweep();
		update_stamps();
	}
	mutex_unlock(&iolat_lock);
}

/* With the hooks in place, a bio that is held needs nothing before the next period. */
static void watch_if_urgent(void)
{
	if (READ_ONCE(nr_attached) < ARRAY_SIZE(hooks) ||
	    test_bit(IOLAT_HELD_PATHS_CHANGING, &iolat_held_flags))
		watch();
}

static void watch_and_repeat(struct work_struct *work)
{
	iolat_kprobes_blind_until();
	watch();
	queue_delayed_work(iolat_wq, &watch_work, PERIOD);
}

void iolat_watch_start(void)
{
	mutex_lock(&iolat_lock);
	watching = true;
	mutex_unlock(&iolat_lock);
	queue_delayed_work(iolat_wq, &watch_work, PERIOD);
}

void iolat_watch_stop(void)
{
	cancel_delayed_work_sync(&watch_work);
	mutex_lock(&iolat_lock);
	watching = false;
	update_hooks();
	update_stamps();
	/* This frees every entry. Devices are counted again before the watch starts again. */
	iolat_held_sweep();
	mutex_unlock(&iolat_lock);
	/* No device is being counted any more, so each forgets its state. */
	iolat_states_update();
}

void __init iolat_watch_init(void)
{
	iolat_kick_init(&iolat_held_kick, watch_if_urgent, 0);
}
