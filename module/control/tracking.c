// SPDX-License-Identifier: GPL-2.0
/* Adding and removing devices, and starting, stopping and resetting their counting. */
#include "control/control.h"

atomic_t iolat_untracked_disks;

/* Both are written under both mutexes. Parameters can be written before init and after exit. */
static bool module_enabled = true;
static bool module_running;

static void cancel_generation(struct iolat_dev *dev)
{
	unsigned int by;

	for (by = 0; by < IOLAT_NR_BY; by++) {
		vfree(dev->next_breakdown[by]);
		dev->next_breakdown[by] = NULL;
	}
	iolat_counters_put(dev->next_counters);
	dev->next_counters = NULL;
}

/*
 * Counters are replaced rather than cleared: another CPU in the middle of an increment would write
 * the old value back. All that can fail comes first, so a failure loses no count. Hold iolat_lock
 * until the generation has begun or has been cancelled.
 */
static int prepare_generation(struct iolat_dev *dev)
{
	unsigned int by;

	dev->next_counters = iolat_dev_alloc_counters();
	if (!dev->next_counters)
		return -ENOMEM;
	for (by = 0; by < IOLAT_NR_BY; by++) {
		if (!(dev->tables & BIT(by)))
			continue;
		dev->next_breakdown[by] = iolat_breakdown_alloc(dev, by, dev->next_counters);
		if (!dev->next_breakdown[by]) {
			cancel_generation(dev);
			return -ENOMEM;
		}
	}
	return 0;
}

static void begin_generation(struct iolat_dev *dev)
{
	struct iolat_counters *old = dev->counters;
	unsigned int by;

	for (by = 0; by < IOLAT_NR_BY; by++) {
		iolat_breakdown_replace(dev, by, dev->next_breakdown[by]);
		dev->next_breakdown[by] = NULL;
	}
	if (iolat_counters_any_timed(old))
		WRITE_ONCE(dev->was_timed, true);

	raw_spin_lock(&dev->lock);
	dev->counters = dev->next_counters;
	if (iolat_dev_is_live(dev))
		rcu_assign_pointer(dev->live, dev->counters);
	iolat_update_fast_path(dev);
	dev->since_ns = ktime_get_ns();
	dev->until_ns = dev->since_ns;
	iolat_update_fsync_span(dev, dev->since_ns);
	raw_spin_unlock(&dev->lock);

	dev->next_counters = NULL;
	iolat_counters_put(old);
}

/* Under dev->lock: the device has started or stopped counting. */
static void follow_switch(struct iolat_dev *dev, u64 now)
{
	iolat_update_fast_path(dev);
	iolat_update_fsync_span(dev, now);
	/* The last scan no longer holds, however recent it is. */
	WRITE_ONCE(dev->inflight.time_ns, 0);
}

/* The probes must be attached. */
static void start(struct iolat_dev *dev)
{
	mutex_lock(&dev->mutex);
	raw_spin_lock(&dev->lock);
	dev->since_ns = ktime_get_ns();
	rcu_assign_pointer(dev->live, dev->counters);
	follow_switch(dev, dev->since_ns);
	raw_spin_unlock(&dev->lock);
	iolat_probes_update(dev);
	mutex_unlock(&dev->mutex);
	/* If this fails, its I/O has no known process until reuse.c has tried again. */
	iolat_submitters_update(dev);
}

static void stop(struct iolat_dev *dev)
{
	if (!iolat_dev_is_live(dev))
		return;
	raw_spin_lock(&dev->lock);
	dev->until_ns = ktime_get_ns();
	RCU_INIT_POINTER(dev->live, NULL);
	follow_switch(dev, dev->until_ns);
	raw_spin_unlock(&dev->lock);
	iolat_probes_update(dev);
	iolat_submitters_update(dev);
	iolat_probes_detach(dev);
}

static void stop_all(void)
{
	struct iolat_dev *dev;
	unsigned int id;

	iolat_for_each_dev(dev, id)
		stop(dev);
}

static int prepare_restart(struct iolat_dev *dev)
{
	int err = prepare_generation(dev);

	if (err)
		return err;
	err = iolat_probes_attach(dev);
	if (err)
		cancel_generation(dev);
	return err;
}

/* Carry out a prepared restart, or cancel it if @err is set. */
static int finish_restart(struct iolat_dev *dev, int err)
{
	if (err) {
		iolat_probes_detach(dev);
		cancel_generation(dev);
	} else {
		begin_generation(dev);
		start(dev);
	}
	return err;
}

static int restart_all(void)
{
	struct iolat_dev *dev;
	unsigned int id;
	int err = 0;

	iolat_for_each_dev(dev, id) {
		if (!err && dev->enabled)
			err = prepare_restart(dev);
		cond_resched();
	}
	iolat_for_each_dev(dev, id) {
		if (dev->next_counters)
			finish_restart(dev, err);
		cond_resched();
	}
	return err;
}

/* Track a new disk, with the default settings. The table holds the reference. */
struct iolat_dev *iolat_adopt(struct gendisk *disk)
{
	struct iolat_dev *dev;
	int err;

	mutex_lock(&iolat_lock);
	dev = iolat_dev_create(disk, iolat_probes_identify);
	if (IS_ERR(dev))
		goto unlock;

	iolat_settings_init(dev);

	if (!module_running || !module_enabled || !dev->enabled) {
		/* A path that is switched off still counts for its head. */
		iolat_probes_update(dev);
		goto unlock;
	}

	err = iolat_probes_attach(dev);
	if (err) {
		iolat_dev_destroy(dev);
		dev = ERR_PTR(err);
	} else {
		start(dev);
	}
unlock:
	mutex_unlock(&iolat_lock);
	return dev;
}

void iolat_release(struct iolat_dev *dev)
{
	mutex_lock(&iolat_lock);
	stop(dev);
	iolat_multipath_leave(dev);
	iolat_leases_end(dev, NULL);
	iolat_dev_destroy(dev);
	mutex_unlock(&iolat_lock);
}

bool iolat_module_enabled(void)
{
	return READ_ONCE(module_enabled);
}

/* Set module_enabled or module_running. Devices are counted while both are set. */
static int switch_module(bool *which, bool on)
{
	int err = 0;

	mutex_lock(&iolat_features_lock);
	mutex_lock(&iolat_lock);
	if (!on)
		stop_all();
	else if (!*which && (module_running || module_enabled))
		err = restart_all();
	if (!err)
		WRITE_ONCE(*which, on);
	mutex_unlock(&iolat_lock);
	iolat_features_run(module_running && module_enabled);
	mutex_unlock(&iolat_features_lock);
	return err;
}

int iolat_set_module_enabled(bool on)
{
	return switch_module(&module_enabled, on);
}

int iolat_set_enabled(struct iolat_dev *dev, bool on)
{
	int err = 0;

	mutex_lock(&iolat_lock);
	if (!dev->disk)
		err = -ENODEV;
	else if (!on)
		stop(dev);
	else if (module_running && module_enabled && !iolat_dev_is_live(dev))
		err = prepare_restart(dev) ?: finish_restart(dev, 0);
	if (!err)
		WRITE_ONCE(dev->enabled, on);
	mutex_unlock(&iolat_lock);
	return err;
}

int iolat_reset(struct iolat_dev *dev)
{
	int err;

	mutex_lock(&iolat_lock);
	err = dev->disk ? prepare_generation(dev) : -ENODEV;
	if (!err)
		begin_generation(dev);
	mutex_unlock(&iolat_lock);
	return err;
}

void iolat_tracking_init(void)
{
	/* There is no device yet, so this cannot fail. */
	switch_module(&module_running, true);
}

/* Detach every probe. No device can be started afterwards. */
void iolat_tracking_exit(void)
{
	switch_module(&module_running, false);
}
