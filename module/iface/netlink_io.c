// SPDX-License-Identifier: GPL-2.0
/* The commands that show single I/Os: outliers and stuck ones. */
#include "iface/netlink.h"

/* A listener reads one ring after each wake-up, so a device gives it 12,800 outliers a second. */
#define WAKE_UP_DELAY_MS 10

const struct nla_policy iolat_nl_outlier_policy[IOLAT_A_DEV_RING + 1] = {
	[IOLAT_A_DEV_PAD] = { .type = NLA_FLAG },
	[IOLAT_A_DEV_NAME] = IOLAT_NAME_POLICY,
	[IOLAT_A_DEV_GENERATION] = { .type = NLA_U64 },
	[IOLAT_A_DEV_SEQ] = { .type = NLA_U64 },
	[IOLAT_A_DEV_RING] = NLA_POLICY_MAX(NLA_U32, IOLAT_NR_RINGS - 1),
};

/* Anyone can join the group, so the message says nothing. */
static void send_wake_up(void)
{
	struct sk_buff *skb;
	void *header;

	if (!genl_has_listeners(&iolat_family, &init_net, 0))
		return;
	skb = genlmsg_new(0, GFP_KERNEL);
	header = skb ? genlmsg_put(skb, 0, 0, &iolat_family, 0, IOLAT_CMD_OUTLIER_NTF) : NULL;
	if (!header) {
		nlmsg_free(skb);
		return;
	}
	genlmsg_end(skb, header);
	genlmsg_multicast(&iolat_family, skb, 0, 0, GFP_KERNEL);
}

void iolat_nl_wake_ups_init(void)
{
	iolat_kick_init(&iolat_outlier_kick, send_wake_up, msecs_to_jiffies(WAKE_UP_DELAY_MS));
}

static void put_known(struct iolat_msg *msg, int type, u64 value)
{
	if (value != IOLAT_NONE)
		iolat_put_u64(msg, type, value);
}

/* What only an I/O that has completed has. */
static void put_event(struct iolat_msg *msg, const struct iolat_event *event)
{
	const struct iolat_caller *caller = &event->caller;
	const struct iolat_io *io = &event->outlier.io;

	put_known(msg, IOLAT_A_IO_SEQ, event->outlier.seq);
	iolat_put_u32(msg, IOLAT_A_IO_ERROR, io->error);
	iolat_put_u32(msg, IOLAT_A_IO_CPU, event->cpu);
	put_known(msg, IOLAT_A_IO_CGROUP, io->cgroup ?: IOLAT_NONE);
	put_known(msg, IOLAT_A_IO_ADMIT_NS, io->admit_ns);
	if (caller->process.key)
		iolat_nl_put_process(msg, IOLAT_A_IO_PID, &caller->process);
	if (caller->file[0])
		iolat_put_string(msg, IOLAT_A_IO_FILE, caller->file);
	put_known(msg, IOLAT_A_IO_INODE, caller->inode ?: IOLAT_NONE);
}

/* @event is NULL for an I/O that is still in flight. */
static void put_io(struct iolat_msg *msg, const struct iolat_io *io,
		   const struct iolat_event *event)
{
	struct nlattr *nest = iolat_nest_start(msg, IOLAT_A_DEV_IO);

	put_known(msg, IOLAT_A_IO_TIME_NS, io->time_ns);
	iolat_put_u32(msg, IOLAT_A_IO_OP, io->op);
	iolat_put_u32(msg, IOLAT_A_IO_FLAGS, io->flags);
	put_known(msg, IOLAT_A_IO_SECTOR, io->bytes ? io->sector : IOLAT_NONE);
	iolat_put_u32(msg, IOLAT_A_IO_BYTES, io->bytes);
	put_known(msg, IOLAT_A_IO_TOTAL_NS, io->total_ns);
	put_known(msg, IOLAT_A_IO_DISK_NS, iolat_knows_disk_time() ? io->disk_ns : IOLAT_NONE);
	if (event)
		put_event(msg, event);
	iolat_nest_end(msg, nest);
}

struct outliers {
	const char *name;
	u64 generation;
	u64 last_seq;
	enum iolat_ring ring;
	struct iolat_event *events;
	unsigned int nr_events;
};

static void put_outliers(struct iolat_msg *msg, const void *data)
{
	const struct outliers *outliers = data;
	unsigned int i;

	iolat_put_string(msg, IOLAT_A_DEV_NAME, outliers->name);
	iolat_put_u64(msg, IOLAT_A_DEV_GENERATION, outliers->generation);
	iolat_put_u64(msg, IOLAT_A_DEV_SEQ, outliers->last_seq);
	for (i = 0; i < outliers->nr_events; i++)
		put_io(msg, &outliers->events[i].outlier.io, &outliers->events[i]);
}

/* An I/O that began before the kprobes came to see again may have waited unseen. */
static void forget_unknown_waits(struct iolat_dev *dev, struct outliers *outliers)
{
	u64 blind_until_ns[IOLAT_NR_FEATURES];
	bool known = iolat_dev_knows(dev, blind_until_ns) & IOLAT_NEEDS_WAITS;
	u64 wall_offset_ns = ktime_get_real_ns() - ktime_get_ns();
	struct iolat_io *io;
	unsigned int i;

	for (i = 0; i < outliers->nr_events; i++) {
		io = &outliers->events[i].outlier.io;
		if (!known || io->time_ns - io->total_ns - wall_offset_ns <
				      blind_until_ns[IOLAT_FEATURE_WAITS])
			io->admit_ns = IOLAT_NONE;
	}
}

/*
 * If @outliers->events is set, this also copies the outliers: those after number @after if
 * @generation is still the current one, and otherwise all of them.
 */
static void read_outliers(struct iolat_dev *dev, struct outliers *outliers, u64 generation,
			  u64 after)
{
	struct iolat_counters *counters = iolat_dev_get_counters(dev);
	struct iolat_outlier_ring *ring = iolat_counters_ring(counters, outliers->ring);

	outliers->name = dev->name;
	outliers->generation = counters->generation;
	outliers->last_seq = ring ? atomic64_read(&ring->last_seq) : 0;
	if (ring && outliers->events)
		outliers->nr_events =
			iolat_outliers_read(ring, generation == counters->generation ? after : 0,
					    outliers->last_seq, outliers->events);
	if (outliers->nr_events)
		forget_unknown_waits(dev, outliers);
	iolat_counters_put(counters);
}

static u64 get_u64(struct genl_info *info, int type)
{
	return info->attrs[type] ? nla_get_u64(info->attrs[type]) : 0;
}

static enum iolat_ring get_ring(const struct nlattr *ring)
{
	return ring ? nla_get_u32(ring) : IOLAT_RING_TOTAL;
}

int iolat_nl_get_outliers(struct iolat_dev *dev, struct genl_info *info)
{
	struct outliers outliers = { .ring = get_ring(info->attrs[IOLAT_A_DEV_RING]) };
	int err;

	outliers.events =
		kvcalloc(IOLAT_OUTLIER_SLOTS, sizeof(*outliers.events), GFP_KERNEL | __GFP_NOWARN);
	if (!outliers.events)
		return -ENOMEM;
	read_outliers(dev, &outliers, get_u64(info, IOLAT_A_DEV_GENERATION),
		      get_u64(info, IOLAT_A_DEV_SEQ));
	err = iolat_nl_reply(info, put_outliers, &outliers);
	kvfree(outliers.events);
	return err;
}

/* The dump lists the devices that have outliers, each with the number of its last. */
int iolat_nl_outlier_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	/* The policy has checked the attribute. */
	const struct nlattr *ring = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, IOLAT_A_DEV_RING);
	unsigned int id = cb->args[0];
	struct iolat_dev *dev;
	int err = iolat_nl_check_admin(cb->skb, cb->extack);

	if (err)
		return err;

	for (; (dev = iolat_dev_get_next(&id)); id++) {
		struct outliers outliers = { .ring = get_ring(ring) };

		read_outliers(dev, &outliers, 0, 0);
		if (outliers.last_seq)
			err = iolat_nl_dump_one(skb, cb, put_outliers, &outliers);
		iolat_dev_put(dev);
		if (err)
			break;
	}
	cb->args[0] = id;
	return skb->len;
}

static void put_stuck(struct iolat_msg *msg, const void *data)
{
	const struct iolat_snapshot *snap = data;
	unsigned int i;

	iolat_put_string(msg, IOLAT_A_DEV_NAME, snap->name);
	iolat_nl_put_inflight(msg, snap);
	for (i = 0; snap->inflight.known && i < min(snap->inflight.stuck, IOLAT_STUCK_LISTED); i++)
		put_io(msg, &snap->inflight.listed[i], NULL);
}

int iolat_nl_get_stuck(struct iolat_dev *dev, struct genl_info *info)
{
	struct iolat_snapshot *snap = iolat_snapshot(dev, 0, 0, true);
	int err;

	if (!snap)
		return -ENOMEM;
	err = iolat_nl_reply(info, put_stuck, snap);
	kvfree(snap);
	return err;
}
