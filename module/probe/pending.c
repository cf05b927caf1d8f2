// SPDX-License-Identifier: GPL-2.0
/* The table of bios in flight: its lifetime, and the ways an entry leaves it. */
#include <linux/log2.h>
#include <linux/workqueue.h>

#include "probe/held.h"
#include "probe/pending.h"

#define SWEEP_PERIOD (5 * HZ)
#define SCAN_BATCH 1024

/*
 * An old entry may be a bio that hangs, or a bio whose completion was never reported. It is
 * given up soon on a device that has lost a completion before, late if the driver is unknown,
 * and otherwise never, so that a long outage stays in sight.
 */
#define PATIENCE_NS (3600 * NSEC_PER_SEC)
#define LOSSY_PATIENCE_NS (10 * NSEC_PER_SEC)

struct iolat_pending_table __rcu *iolat_pending_table;
static unsigned int users;

static void sweep(struct work_struct *work);
static DECLARE_DEFERRABLE_WORK(sweep_work, sweep);

/* If @bio is NULL, the I/O is counted as untimed. */
void iolat_pending_complete(struct iolat_pending *entry, struct bio *bio, u64 now, int error)
{
	struct iolat_dev *dev = iolat_noted_dev(&entry->noted);
	struct iolat_sample io = {
		.start_ns = bio ? entry->noted.start_ns : 0,
		.end_ns = now,
		.bytes = entry->noted.size,
		.size = entry->noted.size,
		.failed = error,
	};
	struct iolat_origin origin = {
		.bio = bio,
		.sector = entry->noted.size ? entry->noted.sector : IOLAT_NONE,
		.opf = entry->noted.opf,
		.op = iolat_noted_op(&entry->noted),
		.error = error,
	};

	if (dev && bio && iolat_has_held(dev))
		iolat_held_end_bio(dev, bio, &io);
	if (dev && !iolat_pending_is_counted(entry))
		iolat_account_slow(dev, &io, &origin);
	iolat_pending_release(entry, NULL);
}

void iolat_pending_abandon(struct iolat_pending *entry, bool failed)
{
	iolat_pending_complete(entry, NULL, 0, failed ? EIO : 0);
}

/* From now on, what is in flight on the entry's device is unknown. */
static void abandon_as_lost(struct iolat_pending *entry)
{
	struct iolat_dev *dev = iolat_noted_dev(&entry->noted);

	/* A completion may be missed while the device is switched off, and proves nothing. */
	if (dev && iolat_dev_is_live(dev) && !iolat_pending_is_counted(entry) &&
	    !READ_ONCE(dev->loses_bios))
		WRITE_ONCE(dev->loses_bios, true);
	iolat_pending_abandon(entry, false);
}

void iolat_pending_forget(struct bio *bio)
{
	struct iolat_pending *entry;

	while ((entry = iolat_pending_find(bio)) && iolat_pending_own(entry, bio))
		abandon_as_lost(entry);
}

static void scan_entry(struct iolat_pending *entry, iolat_visit_fn *visit, void *data)
{
	/* Pairs with iolat_pending_release(). */
	void *key = smp_load_acquire(&entry->key);
	struct iolat_pending copy;

	if (!key || key == IOLAT_KEY_OWNED)
		return;
	/* The entry may be changing. */
	copy = data_race(*entry);
	/* The copy is therefore valid only if the same bio was still there afterwards. */
	smp_rmb();
	if (copy.key == key && READ_ONCE(entry->key) == key &&
	    READ_ONCE(entry->noted.start_ns) == copy.noted.start_ns)
		visit(entry, &copy, data);
}

bool iolat_pending_scan(iolat_visit_fn *visit, void *data)
{
	struct iolat_pending_table *table;
	unsigned int i = 0, end;
	bool more;

	do {
		rcu_read_lock_sched();
		table = rcu_dereference_sched(iolat_pending_table);
		end = table ? min(i + SCAN_BATCH, table->size) : 0;
		for (; i < end; i++)
			scan_entry(&table->entry[i], visit, data);
		more = table && i < table->size;
		rcu_read_unlock_sched();
		cond_resched();
	} while (more);
	return table;
}

static bool is_overdue(const struct iolat_pending *entry, u64 now)
{
	struct iolat_dev *dev = iolat_noted_dev(&entry->noted);
	u64 age = iolat_elapsed(entry->noted.start_ns, now);

	if (!dev)
		return true;
	if (READ_ONCE(dev->loses_bios) || iolat_pending_is_counted(entry))
		return age >= LOSSY_PATIENCE_NS;
	return dev->bio_driver == IOLAT_DRIVER_UNKNOWN && age >= PATIENCE_NS;
}

static void reclaim(struct iolat_pending *entry, const struct iolat_pending *copy, void *now)
{
	if (is_overdue(copy, *(u64 *)now) && iolat_pending_own(entry, copy->key))
		abandon_as_lost(entry);
}

static void sweep(struct work_struct *work)
{
	u64 now = ktime_get_ns();

	if (iolat_pending_scan(reclaim, &now))
		queue_delayed_work(iolat_wq, &sweep_work, SWEEP_PERIOD);
}

static void drop_if_of(struct iolat_pending *entry, const struct iolat_pending *copy, void *dev)
{
	if (iolat_noted_dev(&copy->noted) != dev || !iolat_pending_own(entry, copy->key))
		return;
	/* The address may have been used again, on another device, since the copy was made. */
	iolat_pending_release(entry, iolat_noted_dev(&entry->noted) == dev ? NULL : copy->key);
}

void iolat_pending_drop(struct iolat_dev *dev)
{
	iolat_pending_scan(drop_if_of, dev);
}

static void count_entry(struct iolat_pending *entry, const struct iolat_pending *copy, void *count)
{
	++*(unsigned int *)count;
}

unsigned int iolat_pending_count(void)
{
	unsigned int count = 0;

	iolat_pending_scan(count_entry, &count);
	return count;
}

int iolat_pending_get(void)
{
	unsigned int size = iolat_params.max_bios + IOLAT_WINDOW - 1;
	struct iolat_pending_table *table;

	if (!users) {
		table = iolat_vzalloc(struct_size(table, entry, size));
		if (!table)
			return -ENOMEM;
		table->shift = 64 - ilog2(iolat_params.max_bios);
		table->size = size;
		rcu_assign_pointer(iolat_pending_table, table);
		queue_delayed_work(iolat_wq, &sweep_work, SWEEP_PERIOD);
	}
	users++;
	return 0;
}

static void table_free(struct rcu_head *rcu)
{
	vfree(container_of(rcu, struct iolat_pending_table, rcu));
}

void iolat_pending_put(void)
{
	struct iolat_pending_table *table = iolat_dereference(iolat_pending_table);

	if (--users)
		return;
	RCU_INIT_POINTER(iolat_pending_table, NULL);
	call_rcu(&table->rcu, table_free);
}

/* Call this once the table has no users. A sweep counts I/O, so call it before promotion stops. */
void iolat_pending_exit(void)
{
	cancel_delayed_work_sync(&sweep_work);
}
