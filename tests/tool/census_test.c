// SPDX-License-Identifier: GPL-2.0
/* Reading processes, cgroups and the host, from made-up files. */
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "files.h"
#include "model/merge.h"
#include "model/who.h"
#include "source/host.h"
#include "source/installation.h"
#include "source/processes.h"

static void put_io(unsigned int pid, unsigned int tid, unsigned int dirtied)
{
	__autofree char *name = tid ? xformat("%u/task/%u/io", pid, tid) : xformat("%u/io", pid);

	put(name, "rchar: 9\nread_bytes: 0\nwrite_bytes: %u\ncancelled_write_bytes: 0\n", dirtied);
}

/* The total is that of the first thread, until a test sets another. */
static void put_process(unsigned int pid, const char *comm, unsigned int start, int threads,
			unsigned int dirtied)
{
	__autofree char *stat = xformat("%u/stat", pid), *cgroup = xformat("%u/cgroup", pid);

	put(stat, "%u (%s) S 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 %d 0 %u 0 0\n", pid, comm, threads,
	    start);
	put(cgroup, "1:cpu:/old\n0::/job\n");
	put_io(pid, 0, dirtied);
	put_io(pid, pid, dirtied);
}

static struct who_set who;

static void start(void)
{
	put_process(1, "init", 1, 1, 5000);
	open_proc();
	processes_read(&who);
}

static void read_again(void)
{
	who_set_free(&who);
	processes_read(&who);
}

static void finish(void)
{
	who_set_free(&who);
	remove_tree("");
}

static void exits(unsigned int pid, unsigned int tid, const char *comm, unsigned int dirtied)
{
	struct task_exit task = { tid, pid, 70, 1, .io.dirtied_bytes = dirtied };

	snprintf(task.comm, sizeof(task.comm), "%s", comm);
	processes_count_exit(&task);
}

/* Each process as pid:name:cgroup=bytes. The sums by cgroup must agree with them. */
static void assert_named(const char *expected)
{
	__autofree char *text = xstrdup("");
	uint64_t sums[NR_WHO_KINDS] = {};

	read_again();
	for (size_t i = 0; i < who.count; i++) {
		const struct who *one = &who.list[i];

		sums[one->kind] += one->value[WHO_DIRTIED_BYTES];
		if (one->kind == WHO_PROCESS)
			text_append(&text, "%s%u:%s:%s=%u", *text ? " " : "", one->pid, one->comm,
				    one->cgroup ?: "?",
				    (unsigned int)one->value[WHO_DIRTIED_BYTES]);
	}
	assert_string_equal(text, expected);
	assert_int_equal(sums[WHO_CGROUP], sums[WHO_PROCESS]);
}

TEST(a_process_is_charged_from_the_first_reading_or_from_its_start)
{
	start();
	assert_named("");
	put_process(1, "init", 1, 1, 5100);
	put_process(7, "a) S (b\n", 50, 1, 30);
	assert_named("7:a) S (b\n:/job=30 1:init:/job=100");
	assert_int_equal(who.list[who.count - 1].uid, geteuid());
	assert_int_equal(who.covers->lacks, BIT(LACKS_EXITS));
	assert_true(who_span_ns(&who, WHO_PROCESS, NULL));
	assert_named("");
	finish();
}

TEST(a_parent_is_not_charged_with_a_reaped_child)
{
	start();
	exits(9, 9, "dd", 4096);
	put_io(1, 0, 5000 + 4096);
	assert_named("9:dd:?=4096");
	assert_int_equal(who.list[who.count - 1].uid, 70);
	finish();
}

/* How many files of that process are kept open? */
static size_t open_files(unsigned int pid)
{
	__autofree char *folder = xformat("%s/%u/", root, pid);
	size_t count = 0;

	for (int fd = 0; fd < 100; fd++) {
		__autofree char *link = xformat("/proc/self/fd/%d", fd);
		char path[PATH_MAX] = {};

		count += readlink(link, path, sizeof(path) - 1) > 0 && starts_with(path, folder);
	}
	return count;
}

TEST(an_exit_counts_only_what_no_reading_has)
{
	start();
	put_process(7, "db", 50, 3, 1024);
	put_io(7, 8, 2048);
	put_io(7, 9, 1500);
	assert_named("7:db:/job=4572");
	assert_true(open_files(7));

	/* One message has no pid, and the other is rounded down. Both threads linger in /proc. */
	exits(0, 8, "worker", 3072);
	exits(7, 9, "worker", 1024);
	put_io(7, 8, 3072);
	put_io(7, 0, 9999);
	assert_named("7:db:/job=1024");

	remove_tree("7");
	exits(7, 7, "db", 2048);
	assert_named("7:db:/job=1024");
	assert_named("");
	assert_int_equal(open_files(7), 0);
	finish();
}

TEST(a_reused_pid_is_another_process)
{
	start();
	put_process(7, "dd", 50, 1, 100);
	assert_named("7:dd:/job=100");
	put_process(7, "dd", 60, 1, 130);
	assert_named("7:dd:/job=130");

	/* Here the pid changes hands twice between two readings. */
	remove_tree("7");
	exits(7, 7, "dd", 1024);
	exits(7, 7, "cp", 2048);
	put_process(7, "mv", 90, 1, 130);
	assert_named("7:cp:?=2048 7:dd:/job=894 7:mv:/job=130");
	finish();
}

TEST(children_of_one_name_are_one_entry_with_their_number_and_parent)
{
	const struct who *cp;

	start();
	put_process(7, "cp", 50, 1, 100);
	put_process(8, "cp", 50, 1, 100);
	assert_named("0:cp:/job=200");

	/* The third is reaped before its cgroup can be read. */
	put_process(7, "cp", 50, 1, 150);
	put("7/task/7/io", "\nread_bytes: 0\nwrite_bytes: 150\ncancelled_write_bytes: 40\n");
	processes_count_exit(&(struct task_exit){ 9, 9, geteuid(), 1, { 0, 1024, 2048 }, "cp" });
	assert_named("0:cp:/job=1074");
	cp = &who.list[who.count - 1];
	assert_true(cp->nr_new == 1 && cp->nr_at_once == 2 && cp->ppid == 1);
	assert_string_equal(cp->parent, "init");
	assert_int_equal(cp->value[WHO_CANCELLED_BYTES], 2088);
	finish();
}

TEST(each_role_is_an_entry_from_the_first_io_to_the_exit)
{
	uint64_t born_ns = monotonic_ns();

	start();
	for (unsigned int pid = 7; pid <= 9; pid++) {
		put_process(pid, "db", 50, 1, 0);
		put_title(pid, "db", pid == 9 ? "db: checkpointer" : "db: alice");
	}
	assert_named("");
	await_role(9, born_ns, "db", "checkpointer");
	for (unsigned int pid = 7; pid <= 9; pid++)
		put_process(pid, "db", 50, 1, 100);
	assert_named("0:db:/job=200 9:db:/job=100");
	assert_null(who.list[1].role);
	assert_string_equal(who.list[2].role, "checkpointer");

	remove_tree("9");
	exits(9, 9, "db", 1024);
	assert_named("9:db:/job=924");
	assert_string_equal(who.list[1].role, "checkpointer");
	finish();
}

/* Each step changes one thing that a process of one thread is not otherwise read for. */
TEST(sparing_a_process_its_stat_misses_no_change)
{
	__autofree char *folder = NULL, *gone = NULL;

	start();
	put_process(7, "sh", 50, 1, 100);
	put_title(7, "sh", "sh");
	assert_named("7:sh:/job=100");
	put_process(7, "unread", 50, 1, 110);
	put("7/cgroup", "0::/moved\n");
	assert_named("7:sh:/moved=10");

	put_process(7, "shred", 50, 1, 130);
	put_title(7, "shred", "shred");
	assert_named("7:shred:/job=20");

	/* A reaped child adds to the total, and then a second thread does. */
	put_process(7, "shred", 50, 1, 135);
	put_io(7, 0, 1135);
	assert_named("7:shred:/job=5");
	put_process(7, "shred", 50, 2, 140);
	put_io(7, 8, 300);
	put_io(7, 0, 1440);
	assert_named("7:shred:/job=305");

	/* With no descriptor kept, only its folder shows that the pid has changed hands. */
	kept_below = 0;
	put_process(9, "dd", 50, 1, 100);
	put_title(9, "dd", "dd");
	assert_named("9:dd:/job=100");
	folder = xformat("%s/9", root);
	gone = xformat("%s/gone", root);
	assert_int_equal(rename(folder, gone), 0);
	put_process(9, "dd", 60, 1, 130);
	put_title(9, "dd", "dd");
	assert_named("9:dd:/job=130");
	finish();
}

TEST(a_flood_of_exits_is_bounded_and_keeps_its_sum)
{
	uint64_t sum = 0;

	start();
	for (unsigned int pid = 2; pid < 17002; pid++) {
		__autofree char *name = xformat("cc%05u", pid);

		exits(pid, pid, name, pid == 5 ? 9216 : 1024);
	}
	read_again();
	for (size_t i = 0; i < who.count; i++)
		sum += who.list[i].kind == WHO_PROCESS ? who.list[i].value[WHO_DIRTIED_BYTES] : 0;
	assert_int_equal(sum, 17000 * 1024 + 8192);
	assert_in_range(who.count, 1000, 2000);
	finish();
}

static void put_cgroup(const char *path, unsigned int reads)
{
	__autofree char *stat = xformat("%s/io.stat", path);
	__autofree char *control = xformat("%s/cgroup.subtree_control", path);

	put(stat, "7:0 8:16 rbytes=%u wbytes=0 rios=%u wios=0 dbytes=0 dios=0\n%s\n", reads * 10,
	    reads, "8:0 ");
	put(control, "cpu io\n");
}

static void start_cgroups(void)
{
	allow_many_files();
	io_stat_read(root, &who);
	who_set_free(&who);
}

/* Each cgroup as path=bytes/reads. */
static void assert_own(const char *expected)
{
	__autofree char *text = xstrdup("");
	struct who_set ios = {};

	io_stat_read(root, &ios);
	for (size_t i = 0; i < ios.count; i++) {
		const struct who *one = &ios.list[i];

		assert_int_equal(one->disk->devt, makedev(8, 16));
		text_append(&text, "%s%s=%u", i ? " " : "", one->cgroup,
			    (unsigned int)one->value[WHO_READ_BYTES]);
		if (one->known & BIT(WHO_READS))
			text_append(&text, "/%u", (unsigned int)one->value[WHO_READS]);
	}
	assert_string_equal(text, expected);
	assert_true(!ios.covers->lacks && ios.covers->span_ns[WHO_CGROUP_DISK]);
	who_set_free(&ios);
}

static void put_chain(unsigned int top, unsigned int parent, unsigned int child)
{
	put_cgroup(".", top);
	put_cgroup("a", parent);
	put_cgroup("a/b", child);
}

TEST(a_cgroup_is_charged_without_its_children)
{
	put("cgroup.controllers", "cpu io\n");
	put_chain(100, 50, 20);
	start_cgroups();
	put_chain(110, 57, 24);
	assert_own("/a/b=40/4 /a=30/3 /=30");
	put_chain(115, 57, 24);
	assert_own("/=50/5");

	/* The child is read later, and is ahead. Its parents are not charged when they catch up. */
	put_chain(115, 58, 27);
	assert_own("/a/b=30/3");
	put_chain(118, 60, 27);
	assert_own("");

	/* The last I/O of a deleted cgroup falls to its parent, and a new one counts from nothing. */
	put_cgroup("a/new", 2);
	remove_tree("a/b");
	put_cgroup("a", 63);
	put_cgroup(".", 121);
	assert_own("/a/new=20/2 /a=10/1");

	/* A child that is ahead hides its sibling's I/O only until the parent has caught up. */
	put_cgroup("a/new", 5);
	put_cgroup("a/idle", 1);
	put_cgroup("a", 65);
	assert_own("/a/new=30/3");
	put_cgroup("a", 67);
	assert_own("/a/idle=10/1");
	remove_tree("");
}

/* The kernel prints no counts for a cgroup that has done nothing but discard. */
static void put_discards(const char *path, unsigned int reads, unsigned int discarded)
{
	__autofree char *stat = xformat("%s/io.stat", path);

	put_cgroup(path, 0);
	if (reads)
		put(stat, "8:16 rbytes=%u wbytes=0 rios=%u wios=0 dbytes=%u dios=%u\n", reads,
		    reads, discarded, discarded / 10);
	else
		put(stat, "%s\n", "8:16 ");
}

/* Let the root's discards reach @total. Each sender is given as path=bytes. */
static void assert_senders(unsigned int total, const char *expected)
{
	__autofree char *text = xstrdup("");
	struct who_set ios = {};

	put_discards(".", 9, total);
	io_stat_read(root, &ios);
	for (size_t i = 0; i < ios.count; i++)
		if (ios.list[i].value[WHO_DISCARD_BYTES])
			text_append(&text, "%s=%u ", ios.list[i].cgroup ?: "?",
				    (unsigned int)ios.list[i].value[WHO_DISCARD_BYTES]);
	assert_string_equal(text, expected);
	who_set_free(&ios);
}

TEST(discards_go_to_their_sender_or_to_nobody)
{
	put("cgroup.controllers", "io\n");
	put_discards(".", 9, 0);
	put_discards("db", 1, 0);
	start_cgroups();
	put_discards("db", 1, 20);
	assert_senders(50, "/db=20 /=30 ");

	/* A limit makes a line blank too. */
	put_discards("idle", 0, 0);
	put("idle/io.max", "8:16 rbps=9\n");
	assert_senders(60, "?=10 ");
	put_discards("slice", 0, 0);
	put_discards("slice/trim", 0, 0);
	for (unsigned int total = 100; total <= 300; total += 40)
		assert_senders(total, "/slice/trim=40 ");

	/* After a pause, anyone may be the sender. A first read then shows old discards. */
	assert_senders(300, "");
	assert_senders(300, "");
	assert_senders(310, "?=10 ");
	put_discards("slice", 1, 240);
	put_discards("slice/trim", 1, 240);
	assert_senders(310, "");

	/* Two begin at once. */
	put_discards("a", 0, 0);
	put_discards("b", 0, 0);
	assert_senders(400, "?=90 ");
	remove_tree("");
}

TEST(a_missing_io_controller_is_a_lack)
{
	struct who_set ios = {};

	io_stat_read(NULL, &ios);
	assert_true(ios.covers->lacks == BIT(LACKS_IO_STAT) &&
		    !ios.covers->span_ns[WHO_CGROUP_DISK]);
	who_set_free(&ios);

	put_cgroup(".", 1);
	put("cgroup.controllers", "io\n");
	put("cgroup.subtree_control", "memory\n");
	put("cgroup.stat", "nr_descendants 3\n");
	start_cgroups();
	io_stat_read(root, &ios);
	assert_int_equal(ios.covers->lacks, BIT(LACKS_IO_STAT));
	assert_int_equal(ios.count, 0);
	who_set_free(&ios);
	remove_tree("");
}

TEST(a_reader_gives_its_entries_the_disks_of_the_interval)
{
	struct disk sda = { 0, "sda", .devt = makedev(8, 0) };
	struct disk sdb = { 1, "sdb", .devt = makedev(8, 16) };
	struct reader reader = { .lock = PTHREAD_MUTEX_INITIALIZER };
	struct interval interval = {};
	const struct {
		enum who_kind kind;
		const struct disk *disk;
	} found[] = {
		{ WHO_CGROUP_DISK, stand_in(NULL, sdb.devt) },
		{ WHO_CGROUP_DISK, stand_in(NULL, makedev(9, 0)) },
		{ WHO_CGROUP_DISK, stand_in(NULL, sda.devt) },
		{ WHO_BLOCKED, stand_in("sdb", 0) },
		{ WHO_BLOCKED, stand_in("sdy", 0) },
		{ WHO_BLOCKED, stand_in("sdz", 0) },
	};
	/* A cgroup on an unknown disk is dropped, but a wait there still counts. */
	const struct disk *const expected[] = { &sda, &sdb, NULL, &sdb };
	const uint64_t sums[] = { 4, 1, 16 + 32, 8 };

	interval_sample(&interval, &sda);
	interval_sample(&interval, &sdb);
	for (size_t i = 0; i < ARRAY_SIZE(found); i++)
		who_add(&reader.found, &(struct who){ found[i].kind, NULL, found[i].disk, "/job",
						      .value = { BIT(i) } });
	reader_take(&reader, &interval);
	assert_true(!reader.found.count && interval.who.count == ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		assert_ptr_equal(interval.who.list[i].disk, expected[i]);
		assert_int_equal(interval.who.list[i].value[0], sums[i]);
	}
	interval_free(&interval);
}

static uint64_t value_of(const struct interval *interval, const char *name)
{
	const struct series *series = series_find(&interval->series, name);

	assert_non_null(series);
	return series->value;
}

TEST(the_host_gives_what_it_shows_and_nothing_else)
{
	const uint64_t page = sysconf(_SC_PAGESIZE);
	struct messages messages = {};
	struct interval interval = {};
	struct cpu cpu;

	put("stat", "cpu  1\ncpu0 1 1 1 1 1 1 1 1 1 1\ncpu3 0 0 0 10 10 0 0 0 0 0\nintr 5\n");
	put("vmstat", "x 1\nnr_dirty 1\nnr_writeback 1\npswpin 5\npswpout 6\n");
	put("pressure/memory", "some avg10=0.00 total=10\nfull avg10=0.00 total=4\n");
	open_proc();
	system_root = root;
	host_open(&messages);
	assert_int_equal(messages.nr_notices, 1);
	assert_non_null(strstr(messages.notices[0], "pressure"));

	/* CPU 1 has come online, and the iowait of CPU 3 has gone backwards. */
	put("stat",
	    "cpu  1\ncpu0 2 3 4 21 31 5 6 8 2 1\ncpu1 9 9 9 9 9 9 9 9\ncpu3 0 0 0 112 8 0 0 0 0 0\n");
	put("vmstat", "x 1\nnr_dirty_x 9\nnr_dirty 7\nnr_writeback 2\npswpin 5\npswpout 9\n");
	put("pressure/memory", "some avg10=0.00 total=30\nfull avg10=0.00 total=9\n");
	put("sys/block/md0/md/sync_action", "recover\n");
	put("sys/block/md0/md/degraded", "1\n");
	put("sys/block/md0/md/sync_completed", "4 / 16\n");
	put("sys/block/md1/md/level", "raid0\n");
	host_read(&interval);

	assert_int_equal(cpus_count(interval.cpus.hosts), 2);
	cpu = cpus_get(interval.cpus.hosts, 0);
	assert_memory_equal(cpu.ticks, ((uint64_t[]){ 72, 15, 30, 7 }), sizeof(cpu.ticks));
	cpu = cpus_get(interval.cpus.hosts, 1);
	assert_int_equal(cpu.number, 3);
	assert_memory_equal(cpu.ticks, ((uint64_t[]){ 100, 0, 0, 0 }), sizeof(cpu.ticks));

	assert_int_equal(interval.series.count, 10);
	assert_int_equal(value_of(&interval, "pressure.memory.some_ns"), 20000);
	assert_int_equal(value_of(&interval, "pressure.memory.full_ns"), 5000);
	assert_int_equal(value_of(&interval, "memory.dirty_bytes"), 7 * page);
	assert_int_equal(value_of(&interval, "memory.writeback_bytes"), 2 * page);
	assert_int_equal(value_of(&interval, "swap.in_bytes"), 0);
	assert_int_equal(value_of(&interval, "swap.out_bytes"), 3 * page);
	assert_int_equal(value_of(&interval, "md.md0.recover_ns"), interval.series.list->span_ns);
	assert_int_equal(value_of(&interval, "md.md0.degraded"), 1);
	assert_int_equal(value_of(&interval, "md.md0.sync_done_bytes"), 2048);
	assert_int_equal(value_of(&interval, "md.md0.sync_total_bytes"), 8192);

	interval_free(&interval);
	messages_free(&messages);
	remove_tree("");
}
