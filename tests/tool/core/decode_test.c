// SPDX-License-Identifier: GPL-2.0
#include <netlink/genl/genl.h>

#include "source/client.h"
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
	struct reading reading = {};
	struct device_decoder decoder = { &reading };
	int64_t count = -1;

	if (!decode_device(nlmsg_hdr(message), &decoder))
		count = op_completions(&reading.devices->sample.op[IOLAT_OP_WRITE]);
	reading_free(&reading);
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

static struct nl_msg *with_times(struct nl_msg *message, uint32_t op, uint32_t phase,
				 uint32_t index)
{
	struct nlattr *times = nla_nest_start(message, IOLAT_A_DEV_TIMES), *hist;
	struct iolat_bucket bucket = { index, 3 };

	nla_put_u32(message, IOLAT_A_TIMES_OP, op);
	nla_put_u32(message, IOLAT_A_TIMES_PHASE, phase);
	hist = nla_nest_start(message, IOLAT_A_TIMES_HIST);
	nla_put_u64(message, IOLAT_A_HIST_SUM_NS, 900);
	nla_put(message, IOLAT_A_HIST_BUCKET, sizeof(bucket), &bucket);
	nla_nest_end(message, hist);
	nla_nest_end(message, times);
	return message;
}

/* The TIMES is in a second message, as when a device does not fit into one. */
TEST(a_later_phase_is_decoded_and_an_unknown_one_is_skipped)
{
	const enum iolat_phase last = IOLAT_PHASE_QUEUE;
	struct nl_msg *first = reply(4, 0, 1), *second = reply(4, 0, 1);
	struct reading reading = {};
	struct device_decoder decoder = { &reading };
	const struct op_stats *stats;

	nla_put_flag(first, IOLAT_A_DEV_MORE);
	with_times(first, IOLAT_OP_READ, IOLAT_NR_ALL_PHASES, 7);
	with_times(first, IOLAT_NR_ALL_OPS, IOLAT_PHASE_DISK, 7);
	assert_null(decode_device(nlmsg_hdr(first), &decoder));
	assert_int_equal(reading.devices->disk.phases, TOTAL_PHASE);
	assert_true(sample_is_idle(&reading.devices->sample, BLOCK_OPS & ~BIT(IOLAT_OP_WRITE)));

	assert_null(
		decode_device(nlmsg_hdr(with_times(second, IOLAT_OP_WRITE, last, 7)), &decoder));
	assert_int_equal(reading.nr_devices, 1);
	assert_int_equal(reading.devices->disk.phases, TOTAL_PHASE | BIT(last));
	stats = &reading.devices->sample.op[IOLAT_OP_WRITE];
	assert_hist_equal(&stats->time[last],
			  &(struct hist){ &(struct iolat_bucket){ 7, 3 }, 1, 3, 900 });
	assert_int_equal(op_completions(stats), 11);

	reading_free(&reading);
	nlmsg_free(first);
	nlmsg_free(second);
}

TEST(a_bad_later_phase_is_refused)
{
	struct nl_msg *empty = reply(4, 0, 1);

	nla_put(empty, IOLAT_A_DEV_TIMES, 0, "");
	assert_int_equal(decode(empty), -1);
	assert_int_equal(decode(with_times(reply(4, 0, 1), 0, 1, IOLAT_TIME_BUCKETS)), -1);
}

static void put_waits(struct nl_msg *message, bool limited)
{
	struct nlattr *stats = nla_nest_start(message, IOLAT_A_DEV_STATS);

	nla_put_u32(message, IOLAT_A_STATS_OP, IOLAT_OP_READ);
	nla_put_u64(message, IOLAT_A_STATS_FULL_OUTLIERS, 1);
	nla_put_u64(message, IOLAT_A_STATS_FULL_MAX_NS, 2);
	nla_put_u64(message, IOLAT_A_STATS_ADMIT_UNTIMED, 3);
	if (limited) {
		nla_put_u64(message, IOLAT_A_STATS_LIMITED_COUNT, 4);
		nla_put_u64(message, IOLAT_A_STATS_LIMITED_SUM_NS, 5);
	}
	nla_nest_end(message, stats);
	with_times(message, IOLAT_OP_READ, IOLAT_PHASE_FULL, 7);
}

static struct nl_msg *about_sda(void)
{
	struct nl_msg *message = nlmsg_alloc();

	genlmsg_put(message, 0, 0, 30, 0, 0, IOLAT_CMD_DEV_GET, 1);
	nla_put_string(message, IOLAT_A_DEV_NAME, "sda");
	nla_put_u32(message, IOLAT_A_DEV_STEP_BITS, IOLAT_STEP_BITS);
	nla_put_u32(message, IOLAT_A_DEV_TIME_BUCKETS, IOLAT_TIME_BUCKETS);
	return message;
}

/* Frees @message. */
static const struct sample *sample_of(struct nl_msg *message, struct reading *reading)
{
	assert_null(decode_device(nlmsg_hdr(message), &(struct device_decoder){ reading }));
	nlmsg_free(message);
	return &reading->devices[reading->nr_devices - 1].sample;
}

TEST(waits_state_and_fsync_are_unknown_unless_sent)
{
	struct reading reading = {};
	const struct sample *sample = sample_of(reply(4, 0, 1), &reading);

	assert_int_equal(sample->figures, 0);
	assert_null(sample_state(sample));
	assert_int_equal(sample->op[IOLAT_OP_FSYNC].threshold_ns, NO_THRESHOLD);
	reading_free(&reading);
}

TEST(waits_are_decoded_with_and_without_limits)
{
	for (int limited = 0; limited < 2; limited++) {
		struct waits expected = { 1, 3, limited ? 4 : 0, limited ? 5 : 0 };
		struct nl_msg *message = about_sda();
		struct reading reading = {};
		const struct sample *sample;

		put_waits(message, limited);
		sample = sample_of(message, &reading);
		assert_int_equal(sample->figures, HAS_WAITS | (limited ? HAS_LIMITS : 0));
		assert_memory_equal(&sample->op->waits, &expected, sizeof(expected));
		assert_int_equal(sample->op->full_max_ns, 2);
		assert_int_equal(sample->op->time[IOLAT_PHASE_FULL].sum_ns, 900);
		assert_int_equal(reading.devices->disk.phases, TOTAL_PHASE);
		reading_free(&reading);
	}
}

TEST(state_and_fsync_are_decoded)
{
	for (uint32_t kind = IOLAT_STATE_NO_PATH; kind <= IOLAT_NR_STATES; kind++) {
		struct nl_msg *message = about_sda();
		struct reading reading = {};
		const struct sample *sample;
		struct nlattr *fsync;

		nla_put_u32(message, IOLAT_A_DEV_STATE, kind);
		nla_put_u64(message, IOLAT_A_DEV_STATE_NS, 77);
		nla_put_u64(message, IOLAT_A_DEV_FSYNC_THRESHOLD_NS, 88);
		fsync = nla_nest_start(message, IOLAT_A_DEV_FSYNC);
		nla_put_u64(message, IOLAT_A_STATS_OUTLIERS, 2);
		nla_put_u64(message, IOLAT_A_STATS_SPAN_NS, 99);
		nla_nest_end(message, fsync);
		sample = sample_of(message, &reading);

		assert_string_equal(sample_state(sample) ?: "?",
				    kind < IOLAT_NR_STATES ? "no_path" : "?");
		assert_int_equal(sample->state.ns, kind < IOLAT_NR_STATES ? 77 : 0);
		assert_int_equal(sample->op[IOLAT_OP_FSYNC].threshold_ns, 88);
		assert_int_equal(sample_outliers(sample, IOLAT_RING_FSYNC), 2);
		assert_int_equal(sample_span_ns(sample, IOLAT_OP_FSYNC), 99);
		reading_free(&reading);
	}
}

TEST(an_fsync_names_its_caller)
{
	struct nl_msg *message = about_sda();
	struct nlattr *nest = nla_nest_start(message, IOLAT_A_DEV_IO);
	struct io_list ios = {};
	const struct io *io;

	nla_put_u32(message, IOLAT_A_IO_OP, IOLAT_OP_FSYNC);
	nla_put_string(message, IOLAT_A_IO_COMM, "psql");
	nla_put_u32(message, IOLAT_A_IO_PID, 42);
	nla_put_u32(message, IOLAT_A_IO_UID, 0);
	nla_put_string(message, IOLAT_A_IO_FILE, "a/\xff");
	nla_put_u64(message, IOLAT_A_IO_INODE, 12);
	nla_nest_end(message, nest);

	assert_null(decode_ios(nlmsg_hdr(message), &(struct io_reply){}, &ios));
	io = ios.ios;
	assert_true(io->pid == 42 && io->uid == 0 && io->inode == 12);
	assert_true(io->admit_ns == IO_UNKNOWN && io->sector == IO_UNKNOWN);
	assert_string_equal(io->comm, "psql");
	assert_string_equal(io->file, "a/\xff");
	io_list_free(&ios);
	nlmsg_free(message);
}

TEST(a_row_has_its_waits_in_log2_buckets)
{
	for (uint32_t index = IOLAT_LOG2_BUCKETS - 1; index <= IOLAT_LOG2_BUCKETS; index++) {
		struct nl_msg *message = about_sda();
		struct nlattr *nest = nla_nest_start(message, IOLAT_A_DEV_ROW), *times, *hist;
		struct iolat_bucket bucket = { index, 3 };
		struct breakdown_row row = {};

		nla_put_u64(message, IOLAT_A_ROW_FULL_OUTLIERS, 2);
		nla_put_u64(message, IOLAT_A_ROW_LIMITED_COUNT, 1);
		nla_put_u64(message, IOLAT_A_ROW_LIMITED_SUM_NS, 8);
		times = nla_nest_start(message, IOLAT_A_ROW_TIMES);
		nla_put_u32(message, IOLAT_A_TIMES_PHASE, IOLAT_PHASE_ADMIT);
		hist = nla_nest_start(message, IOLAT_A_TIMES_HIST);
		nla_put(message, IOLAT_A_HIST_BUCKET, sizeof(bucket), &bucket);
		nla_nest_end(message, hist);
		nla_nest_end(message, times);
		nla_nest_end(message, nest);

		assert_int_equal(!decode_row(nlmsg_hdr(message), &row), index < IOLAT_LOG2_BUCKETS);
		assert_int_equal(row.stats.time[IOLAT_PHASE_ADMIT].count,
				 index < IOLAT_LOG2_BUCKETS ? 3 : 0);
		assert_int_equal(row.figures, HAS_WAITS | HAS_LIMITS);
		assert_true(row.stats.waits.full_outliers == 2 && row.stats.waits.limited_ns == 8);
		row_free(&row);
		nlmsg_free(message);
	}
}
