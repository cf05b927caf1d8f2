// SPDX-License-Identifier: GPL-2.0
/* Whole commands on the fake source, compared byte for byte with expected/. */

#include "fake.h"

static void add_two_disks(void)
{
	struct sample *sample = fake_disk("nvme0n1");

	sample->generation = 7;
	fake.catalog.disks[0]->wwid = xstrdup("eui.01");
	add_io(sample, IOLAT_OP_READ, 90000, 1500);
	add_io(sample, IOLAT_OP_READ, 130000, 120000);
	add_io(sample, IOLAT_OP_READ, 400000, 130);
	add_io(sample, IOLAT_OP_WRITE, 30000, 200);
	add_io(sample, IOLAT_OP_FLUSH, 200000, 1);

	sample = fake_disk("sda");
	sample->generation = 8;
	add_io(sample, IOLAT_OP_WRITE, 300 * NSEC_PER_MSEC, 40);
	add_io(sample, IOLAT_OP_WRITE, 2 * NSEC_PER_SEC, 1);
	sample->op[IOLAT_OP_WRITE].errors = 2;
}

TEST(line_reports)
{
	add_two_disks();
	check_output("default", "10 2");
	check_output("header_once", "-n -T u 10 2");
	check_output("scripted", "-Hp");
	check_output("means", "-l");
	fake.terminal = true;
	check_output("sorted_colour", "--sort max --percentiles 50,99.99");
}

TEST(histogram_reports)
{
	add_two_disks();
	check_output("latency_scripted", "-wH");
	check_output("latency_fine", "-w --fine --op flush nvme0n1 sda");
	check_output("bars", "-w --bars");
	check_output("sizes", "-r");
	fake.terminal = true;
	check_output("latency_colour", "-w");
}

TEST(json_report)
{
	add_two_disks();
	fake_sample("nvme0n1")->inflight.known = false;
	fake_sample("sda")->inflight.known = false;
	check_output("json", "-j --op write");
}

TEST(report_with_remarks)
{
	add_two_disks();
	fake_sample("nvme0n1")->op[IOLAT_OP_READ].untimed = 3;
	fake_sample("sda")->restarted = true;
	fake_disk("sdb")->off = true;
	check_output("remarks", "-y nvme0n1 sda sdb 20 1");
}

static void add_layer(const char *name, uint64_t ns, const char *lower, const char *beside)
{
	struct sample *sample = fake_disk(name);

	if (lower)
		fake_stack(name, lower);
	if (beside)
		fake_stack(name, beside);
	add_io(sample, IOLAT_OP_WRITE, ns, 100);
}

TEST(tree_reports)
{
	add_layer("big-vg0-data", 41 * NSEC_PER_MSEC, "md0", NULL);
	add_layer("md0", 40 * NSEC_PER_MSEC, "sda", "sdb");
	add_layer("sda", NSEC_PER_MSEC, NULL, NULL);
	add_layer("sdb", 39 * NSEC_PER_MSEC, NULL, NULL);
	check_output("tree", "-v");
	check_output("tree_latency", "-vw --op write");
}

TEST(people_see_a_shared_subtree_once)
{
	add_layer("pool", 2 * NSEC_PER_MSEC, "tdata", "tmeta");
	add_layer("sda", NSEC_PER_MSEC, NULL, NULL);
	add_layer("tdata", NSEC_PER_MSEC, "sda", NULL);
	add_layer("thin1", 3 * NSEC_PER_MSEC, "pool", NULL);
	add_layer("thin2", 3 * NSEC_PER_MSEC, "pool", NULL);
	add_layer("tmeta", NSEC_PER_MSEC, "sda", NULL);
	check_output("shared", "-v");
	check_output("shared_queues", "-vq");
	check_output("shared_sizes", "-vr --op write");
	check_output("shared_scripted", "-vH");
}

/* Half of the writes are the empty ones of fsync, and the others are issued at once. */
static void add_fsyncs(void)
{
	struct op_stats *stats = &fake_disk("sda")->op[IOLAT_OP_WRITE];

	add_time(&stats->time[IOLAT_PHASE_TOTAL], 907000, 100);
	add_time(&stats->time[IOLAT_PHASE_DISK], 907000, 100);
	add_time(&stats->time[IOLAT_PHASE_QUEUE], 0, 100);
	add_time(&stats->time[IOLAT_PHASE_TOTAL], 24500000, 100);
	hist_count(&stats->size, iolat_size_bucket(4096), 99);
	hist_count(&stats->size, iolat_size_bucket(1 << 20), 1);
}

TEST(phases_that_do_not_add_up_are_explained)
{
	add_fsyncs();
	check_output("fsync_means", "-l");
}

TEST(a_run_of_empty_rows_is_one_line)
{
	add_fsyncs();
	check_output("runs_latency", "-w");
	check_output("runs_bars", "-w --bars --fine");
	check_output("runs_sizes", "-r");
}

/* The disks complete nothing, and their I/O in flight cannot be seen. The last is switched off. */
TEST(unknown_io_in_flight_is_named)
{
	for (char name[] = "sda"; name[2] <= 'i'; name[2]++)
		fake_disk(name)->inflight.known = false;
	fake_sample("sdi")->off = true;
	check_output("unknown", "");
	check_output("unknown_queues", "-q");
	check_output("unknown_json", "-j");

	fake.ios.unknown = (const char *[]){ "sda", "vg0-data" };
	fake.ios.nr_unknown = 2;
	check_output("unknown_stuck", "slow --stuck");
}

TEST(queue_reports)
{
	add_two_disks();
	fake_sample("nvme0n1")->inflight.known = false;
	fake_sample("sda")->inflight = (struct inflight){
		.known = true,
		.stale = true,
		.count = 5,
		.stuck = 2,
		.oldest_ns = 31 * NSEC_PER_SEC,
	};
	check_output("queues", "-q");
	check_output("means_and_queues", "-lq");
}

TEST(single_ios)
{
	struct io ios[] = {
		{ "dm-3", "vg0-data", .time_ns = 1700000000123456789, .op = IOLAT_OP_WRITE,
		  .flags = IOLAT_IO_SYNC | IOLAT_IO_FUA, .bytes = 8192, .total_ns = 612000000,
		  .sector = 2048, .disk_ns = IO_UNKNOWN, .error = 5, .cpu = 3, .cgroup_id = 77,
		  .cgroup = "/a \"b\"\033[2J", .dropped = 12 },
		{ "sda", "sda", .time_ns = 1700000001000000000, .op = IOLAT_OP_FLUSH,
		  .total_ns = 2 * NSEC_PER_SEC, .sector = IO_UNKNOWN, .disk_ns = NSEC_PER_SEC,
		  .cgroup_id = IO_UNKNOWN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ios); i++) {
		ios[i].admit_ns = i ? IO_UNKNOWN : 7000;
		ios[i].pid = IO_UNKNOWN;
		ios[i].uid = IO_UNKNOWN;
		ios[i].inode = IO_UNKNOWN;
	}
	fake.ios = (struct io_list){ ios, ARRAY_SIZE(ios) };
	check_output("slow", "slow");
	check_output("slow_scripted", "slow -Hp");
	check_output("slow_json", "slow -j");
	check_output("stuck", "slow --stuck");
}

TEST(ops_are_chosen_by_name)
{
	add_two_disks();
	add_io(fake_sample("sda"), IOLAT_OP_DISCARD, 1000, 1);
	check_output("chosen_ops", "-H --op Read,discard");
	check_failure("--op read,trim", EXIT_USAGE, "choose read, write, flush, discard or fsync");
}

TEST(no_percentile_is_above_the_maximum)
{
	/* This is the start of a bucket, whose middle is 1081344. */
	add_io(fake_disk("sda"), IOLAT_OP_READ, 1048576, 2000);
	assert_contains(run_iolat("-Hp").out, "\t1048576\t1048576\t1048576\t1048576\t1048576\t");
	assert_contains(run_iolat("-j").out,
			"\"max_ns\":1048576,\"percentiles_ns\":{\"50\":1048576,");
	assert_int_equal(run_iolat("--fail-if p99>1048576ns").status, 0);
}
