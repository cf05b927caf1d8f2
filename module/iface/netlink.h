/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_NETLINK_H
#define _IOLAT_NETLINK_H

#include <net/genetlink.h>

#include "control/control.h"

#define IOLAT_NAME_POLICY                                        \
	{                                                        \
		.type = NLA_NUL_STRING, .len = DISK_NAME_LEN - 1 \
	}

/*
 * The attributes of a message that is being written. Running out of room is noted here, so that
 * only whoever sends the message has to check for it. With no @skb, the attributes are only measured.
 */
struct iolat_msg {
	struct sk_buff *skb;
	size_t size;
	bool is_full;
};

typedef void iolat_nl_fill_fn(struct iolat_msg *msg, const void *data);

static inline void iolat_put(struct iolat_msg *msg, int type, const void *data, size_t size)
{
	msg->size += nla_total_size(size);
	msg->is_full |= msg->skb && nla_put(msg->skb, type, size, data);
}

static inline void iolat_put_u32(struct iolat_msg *msg, int type, u32 value)
{
	iolat_put(msg, type, &value, sizeof(value));
}

/* The pad has the same number in every set of attributes. */
static inline void iolat_put_u64(struct iolat_msg *msg, int type, u64 value)
{
	msg->size += nla_total_size_64bit(sizeof(value));
	msg->is_full |= msg->skb && nla_put_u64_64bit(msg->skb, type, value, IOLAT_A_DEV_PAD);
}

static inline void iolat_put_string(struct iolat_msg *msg, int type, const char *text)
{
	iolat_put(msg, type, text, strlen(text) + 1);
}

static inline void iolat_put_flag(struct iolat_msg *msg, int type, bool is_set)
{
	if (is_set)
		iolat_put(msg, type, "", 0);
}

static inline struct nlattr *iolat_nest_start(struct iolat_msg *msg, int type)
{
	struct nlattr *nest = msg->skb ? (void *)skb_tail_pointer(msg->skb) : NULL;

	iolat_put(msg, type | NLA_F_NESTED, "", 0);
	return nest;
}

static inline void iolat_nest_end(struct iolat_msg *msg, struct nlattr *nest)
{
	if (nest && !msg->is_full)
		nla_nest_end(msg->skb, nest);
}

/* netlink.c */
int iolat_netlink_init(void);
void iolat_netlink_exit(void);

/* netlink_message.c. A function that fails has set the extended ack. */
extern struct genl_family iolat_family;
int iolat_nl_refuse(struct netlink_ext_ack *extack, int err);
int iolat_nl_check_admin(const struct sk_buff *skb, struct netlink_ext_ack *extack);
struct iolat_dev *iolat_nl_get_dev(struct nlattr **attrs, struct netlink_ext_ack *extack);
/* This calls @fill twice: to measure the reply, and to write it. */
int iolat_nl_reply(struct genl_info *info, iolat_nl_fill_fn *fill, const void *data);
/* Adds a whole message to a dump, or nothing. */
int iolat_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, iolat_nl_fill_fn *fill,
		      const void *data);
/* The pid, the uid and the name, whose attributes follow one another. */
void iolat_nl_put_process(struct iolat_msg *msg, int first_type,
			  const struct iolat_process *process);

/* netlink_stats.c */

/*
 * The counters of a device are sent as a series of items, each of which fits in a dump's buffer.
 * The phases of a request have attributes of their own in an op's stats, which then nearly fill
 * that buffer. Each later phase follows the stats as an item of its own, which a reader that does
 * not know it skips. The last item is the stats of fsync, which has no later phase.
 */
#define IOLAT_ITEMS_PER_OP (1 + IOLAT_NR_ALL_PHASES - IOLAT_NR_PHASES)
#define IOLAT_NR_ITEMS (IOLAT_NR_OPS * IOLAT_ITEMS_PER_OP + 1)
/* The room for a message with the largest item: its headers and single figures, and its buckets. */
#define IOLAT_ITEM_ROOM                                                      \
	(896 + (IOLAT_SIZE_BUCKETS + IOLAT_NR_PHASES * IOLAT_TIME_BUCKETS) * \
		       nla_total_size(sizeof(struct iolat_bucket)))

/* A message holds the items from @first up to @end. */
struct iolat_nl_part {
	const struct iolat_snapshot *snap;
	unsigned int first;
	unsigned int end;
};

/* Only the rows of @counts that have a bit in @rows are read. @sum_ns may be NULL. */
void iolat_nl_put_hist(struct iolat_msg *msg, int type, const u64 *sum_ns, const u64 *counts,
		       unsigned int nr_buckets, unsigned long rows);
void iolat_nl_put_inflight(struct iolat_msg *msg, const struct iolat_snapshot *snap);
void iolat_nl_put_device(struct iolat_msg *msg, const void *part);

/* netlink_io.c */
extern const struct nla_policy iolat_nl_outlier_policy[IOLAT_A_DEV_RING + 1];
int iolat_nl_get_outliers(struct iolat_dev *dev, struct genl_info *info);
int iolat_nl_outlier_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int iolat_nl_get_stuck(struct iolat_dev *dev, struct genl_info *info);
void iolat_nl_wake_ups_init(void);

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
