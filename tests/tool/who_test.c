// SPDX-License-Identifier: GPL-2.0
/* Choosing the busiest cgroups and processes, and keeping them and the CPUs in a recording. */
#include <stdio.h>
#include <unistd.h>

#include "fake.h"
#include "model/merge.h"
#include "model/who.h"
#include "store/writer.h"

#define START_NS (1798156800 * NSEC_PER_SEC)
#define DISKS 24
#define CROWD 100
#define ODD_NAME "d\n\xff'</svg>"

static void add_cgroup(struct who_set *set, const struct disk *disk, const char *path,
		       uint64_t bytes, uint64_t limited_ns)
{
	who_add(set, &(struct who){ WHO_CGROUP_DISK, NULL, disk, (char *)path,
				    .known = who_figures(WHO_CGROUP_DISK),
				    .value = { [WHO_READ_BYTES] = bytes,
					       [WHO_READS] = bytes / 4096,
					       [WHO_LIMITED_NS] = limited_ns } });
}

static const struct who *find(const struct who_set *set, enum who_kind kind, const char *name)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->list[i].kind == kind && !strcmp(set->list[i].comm	     ?:
								 set->list[i].cgroup ?:
										       "",
							 name))
			return &set->list[i];
	return NULL;
}

static void assert_same_sums(const struct who_set *a, const struct who_set *b)
{
	uint64_t sums[2][NR_WHO_KINDS][DISKS][NR_WHO_FIGURES] = {};

	for (int side = 0; side < 2; side++) {
		const struct who_set *set = side ? b : a;

		for (const struct who *who = set->list; who < set->list + set->count; who++)
			for_each_who_figure(figure, ~0U)
				sums[side][who->kind][who->disk ? who->disk->index : 0][figure] +=
					who->value[figure];
	}
	assert_memory_equal(sums[0], sums[1], sizeof(sums[0]));
}

TEST(the_busiest_include_the_limited_and_the_hog_of_a_slow_disk)
{
	const struct disk *fast = fake_disk("fast")->disk, *slow = fake_disk("slow")->disk;
	struct who_set all = {}, busiest;

	for (int i = 0; i < CROWD; i++) {
		__autofree char *path = xformat("/%d", i);

		add_cgroup(&all, fast, path, (200 + i) << 20, 0);
	}
	add_cgroup(&all, fast, "/limited", 4096, NSEC_PER_SEC);
	add_cgroup(&all, slow, "/hog", 100 << 20, 0);
	busiest = busiest_of(&all, 2);

	assert_int_equal(busiest.count, 4 + 1);
	assert_true(find(&busiest, WHO_CGROUP_DISK, "/limited") &&
		    find(&busiest, WHO_CGROUP_DISK, "/hog") &&
		    find(&busiest, WHO_CGROUP_DISK, "/99"));
	assert_same_sums(&all, &busiest);
	who_set_free(&all);
	who_set_free(&busiest);
}

/* A path as Kubernetes makes them, most of which cannot be compressed. */
static char *pod_path(void)
{
	char *path = xstrdup("/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod");

	for (int i = 0; i < 12; i++)
		text_append(&path, "%s%08x", i == 4 ? ".slice/cri-containerd-" : "",
			    (unsigned int)random_below(UINT32_MAX));
	return path;
}

/* A crowd that is new in every interval, beside one process and one limited cgroup that stay. */
static void fill_with_crowd(struct interval *interval, unsigned int second)
{
	struct who process = { WHO_PROCESS,
			       .pid = 1,
			       .uid = 70,
			       .ppid = 5,
			       .parent = "make",
			       .comm = ODD_NAME,
			       .known = WHO_TASK_FIGURES };
	struct who_cover cover = { NULL, { NSEC_PER_SEC, NSEC_PER_SEC, NSEC_PER_SEC } };
	struct host_cpus cpus = {};

	process.value[WHO_DIRTIED_BYTES] = 1 << 30;
	who_add(&interval->who, &process);
	add_cgroup(&interval->who, fake.catalog.disks[3], "/limited", 4096, 1000);
	for (int i = 0; i < CROWD; i++) {
		__autofree char *path = pod_path();
		struct who cgroup = { WHO_CGROUP, .cgroup = path, .known = WHO_TASK_FIGURES };

		process.pid = 100000 + second * CROWD + i;
		process.comm = "cc";
		process.cgroup = path;
		process.value[WHO_DIRTIED_BYTES] = 4096 * (1 + random_below(999));
		cgroup.value[WHO_DIRTIED_BYTES] = process.value[WHO_DIRTIED_BYTES];
		who_add(&interval->who, &process);
		who_add(&interval->who, &cgroup);
		add_cgroup(&interval->who, fake.catalog.disks[i % DISKS], path,
			   cgroup.value[WHO_DIRTIED_BYTES], 0);
	}
	cover.lacks = second == 7 ? BIT(LACKS_EXITS) : 0;
	who_add_cover(&interval->who, &cover);

	for (unsigned int cpu = 0; cpu < 64; cpu++) {
		hist_count(&cpus.ticks[CPU_ALL], cpu, 100);
		hist_count(&cpus.ticks[CPU_BUSY], cpu, cpu);
	}
	cpu_set_add(&interval->cpus, &cpus);
	cpus_free(&cpus);
}

/* Returns the allocated path of a new recording, and adds all that went into it to @sum. */
static char *record(const char *host, unsigned int seconds, struct interval *sum,
		    void (*fill)(struct interval *, unsigned int))
{
	__autofree struct batch *batches = must(calloc(seconds, sizeof(*batches)));
	char *path = xstrdup("/tmp/iolat-unit.XXXXXX");
	struct writer writer;

	close(mkstemp(path));
	for (size_t i = 0; i < DISKS; i++) {
		__autofree char *name = xformat("sd%zu", i);

		if (i == fake.catalog.count)
			fake_disk(name);
		free(fake.catalog.disks[i]->host);
		fake.catalog.disks[i]->host = xstrdup(host);
	}
	for (unsigned int second = 0; second < seconds; second++) {
		uint64_t start_ns = START_NS + second * NSEC_PER_SEC;
		struct interval interval = { start_ns, start_ns + NSEC_PER_SEC, NSEC_PER_SEC };

		for (size_t i = 0; i < DISKS; i++)
			interval_sample(&interval, fake.catalog.disks[i]);
		fill(&interval, second);
		batches[second] = batch_of(&interval, &fake.catalog);
		batches[second].origin = (struct origin){ host, "6.12", "test" };
		interval_add(sum, &interval);
		interval_free(&interval);
	}
	writer_open(&writer, path, 0);
	writer_commit(&writer, batches, seconds);
	writer_close(&writer);
	return path;
}

static uint64_t sql(const char *path, const char *statement)
{
	struct db db;
	uint64_t value;

	db_open_to_write(&db, path, 0600);
	value = db_run(&db, statement, NO_VALUES);
	db_close(&db);
	return value;
}

static struct {
	struct source *source;
	struct messages messages;
	struct interval total;
} got;

static bool replay(char **paths, size_t count, bool who)
{
	got.source = recorded_open(&(struct query){ (const char **)paths, count, .who = who },
				   &got.messages);
	return got.source->ops->total(got.source, &got.total);
}

static void forget(void)
{
	interval_free(&got.total);
	got.source->ops->close(got.source);
	messages_free(&got.messages);
}

TEST(a_recording_keeps_the_busiest_and_all_sums_within_a_bounded_size)
{
	struct interval sum = {};
	__autofree char *path = record("a", 65, &sum, fill_with_crowd);
	const struct who *who;

	assert_in_range(sql(path, "SELECT max(length(data)) FROM sample WHERE level = 0"), 1000,
			1750);
	assert_in_range(sql(path, "SELECT max(length(data)) FROM sample WHERE level = 1"), 2000,
			20000);
	assert_true(replay(&path, 1, true));
	got.source->ops->unlock(got.source);
	assert_int_equal(got.messages.nr_notices, 0);
	assert_same_sums(&got.total.who, &sum.who);

	who = find(&got.total.who, WHO_PROCESS, ODD_NAME);
	assert_true(who->pid == 1 && who->uid == 70 && who->ppid == 5 && !who->cgroup);
	assert_string_equal(who->parent, "make");
	assert_int_equal(who->value[WHO_DIRTIED_BYTES], UINT64_C(65) << 30);
	assert_true(starts_with(find(&got.total.who, WHO_PROCESS, "cc")->cgroup, "/kubepods"));
	who = find(&got.total.who, WHO_CGROUP_DISK, "/limited");
	assert_string_equal(who->disk->name, "sd3");
	assert_int_equal(who->known, who_figures(WHO_CGROUP_DISK));
	assert_int_equal(who->value[WHO_LIMITED_NS], 65 * 1000);
	assert_int_equal(who_span_ns(&got.total.who, WHO_PROCESS, NULL), 65 * NSEC_PER_SEC);
	assert_int_equal(got.total.who.covers->lacks, BIT(LACKS_EXITS));
	assert_int_equal(cpus_get(got.total.cpus.hosts, 9).ticks[CPU_BUSY], 65 * 9);
	forget();

	assert_true(replay(&path, 1, false));
	assert_int_equal(got.total.who.count, 0);
	forget();
	interval_free(&sum);
	unlink(path);
}

/* Each second, 40 short readers do less than any of 20 steady processes, but more together. */
static void fill_with_short_ones(struct interval *interval, unsigned int second)
{
	struct who who = { WHO_PROCESS, .cgroup = "/", .ppid = 9, .parent = "sh",
			   .known = WHO_TASK_FIGURES };

	for (unsigned int i = 0; i < 60; i++) {
		__autofree char *name = i < 40 ? xstrdup("gzip") : xformat("steady%u", i);

		who.comm = name;
		who.pid = 100 + i + (i < 40 ? 100 * second : 0);
		who.nr_new = i < 40 || !second;
		who.value[WHO_READ_BYTES] = i < 40 ? 4096 : 65536;
		who_add(&interval->who, &who)->nr_at_once++;
	}
}

TEST(the_processes_of_one_name_are_added_up_before_the_busiest_are_chosen)
{
	struct interval sum = {};
	__autofree char *path = record("a", 65, &sum, fill_with_short_ones);
	const struct who *who;

	assert_true(replay(&path, 1, true));
	who = find(&got.total.who, WHO_PROCESS, "gzip");
	assert_int_equal(who->value[WHO_READ_BYTES], 65 * 40 * 4096);
	assert_int_equal(who_processes(who), 65 * 40);
	assert_true(!who->pid && who->ppid == 9 && !strcmp(who->parent, "sh"));
	assert_int_equal(who_processes(find(&got.total.who, WHO_PROCESS, "steady40")), 1);
	forget();
	interval_free(&sum);
	unlink(path);
}

/* A name can look like a role, and a damaged text can end anywhere. */
TEST(roles_stay_apart_when_sections_are_merged)
{
	struct who who = { WHO_PROCESS, .comm = ":x\ny", .known = WHO_TASK_FIGURES,
			   .value = { 3 } };
	struct sections sections = {};
	struct who_set back = {};
	uint64_t device;

	for (who.pid = 1; who.pid <= 5; who.pid++) {
		who.role = who.pid % 2 ? "worker" : NULL;
		who_to_section(&sections, &who, 0);
	}
	sections_keep_busiest(&sections, 4);
	for_each_item(section, sections.list, sections.count) {
		assert_true(who_from_section(section, &who, &device));
		assert_true(!strcmp(who.comm, ":x\ny") && !who.cgroup && !who.parent);
		assert_int_equal(who.value[WHO_READ_BYTES], are_same(who.role, "worker") ? 9 : 6);
		who_add(&back, &who);
		who_free(&who);
	}
	assert_true(sections.count == 2 && back.count == 2);
	assert_false(who_from_section(&(struct section){ { 11, {}, ":worker" } }, &who, &device));
	assert_false(
		who_from_section(&(struct section){ { 11, {}, ":worker\n/" } }, &who, &device));
	who_set_free(&back);
	sections_free(&sections);
}

/* The last release stored a section for each pid, with no cancelled bytes and no parent. */
TEST(merging_adds_up_the_pids_of_an_earlier_release_and_keeps_unknown_fields)
{
	const struct field later = { TAG(MERGE_SUM, 20), 1 };
	struct sections sections = {};
	uint64_t device;
	struct who who;

	for (uint64_t pid = 1; pid <= 11; pid++) {
		struct section *section = sections_get(
			&sections, &(struct section_id){
					   10, { pid, 77, 70 }, pid == 1 ? "/\ndb" : "/\ngzip" });

		section_add(section, &(struct field){ TAG(MERGE_SUM, 0), pid == 1 ? 5 : 1 });
		section_add(section, &later);
	}
	sections_keep_busiest(&sections, 1);
	assert_int_equal(sections.count, 2);
	assert_true(who_from_section(&sections.list[1], &who, &device));
	assert_string_equal(who.comm, "gzip");
	assert_true(who.uid == 70 && !who.pid && !who.ppid && !who_processes(&who));
	assert_int_equal(who.known, BIT(WHO_READ_BYTES) | BIT(WHO_DIRTIED_BYTES));
	assert_int_equal(who.value[WHO_READ_BYTES], 10);
	assert_int_equal(section_take(&sections.list[1], later.tag).value, 10);
	who_free(&who);
	sections_free(&sections);
}

TEST(a_cancelled_write_is_taken_from_the_deleter_and_then_from_its_family)
{
	static const struct {
		char *comm, *parent;
		uint32_t ppid;
		uint64_t dirtied, cancelled, net;
	} cases[] = {
		{ "as", "gcc", 0, 100, 0, 25 },	   { "cc1", "gcc", 0, 300, 0, 75 },
		{ "cp", "cron", 5, 80, 0, 80 },	   { "dd", "sh", 6, 50, 0, 0 },
		{ "gcc", "make", 7, 20, 320, 0 },  { "rm", "sh", 6, 0, 60, 0 },
		{ "sort", "bash", 8, 90, 70, 20 },
	};
	struct who_set set = {};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		who_add(&set,
			&(struct who){ WHO_PROCESS, .comm = cases[i].comm,
				       .parent = cases[i].parent, .ppid = cases[i].ppid,
				       .value = { [WHO_DIRTIED_BYTES] = cases[i].dirtied,
						  [WHO_CANCELLED_BYTES] = cases[i].cancelled } });
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(who_net_dirtied(&set, &set.list[i]), cases[i].net);
	who_set_free(&set);
}

TEST(the_processes_and_cpus_of_several_hosts_stay_apart)
{
	struct interval sum = {};
	size_t found = 0;
	char *paths[2];

	paths[0] = record("a", 2, &sum, fill_with_crowd);
	paths[1] = record("b", 3, &sum, fill_with_crowd);
	assert_true(replay(paths, 2, true));
	for (size_t i = 0; i < got.total.who.count; i++) {
		const struct who *who = &got.total.who.list[i];

		assert_true(!who->disk || !strcmp(who->disk->host, who->host));
		if (who->pid == 1)
			assert_int_equal(who->value[WHO_DIRTIED_BYTES] >> 30, 2 + found++);
	}
	assert_int_equal(found, 2);
	assert_int_equal(who_span_ns(&got.total.who, WHO_CGROUP, "b"), 3 * NSEC_PER_SEC);
	assert_int_equal(got.total.cpus.count, 2);
	forget();
	interval_free(&sum);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		unlink(paths[i]);
		free(paths[i]);
	}
}

TEST(a_flipped_bit_among_pooled_names_is_noticed)
{
	__autofree char *path = pod_path();
	struct sections sections = {};
	struct blob blob;

	who_to_section(&sections, &(struct who){ WHO_CGROUP, .cgroup = path, .value = { 1 } }, 0);
	blob = sections_encode(&sections);
	blob_seal(&blob, HOST_DEVICE, 1);
	assert_int_equal(blob.bytes[1], 1);
	for (size_t bit = 0; bit <= 8 * blob.size; bit++) {
		unsigned char mask = bit < 8 * blob.size ? BIT(bit % 8) : 0;

		sections_free(&sections);
		blob.bytes[bit / 8 % blob.size] ^= mask;
		assert_int_equal(blob_decode(blob.bytes, blob.size, HOST_DEVICE, 1, &sections),
				 !mask);
		blob.bytes[bit / 8 % blob.size] ^= mask;
	}
	assert_string_equal(sections.list->id.name, path);
	sections_free(&sections);
	free(blob.bytes);
}

/* Two CPUs are idle or wait for I/O, one is half busy, and one has its other half stolen. */
static void give_cpus(void)
{
	static const uint64_t ticks[][NR_CPU_TIMES] = {
		{ 100 }, { 100, 1, 99 }, { 100, 50 }, { 100, 50, 0, 50 }
	};
	struct host_cpus cpus = {};

	for (size_t cpu = 0; cpu < ARRAY_SIZE(ticks); cpu++)
		for (size_t time = 0; time < NR_CPU_TIMES; time++)
			hist_count(&cpus.ticks[time], cpu, ticks[cpu][time]);
	cpu_set_add(&fake.counts.cpus, &cpus);
	cpus_free(&cpus);
}

TEST(the_map_of_cpus_counts_each_by_how_busy_it_was)
{
	const char *svg;

	fake_disk("sda");
	fake.past = true;
	check_failure("heatmap --axis cpu", 1, "no CPUs were recorded");
	check_failure("heatmap --axis cpu sda", 2, "belong to no device");
	check_failure("heatmap --axis cpu --by device", 2, "belong to no device");
	assert_null(strstr(run_iolat("-j").out, "cpus"));

	give_cpus();
	svg = run_iolat("heatmap --axis cpu -o -").out;
	assert_contains(svg, "CPU utilization on db1");
	assert_contains(svg, ">2 at 04:00:00, 0% to 5%<");
	assert_contains(svg, ">1 at 04:00:00, 50% to 55%<");
	assert_contains(svg, ">1 at 04:00:00, 95% to 100%<");
	assert_contains(
		run_iolat("-j").out,
		"{\"cpu\":1,\"span_ns\":1000000000,\"busy_ns\":10000000,\"iowait_ns\":990000000,\"steal_ns\":0}");
	fake.past = false;
	check_output("heatmap_cpu", "heatmap --axis cpu --by host 1 2");
}
