// SPDX-License-Identifier: GPL-2.0
/* The items of a device fit in a dump's buffer even when every bucket is in use. */
#include <kunit/test.h>
#include <linux/sizes.h>

/* iolat.ko exports nothing, so the code under test is compiled in. */
#include "iface/netlink_stats.c"
#include "stats/tables.c"

#define KNOWN_OF_BIOS (IOLAT_NEEDS_TIMING | IOLAT_NEEDS_BLOCK_IO)

/* Every bucket of the snapshot is in use, and holds a count that tells its op and its place. */
static struct iolat_snapshot *full_snapshot(struct kunit *test, unsigned int known)
{
	struct iolat_snapshot *snap;
	unsigned int op, phase, i;
	u64 count = 0;

	snap = kunit_kzalloc(test, struct_size(snap, op, IOLAT_NR_ALL_OPS), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, snap);
	memset(snap->name, 'n', sizeof(snap->name) - 1);
	for (op = 0; op < IOLAT_NR_ALL_OPS; op++) {
		snap->op[op].op = op;
		snap->op[op].known = known;
		snap->op[op].figure[IOLAT_FIGURE_COUNT] = 1;
		memset64(&snap->op[op].totals.sum[IOLAT_SUM_SIZE], 1, IOLAT_SIZE_BUCKETS);
		for (phase = 0; phase < IOLAT_NR_ALL_PHASES; phase++)
			for (i = 0; i < IOLAT_TIME_BUCKETS; i++)
				iolat_hist_row(&snap->op[op].totals.time[phase],
					       i / IOLAT_STEPS)[i % IOLAT_STEPS] = ++count;
	}
	snap->op[IOLAT_OP_FSYNC].known = IOLAT_NEEDS_TIMING | IOLAT_NEEDS_FSYNC;
	return snap;
}

/* Returns the phase. */
static u32 check_times(struct kunit *test, const struct iolat_snapshot *snap, struct nlattr *times)
{
	u32 op = nla_get_u32(nla_find_nested(times, IOLAT_A_TIMES_OP));
	u32 phase = nla_get_u32(nla_find_nested(times, IOLAT_A_TIMES_PHASE));
	const struct iolat_hist *hist = &snap->op[op].totals.time[phase];
	struct iolat_bucket bucket;
	int left, nr_buckets = 0;
	struct nlattr *attr;

	nla_for_each_nested(attr, nla_find_nested(times, IOLAT_A_TIMES_HIST), left) {
		if (nla_type(attr) != IOLAT_A_HIST_BUCKET)
			continue;
		nla_memcpy(&bucket, attr, sizeof(bucket));
		KUNIT_ASSERT_EQ(test, (u64)bucket.count, iolat_hist_bucket(hist, nr_buckets));
		nr_buckets++;
	}
	KUNIT_EXPECT_EQ(test, nr_buckets, IOLAT_TIME_BUCKETS);
	return phase;
}

/* Send each item in a message of its own, and check how often each phase arrives. */
static void send_items(struct kunit *test, unsigned int known)
{
	struct iolat_nl_part part = { full_snapshot(test, known) };
	unsigned int seen[IOLAT_NR_ALL_PHASES] = {}, fsyncs = 0, phase;
	struct iolat_msg msg, measure;
	struct nlattr *attrs, *times;
	struct sk_buff *skb;

	for (; part.first < IOLAT_NR_ITEMS; part.first++) {
		part.end = part.first + 1;
		skb = alloc_skb(SZ_32K, GFP_KERNEL);
		msg = (struct iolat_msg){ .skb = skb };
		measure = (struct iolat_msg){};
		iolat_nl_put_device(&msg, &part);
		iolat_nl_put_device(&measure, &part);
		KUNIT_ASSERT_FALSE(test, msg.is_full);
		KUNIT_EXPECT_LE(test, skb->len, measure.size);
		KUNIT_EXPECT_LE(test, nlmsg_total_size(genlmsg_total_size(measure.size)),
				IOLAT_ITEM_ROOM);

		attrs = (struct nlattr *)skb->data;
		KUNIT_EXPECT_EQ(test, !!nla_find(attrs, skb->len, IOLAT_A_DEV_MORE),
				part.end < IOLAT_NR_ITEMS);
		seen[IOLAT_PHASE_TOTAL] += !!nla_find(attrs, skb->len, IOLAT_A_DEV_STATS);
		fsyncs += !!nla_find(attrs, skb->len, IOLAT_A_DEV_FSYNC);
		times = nla_find(attrs, skb->len, IOLAT_A_DEV_TIMES);
		if (times)
			seen[check_times(test, part.snap, times)]++;
		kfree_skb(skb);
	}
	KUNIT_EXPECT_EQ(test, seen[IOLAT_PHASE_TOTAL], IOLAT_NR_OPS);
	KUNIT_EXPECT_EQ(test, fsyncs, 1);
	for (phase = IOLAT_NR_PHASES; phase < IOLAT_NR_ALL_PHASES; phase++)
		KUNIT_EXPECT_EQ(test, seen[phase], known & IOLAT_NEEDS_WAITS ? IOLAT_NR_OPS : 0);
}

static void later_phases_are_items_that_fit(struct kunit *test)
{
	send_items(test,
		   KNOWN_OF_BIOS | IOLAT_NEEDS_REQUESTS | IOLAT_NEEDS_WAITS | IOLAT_NEEDS_LIMITS);
}

static void phases_that_a_device_lacks_are_absent(struct kunit *test)
{
	send_items(test, KNOWN_OF_BIOS);
}

/* Each size runs out in another place: at a number, a nest, a flag or a bucket. */
static void a_message_without_room_is_full(struct kunit *test)
{
	struct iolat_nl_part part = { full_snapshot(test, KNOWN_OF_BIOS), 0, 1 };
	struct iolat_msg msg;
	unsigned int room;

	for (room = 0; room < SZ_1K; room += NLA_ALIGNTO) {
		msg = (struct iolat_msg){ .skb = alloc_skb(room, GFP_KERNEL) };
		skb_reserve(msg.skb, skb_tailroom(msg.skb) - room);
		iolat_nl_put_device(&msg, &part);
		KUNIT_EXPECT_TRUE(test, msg.is_full);
		KUNIT_EXPECT_LE(test, msg.skb->len, room);
		kfree_skb(msg.skb);
	}
}

/* iolat_put_u64() relies on this. */
static_assert(IOLAT_A_DEV_PAD == 1 && IOLAT_A_MODULE_PAD == 1 && IOLAT_A_STATS_PAD == 1 &&
	      IOLAT_A_HIST_PAD == 1 && IOLAT_A_IO_PAD == 1 && IOLAT_A_ROW_PAD == 1 &&
	      IOLAT_A_TASK_PAD == 1);

static struct kunit_case cases[] = {
	KUNIT_CASE(later_phases_are_items_that_fit),
	KUNIT_CASE(phases_that_a_device_lacks_are_absent),
	KUNIT_CASE(a_message_without_room_is_full),
	{},
};

static struct kunit_suite suite = { .name = "iolat_netlink", .test_cases = cases };
kunit_test_suite(suite);
