// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "device/account.h"
#include "device/control.h"

struct lease {
	struct list_head node; /* in iolat_dev.leases */
	const void *owner;
	enum iolat_by by;
};

int iolat_lease_take(struct iolat_dev *dev, enum iolat_by by, const void *owner)
{
	struct lease *lease;
	int err;

	list_for_each_entry(lease, &dev->leases, node)
		if (lease->owner == owner && lease->by == by)
			return 0;

	lease = kmalloc(sizeof(*lease), GFP_NOIO);
	err = lease ? iolat_breakdown_get(dev, by) : -ENOMEM;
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
		iolat_breakdown_put(dev, lease->by);
		list_del(&lease->node);
		kfree(lease);
	}
}
