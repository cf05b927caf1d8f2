// SPDX-License-Identifier: GPL-2.0
/*
 * Breakdowns that last as long as the socket that asked for them, so that a
 * reader leaves nothing switched on, however it ends.
 */
#include <linux/err.h>
#include <linux/netlink.h>
#include <linux/notifier.h>
#include <linux/slab.h>

#include "breakdown.h"
#include "holds.h"

struct holder {
	struct list_head node;
	const struct net *net; /* only compared */
	u32 portid;
};

struct hold {
	struct list_head node; /* in the device's list, under iolat_lock */
	struct holder *holder;
	enum iolat_by by;
};

/* Any user's socket passes through the notifier, so that takes only this lock. */
static DEFINE_RAW_SPINLOCK(holders_lock);
static LIST_HEAD(holders);
static unsigned int nr_holders; /* under iolat_lock */

static struct holder *find_holder(const struct net *net, u32 portid, bool remove)
{
	struct holder *holder, *found = NULL;

	raw_spin_lock(&holders_lock);
	list_for_each_entry(holder, &holders, node)
		if (holder->net == net && holder->portid == portid)
			found = holder;
	if (found && remove)
		list_del(&found->node);
	raw_spin_unlock(&holders_lock);
	return found;
}

/* Under iolat_lock, without which a holder is not freed. */
static struct holder *get_holder(const struct net *net, u32 portid)
{
	struct holder *holder = find_holder(net, portid, false);

	if (holder)
		return holder;
	if (nr_holders == IOLAT_MAX_HOLDERS)
		return ERR_PTR(-EUSERS);
	holder = kmalloc(sizeof(*holder), GFP_NOIO);
	if (!holder)
		return ERR_PTR(-ENOMEM);

	nr_holders++;
	holder->net = net;
	holder->portid = portid;
	raw_spin_lock(&holders_lock);
	list_add(&holder->node, &holders);
	raw_spin_unlock(&holders_lock);
	return holder;
}

static int add_hold(struct iolat_dev *dev, enum iolat_by by, struct holder *holder)
{
	struct hold *hold;
	int err;

	if (IS_ERR(holder))
		return PTR_ERR(holder);
	list_for_each_entry(hold, &dev->holds, node)
		if (hold->holder == holder && hold->by == by)
			return 0;

	hold = kmalloc(sizeof(*hold), GFP_NOIO);
	err = hold ? iolat_breakdown_get(dev, by) : -ENOMEM;
	if (err) {
		kfree(hold);
		return err;
	}
	hold->holder = holder;
	hold->by = by;
	list_add(&hold->node, &dev->holds);
	return 0;
}

int iolat_hold_breakdown(struct iolat_dev *dev, enum iolat_by by, const struct net *net, u32 portid)
{
	int err;

	mutex_lock(&iolat_lock);
	err = dev->disk ? add_hold(dev, by, get_holder(net, portid)) : -ENODEV;
	mutex_unlock(&iolat_lock);
	return err;
}

/* With no @holder, those of all. */
static void drop_holds(struct iolat_dev *dev, const struct holder *holder)
{
	struct hold *hold, *next;

	list_for_each_entry_safe(hold, next, &dev->holds, node) {
		if (holder && hold->holder != holder)
			continue;
		iolat_breakdown_put(dev, hold->by);
		list_del(&hold->node);
		kfree(hold);
	}
}

void iolat_holds_drop(struct iolat_dev *dev)
{
	drop_holds(dev, NULL);
}

static int socket_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct netlink_notify *socket = data;
	struct holder *holder;
	struct iolat_dev *dev;
	unsigned int id;

	if (event != NETLINK_URELEASE || socket->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;
	holder = find_holder(socket->net, socket->portid, true);
	if (!holder)
		return NOTIFY_DONE;

	mutex_lock(&iolat_lock);
	iolat_for_each_dev(dev, id)
		drop_holds(dev, holder);
	kfree(holder);
	nr_holders--;
	mutex_unlock(&iolat_lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = socket_event };

void iolat_holds_init(void)
{
	netlink_register_notifier(&notifier);
}

void iolat_holds_exit(void)
{
	struct holder *holder, *next;

	netlink_unregister_notifier(&notifier);
	list_for_each_entry_safe(holder, next, &holders, node)
		kfree(holder);
}
