/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_NETLINK_H
#define _IOLAT_NETLINK_H

#include <net/genetlink.h>

#include "device/control.h"

#define IOLAT_NAME_POLICY                                        \
	{                                                        \
		.type = NLA_NUL_STRING, .len = DISK_NAME_LEN - 1 \
	}

/* Writes the attributes of one message. Returns 0 or -EMSGSIZE. */
typedef int iolat_nl_fill_fn(struct sk_buff *skb, const void *data);

/* netlink.c */
int iolat_netlink_init(void);
void iolat_netlink_exit(void);

/* netlink_message.c. A function that fails has set the extended ack. */
extern struct genl_family iolat_family;
int iolat_nl_refuse(struct netlink_ext_ack *extack, int err);
int iolat_nl_check_admin(const struct sk_buff *skb, struct netlink_ext_ack *extack);
struct iolat_dev *iolat_nl_get_dev(struct nlattr **attrs, struct netlink_ext_ack *extack);
int iolat_nl_reply(struct genl_info *info, size_t size, iolat_nl_fill_fn *fill, const void *data);
/* Adds a whole message to a dump, or nothing. */
int iolat_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, iolat_nl_fill_fn *fill,
		      const void *data);
/* The pid, the uid and the name, whose attributes follow one another. */
int iolat_nl_put_process(struct sk_buff *skb, int first_type, const struct iolat_process *process);

/* netlink_stats.c */

/*
 * The counters of a device are sent as a series of items, each of which fits in a dump's buffer:
 * the stats of an op, or one of its phases that the stats do not carry. A message holds the
 * items from @first up to @end.
 */
struct iolat_nl_part {
	const struct iolat_snapshot *snap;
	unsigned int first;
	unsigned int end;
};

unsigned int iolat_nl_nr_items(void);
size_t iolat_nl_max_item_reply_size(void);
size_t iolat_nl_reply_size(const struct iolat_nl_part *part);
int iolat_nl_put_u64(struct sk_buff *skb, int type, u64 value);
int iolat_nl_put_hist(struct sk_buff *skb, int type, const u64 *sum_ns, const u64 *counts,
		      unsigned int nr_buckets);
int iolat_nl_put_inflight(struct sk_buff *skb, const struct iolat_snapshot *snap);
int iolat_nl_put_device(struct sk_buff *skb, const void *data);

/* netlink_io.c */
extern const struct nla_policy iolat_nl_outlier_policy[IOLAT_A_DEV_RING + 1];
int iolat_nl_get_outliers(struct iolat_dev *dev, struct genl_info *info);
int iolat_nl_outlier_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int iolat_nl_get_stuck(struct iolat_dev *dev, struct genl_info *info);
void iolat_nl_wake_ups_init(void);
void iolat_nl_wake_ups_exit(void);

/* netlink_lease.c */
int iolat_nl_lease(struct iolat_dev *dev, enum iolat_by by, struct genl_info *info);
int iolat_nl_hold_fsync(struct iolat_dev *none, struct genl_info *info);
void iolat_nl_leases_init(void);
/* Call this once no device is left. */
void iolat_nl_leases_exit(void);

/* netlink_blocked.c */
int iolat_nl_get_blocked(struct iolat_dev *none, struct genl_info *info);
int iolat_nl_get_stack(struct iolat_dev *none, struct genl_info *info);

/* netlink_breakdown.c */
extern const struct nla_policy iolat_nl_breakdown_policy[IOLAT_A_DEV_BY + 1];
extern const struct nla_policy iolat_nl_rows_policy[IOLAT_A_DEV_DETAILED + 1];
int iolat_nl_hold_breakdown(struct iolat_dev *dev, struct genl_info *info);
int iolat_nl_breakdown_get_start(struct netlink_callback *cb);
int iolat_nl_breakdown_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);

#endif /* _IOLAT_NETLINK_H */
