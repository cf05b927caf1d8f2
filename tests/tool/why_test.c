// SPDX-License-Identifier: GPL-2.0
/* iolat why, on cases that are hard to plant in a guest. */
#include "diagnosis/findings.h"
#include "fake.h"
#include "model/merge.h"
#include "model/who.h"
#include "source/kept.h"

#define US NSEC_PER_USEC
#define MS NSEC_PER_MSEC

/* A story is told one second at a time, to the disks of the fake source. */
static struct {
	struct messages messages;
	struct source *origin;
	struct kept kept;
	struct findings findings;
} story;

typedef void second_fn(struct interval *second, int number);

static struct sample *sample_in(struct interval *second, const char *name)
{
	return interval_sample(second, fake_sample(name)->disk);
}

static void reads(struct interval *second, const char *name, uint64_t ns, uint64_t count)
{
	if (count)
		add_io(sample_in(second, name), IOLAT_OP_READ, ns, count);
}

/* The cgroup's reads, which the disk's sample must have too. */
static void credit(struct interval *second, const char *name, const char *cgroup, uint64_t count)
{
	struct who who = { WHO_CGROUP_DISK, .disk = fake_sample(name)->disk, (char *)cgroup,
			   .known = WHO_STAT_FIGURES };

	who.value[WHO_READS] = count;
	who.value[WHO_READ_BYTES] = 4096 * count;
	who_add(&second->who, &who);
	if (!second->who.nr_covers)
		who_add_cover(&second->who, &(struct who_cover){ .span_ns = { NSEC_PER_SEC } });
}

static void forget_story(void)
{
	if (!story.origin)
		return;
	findings_free(&story.findings);
	kept_free(&story.kept);
	story.origin->ops->close(story.origin);
	story.origin = NULL;
}

static void record(int seconds, second_fn *fill)
{
	forget_story();
	story.origin = fake_open(&(struct query){}, &story.messages);
	story.kept = kept_of(story.origin, NSEC_PER_SEC);
	for (int number = 0; number < seconds; number++) {
		uint64_t start_ns = FAKE_NOW_NS + number * NSEC_PER_SEC;
		struct interval second = { start_ns, start_ns + NSEC_PER_SEC, NSEC_PER_SEC };

		for (size_t i = 0; i < fake.counts.nr_samples; i++) {
			struct sample *sample =
				interval_sample(&second, fake.counts.samples[i].disk);

			sample_copy(sample, &fake.counts.samples[i]);
			sample->span_ns = NSEC_PER_SEC;
		}
		fill(&second, number);
		kept_add(&story.kept, &second);
		interval_free(&second);
	}
}

static const struct finding *expect(size_t count)
{
	story.findings = diagnose(&story.kept.source);
	for (size_t i = 0; story.findings.count != count && i < story.findings.count; i++)
		print_error("%s\n", story.findings.list[i].summary);
	assert_int_equal(story.findings.count, count);
	return story.findings.list;
}

static const struct finding *tell(int seconds, second_fn *fill, size_t count)
{
	record(seconds, fill);
	return expect(count);
}

static void assert_verdict(const struct finding *finding, enum cause cause, const char *culprit)
{
	assert_string_equal(cause_table[finding->culprit.cause].name, cause_table[cause].name);
	assert_string_equal(finding->culprit.subject ?: "nobody", culprit ?: "nobody");
}

static void assert_seconds(const struct finding *finding, int start, int end)
{
	assert_int_equal(finding->start_ns, FAKE_NOW_NS + start * NSEC_PER_SEC);
	assert_int_equal(finding->end_ns, FAKE_NOW_NS + end * NSEC_PER_SEC);
}

static bool in_incident(int number)
{
	return number >= 60 && number < 85;
}

static void sda_slows(struct interval *second, int number)
{
	reads(second, "sda", in_incident(number) ? 10 * MS : MS, 200);
}

TEST(a_range_inside_an_incident_has_a_baseline_from_outside)
{
	const struct finding *finding;

	fake_disk("sda");
	record(100, sda_slows);
	story.kept.source.start_ns = FAKE_NOW_NS + 70 * NSEC_PER_SEC;
	story.kept.source.end_ns = FAKE_NOW_NS + 75 * NSEC_PER_SEC;
	finding = expect(1);
	assert_verdict(finding, CAUSE_DEVICE, "sda");
	assert_seconds(finding, 60, 85);
	assert_contains(finding->summary, "reads took 10.0ms, up from 1.00ms");
}

TEST(an_incident_outside_the_range_is_no_finding)
{
	fake_disk("sda");
	record(100, sda_slows);
	story.kept.source.end_ns = FAKE_NOW_NS + 50 * NSEC_PER_SEC;
	expect(0);
}

static void sda_recovers(struct interval *second, int number)
{
	reads(second, "sda", number < 80 ? 10 * MS : MS, 200);
}

TEST(an_incident_that_fills_most_of_the_range_is_compared_with_the_time_after)
{
	fake_disk("sda");
	assert_contains(tell(100, sda_recovers, 1)->summary, "against 1.00ms afterwards");
}

/* In seconds 60 to 89, one read in @one_in takes @slow_ns, and the load is @slow_iops. */
static const struct slowdown {
	uint64_t usual_ns, slow_ns, one_in, iops, slow_iops;
	enum mechanism mechanism;
} slowdowns[] = {
	{ MS, 60 * MS, 50, 200, 200, MECHANISM_TAIL },
	{ 20 * US, 200 * US, 1, 1000, 1000, MECHANISM_SERVICE_TIME },
	{ 5 * MS, 14500 * US, 1, 50, 50, MECHANISM_SERVICE_TIME },
	{ 5 * MS, 15500 * US, 1, 50, 50, MECHANISM_SERVICE_TIME },
	{ MS, 20 * MS, 1, 20, 29, MECHANISM_SERVICE_TIME },
	{ MS, 20 * MS, 1, 20, 31, MECHANISM_SERVICE_TIME },
}, *slowdown;

static void sda_changes(struct interval *second, int number)
{
	bool slow = number >= 60 && number < 90;
	uint64_t iops = slow ? slowdown->slow_iops : slowdown->iops;

	reads(second, "sda", slowdown->slow_ns, slow * iops / slowdown->one_in);
	reads(second, "sda", slowdown->usual_ns, iops - slow * iops / slowdown->one_in);
	credit(second, "sda", "/db", iops);
}

TEST(a_tail_a_fast_disk_and_a_small_factor_are_all_incidents_of_the_device)
{
	fake_disk("sda");
	for (slowdown = slowdowns; slowdown < slowdowns + ARRAY_SIZE(slowdowns); slowdown++) {
		const struct finding *finding = tell(120, sda_changes, 1);

		assert_verdict(finding, CAUSE_DEVICE, "sda");
		assert_int_equal(finding->culprit.mechanism, slowdown->mechanism);
		assert_seconds(finding, 60, 90);
		assert_false(finding->notice);
		assert_string_equal(finding->victims[0].workload, "/db");
	}
}

static void sda_flaps(struct interval *second, int number)
{
	bool slow = in_incident(number) && number % 6 < 3;

	reads(second, "sda", slow ? 10 * MS : 500 * US, slow ? 100 : 2000);
}

TEST(fast_seconds_do_not_hide_the_slow_ones_between_them)
{
	const struct finding *finding;

	fake_disk("sda");
	finding = tell(100, sda_flaps, 1);
	assert_verdict(finding, CAUSE_DEVICE, "sda");
	assert_contains(finding->summary, "p99 10.0ms, up from 500us");
}

static void sda_stalls_often(struct interval *second, int number)
{
	reads(second, "sda", 300 * US, 500);
	if (number % 30 == 20)
		reads(second, "sda", number == 80 ? 450 * MS : 200 * MS, 1);
}

TEST(stalls_that_recur_are_one_finding_whatever_the_threshold)
{
	fake_disk("sda");
	for (uint64_t threshold_ns = US; threshold_ns < 10 * NSEC_PER_SEC; threshold_ns *= 100) {
		const struct finding *finding;

		fake_sample("sda")->op[IOLAT_OP_READ].threshold_ns = threshold_ns;
		finding = tell(180, sda_stalls_often, 1);
		assert_verdict(finding, CAUSE_DEVICE, "sda");
		assert_int_equal(finding->times, 6);
		assert_contains(finding->summary, "450ms");
	}
}

static void one_of_many_is_held(struct interval *second, int number)
{
	reads(second, "sda", MS, 16000);
	if (number == 20)
		reads(second, "sda", 400 * MS, 1);
}

TEST(one_slow_io_among_many_in_flight_is_no_outage)
{
	fake_disk("sda");
	assert_verdict(tell(40, one_of_many_is_held, 1), CAUSE_DEVICE, "sda");
}

static void one_of_5000_is_slow(struct interval *second, int number)
{
	reads(second, "sda", 200 * US, 5000 - (number == 20));
	reads(second, "sda", 105 * MS, number == 20);
}

TEST(one_slow_read_in_5000_is_at_most_a_notice_about_the_tail)
{
	const struct finding *finding;

	fake_disk("sda");
	finding = tell(40, one_of_5000_is_slow, 1);
	assert_verdict(finding, CAUSE_DEVICE, "sda");
	assert_int_equal(finding->culprit.mechanism, MECHANISM_TAIL);
	assert_true(finding->notice);
}

static void sda_hangs(struct interval *second, int number)
{
	if (number < 20)
		reads(second, "sda", MS, 200);
	else
		sample_in(second, "sda")->inflight =
			(struct inflight){ true, .count = 4,
					   .oldest_ns = (number - 19) * NSEC_PER_SEC };
}

TEST(io_that_never_completes_is_an_outage)
{
	const struct finding *finding;

	fake_disk("sda");
	finding = tell(30, sda_hangs, 1);
	assert_verdict(finding, CAUSE_OUTAGE, "sda");
	assert_seconds(finding, 20, 30);
	assert_contains(finding->summary, "stuck for at least 10.0s");
}

static int cache_iops;

static void cache_misses_at_random(struct interval *second, int number)
{
	for (int i = 0; i < cache_iops; i++)
		reads(second, "sda", random_below(10) ? 100 * US : 4 * MS + random_below(8 * MS),
		      1);
}

TEST(unlucky_seconds_of_a_cache_are_no_incident)
{
	fake_disk("sda");
	for (cache_iops = 1; cache_iops < 100; cache_iops *= 3)
		tell(900, cache_misses_at_random, 0);
}

static void cache_turns_cold(struct interval *second, int number)
{
	uint64_t misses = in_incident(number) ? 150 : 5;

	reads(second, "fast", 100 * US, 200 - misses);
	reads(second, "slow", 8 * MS, misses);
	reads(second, "top", 100 * US, 200 - misses);
	reads(second, "top", 8 * MS, misses);
}

TEST(a_cache_that_misses_more_blames_no_disk)
{
	const struct finding *finding;

	fake_disk("fast");
	fake_disk("slow");
	fake_disk("top");
	fake_stack("top", "fast");
	fake_stack("top", "slow");
	finding = tell(100, cache_turns_cold, 1);
	assert_verdict(finding, CAUSE_UNKNOWN, NULL);
	assert_contains(finding->details.list[0], "as when a cache misses");
	assert_contains(finding->details.list[1], "100% unexplained");
}

static void both_slow(struct interval *second, int number)
{
	sda_slows(second, number);
	reads(second, "sdb", in_incident(number) ? 20 * MS : MS, 200);
}

TEST(two_disks_that_slow_at_once_are_both_named)
{
	const struct finding *findings;

	fake_disk("sda");
	fake_disk("sdb");
	findings = tell(100, both_slow, 2);
	assert_verdict(&findings[0], CAUSE_DEVICE, "sdb");
	assert_verdict(&findings[1], CAUSE_DEVICE, "sda");
}

static void whole_mirror_slows(struct interval *second, int number)
{
	both_slow(second, number);
	reads(second, "md0", in_incident(number) ? 15 * MS : MS, 400);
}

TEST(members_that_slow_together_do_not_make_one_the_culprit)
{
	const struct finding *finding;

	fake_disk("sda");
	fake_disk("sdb");
	fake_disk("md0");
	fake_stack("md0", "sda");
	fake_stack("md0", "sdb");
	finding = tell(100, whole_mirror_slows, 1);
	assert_verdict(finding, CAUSE_DEVICE, "md0");
	assert_int_equal(finding->touched.count, 3);
}

static void full_disk_slows(struct interval *second, int number)
{
	reads(second, "sda", in_incident(number) ? 10 * MS : MS, 2000);
	sample_in(second, "sda")->busy_ns = NSEC_PER_SEC;
}

TEST(a_disk_that_was_full_may_only_have_a_deeper_queue)
{
	fake_disk("sda");
	assert_verdict(tell(100, full_disk_slows, 1), CAUSE_UNKNOWN, NULL);
}

static void newcomer_as_throughput_falls(struct interval *second, int number)
{
	reads(second, "sda", in_incident(number) ? 10 * MS : MS, in_incident(number) ? 200 : 1000);
	credit(second, "sda", "/db", in_incident(number) ? 50 : 1000);
	credit(second, "sda", "/find", in_incident(number) ? 150 : 0);
}

TEST(a_newcomer_is_not_blamed_if_the_disk_may_have_slowed_by_itself)
{
	const struct finding *finding;

	fake_disk("sda");
	finding = tell(100, newcomer_as_throughput_falls, 1);
	assert_verdict(finding, CAUSE_UNKNOWN, NULL);
	assert_contains(finding->details.list[0], "Most of the added load came from /find.");
}

static void load_rises(struct interval *second, int number)
{
	reads(second, "sda", in_incident(number) ? 10 * MS : MS, in_incident(number) ? 1000 : 200);
}

TEST(load_that_was_not_recorded_by_owner_blames_nobody)
{
	const struct finding *finding;

	fake_disk("sda");
	finding = tell(100, load_rises, 1);
	assert_verdict(finding, CAUSE_UNKNOWN, NULL);
	assert_contains(finding->details.list[0], "whose load it was is not recorded");
}

static void many_raise_the_load(struct interval *second, int number)
{
	static const char *const crowd[] = { "/a", "/b", "/c", "/d" };

	load_rises(second, number);
	credit(second, "sda", "/db", 200);
	for (size_t i = 0; in_incident(number) && i < ARRAY_SIZE(crowd); i++)
		credit(second, "sda", crowd[i], 200);
}

TEST(none_of_a_crowd_is_the_culprit)
{
	fake_disk("sda");
	assert_verdict(tell(100, many_raise_the_load, 1), CAUSE_UNKNOWN, NULL);
}

static void one_tenant_grows(struct interval *second, int number)
{
	load_rises(second, number);
	credit(second, "sda", "/a", 100);
	credit(second, "sda", "/b", in_incident(number) ? 900 : 100);
}

TEST(a_tenant_that_grows_is_a_neighbour)
{
	fake_disk("sda");
	assert_verdict(tell(100, one_tenant_grows, 1), CAUSE_NEIGHBOUR, "/b");
}

static struct who busy_ones[3];

/* The backends read all along, and @busy_ones share the added load. */
static void processes_add_load(struct interval *second, int number)
{
	struct who who = { WHO_PROCESS, .cgroup = "/", .comm = "db", .known = WHO_TASK_FIGURES };
	size_t count = 0;

	load_rises(second, number);
	credit(second, "sda", "/", in_incident(number) ? 1000 : 200);
	second->who.covers->span_ns[WHO_PROCESS] = NSEC_PER_SEC;
	who.value[WHO_READ_BYTES] = 200 * 4096;
	who_add(&second->who, &who);
	while (count < ARRAY_SIZE(busy_ones) && busy_ones[count].comm)
		count++;
	for_each_item(busy, busy_ones, in_incident(number) ? count : 0) {
		busy->value[WHO_READ_BYTES] = 800 * 4096 / count;
		who_add(&second->who, busy);
	}
}

static bool tells(const struct finding *finding, const char *sentence)
{
	for_each_item(detail, finding->details.list, finding->details.count)
		if (strstr(*detail, sentence))
			return true;
	return false;
}

static void five_workloads_suffer(struct interval *second, int number)
{
	static const char *const workloads[] = { "/a", "/b", "/c", "/d", "/e" };

	sda_slows(second, number);
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++)
		credit(second, "sda", workloads[i], 20 + 10 * i);
}

TEST(the_three_worst_victims_have_a_line_each_and_the_rest_are_counted)
{
	const struct finding *finding;

	fake_disk("sda");
	finding = tell(100, five_workloads_suffer, 1);
	assert_int_equal(finding->nr_victims, 5);
	assert_true(tells(finding, "Hurt: /e (on sda, reads took 10.0ms, up from 1.00ms)."));
	assert_true(tells(finding, "Hurt: /d (") && tells(finding, "Hurt: /c ("));
	assert_false(tells(finding, "/b"));
	assert_true(tells(finding, "2 more workloads were hurt."));
}

TEST(a_role_refines_the_name_of_a_culprit_but_not_the_cause)
{
	const struct finding *finding;

	fake_disk("sda");
	busy_ones[0] = (struct who){ WHO_PROCESS, .cgroup = "/", 7, .parent = "nightly",
				     5,		  .comm = "tar" };
	finding = tell(100, processes_add_load, 1);
	assert_verdict(finding, CAUSE_NEIGHBOUR, "tar (pid 7)");
	assert_true(tells(finding, "Its parent was nightly."));

	busy_ones[0].comm = busy_ones[0].parent = "db";
	busy_ones[0].role = "checkpointer";
	finding = tell(100, processes_add_load, 1);
	assert_verdict(finding, CAUSE_OVERLOAD, "db: checkpointer (pid 7)");
	assert_false(tells(finding, "parent"));

	busy_ones[1] = busy_ones[2] = busy_ones[0];
	busy_ones[1].role = "autovacuum";
	busy_ones[2].role = "archiver";
	assert_verdict(tell(100, processes_add_load, 1), CAUSE_OVERLOAD, "db (several processes)");
}

/* Of its time in fsync, the shop spends most on its own pages. Each write waits this long for a tag. */
static uint64_t tag_wait_ns;

static void add_writer(struct interval *second, char *cgroup, uint64_t writes)
{
	struct who who = { WHO_CGROUP_DISK, .disk = fake_sample("sda")->disk, cgroup,
			   .known = WHO_STAT_FIGURES };
	struct who process = { WHO_PROCESS, .cgroup = cgroup, .comm = cgroup + 1,
			       .known = WHO_TASK_FIGURES };

	who.value[WHO_WRITES] = writes;
	who.value[WHO_WRITE_BYTES] = process.value[WHO_DIRTIED_BYTES] = 4096 * writes;
	who_add(&second->who, &who);
	who_add(&second->who, &process);
}

static void add_sleep(struct interval *second, char *cgroup, enum wait wait, uint64_t ms)
{
	struct who who = { WHO_BLOCKED,
			   .disk = fake_sample("sda")->disk,
			   cgroup,
			   .comm = cgroup + 1,
			   .wait = wait,
			   .call = "fsync",
			   .known = WHO_BLOCKED_FIGURES };

	who.value[WHO_BLOCKED_NS] = ms * MS;
	who.value[WHO_SAMPLES] = ms / 20;
	who_add(&second->who, &who);
}

static void backup_syncs_large_files(struct interval *second, int number)
{
	struct sample *sample = sample_in(second, "sda");
	bool busy = in_incident(number);

	sample->figures = HAS_WAITS | HAS_FSYNC;
	sample->fsync_span_ns = NSEC_PER_SEC;
	add_waiting_io(sample, IOLAT_OP_WRITE, busy * tag_wait_ns, 8 * MS, busy ? 120 : 10);
	add_io(sample, IOLAT_OP_FSYNC, busy ? 75 * MS : 16 * MS, 4);
	add_writer(second, "/shop", 10);
	add_sleep(second, "/shop", WAIT_WRITEBACK, busy ? 180 : 60);
	if (busy) {
		add_io(sample, IOLAT_OP_FSYNC, 4400 * MS, 1);
		add_writer(second, "/backup", 110);
		add_sleep(second, "/backup", WAIT_ADMIT, 3600);
		add_sleep(second, "/shop", WAIT_ADMIT, 100);
		add_sleep(second, "/shop", WAIT_JOURNAL, 20);
	}
	who_add_cover(&second->who,
		      &(struct who_cover){ .span_ns = { [WHO_CGROUP_DISK] = NSEC_PER_SEC,
							[WHO_PROCESS] = NSEC_PER_SEC,
							[WHO_BLOCKED] = NSEC_PER_SEC } });
}

TEST(a_commit_that_waits_for_its_own_pages_behind_a_writer_is_that_writers_victim)
{
	const struct finding *finding;

	fake_disk("sda");
	tag_wait_ns = 40 * MS;
	finding = tell(100, backup_syncs_large_files, 1);
	assert_verdict(finding, CAUSE_NEIGHBOUR, "/backup");
	assert_string_equal(finding->victims[0].workload, "/shop");
}

TEST(a_wait_for_its_own_pages_is_not_a_writers_fault_if_no_write_became_slower)
{
	fake_disk("sda");
	tag_wait_ns = 0;
	assert_verdict(tell(100, backup_syncs_large_files, 1), CAUSE_UNKNOWN, NULL);
}

static void cpus_are_stolen(struct interval *second, int number)
{
	struct host_cpus cpus = {};

	sda_slows(second, number);
	hist_count(&cpus.ticks[CPU_ALL], 0, 100);
	hist_count(&cpus.ticks[CPU_STEAL], 0, in_incident(number) ? 60 : 1);
	cpu_set_add(&second->cpus, &cpus);
	cpus_free(&cpus);
}

TEST(stolen_cpus_are_the_host)
{
	fake_disk("sda");
	assert_verdict(tell(100, cpus_are_stolen, 1), CAUSE_HOST, NULL);
}

static void cpus_are_busy(struct interval *second, int number)
{
	sda_slows(second, number);
	series_add(&second->series,
		   &(struct series){ "pressure.cpu.some_ns", SERIES_SUM,
				     in_incident(number) ? 900 * MS : MS, NSEC_PER_SEC });
}

TEST(busy_cpus_do_not_explain_time_in_the_hardware)
{
	fake_disk("sda");
	assert_verdict(tell(100, cpus_are_busy, 1), CAUSE_DEVICE, "sda");
}

static void add_paging(struct interval *second, bool paging)
{
	series_add(&second->series, &(struct series){ "pressure.memory.some_ns", SERIES_SUM,
						      paging * 900 * MS, NSEC_PER_SEC });
}

static int paging_from;

static void paging_meets_a_slow_disk(struct interval *second, int number)
{
	sda_slows(second, number);
	add_paging(second, number >= paging_from && number < 85);
}

TEST(paging_is_part_of_a_slow_disks_incident_unless_it_began_earlier)
{
	const struct finding *findings;

	fake_disk("sda");
	paging_from = 61;
	assert_verdict(tell(100, paging_meets_a_slow_disk, 1), CAUSE_DEVICE, "sda");
	paging_from = 30;
	findings = tell(100, paging_meets_a_slow_disk, 2);
	assert_verdict(&findings[0], CAUSE_HOST, NULL);
	assert_verdict(&findings[1], CAUSE_DEVICE, "sda");
}

static void paging_meets_a_doubtful_slowdown(struct interval *second, int number)
{
	reads(second, "sda", number < 3 ? MS : 3 * MS, 200);
	add_paging(second, number >= 8 && number < 18);
}

TEST(a_slowdown_that_gets_no_finding_hides_no_paging)
{
	const struct finding *finding;

	fake_disk("sda");
	finding = tell(20, paging_meets_a_doubtful_slowdown, 1);
	assert_verdict(finding, CAUSE_HOST, NULL);
	assert_seconds(finding, 8, 18);
}

/* Disks that were each beneath the other once, with any figures at all. */
static void anything(struct interval *second, int number)
{
	for (size_t i = 0; i < second->nr_samples; i++) {
		struct sample *sample = &second->samples[i];

		for_each_op(op, random_below(16))
			add_waiting_io(sample, op, random_ns(32), random_ns(34),
				       1 + random_below(50));
		sample->op[IOLAT_OP_READ].errors = !random_below(200);
		sample->op[IOLAT_OP_READ].waits.limited_count = !random_below(50);
		sample->op[IOLAT_OP_READ].waits.limited_ns = random_ns(34);
		sample->state = (struct state){ random_below(100) ? 0 : 1, random_ns(34) };
		if (random_below(2))
			credit(second, sample->disk->name, random_below(2) ? "/" : "/a",
			       random_below(99));
	}
}

TEST(any_figures_give_findings_that_are_whole)
{
	fake_disk("a");
	fake_disk("b");
	fake_disk("c");
	fake_stack("a", "b");
	fake_stack("b", "a");
	fake_stack("b", "c");
	for (int round = 0; round < ROUNDS / 3; round++) {
		record(1 + (int)random_below(60), anything);
		story.findings = diagnose(&story.kept.source);
		for (size_t i = 0; i < story.findings.count; i++) {
			const struct finding *finding = &story.findings.list[i];

			assert_true(finding->start_ns < finding->end_ns);
			assert_true(finding->summary && finding->details.count && finding->command);
		}
	}
}

TEST(why_watches_the_module_and_keeps_names_as_text)
{
	struct sample *sample = fake_disk("a\033[31m'b");
	struct outcome outcome;

	add_io(sample, IOLAT_OP_READ, MS, 100);
	sample->op[IOLAT_OP_READ].errors = 3;
	outcome = run_iolat("why 4");
	assert_int_equal(outcome.status, 0);
	assert_contains(outcome.err, "watching for 4s");
	assert_contains(outcome.out, "a\\x1b[31m'b: 12 of its I/Os failed.");
	assert_contains(outcome.out, "See: iolat -v $'a\\x1b[31m\\'b' 1\n");
	assert_contains(run_iolat("why -j 4").out, "\"culprit\":\"a\\u001b[31m'b\"");
	check_failure("why 1h", EXIT_USAGE, "at most 15 minutes");
}
