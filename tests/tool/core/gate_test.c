// SPDX-License-Identifier: GPL-2.0
#include "analysis/report.h"
#include "fake.h"

#define MS NSEC_PER_MSEC

/* With no @words, the gate must pass. */
static void check_gate(const char *arguments, const char *words)
{
	__autofree char *line = xformat("--fail-if %s", arguments);
	struct outcome outcome = run_iolat(line);

	if (words)
		assert_contains(outcome.err, words);
	else
		assert_string_equal(outcome.err, "");
	assert_int_equal(outcome.status, words ? 3 : 0);
}

/* 1,000 reads of 1 ms and 200 writes of 8 ms, in ten seconds. */
static struct sample *busy_disk(const char *name)
{
	struct sample *sample = fake_disk(name);

	add_io(sample, IOLAT_OP_READ, MS, 1000);
	add_io(sample, IOLAT_OP_WRITE, 8 * MS, 200);
	return sample;
}

TEST(rules_are_read_as_people_type_them)
{
	static const struct {
		const char *text;
		double limit;
	} good[] = {
		{ "p99>2ms", 2e6 },	     { " Write.P99.9 >= 1.5 s ", 1.5e9 },
		{ "iops<5000", 5000 },	     { "iops<0.5", 0.5 },
		{ "errors>0", 0 },	     { "bw<100M", 100 << 20 },
		{ "bw<1.5 GiB/s", 3 << 29 }, { "read.bw<=100MB/s", 1e8 },
		{ "bw<4k", 4096 },	     { "fsync.max>1s", 1e9 },
		{ "iops<8.618k", 8618 },     { "count>2M", 2e6 },
	};
	static const char *const bad[][2] = {
		{ "p99", "quote it" },
		{ "p99=2ms", "quote it" },
		{ "p99>", "not a number" },
		{ "p99>2", "without a unit" },
		{ ">2ms", "the figure is" },
		{ "reed.p99>2ms", "the figure is" },
		{ "iops<5Ki", "write the number" },
		{ "errors>1m", "write the number" },
		{ "iops<5,000", "not a number" },
		{ "iops<-1", "not a number" },
		{ "bw<100Mb", "the unit must" },
		{ "errors<0", "never fail" },
		{ "p99>1ms,max>2ms", "its own" },
		{ "fsync.bw<1M", "has no size" },
		{ "errors>1ms", "write the number" },
	};
	struct gate gate = {};

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_string_equal(parse_rule(good[i].text, &gate) ?: "", "");
		assert_true(gate.rules[i].limit == good[i].limit);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_contains(parse_rule(bad[i][0], &gate) ?: "", bad[i][1]);
	while (gate.count < MAX_RULES)
		parse_rule("errors>0", &gate);
	assert_contains(parse_rule("errors>0", &gate), "at most 32");
	check_failure("--op read --fail-if write.max>1s", 2, "--op leaves out");
	check_failure("--phase full --fail-if fsync.max>1s", 2, "only a total time");
}

TEST(a_rule_judges_each_device)
{
	busy_disk("sda");
	busy_disk("sdb")->op[IOLAT_OP_WRITE].errors = 2;
	add_io(fake_disk("sdc"), IOLAT_OP_WRITE, 8 * MS, 200);
	fake_disk("sdd");

	check_gate("p99>9ms", NULL);
	check_gate("read.p99>2ms", NULL);
	check_gate("p99>2ms --op read", NULL);
	check_gate("p99>2ms", "p99>2ms: failed on sda, where p99 is 8.");
	check_gate("errors>0", "failed on sdb, where errors is 2\n");
	check_gate("errors>0 sda sdd", NULL);
	check_gate("errors>2", NULL);
	check_gate("errors>=2", "failed on sdb");
	check_gate("iops<120 sda", NULL);
	check_gate("iops<121 sda", "where iops is 120");
	check_gate("iops<260 --sum", NULL);
	check_gate("write.bw<1M sda", "where bw is 80K");
	check_gate("iops<1 sdd", "failed on sdd");
}

TEST(a_rule_follows_the_phase)
{
	add_waiting_io(fake_disk("sda"), IOLAT_OP_READ, 50 * MS, MS, 1000);
	check_gate("p99>2ms", NULL);
	check_gate("p99>2ms --phase full", "failed on sda");
	fake_sample("sda")->figures = 0;
	sample_keep(fake_sample("sda"), 0);
	check_gate("p99>2ms --phase full", "cannot be judged on sda: it has no full time");
	check_gate("outliers>0 --phase full", "it has no full time");
}

TEST(a_rule_that_cannot_be_judged_fails)
{
	struct sample *sample;

	check_gate("errors>0", "cannot be judged on any device");
	fake_disk("sdb");
	check_gate("errors>0", NULL);
	check_gate("max>1s", "any device: it had no such I/O");
	check_gate("max>1s sdb", "sdb: it had no such I/O");
	check_gate("fsync.errors>0", "fsync was not timed");

	sample = busy_disk("sda");
	check_gate("write.p99.9>1s", "200 I/Os are too few for p99.9");
	check_gate("discard.max>1s", "no such I/O");
	sample->op[IOLAT_OP_READ].untimed = 13;
	check_gate("max>1s", "was not timed");
	sample->op[IOLAT_OP_READ].untimed = 0;

	sample->inflight = (struct inflight){ true, false, 1, 1, 40 * NSEC_PER_SEC };
	check_gate("max>1s", "stuck or stopped");
	check_gate("outliers>0", "stuck or stopped");
	sample->inflight = (struct inflight){ true };
	sample->restarted = true;
	check_gate("errors>0", "some I/O was not counted");
}

TEST(a_device_that_is_stopped_and_idle_is_judged)
{
	busy_disk("sda");
	fake_disk("dm-0")->state = (struct state){ IOLAT_STATE_SUSPENDED, NSEC_PER_SEC };
	check_gate("max>1s", "on dm-0: it was stuck or stopped");
}
