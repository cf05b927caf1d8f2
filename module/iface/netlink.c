// SPDX-License-Identifier: GPL-2.0
/* The generic netlink family, and its commands for the module and for devices. */
#include "iface/netlink.h"

/* Where a dump has got to. @snap is the device being sent, if there is one. */
struct dump_state {
	struct iolat_snapshot *snap;
	unsigned int next_id;
	unsigned int next_item;
};

static void put_module(struct iolat_msg *msg, const void *unused)
{
	u8 enabled = iolat_module_enabled();

	iolat_put_string(msg, IOLAT_A_MODULE_VERSION, IOLAT_VERSION);
	iolat_put(msg, IOLAT_A_MODULE_ENABLED, &enabled, sizeof(enabled));
	iolat_put_u32(msg, IOLAT_A_MODULE_UNTRACKED, atomic_read(&iolat_untracked_disks));
	iolat_put_u64(msg, IOLAT_A_MODULE_PERCPU_BYTES, iolat_percpu_bytes());
}

static int get_module(struct iolat_dev *none, struct genl_info *info)
{
	return iolat_nl_reply(info, put_module, NULL);
}

static int set_module(struct iolat_dev *none, struct genl_info *info)
{
	const struct nlattr *enabled = info->attrs[IOLAT_A_MODULE_ENABLED];

	if (enabled)
		return iolat_set_module_enabled(nla_get_u8(enabled));
	GENL_SET_ERR_MSG(info, "the enabled attribute is missing");
	return -EINVAL;
}

static int get_dev(struct iolat_dev *dev, struct genl_info *info)
{
	struct iolat_nl_part whole = { .end = IOLAT_NR_ITEMS };
	int err;

	whole.snap = iolat_snapshot(dev, 0, IOLAT_NR_ALL_OPS, true);
	if (!whole.snap)
		return -ENOMEM;
	err = iolat_nl_reply(info, iolat_nl_put_device, &whole);
	kvfree(whole.snap);
	return err;
}

static struct dump_state *dump_state(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct dump_state) > sizeof(cb->ctx));
	return (struct dump_state *)cb->ctx;
}

static int dev_get_start(struct netlink_callback *cb)
{
	cb->min_dump_alloc = IOLAT_ITEM_ROOM;
	return 0;
}

/* Send what fits of the current device. Returns -EMSGSIZE if anything is left. */
static int dump_device(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump_state *state = dump_state(cb);
	struct iolat_nl_part part = { state->snap, state->next_item, IOLAT_NR_ITEMS };

	while (iolat_nl_dump_one(skb, cb, iolat_nl_put_device, &part))
		/* Split a device only if a buffer of its own is too small. */
		if (skb->len || --part.end == part.first)
			return -EMSGSIZE;

	state->next_item = part.end;
	return part.end < IOLAT_NR_ITEMS ? -EMSGSIZE : 0;
}

/* A dump holds no lock or device between calls, so a reader that stalls delays nobody. */
static int dev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump_state *state = dump_state(cb);
	struct iolat_dev *dev;

	for (;;) {
		if (!state->snap) {
			dev = iolat_dev_get_next(&state->next_id);
			if (!dev)
				return 0;
			state->snap = iolat_snapshot(dev, 0, IOLAT_NR_ALL_OPS, true);
			iolat_dev_put(dev);
			if (!state->snap)
				return iolat_nl_refuse(cb->extack, -ENOMEM);
			state->next_id++;
			state->next_item = 0;
		}
		if (dump_device(skb, cb))
			return skb->len ?: iolat_nl_refuse(cb->extack, -EMSGSIZE);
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

/* These two settings can fail. Switching a breakdown off loses its rows, so that comes last. */
static int apply_switches(struct iolat_dev *dev, const struct nlattr *enabled,
			  const struct nlattr *breakdowns)
{
	unsigned int had = READ_ONCE(dev->breakdowns);
	unsigned int wanted = breakdowns ? nla_get_u32(breakdowns) : had;
	int err = iolat_set_breakdowns(dev, wanted & ~had, wanted);

	if (!err && enabled)
		err = iolat_set_enabled(dev, nla_get_u8(enabled));
	iolat_set_breakdowns(dev, wanted ^ had, err ? had : wanted);
	return err;
}

static int set_dev(struct iolat_dev *dev, struct genl_info *info)
{
	const struct nlattr *stuck = info->attrs[IOLAT_A_DEV_STUCK_THRESHOLD_NS];
	const struct nlattr *threshold = info->attrs[IOLAT_A_DEV_THRESHOLD_NS];
	const struct nlattr *breakdowns = info->attrs[IOLAT_A_DEV_BREAKDOWNS];
	const struct nlattr *enabled = info->attrs[IOLAT_A_DEV_ENABLED];
	const struct nlattr *only = info->attrs[IOLAT_A_DEV_OP];
	unsigned int op;
	int err;

	if (only && !threshold) {
		NL_SET_ERR_MSG_ATTR(info->extack, only, "op goes with threshold-ns");
		return -EINVAL;
	}
	if (!enabled && !threshold && !stuck && !breakdowns) {
		GENL_SET_ERR_MSG(info, "the request sets nothing");
		return -EINVAL;
	}

	err = apply_switches(dev, enabled, breakdowns);
	if (err)
		return err;

	if (stuck)
		iolat_set_threshold(dev, IOLAT_THRESHOLD_STUCK, nla_get_u64(stuck));
	for (op = 0; threshold && op < IOLAT_NR_ALL_OPS; op++)
		if (!only || nla_get_u32(only) == op)
			iolat_set_threshold(dev, op, nla_get_u64(threshold));
	return 0;
}

static int reset_dev(struct iolat_dev *dev, struct genl_info *info)
{
	return iolat_reset(dev);
}

/* The commands that are not dumps. Each needs CAP_SYS_ADMIN, unless it is public. */
static const struct command {
	int (*run)(struct iolat_dev *dev, struct genl_info *info);
	bool names_device;
	bool is_public;
} commands[] = {
	[IOLAT_CMD_MODULE_GET] = { get_module, .is_public = true },
	[IOLAT_CMD_MODULE_SET] = { set_module },
	[IOLAT_CMD_DEV_GET] = { get_dev, .names_device = true, .is_public = true },
	[IOLAT_CMD_DEV_SET] = { set_dev, .names_device = true },
	[IOLAT_CMD_DEV_RESET] = { reset_dev, .names_device = true },
	[IOLAT_CMD_OUTLIER_GET] = { iolat_nl_get_outliers, .names_device = true },
	[IOLAT_CMD_STUCK_GET] = { iolat_nl_get_stuck, .names_device = true },
	[IOLAT_CMD_BREAKDOWN_HOLD] = { iolat_nl_hold_breakdown, .names_device = true },
	[IOLAT_CMD_FSYNC_HOLD] = { iolat_nl_hold_fsync },
	[IOLAT_CMD_BLOCKED_GET] = { iolat_nl_get_blocked },
	[IOLAT_CMD_STACK_GET] = { iolat_nl_get_stack },
};

/* A command that fails with no message of its own gets the usual one for its error. */
static int doit(struct sk_buff *skb, struct genl_info *info)
{
	const struct command *command = &commands[info->genlhdr->cmd];
	int err = command->is_public ? 0 : iolat_nl_check_admin(skb, info->extack);
	struct iolat_dev *dev;

	if (err)
		return err;
	dev = command->names_device ? iolat_nl_get_dev(info->attrs, info->extack) : NULL;
	if (IS_ERR(dev))
		return PTR_ERR(dev);
	err = command->run(dev, info);
	if (dev)
		iolat_dev_put(dev);
	return info->extack->_msg ? err : iolat_nl_refuse(info->extack, err);
}

static const struct nla_policy empty_policy[] = {
	[IOLAT_A_MODULE_PAD] = { .type = NLA_REJECT },
};

static const struct nla_policy module_set_policy[] = {
	[IOLAT_A_MODULE_ENABLED] = NLA_POLICY_MAX(NLA_U8, 1),
};

static const struct nla_policy name_policy[] = {
	[IOLAT_A_DEV_NAME] = IOLAT_NAME_POLICY,
};

static const struct nla_policy tid_policy[] = {
	[IOLAT_A_TASK_TID] = { .type = NLA_U32 },
};

static const struct nla_policy dev_set_policy[] = {
	[IOLAT_A_DEV_PAD] = { .type = NLA_FLAG },
	[IOLAT_A_DEV_NAME] = IOLAT_NAME_POLICY,
	[IOLAT_A_DEV_ENABLED] = NLA_POLICY_MAX(NLA_U8, 1),
	[IOLAT_A_DEV_OP] = NLA_POLICY_MAX(NLA_U32, IOLAT_NR_ALL_OPS - 1),
	[IOLAT_A_DEV_THRESHOLD_NS] = { .type = NLA_U64 },
	[IOLAT_A_DEV_STUCK_THRESHOLD_NS] = { .type = NLA_U64 },
	[IOLAT_A_DEV_BREAKDOWNS] = NLA_POLICY_MAX(NLA_U32, BIT(IOLAT_NR_BY) - 1),
};

#define POLICY(p) .policy = (p), .maxattr = ARRAY_SIZE(p) - 1

static const struct genl_ops ops[] = {
	{ .cmd = IOLAT_CMD_MODULE_GET, .doit = doit, POLICY(empty_policy) },
	{ .cmd = IOLAT_CMD_MODULE_SET, .doit = doit, POLICY(module_set_policy) },
	{
		.cmd = IOLAT_CMD_DEV_GET,
		.doit = doit,
		.start = dev_get_start,
		.dumpit = dev_get_dumpit,
		.done = dev_get_done,
		POLICY(name_policy),
	},
	{ .cmd = IOLAT_CMD_DEV_SET, .doit = doit, POLICY(dev_set_policy) },
	{ .cmd = IOLAT_CMD_DEV_RESET, .doit = doit, POLICY(name_policy) },
	{
		.cmd = IOLAT_CMD_OUTLIER_GET,
		.doit = doit,
		.dumpit = iolat_nl_outlier_get_dumpit,
		POLICY(iolat_nl_outlier_policy),
	},
	{ .cmd = IOLAT_CMD_STUCK_GET, .doit = doit, POLICY(name_policy) },
	{ .cmd = IOLAT_CMD_BREAKDOWN_HOLD, .doit = doit, POLICY(iolat_nl_breakdown_policy) },
	{
		.cmd = IOLAT_CMD_BREAKDOWN_GET,
		.start = iolat_nl_breakdown_get_start,
		.dumpit = iolat_nl_breakdown_get_dumpit,
		POLICY(iolat_nl_rows_policy),
	},
	{ .cmd = IOLAT_CMD_FSYNC_HOLD, .doit = doit, POLICY(empty_policy) },
	{ .cmd = IOLAT_CMD_BLOCKED_GET, .doit = doit, POLICY(empty_policy) },
	{ .cmd = IOLAT_CMD_STACK_GET, .doit = doit, POLICY(tid_policy) },
};

static const struct genl_multicast_group groups[] = {
	{ .name = IOLAT_MCGRP_OUTLIERS },
};

int __init iolat_netlink_init(void)
{
	iolat_family.ops = ops;
	iolat_family.n_ops = ARRAY_SIZE(ops);
	iolat_family.mcgrps = groups;
	iolat_family.n_mcgrps = ARRAY_SIZE(groups);
	return genl_register_family(&iolat_family);
}

void iolat_netlink_exit(void)
{
	genl_unregister_family(&iolat_family);
}
