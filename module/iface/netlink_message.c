// SPDX-License-Identifier: GPL-2.0
/* What the netlink commands share: refusals, permission, and the frame of a reply. */
#include <linux/module.h>

#include "iface/netlink.h"

/*
 * netlink.c adds the commands. The family has no module alias, so a lookup by an unprivileged
 * user cannot load the module.
 */
struct genl_family iolat_family __ro_after_init = {
	.name = IOLAT_FAMILY_NAME,
	.version = IOLAT_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	/* Without this, any user's dump would hold the mutex that all families share. */
	.parallel_ops = true,
};

int iolat_nl_refuse(struct netlink_ext_ack *extack, int err)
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
	case -EOPNOTSUPP:
		if (iolat_is_plain())
			NL_SET_ERR_MSG(extack,
				       "the module is in plain mode, and cannot measure that");
		else
			NL_SET_ERR_MSG(extack, "this kernel does not tell iolat enough for that");
		break;
	case -EUSERS:
		NL_SET_ERR_MSG(extack,
			       "too many programs hold breakdowns or fsync timing; end one");
		break;
	default:
		NL_SET_ERR_MSG(extack, "the kernel could not carry this out");
	}
	return err;
}

/* GENL_ADMIN_PERM would test CAP_NET_ADMIN, which many containers have. */
int iolat_nl_check_admin(const struct sk_buff *skb, struct netlink_ext_ack *extack)
{
	return netlink_capable(skb, CAP_SYS_ADMIN) ? 0 : iolat_nl_refuse(extack, -EPERM);
}

struct iolat_dev *iolat_nl_get_dev(struct nlattr **attrs, struct netlink_ext_ack *extack)
{
	struct iolat_dev *dev;

	if (!attrs[IOLAT_A_DEV_NAME]) {
		NL_SET_ERR_MSG(extack, "the name attribute is missing");
		return ERR_PTR(-EINVAL);
	}
	dev = iolat_dev_get_by_name(nla_data(attrs[IOLAT_A_DEV_NAME]));
	return dev ?: ERR_PTR(iolat_nl_refuse(extack, -ENODEV));
}

static int fill_message(struct sk_buff *skb, void *header, iolat_nl_fill_fn *fill, const void *data)
{
	struct iolat_msg msg = { .skb = skb };

	if (!header)
		return -EMSGSIZE;
	fill(&msg, data);
	if (msg.is_full) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

int iolat_nl_reply(struct genl_info *info, iolat_nl_fill_fn *fill, const void *data)
{
	struct iolat_msg measure = {};
	struct sk_buff *reply;
	void *header;

	fill(&measure, data);
	reply = genlmsg_new(measure.size, GFP_KERNEL | __GFP_NOWARN);
	if (!reply)
		return iolat_nl_refuse(info->extack, -ENOMEM);

	header = genlmsg_put_reply(reply, info, &iolat_family, 0, info->genlhdr->cmd);
	if (fill_message(reply, header, fill, data)) {
		nlmsg_free(reply);
		return iolat_nl_refuse(info->extack, -EMSGSIZE);
	}
	return genlmsg_reply(reply, info);
}

int iolat_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, iolat_nl_fill_fn *fill,
		      const void *data)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				   &iolat_family, NLM_F_MULTI, request->cmd);

	return fill_message(skb, header, fill, data);
}

void iolat_nl_put_process(struct iolat_msg *msg, int first_type,
			  const struct iolat_process *process)
{
	char comm[sizeof(process->comm) + 1] = {};

	BUILD_BUG_ON(IOLAT_A_IO_UID != IOLAT_A_IO_PID + 1 || IOLAT_A_IO_COMM != IOLAT_A_IO_PID + 2);
	BUILD_BUG_ON(IOLAT_A_ROW_UID != IOLAT_A_ROW_PID + 1 ||
		     IOLAT_A_ROW_COMM != IOLAT_A_ROW_PID + 2);
	/* The name was copied with no lock, and may be changing. */
	memcpy(comm, process->comm, sizeof(process->comm));
	iolat_put_u32(msg, first_type, process->pid);
	iolat_put_u32(msg, first_type + 1, process->uid);
	iolat_put_string(msg, first_type + 2, comm);
}
