// SPDX-License-Identifier: GPL-2.0
/* The netlink sockets that hold leases, on breakdowns or on fsync, until they are closed. */
#include <linux/err.h>
#include <linux/netlink.h>
#include <linux/notifier.h>

#include "iface/netlink.h"

/* This bounds the search that closing any generic netlink socket makes with preemption off. */
#define MAX_HOLDERS 256

struct holder {
	struct list_head node;
	const struct net *net; /* only compared */
	u32 portid;
	bool holds_fsync; /* under iolat_features_lock */
};

/* Any user can cause a call to the notifier, so it takes only this lock to find a holder. */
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

/* Hold iolat_lock. That or iolat_features_lock keeps the holder from being freed. */
static struct holder *get_holder(const struct net *net, u32 portid)
{
	struct holder *holder = find_holder(net, portid, false);

	if (holder)
		return holder;
	if (nr_holders == MAX_HOLDERS)
		return ERR_PTR(-EUSERS);
	holder = kzalloc(sizeof(*holder), GFP_NOIO);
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

int iolat_nl_lease(struct iolat_dev *dev, enum iolat_by by, struct genl_info *info)
{
	struct holder *holder;
	int err;

	mutex_lock(&iolat_lock);
	holder = dev->disk ? get_holder(genl_info_net(info), info->snd_portid) : ERR_PTR(-ENODEV);
	err = PTR_ERR_OR_ZERO(holder) ?: iolat_lease_take(dev, by, holder);
	mutex_unlock(&iolat_lock);
	return err;
}

int iolat_nl_hold_fsync(struct iolat_dev *none, struct genl_info *info)
{
	struct holder *holder;
	int err;

	mutex_lock(&iolat_features_lock);
	mutex_lock(&iolat_lock);
	holder = get_holder(genl_info_net(info), info->snd_portid);
	mutex_unlock(&iolat_lock);

	err = PTR_ERR_OR_ZERO(holder);
	if (!err && !holder->holds_fsync) {
		err = iolat_feature_get(IOLAT_FEATURE_FSYNC);
		holder->holds_fsync = !err;
	}
	mutex_unlock(&iolat_features_lock);
	return err;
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

	mutex_lock(&iolat_features_lock);
	if (holder->holds_fsync)
		iolat_feature_put(IOLAT_FEATURE_FSYNC);
	mutex_lock(&iolat_lock);
	iolat_for_each_dev(dev, id)
		iolat_leases_end(dev, holder);
	kfree(holder);
	nr_holders--;
	mutex_unlock(&iolat_lock);
	mutex_unlock(&iolat_features_lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = socket_event };

void iolat_nl_leases_init(void)
{
	netlink_register_notifier(&notifier);
}

void iolat_nl_leases_exit(void)
{
	struct holder *holder, *next;

	netlink_unregister_notifier(&notifier);
	list_for_each_entry_safe(holder, next, &holders, node)
		kfree(holder);
}
