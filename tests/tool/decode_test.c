// SPDX-License-Identifier: GPL-2.0
#include <netlink/genl/genl.h>

#include "source/decode.h"
#include "test.h"

static struct nl_msg *reply(uint32_t step_bits, uint32_t first_index, uint32_t second_index)
{
	struct iolat_bucket buckets[] = { { first_index, 5 }, { second_index, 6 } };
	struct nl_msg *message = nlmsg_alloc();
	struct nlattr *stats, *total;

	genlmsg_put(message, 0, 0, 30, 0, 0, IOLAT_CMD_DEV_GET, 1);
	nla_put_string(message, IOLAT_A_DEV_NAME, "sda");
	nla_put_u32(message, IOLAT_A_DEV_STEP_BITS, step_bits);
	nla_put_u32(message, IOLAT_A_DEV_TIME_BUCKETS, IOLAT_TIME_BUCKETS);
	nla_put_u32(message, 1000, 0);
	stats = nla_nest_start(message, IOLAT_A_DEV_STATS);
	nla_put_u32(message, IOLAT_A_STATS_OP, IOLAT_OP_WRITE);
	total = nla_nest_start(message, IOLAT_A_STATS_TOTAL);
	for (int i = 0; i < 2; i++)
		nla_put(message, IOLAT_A_HIST_BUCKET, sizeof(buckets[i]), &buckets[i]);
	nla_nest_end(message, total);
	nla_nest_end(message, stats);
	return message;
}

/* The writes it holds, or -1 if it is refused. Frees @message. */
static int64_t decode(struct nl_msg *message)
{
	struct snapshot snapshot = {};
	struct device_decoder decoder = { .snapshot = &snapshot };
	int64_t count = -1;

	if (!decode_device(nlmsg_hdr(message), &decoder))
		count = op_completions(&snapshot.devices->op[IOLAT_OP_WRITE]);
	snapshot_free(&snapshot);
	nlmsg_free(message);
	return count;
}

TEST(unknown_attributes_are_ignored)
{
	assert_int_equal(decode(reply(4, 0, 543)), 11);
}

TEST(bad_replies_are_refused)
{
	assert_int_equal(decode(reply(5, 0, 1)), -1);
	assert_int_equal(decode(reply(4, 0, 544)), -1);
	assert_int_equal(decode(reply(4, 7, 7)), -1);
}
