// SPDX-License-Identifier: GPL-2.0
/* The table of bios in flight: its lifetime, and the ways an entry leaves it. */
#include <linux/ktime.h>
#include <linux/log2.h>
#include <linux/sched/mm.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "count.h"
#include "params.h"
#include "pending.h"

#define SWEEP_PERIOD (5 * HZ)

/*
 * An old entry may be a bio that hangs, or one whose completion was never
 * reported. Only a device caught doing the latter is given up on soon.
 */
#define PATIENCE_NS (3600 * NSEC_PER_SEC)
#define LOSSY_PATIENCE_NS (10 * NSEC_PER_SEC)

struct iolat_pending_table __rcu *iolat_pending_table;
static unsigned int users;

static void sweep(struct work_struct *work);
static DECLARE_DEFERRABLE_WORK(sweep_work, sweep);

static __always_inline void finish(struct iolat_pending_set *set, int way, bool timed, bool failed)
{
	struct iolat_pending *entry = &set->entry[way];
	u64 now = timed ? ktime_get_ns() : 0;
	struct iolat_dev *dev = iolat_pending_dev(entry);
	struct iolat_sample io = {
		.start_ns = timed ? entry->start_ns : 0,
		.end_ns = now,
		.bytes = entry->size,
		.size = entry->size,
		.failed = failed,
	};

	if (likely(dev))
		iolat_count(dev, entry->op, &io);
	iolat_pending_release(set, way, NULL);
}

void iolat_pending_complete(struct iolat_pending_set *set, int way, bool failed)
{
	finish(set, way, true, failed);
}

void iolat_pending_abandon(struct iolat_pending_set *set, int way, bool failed)
{
	finish(set, way, false, failed);
}

void iolat_pending_forget(struct iolat_pending_set *set, struct bio *bio)
{
	struct iolat_dev *dev;
	int way;

	for (way = 0; way < IOLAT_WAYS; way++) {
		if (READ_ONCE(set->key[way]) != bio || !iolat_pending_own(set, way, bio))
			continue;
		dev = iolat_pending_dev(&set->entry[way]);
		if (dev && !READ_ONCE(dev->loses_bios))
			WRITE_ONCE(dev->loses_bios, true);
		iolat_pending_abandon(set, way, false);
	}
}

typedef void visit_fn(struct iolat_pending_set *set, int way, void *key,
		      const struct iolat_pending *copy, void *data);

static void scan_set(struct iolat_pending_set *set, visit_fn *visit, void *data)
{
	struct iolat_pending copy;
	void *key;
	int way;

	for (way = 0; way < IOLAT_WAYS; way++) {
		/* Pairs with iolat_pending_release(). */
		key = smp_load_acquire(&set->key[way]);
		if (!key || key == IOLAT_KEY_OWNED)
			continue;
		copy = data_race(set->entry[way]);
		/* The copy counts only if the entry was still there afterwards. */
		smp_rmb();
		if (READ_ONCE(set->key[way]) == key &&
		    READ_ONCE(set->entry[way].start_ns) == copy.start_ns)
			visit(set, way, key, &copy, data);
	}
}

/* Visit a copy of each entry, with preemption off. Returns false if there is no table. */
static bool scan(visit_fn *visit, void *data)
{
	struct iolat_pending_table *table;
	unsigned int i;

	for (i = 0;; i++) {
		rcu_read_lock_sched();
		table = rcu_dereference_sched(iolat_pending_table);
		if (!table || i >> table->bits)
			break;
		scan_set(&table->set[i], visit, data);
		rcu_read_unlock_sched();
		if (!(i % 1024))
			cond_resched();
	}
	rcu_read_unlock_sched();
	return table;
}

static void reclaim(struct iolat_pending_set *set, int way, void *key,
		    const struct iolat_pending *copy, void *now)
{
	struct iolat_dev *dev = iolat_pending_dev(copy);
	u64 age = iolat_elapsed(copy->start_ns, *(u64 *)now);

	if (dev && age < (READ_ONCE(dev->loses_bios) ? LOSSY_PATIENCE_NS : PATIENCE_NS))
		return;
	if (iolat_pending_own(set, way, key))
		iolat_pending_abandon(set, way, false);
}

static void sweep(struct work_struct *work)
{
	u64 now = ktime_get_ns();

	if (scan(reclaim, &now))
		queue_delayed_work(system_long_wq, &sweep_work, SWEEP_PERIOD);
}

static void count_entry(struct iolat_pending_set *set, int way, void *key,
			const struct iolat_pending *copy, void *count)
{
	++*(unsigned int *)count;
}

unsigned int iolat_pending_count(void)
{
	unsigned int count = 0;

	scan(count_entry, &count);
	return count;
}

int iolat_pending_get(void)
{
	unsigned int noio, bits = order_base_2(iolat_max_bios() / IOLAT_WAYS);
	struct iolat_pending_table *table;

	if (!users) {
		noio = memalloc_noio_save();
		table = __vmalloc(struct_size(table, set, BIT(bits)),
				  GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
		memalloc_noio_restore(noio);
		if (!table)
			return -ENOMEM;
		table->bits = bits;
		rcu_assign_pointer(iolat_pending_table, table);
		queue_delayed_work(system_long_wq, &sweep_work, SWEEP_PERIOD);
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

/* Once the table has no users, and before iolat_grow_exit(): a sweep counts I/O. */
void iolat_pending_exit(void)
{
	cancel_delayed_work_sync(&sweep_work);
}
