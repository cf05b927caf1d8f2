// SPDX-License-Identifier: GPL-2.0
/* Switching breakdowns. A table exists while its breakdown is persistently on, or has a lease. */
#include "control/control.h"

struct lease {
	struct list_head node; /* in iolat_dev.leases */
	const void *owner;
	enum iolat_by by;
};

void iolat_breakdown_replace(struct iolat_dev *dev, enum iolat_by by, struct iolat_breakdown *table)
{
	struct iolat_breakdown *old = iolat_dereference(dev->breakdown[by]);

	if (table)
		table->since_ns = ktime_get_ns();
	rcu_assign_pointer(dev->breakdown[by], table);
	iolat_rows_put(old);
	if (table && iolat_breakdowns[by].names_owners)
		iolat_kick_later(&iolat_crowded_kick, HZ);

	assign_bit(by, &dev->tables, table);
	/* I/O that has waited is on the slow path anyway. */
	assign_bit(IOLAT_HAS_BREAKDOWN, &dev->flags, dev->tables & ~BIT(IOLAT_BY_WAITER));
}

/* While there is a breakdown by process or by user, outliers name their process too. */
struct iolat_breakdown *iolat_breakdown_alloc(struct iolat_dev *dev, enum iolat_by by,
					      struct iolat_counters *counters)
{
	if (BIT(by) & IOLAT_BY_SUBMITTER && iolat_counters_add_callers(counters, false))
		return NULL;
	return iolat_rows_alloc(by, get_capacity(dev->disk));
}

static int add_table(struct iolat_dev *dev, enum iolat_by by)
{
	struct iolat_breakdown *table;

	if ((by == IOLAT_BY_PARTITION && !IOLAT_BIOS_KNOW_PARTITION) ||
	    (by == IOLAT_BY_WAITER && iolat_is_plain()))
		return -EOPNOTSUPP;
	table = iolat_breakdown_alloc(dev, by, dev->counters);
	if (!table)
		return -ENOMEM;
	iolat_breakdown_replace(dev, by, table);
	return iolat_submitters_update(dev);
}

/* Keep the tables in the mask @wanted and those that have leases. A failure changes nothing. */
static int switch_tables(struct iolat_dev *dev, unsigned int wanted)
{
	unsigned int by, had = dev->tables;
	struct lease *lease;
	int err = 0;

	list_for_each_entry(lease, &dev->leases, node)
		wanted |= BIT(lease->by);
	for (by = 0; by < IOLAT_NR_BY && !err; by++)
		if (wanted & ~had & BIT(by))
			err = add_table(dev, by);
	for (by = 0; by < IOLAT_NR_BY; by++) {
		if (dev->tables & ~(err ? had : wanted) & BIT(by)) {
			iolat_breakdown_replace(dev, by, NULL);
			iolat_submitters_update(dev);
		}
	}
	return err;
}

int iolat_set_breakdowns(struct iolat_dev *dev, unsigned int mask, unsigned int on)
{
	unsigned int wanted;
	int err;

	mutex_lock(&iolat_lock);
	wanted = (dev->breakdowns & ~mask) | (on & mask);
	err = dev->disk ? switch_tables(dev, wanted) : -ENODEV;
	if (!err)
		WRITE_ONCE(dev->breakdowns, wanted);
	mutex_unlock(&iolat_lock);
	return err;
}

int iolat_lease_take(struct iolat_dev *dev, enum iolat_by by, const void *owner)
{
	struct lease *lease;
	int err;

	list_for_each_entry(lease, &dev->leases, node)
		if (lease->owner == owner && lease->by == by)
			return 0;

	lease = kmalloc(sizeof(*lease), GFP_NOIO);
	err = lease ? switch_tables(dev, dev->breakdowns | BIT(by)) : -ENOMEM;
	if (err) {
		kfree(lease);
		return err;
	}
	lease->owner = owner;
	lease->by = by;
	list_add(&lease->node, &dev->leases);
	return 0;
}

void iolat_leases_end(struct iolat_dev *dev, const void *owner)
{
	struct lease *lease, *next;

	list_for_each_entry_safe(lease, next, &dev->leases, node) {
		if (owner && lease->owner != owner)
			continue;
		list_del(&lease->node);
		kfree(lease);
	}
	switch_tables(dev, owner ? dev->breakdowns : 0);
}

/* @place counts the breakdowns of all device ids. */
struct iolat_breakdown *iolat_next_owner_table(struct iolat_breakdown *table, unsigned int *place)
{
	struct iolat_dev *dev;
	bool more = true;
	unsigned int by;

	iolat_rows_put(table);
	for (table = NULL; !table && more; ++*place) {
		by = *place % IOLAT_NR_BY;
		if (!iolat_breakdowns[by].names_owners)
			continue;
		cond_resched();
		rcu_read_lock_sched();
		more = *place / IOLAT_NR_BY < iolat_dereference(iolat_devs)->size;
		dev = iolat_dev_by_id(*place / IOLAT_NR_BY);
		table = dev ? rcu_dereference_sched(dev->breakdown[by]) : NULL;
		if (table && !refcount_inc_not_zero(&table->refs))
			table = NULL;
		rcu_read_unlock_sched();
	}
	return table;
}
