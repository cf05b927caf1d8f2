// SPDX-License-Identifier: GPL-2.0
/* The commands of the generic netlink family. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "discover.h"
#include "netlink.h"
#include "settings.h"

static struct genl_family family;

/* Where a dump has got to. @snap is the device being sent, if there is one. */
struct dump_state {
	struct iolat_snapshot *snap;
	unsigned int next_id;
	unsigned int next_op;
};

static int refuse(struct netlink_ext_ack *extack, int err)
{
	switch (err) {
	case 0:
		break;
	case -EPERM:
		NL_SET_ERR_MSG(extack, "needs CAP_SYS_ADMIN in the initial user namespace");
		break;
	case -ENODEV:
		NL_SET_ERR_MSG(extack, "no tracked device has this name");
		break;
	case -ENOMEM:
		NL_SET_ERR_MSG(extack, "the kernel is out of memory");
		break;
	default:
		NL_SET_ERR_MSG(extack, "the kernel could not carry this out");
	}
	return err;
}

/* GENL_ADMIN_PERM would test CAP_NET_ADMIN, which many containers have. */
static int check_admin(struct sk_buff *skb, struct genl_info *info)
{
	return netlink_capable(skb, CAP_SYS_ADMIN) ? 0 : refuse(info->extack, -EPERM);
}

static struct iolat_dev *get_named_dev(struct genl_info *info)
{
	struct iolat_dev *dev;

	if (!info->attrs[IOLAT_A_DEV_NAME]) {
		GENL_SET_ERR_MSG(info, "the name attribute is missing");
		return ERR_PTR(-EINVAL);
	}
	dev = iolat_dev_get_by_name(nla_data(info->attrs[IOLAT_A_DEV_NAME]));
	return dev ?: ERR_PTR(refuse(info->extack, -ENODEV));
}

static int module_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct sk_buff *reply = genlmsg_new(NLMSG_DEFAULT_SIZE, GFP_KERNEL);
	void *header;

	if (!reply)
		return refuse(info->extack, -ENOMEM);

	header = genlmsg_put_reply(reply, info, &family, 0, IOLAT_CMD_MODULE_GET);
	if (!header || nla_put_string(reply, IOLAT_A_MODULE_VERSION, IOLAT_VERSION) ||
	    nla_put_u8(reply, IOLAT_A_MODULE_ENABLED, iolat_module_enabled()) ||
	    nla_put_u32(reply, IOLAT_A_MODULE_UNTRACKED, iolat_untracked_disks()) ||
	    nla_put_u64_64bit(reply, IOLAT_A_MODULE_PERCPU_BYTES, iolat_percpu_bytes(),
			      IOLAT_A_MODULE_PAD)) {
		nlmsg_free(reply);
		return refuse(info->extack, -EMSGSIZE);
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int module_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct nlattr *enabled = info->attrs[IOLAT_A_MODULE_ENABLED];
	int err = check_admin(skb, info);

	if (err)
		return err;
	if (!enabled) {
		GENL_SET_ERR_MSG(info, "the enabled attribute is missing");
		return -EINVAL;
	}
	return refuse(info->extack, iolat_set_module_enabled(nla_get_u8(enabled)));
}

static int reply_device(struct genl_info *info, const struct iolat_snapshot *snap)
{
	size_t size = iolat_nl_reply_size(snap, 0, IOLAT_NR_OPS);
	struct sk_buff *reply = genlmsg_new(size, GFP_KERNEL | __GFP_NOWARN);
	void *header;

	if (!reply)
		return refuse(info->extack, -ENOMEM);

	header = genlmsg_put_reply(reply, info, &family, 0, IOLAT_CMD_DEV_GET);
	if (!header || iolat_nl_put_device(reply, snap, 0, IOLAT_NR_OPS)) {
		nlmsg_free(reply);
		return refuse(info->extack, -EMSGSIZE);
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int dev_get_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct iolat_dev *dev = get_named_dev(info);
	struct iolat_snapshot *snap;
	int err;

	if (IS_ERR(dev))
		return PTR_ERR(dev);
	snap = iolat_snapshot(dev, 0, IOLAT_NR_OPS);
	iolat_dev_put(dev);
	if (!snap)
		return refuse(info->extack, -ENOMEM);

	err = reply_device(info, snap);
	kvfree(snap);
	return err;
}

static struct dump_state *dump_state(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct dump_state) > sizeof(cb->ctx));
	return (struct dump_state *)cb->ctx;
}

static int dev_get_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = iolat_nl_max_op_reply_size();
	return 0;
}

/* Send what fits of the current device. Returns -EMSGSIZE if anything is left. */
static int dump_device(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump_state *state = dump_state(cb);
	unsigned int first = state->next_op, nr_ops = IOLAT_NR_OPS - first;
	void *header;

	while (iolat_nl_reply_size(state->snap, first, nr_ops) > skb_tailroom(skb))
		/* Split a device only if a buffer of its own is too small. */
		if (skb->len || !--nr_ops)
			return -EMSGSIZE;

	header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
			     NLM_F_MULTI, IOLAT_CMD_DEV_GET);
	if (!header || iolat_nl_put_device(skb, state->snap, first, nr_ops)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);

	state->next_op += nr_ops;
	return state->next_op < IOLAT_NR_OPS ? -EMSGSIZE : 0;
}

/* Holds no lock or device between calls, so a reader that stalls delays nobody. */
static int dev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump_state *state = dump_state(cb);
	struct iolat_dev *dev;

	for (;;) {
		if (!state->snap) {
			dev = iolat_dev_get_next(&state->next_id);
			if (!dev)
				return 0;
			state->snap = iolat_snapshot(dev, 0, IOLAT_NR_OPS);
			iolat_dev_put(dev);
			if (!state->snap)
				return refuse(cb->extack, -ENOMEM);
			state->next_id++;
			state->next_op = 0;
		}
		if (dump_device(skb, cb))
			return skb->len ?: refuse(cb->extack, -EMSGSIZE);
		kvfree(state->snap);
		state->snap = NULL;
		cond_resched();
	}
}

static int dev_get_done(struct netlink_callback *cb)
{
	kvfree(dump_state(cb)->snap);
	return 0;
}

static int apply_settings(struct iolat_dev *dev, struct genl_info *info)
{
	const struct nlattr *threshold = info->attrs[IOLAT_A_DEV_THRESHOLD_NS];
	const struct nlattr *enabled = info->attrs[IOLAT_A_DEV_ENABLED];
	const struct nlattr *only = info->attrs[IOLAT_A_DEV_OP];
	unsigned int op;
	int err;

	if (only && !threshold) {
		NL_SET_ERR_MSG_ATTR(info->extack, only, "op goes with threshold-ns");
		return -EINVAL;
	}
	if (!enabled && !threshold) {
		GENL_SET_ERR_MSG(info, "the request sets nothing");
		return -EINVAL;
	}

	/* The one step that can fail goes first. */
	err = enabled ? iolat_set_enabled(dev, nla_get_u8(enabled)) : 0;
	if (err)
		return refuse(info->extack, err);

	for (op = 0; threshold && op < IOLAT_NR_OPS; op++)
		if (!only || nla_get_u32(only) == op)
			iolat_set_threshold(dev, op, nla_get_u64(threshold));
	return 0;
}

static int change_dev_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct iolat_dev *dev;
	int err = check_admin(skb, info);

	if (err)
		return err;
	dev = get_named_dev(info);
	if (IS_ERR(dev))
		return PTR_ERR(dev);

	if (info->genlhdr->cmd == IOLAT_CMD_DEV_RESET)
		err = refuse(info->extack, iolat_reset(dev));
	else
		err = apply_settings(dev, info);
	iolat_dev_put(dev);
	return err;
}

static const struct nla_policy empty_policy[] = {
	[IOLAT_A_MODULE_PAD] = { .type = NLA_REJECT },
};

static const struct nla_policy module_set_policy[] = {
	[IOLAT_A_MODULE_ENABLED] = NLA_POLICY_MAX(NLA_U8, 1),
};

static const struct nla_policy name_policy[] = {
	[IOLAT_A_DEV_NAME] = { .type = NLA_NUL_STRING, .len = DISK_NAME_LEN - 1 },
};

static const struct nla_policy dev_set_policy[] = {
	[IOLAT_A_DEV_PAD] = { .type = NLA_FLAG },
	[IOLAT_A_DEV_NAME] = { .type = NLA_NUL_STRING, .len = DISK_NAME_LEN - 1 },
	[IOLAT_A_DEV_ENABLED] = NLA_POLICY_MAX(NLA_U8, 1),
	[IOLAT_A_DEV_OP] = NLA_POLICY_MAX(NLA_U32, IOLAT_NR_OPS - 1),
	[IOLAT_A_DEV_THRESHOLD_NS] = { .type = NLA_U64 },
};

#define POLICY(p) .policy = (p), .maxattr = ARRAY_SIZE(p) - 1

static const struct genl_ops ops[] = {
	{
		.cmd = IOLAT_CMD_MODULE_GET,
		.doit = module_get_doit,
		POLICY(empty_policy),
	},
	{
		.cmd = IOLAT_CMD_MODULE_SET,
		.doit = module_set_doit,
		POLICY(module_set_policy),
	},
	{
		.cmd = IOLAT_CMD_DEV_GET,
		.doit = dev_get_doit,
		.start = dev_get_start,
		.dumpit = dev_get_dumpit,
		.done = dev_get_done,
		POLICY(name_policy),
	},
	{
		.cmd = IOLAT_CMD_DEV_SET,
		.doit = change_dev_doit,
		POLICY(dev_set_policy),
	},
	{
		.cmd = IOLAT_CMD_DEV_RESET,
		.doit = change_dev_doit,
		POLICY(name_policy),
	},
};

/* It has no module alias, so an unprivileged lookup cannot load the module. */
static struct genl_family family __ro_after_init = {
	.name = IOLAT_FAMILY_NAME,
	.version = IOLAT_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	/* Or any user's dump would hold the mutex that all families share. */
	.parallel_ops = true,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};

int __init iolat_netlink_init(void)
{
	return genl_register_family(&family);
}

void iolat_netlink_exit(void)
{
	genl_unregister_family(&family);
}
