// SPDX-License-Identifier: GPL-2.0
/* Waits, states and fsync: the rule for a remark, merging, and how each command shows them. */
#include "analysis/statistic.h"
#include "fake.h"
#include "model/merge.h"

#define US NSEC_PER_USEC
#define MS NSEC_PER_MSEC

struct load {
	uint64_t admit_ns, total_ns, count;
};

static void add_limited(struct sample *sample, uint64_t admit_ns, uint64_t ns, uint64_t count)
{
	add_waiting_io(sample, IOLAT_OP_READ, admit_ns, ns, count);
	sample->op[IOLAT_OP_READ].waits.limited_count += count;
	sample->op[IOLAT_OP_READ].waits.limited_ns += count * admit_ns;
}

TEST(waits_matter_only_if_they_are_a_real_part_of_the_latency)
{
	/* Ten seconds of two workloads. If the verdict is WAIT_LIMITED, io.max holds the first. */
	static const struct {
		const char *name;
		enum wait_verdict verdict;
		struct load first, second;
	} cases[] = {
		{ "io.max", WAIT_LIMITED, { 300 * MS, 230 * US, 33 } },
		{ "io.max beside a busy cgroup",
		  WAIT_LIMITED,
		  { 10 * MS, 200 * US, 980 },
		  { 0, 2 * MS, 640000 } },
		{ "io.cost", WAIT_UNEXPLAINED, { 126 * MS, 2 * MS, 78 } },
		{ "io.cost beside a busy cgroup",
		  WAIT_UNEXPLAINED,
		  { 126 * MS, 2 * MS, 78 },
		  { 0, 2 * MS, 640000 } },
		{ "too few tags",
		  WAIT_UNEXPLAINED,
		  { 146 * MS, 2 * MS, 4000 },
		  { 0, 2 * MS, 16000 } },
		{ "writeback throttling", WAIT_UNEXPLAINED, { 155 * MS, 5 * MS, 62 } },
		{ "a freeze", WAIT_UNEXPLAINED, { 4800 * MS, 5000 * MS, 1 }, { 0, 5000 * MS, 60 } },
		{ "an outage",
		  WAIT_UNEXPLAINED,
		  { 6200 * MS, 8 * MS, 1 },
		  { 0, 100 * US, 900000 } },
		{ "a wait that makes an outlier",
		  WAIT_UNEXPLAINED,
		  { 300 * MS, 300 * MS, 1 },
		  { 0, MS, 90000 } },
		{ "an idle disk", WAIT_NONE },
		{ "no waits", WAIT_NONE, { 0, 900 * MS, 10 } },
		{ "a slow CPU",
		  WAIT_NONE,
		  { 100 * US, 20 * US, 80000 },
		  { 12 * MS, 20 * US, 100 } },
		{ "one preemption", WAIT_NONE, { 20 * MS, 20 * US, 1 }, { 50 * US, 20 * US, 2 } },
		{ "a small share", WAIT_NONE, { 40 * MS, 400 * MS, 700 } },
		{ "a wait within the tail of a slow disk",
		  WAIT_NONE,
		  { 600 * MS, 8 * MS, 1 },
		  { 0, 700 * MS, 100 } },
		{ "an outlier by a hair", WAIT_NONE, { 90 * US, 500 * MS, 1 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct load *first = &cases[i].first, *second = &cases[i].second;
		struct sample *sample = fake_disk("sda");

		if (cases[i].verdict == WAIT_LIMITED)
			add_limited(sample, first->admit_ns, first->total_ns, first->count);
		else
			add_waiting_io(sample, IOLAT_OP_READ, first->admit_ns, first->total_ns,
				       first->count);
		add_waiting_io(sample, IOLAT_OP_READ, second->admit_ns, second->total_ns,
			       second->count);
		if (judge_waits(sample, IOLAT_OP_READ) != cases[i].verdict)
			assert_string_equal(cases[i].name, "a case with the right verdict");
	}
}

TEST(a_sum_lacks_the_waits_that_any_of_its_io_lacks)
{
	struct sample *timed = fake_disk("sda"), sum = {}, untimed = idle_sample(timed->disk);

	add_limited(timed, MS, MS, 5);
	sample_add(&sum, timed);
	sample_add(&sum, &untimed);
	assert_int_equal(sum.op->time[IOLAT_PHASE_FULL].count, 5);
	assert_null(sample_state(&sum));

	add_io(&untimed, IOLAT_OP_READ, MS, 1);
	sample_add(&sum, &untimed);
	sample_add(&sum, timed);
	assert_int_equal(sum.figures, 0);
	assert_int_equal(sum.op->time[IOLAT_PHASE_FULL].count + sum.op->waits.limited_count, 0);
	sample_free(&sum);
	sample_free(&untimed);
}

static void add_trouble(void)
{
	struct sample *sample = fake_disk("sda");
	struct breakdown_row *row = rows_append_copy(
		&sample->rows,
		&(struct breakdown_row){ .title = "/batch", .stats.bytes = 4096 * 20 });
	struct op_stats *fsync = &sample->op[IOLAT_OP_FSYNC];

	add_limited(sample, 600 * MS, 230 * US, 20);
	row->stats.time[IOLAT_PHASE_TOTAL].sum_ns = 20 * 230 * US;
	row->stats.time[IOLAT_PHASE_ADMIT].sum_ns = 20 * 600 * MS;
	row->stats.time[IOLAT_PHASE_FULL].sum_ns = 20 * 600230 * US;
	hist_count(&row->stats.time[IOLAT_PHASE_TOTAL], 17, 20);
	hist_count(&row->stats.time[IOLAT_PHASE_ADMIT], 29, 20);
	hist_count(&row->stats.time[IOLAT_PHASE_FULL], 29, 20);
	row->stats.waits = sample->op[IOLAT_OP_READ].waits;

	sample->figures |= HAS_FSYNC;
	sample->fsync_span_ns = 2 * NSEC_PER_SEC;
	add_time(&fsync->time[IOLAT_PHASE_TOTAL], 8 * MS, 200);
	fsync->max_ns = 8 * MS;

	sample = fake_disk("sdb");
	add_waiting_io(sample, IOLAT_OP_WRITE, 150 * MS, 5 * MS, 60);
	sample->op[IOLAT_OP_WRITE].waits.untimed = 3;
	fake_disk("sdc")->state = (struct state){ IOLAT_STATE_FROZEN, 12 * NSEC_PER_SEC };
}

TEST(no_report_shows_a_wait_or_a_state_as_healthy)
{
	add_trouble();
	check_output("waits", "");
	check_output("waits_full", "--phase full");
	check_output("waits_means", "-l sda");
	check_output("waits_latency", "-w --phase admit sda");
	check_output("waits_queues", "-q");
	check_output("waits_scripted", "-lqHp");
	check_output("waits_json", "-j --op read,fsync sda sdc");
	check_output("waits_top", "top 1 1");
	check_output("waits_top_json", "top -j 1 1");
	check_output("waits_export",
		     "export prometheus --op read,fsync --le 1s --with full,cgroup sda sdc");
	assert_contains(run_iolat("top --phase full -Hp 1 1").out, "\t600230000\t-\t20\t/batch\t");
	assert_contains(run_iolat("--sum").out, "sum: reads waited for admission");
	assert_contains(run_iolat("--sum").out, "sdc: it has been frozen for 12");
	assert_contains(run_iolat("heatmap sda 1 1").out, " wait\n");
	assert_null(strstr(run_iolat("heatmap --phase full sda 1 1").out, " wait\n"));
	assert_contains(run_iolat("heatmap 1 1").out, " frozen\n");
	assert_contains(run_iolat("heatmap -o - 1 1").out, "class=\"waited\"");
	assert_contains(run_iolat("heatmap -o - 1 1").out, "class=\"stopped\"");
	assert_contains(run_iolat("slow").out, "sda: 20 more were slow with their waits");
	assert_contains(run_iolat("slow --stuck").out, "sdc: it has been frozen for 12");
}

TEST(a_member_that_is_down_is_named)
{
	fake_disk("nvme0n1");
	fake_stack("nvme0n1", "nvme0c1n1");
	fake_disk("nvme0c1n1")->state = (struct state){ IOLAT_STATE_QUIESCED, NSEC_PER_MINUTE };
	assert_contains(run_iolat("-q nvme0n1").out, "nvme0c1n1: it has been quiesced for 1m");
}

TEST(a_stopped_volume_does_not_take_the_io_beneath_it_out_of_a_sum)
{
	fake_disk("dm-0")->state = (struct state){ IOLAT_STATE_SUSPENDED, NSEC_PER_SEC };
	fake_stack("dm-0", "sda");
	add_io(fake_disk("sda"), IOLAT_OP_READ, MS, 5);
	assert_contains(run_iolat("-j --sum").out, "\"state\":\"suspended\"");
	assert_contains(run_iolat("-j --sum").out, "\"read\":{\"count\":5,");
}

TEST(fsync_is_in_no_sum_and_reaches_scripts_only_on_request)
{
	add_trouble();
	assert_null(strstr(run_iolat("-H").out, "fsync"));
	assert_null(strstr(run_iolat("export prometheus").out, "op=\"fsync\""));
	assert_contains(run_iolat("heatmap sda 1 1").out, "    20 ");
	assert_contains(run_iolat("heatmap --op fsync sda 1 1").out, "   200 ");
	assert_contains(run_iolat("-Hp --op fsync").out, "sda\tfsync\t100.000\t-\t8000000\t");
	assert_contains(run_iolat("-w --op fsync").out, "fsync");
	assert_contains(run_iolat("--op fsync 1 1").err, "fsync is leased");
	assert_string_equal(run_iolat("1 1").err, "");
}

TEST(what_is_not_timed_is_absent_and_explained)
{
	struct outcome outcome;

	fake_disk("sda")->figures = 0;
	add_io(fake_sample("sda"), IOLAT_OP_READ, MS, 5);
	outcome = run_iolat("-j");
	assert_contains(outcome.out, "\"state\":null,\"state_ns\":null");
	assert_false(strstr(outcome.out, "admit") || strstr(outcome.out, "full") ||
		     strstr(outcome.out, "limited") || strstr(outcome.out, "fsync"));
	outcome = run_iolat("export prometheus");
	assert_false(strstr(outcome.out, "admit") || strstr(outcome.out, "full") ||
		     strstr(outcome.out, "limited") || strstr(outcome.out, "iolat_state"));
	assert_string_equal(run_iolat("").err, "");

	outcome = run_iolat("-H --phase full");
	assert_contains(outcome.out, "\t-\t-\t-\t-\t-\t-\t0\t");
	assert_contains(outcome.err, "waits are not timed; ");
	assert_contains(run_iolat("list").err, "limits are not timed; ");
	assert_contains(run_iolat("--op fsync").err, "/sys/module/iolat/parameters/fsync");
	assert_string_equal(run_iolat("slow --op fsync").out, "");

	add_io(fake_disk("sdb"), IOLAT_OP_READ, MS, 5);
	assert_contains(run_iolat("-l").err, "waits are not timed on sda; ");
	assert_null(strstr(run_iolat("-j --sum").out, "admit"));
}

TEST(each_ring_has_its_own_listing)
{
	struct io ios[] = { io_unknown(), io_unknown() };

	add_trouble();
	for (int i = 0; i < 2; i++) {
		ios[i].disk = "sda";
		ios[i].label = "sda";
		ios[i].time_ns = 1700000000123456789;
		ios[i].total_ns = i ? 900 * MS : 230 * US;
		ios[i].error = 0;
	}
	ios[0].ring = IOLAT_RING_FULL;
	ios[0].flags = IOLAT_IO_LIMITED;
	ios[0].admit_ns = 600 * MS;
	ios[1].ring = IOLAT_RING_FSYNC;
	ios[1].op = IOLAT_OP_FSYNC;
	ios[1].pid = 42;
	ios[1].uid = 70;
	ios[1].comm = "a\033[2J";
	ios[1].file = "pg/w\tal\n\xff";
	fake.ios = (struct io_list){ ios, 2 };

	check_output("slow_full", "slow --phase full sda");
	check_output("slow_fsync", "slow --op fsync sda");
	check_output("slow_fsync_scripted", "slow -Hp --op fsync sda");
	check_output("slow_fsync_json", "slow -j --op fsync sda");
	assert_contains(run_iolat("slow -j --phase full --op read").out, "\"admit_ns\":600000000");
	assert_string_equal(run_iolat("slow -j --phase full --op write").out, "");
	assert_string_equal(run_iolat("slow -j").out, "");
}

TEST(a_device_stays_within_150_series)
{
	struct sample *sample = fake_disk("sda");
	size_t count = 0;

	sample->figures = ALL_FIGURES;
	for_each_op(op, ALL_OPS)
		add_io(sample, op, MS, 1);
	for (const char *at = run_iolat("export prometheus").out; (at = strstr(at, "{device="));
	     at++)
		count++;
	assert_int_equal(count, 150);
}

static size_t occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

TEST(a_lasting_condition_is_not_remarked_on_in_every_report)
{
	struct outcome outcome;

	for (int i = 0; i < 2; i++) {
		struct sample *sample = fake_disk(i ? "sdb" : "sda");

		sample->figures = ALL_FIGURES;
		sample->op[IOLAT_OP_READ].untimed = 1;
		sample->inflight = (struct inflight){ true, false, 1, 1, NSEC_PER_SEC };
		add_waiting_io(sample, IOLAT_OP_READ, 100 * MS, MS, 50);
	}
	outcome = run_iolat("-ly 1 20");
	assert_int_equal(occurrences(outcome.out, "waited for admission"), 2);
	assert_int_equal(occurrences(outcome.out, "the cause can be"), 1);
	assert_int_equal(occurrences(outcome.out, "untimed I/Os"), 2);
	assert_int_equal(occurrences(outcome.out, "1 stuck"), 40);
	assert_int_equal(occurrences(run_iolat("-y 1 21").out, "sda: reads waited"), 2);
}
