/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_NETLINK_H
#define _IOLAT_NETLINK_H

#include <net/genetlink.h>

#include "snapshot.h"

int iolat_netlink_init(void);
void iolat_netlink_exit(void);

/* netlink_reply.c */
size_t iolat_nl_max_op_reply_size(void);
size_t iolat_nl_reply_size(const struct iolat_snapshot *snap, unsigned int first,
			   unsigned int nr_ops);
int iolat_nl_put_device(struct sk_buff *skb, const struct iolat_snapshot *snap, unsigned int first,
			unsigned int nr_ops);

#endif /* _IOLAT_NETLINK_H */
