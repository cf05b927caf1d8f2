// SPDX-License-Identifier: GPL-2.0
#include <pty.h>

#include "fake.h"
#include "analysis/ranking.h"
#include "model/blocked.h"
#include "view/top.h"

#define CONTAINER "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

TEST(cgroups_have_names_that_people_know)
{
	static const char *const cases[][2] = {
		{ "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1a2b3c4d_1111_2222_3333_444455556666.slice/cri-containerd-" CONTAINER
		  ".scope",
		  "pod 1a2b3c4d/0123456789ab" },
		{ "/kubepods.slice/kubepods-pod1a2b3c4d_1111_2222_3333_444455556666.slice",
		  "pod 1a2b3c4d" },
		{ "/kubepods/besteffort/pod1a2b3c4d-1111-2222-3333-444455556666/" CONTAINER,
		  "pod 1a2b3c4d/0123456789ab" },
		{ "/system.slice/docker-" CONTAINER ".scope", "docker 0123456789ab" },
		{ "/docker/" CONTAINER "/init", "docker 0123456789ab/init" },
		{ "/machine.slice/libpod-" CONTAINER ".scope/container",
		  "podman 0123456789ab/container" },
		{ "/system.slice/system-postgresql.slice/postgresql@15-main.service",
		  "postgresql@15-main.service" },
		{ "/system.slice/docker.service", "docker.service" },
		{ "/machine.slice/machine-qemu\\x2d1\\x2dweb.scope/libvirt",
		  "machine-qemu-1-web.scope/libvirt" },
		{ "/user.slice/user-1000.slice/session-3.scope", "user-1000/session-3.scope" },
		{ "/user.slice/user-1000.slice/user@1000.service/app.slice/sync.service",
		  "user-1000/sync.service" },
		{ "/system.slice", "/system.slice" },
		{ "/jobs/a\\x2db", "/jobs/a\\x2db" },
		{ "/", "/" },
		{ "other", "other" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		__autofree char *name = cgroup_short_name(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
	}
}

static struct breakdown_row *add_row(const char *disk, char *title, enum iolat_op op,
				     unsigned int log2, uint64_t count)
{
	struct sample *sample = fake_sample(disk);
	struct breakdown_row *row = rows_append_copy(
		&sample->rows, &(struct breakdown_row){ .title = title,
							.ops = BIT(op),
							.stats.bytes = 4096 * count });

	add_io(sample, op, BIT(log2), count);
	hist_count(&row->stats.time[IOLAT_PHASE_TOTAL], log2, count);
	row->stats.time[IOLAT_PHASE_TOTAL].sum_ns = count << log2;
	return row;
}

/* The titles must be all that the script gets, in this order. */
static void check_order(const char *arguments, const char *titles)
{
	__autofree char *found = xstrdup("");
	char *rest = run_iolat(arguments).out, *line;

	while (*(line = strsep(&rest, "\n"))) {
		for (int i = 0; i < 7; i++)
			strsep(&line, "\t");
		text_append(&found, "%s ", strsep(&line, "\t"));
	}
	assert_string_equal(found, titles);
}

TEST(top_takes_ops_an_order_and_a_limit)
{
	fake_disk("sda");
	add_row("sda", "/a", IOLAT_OP_READ, 10, 300);
	add_row("sda", "/a", IOLAT_OP_WRITE, 10, 300);
	add_row("sda", "/b", IOLAT_OP_READ, 20, 500);
	add_row("sda", "/c", IOLAT_OP_WRITE, 22, 5);

	check_order("top -H 1 1", "/a /b /c ");
	check_order("top -H --op read 1 1", "/b /a ");
	check_order("top -H --sort wait 1 1", "/b /c /a ");
	/* The slowest I/O stands in for a percentile that has too few samples. */
	check_order("top -H --sort p99 1 1", "/c /b /a ");
	check_order("top -H -n 2 1 1", "/a /b ");
	assert_contains(run_iolat("top --limit 1 1 1").out, "2 more rows are past the limit");
	check_failure("top -n 0", EXIT_USAGE, "bad");
	check_failure("top --op fsync", EXIT_USAGE, "choose read, write, flush or discard");

	fake_sample("sda")->rows.rows->ops = 0;
	check_failure("top --op read 1 1", EXIT_FAILURE, "did not tell ops apart");
}

TEST(people_see_one_layer_and_short_names_that_differ)
{
	fake_disk("dm-0");
	fake_disk("sda");
	fake_stack("dm-0", "sda");
	for (int i = 0; i < 2; i++) {
		const char *disk = i ? "sda" : "dm-0";

		add_row(disk, "/system.slice/db.service", IOLAT_OP_READ, 20, 30);
		add_row(disk, "/system.slice/web.service", IOLAT_OP_READ, 20, 20);
		add_row(disk, "/test.slice/web.service", IOLAT_OP_READ, 20, 10);
	}
	check_output("top_layer", "top 1 1");
	check_output("top_layers", "top -v -n 2 dm-0 1 1");
	check_order("top -H -n 2 1 1", "/system.slice/db.service /system.slice/db.service ");
}

static void add_who(struct who who)
{
	who.known = who_figures(who.kind);
	who_add(&fake.counts.who, &who);
}

static void add_kernel_counts(void)
{
	const uint64_t span_ns = 10 * NSEC_PER_SEC;

	who_add_cover(&fake.counts.who,
		      &(struct who_cover){ .span_ns = { span_ns, span_ns, span_ns } });
	add_who((struct who){ WHO_CGROUP_DISK, .disk = fake_sample("sda")->disk,
			      .cgroup = "/system.slice/backup.service",
			      .value = { [WHO_READS] = 900,
					 [WHO_READ_BYTES] = 900 << 20,
					 [WHO_ADMIT_NS] = 3 * NSEC_PER_SEC,
					 [WHO_LIMITED_NS] = 2 * NSEC_PER_SEC } });
	add_who((struct who){ WHO_PROCESS, .cgroup = "/system.slice/db.service", .pid = 70,
			      .uid = 99999, .comm = "dd",
			      .value = { [WHO_DIRTIED_BYTES] = 100 << 20 } });
	add_who((struct who){ WHO_PROCESS, .cgroup = "/system.slice/backup.service", .pid = 71,
			      .uid = 99999, .comm = "tar",
			      .value = { [WHO_READ_BYTES] = 900 << 20 } });
}

TEST(the_kernels_counts_stand_in_where_nothing_was_timed)
{
	add_io(fake_disk("sda"), IOLAT_OP_READ, NSEC_PER_MSEC, 900);
	add_kernel_counts();
	fake.past = true;
	check_output("top_counted", "top -f x");
	check_output("top_counted_json", "top -f x -j");
	check_order("top -f x -H --by process", "tar dd ");
	check_order("top -f x -H --by process --op write", "dd ");
	check_order("top -f x -H --by user", "99999 ");

	/* A breakdown that was on for only a part of the range would hide the rest. */
	add_row("sda", "/brief", IOLAT_OP_READ, 20, 10);
	assert_contains(run_iolat("top -f x").out, "backup.service");
	/* A script that relies on the latency of each row still gets only those that have it. */
	check_order("top -f x -H", "/brief ");
	add_row("sda", "/all", IOLAT_OP_READ, 20, 100000);
	check_order("top -f x -H", "/all /brief ");
}

TEST(people_get_the_timed_rows_of_one_name_as_one)
{
	fake_disk("sda");
	for (unsigned int pid = 1; pid <= 4; pid++) {
		struct breakdown_row *row = add_row("sda", pid == 2 ? "db" : "gzip", IOLAT_OP_READ,
						    20, pid == 2 ? 20 : 10);

		row->by = IOLAT_BY_PROCESS;
		row->key = row->pid = pid;
		row->uid = 99999;
	}
	add_who((struct who){ WHO_PROCESS, .uid = 99999, .comm = "gzip", .ppid = 9,
			      .parent = "sh" });
	check_output("top_namesakes", "top --by process 1 1");
	check_order("top -Hn2 --by process 1 1", "db gzip ");
}

TEST(timed_rows_get_their_roles_from_the_kernels_counts)
{
	fake_disk("sda");
	for (unsigned int pid = 1; pid <= 5; pid++) {
		struct breakdown_row *row =
			add_row("sda", pid < 4 ? "db" : "web", IOLAT_OP_READ, 20, 10 * pid);

		row->by = IOLAT_BY_PROCESS;
		row->key = row->pid = pid;
		row->uid = 99999;
	}
	add_who((struct who){ WHO_PROCESS, .uid = 99999, .comm = "db" });
	add_who((struct who){ WHO_PROCESS, .pid = 2, 99999, .comm = "db", "checkpointer" });
	add_who((struct who){ WHO_PROCESS, .uid = 99999, .comm = "web", "worker" });
	check_output("top_roles", "top --by process 1 1");
	assert_contains(run_iolat("top -H --by process 1 1").out, "\tcheckpointer\n");
	assert_contains(run_iolat("top -j --by process 1 1").out,
			"\"comm\":\"db\",\"role\":\"checkpointer\"");
}

/* Returns the allocated text that a terminal of ten lines gets. */
static char *blocked_on_screen(unsigned int by, uint64_t limit)
{
	struct messages messages = {};
	struct source *source = fake_open(&(struct query){}, &messages);
	struct selection disks = selection_of(&fake.counts, source);
	struct view view = { .redraw = true };
	char *text = must(calloc(4096, 1));
	FILE *screen;
	int ends[2];

	assert_false(openpty(&ends[0], &ends[1], NULL, NULL, &(struct winsize){ 10, 80 }));
	view.out = fdopen(ends[1], "w");
	view_blocked(&view, &disks, by, false, &(struct top_format){ .limit = limit, true });
	fclose(view.out);
	screen = fdopen(ends[0], "r");
	assert_true(fread(text, 1, 4095, screen) > 0);
	fclose(screen);
	selection_free(&disks);
	source->ops->close(source);
	return text;
}

TEST(blocked_time_leaves_out_the_rows_that_do_not_fit_on_the_screen)
{
	for (int i = 0; i < 40; i++) {
		struct number comm = format_number("task%d", i / 2);

		who_add(&fake.counts.who,
			&(struct who){ i % 2 ? WHO_BLOCKED : WHO_FILE, .comm = comm.text,
				       .known = WHO_BLOCKED_FIGURES });
	}
	for (unsigned int by = BY_WAIT; by <= BY_FILE; by++) {
		__autofree char *all = blocked_on_screen(by, 0), *few = blocked_on_screen(by, 3);
		size_t lines = 0;

		for (const char *at = all; *at; at++)
			lines += *at == '\n';
		/* The cursor has the last line. */
		assert_int_equal(lines, 9);
		assert_contains(all, "15 more rows do not fit.");
		assert_contains(few, "17 more rows are past the limit.");
	}
}

TEST(blocked_time_has_a_row_for_each_role_and_fixed_fields_for_scripts)
{
	struct who who = { .disk = fake_disk("sda")->disk,
			   "/db",
			   .comm = "db",
			   .wait = WAIT_JOURNAL,
			   .call = "fsync",
			   .mount = "/srv",
			   .known = WHO_BLOCKED_FIGURES };

	fake.past = true;
	for (int i = 0; i < 4; i++) {
		who.kind = i < 2 ? WHO_BLOCKED : WHO_FILE;
		who.file = i < 2 ? NULL : "/srv/a\tb";
		who.role = i % 2 ? "wal\033\xff" : NULL;
		who.value[WHO_SAMPLES] = 10 << i % 2;
		who.value[WHO_BLOCKED_NS] = NSEC_PER_SEC << i % 2;
		who_add(&fake.counts.who, &who);
	}
	who_add_cover(&fake.counts.who,
		      &(struct who_cover){ .span_ns = { [WHO_BLOCKED] = 10 * NSEC_PER_SEC,
							[WHO_FILE] = 10 * NSEC_PER_SEC } });
	check_output("top_waits", "top -f x -v --by wait");
	check_output("top_waits_scripted", "top -f x -Hvp --by wait");
	check_output("top_files_scripted", "top -f x -H --by file");
}

TEST(a_table_with_no_rows_has_no_columns_for_namesakes)
{
	const char *out;

	fake_disk("sda");
	out = run_iolat("top --by process 1 1").out;
	assert_contains(out, "pid");
	assert_null(strstr(out, "procs"));
}

TEST(discarded_bytes_are_no_bandwidth)
{
	add_io(fake_disk("sdb"), IOLAT_OP_READ, NSEC_PER_MSEC, 20);
	fake_disk("sda");
	add_row("sda", "/db", IOLAT_OP_READ, 20, 10);
	add_row("sda", "/trim", IOLAT_OP_DISCARD, 20, 5)->stats.bytes = 1 << 30;
	fake_sample("sda")->op[IOLAT_OP_DISCARD].bytes = 1 << 30;
	check_output("top_discards", "top --sort bw 1 1");
	assert_contains(run_iolat("top -j --op discard 1 1").out, "\"bytes\":1073741824,");
	assert_true(starts_with(run_iolat("-Hv --sort bw 1 1").out, "sdb"));
	assert_true(starts_with(run_iolat("-H --sort bw --op discard sda sdb 1 1").out, "sda"));
}

TEST(those_who_dirtied_are_beside_the_writeback)
{
	struct breakdown_row *row;

	fake_disk("sda");
	row = add_row("sda", "kworker/u8:2", IOLAT_OP_WRITE, 20, 100);
	row->by = IOLAT_BY_PROCESS;
	row->key = row->pid = 9;
	row->uid = 99998;
	add_kernel_counts();
	check_output("top_processes", "top --by process 1 1");
	check_order("top -H --by process 1 1", "kworker/u8:2 dd ");
	check_order("top -H --by process --op read 1 1", "");
}

TEST(breakdowns)
{
	struct sample *sample = fake_disk("sda");
	struct breakdown_row *row = rows_append_copy(
		&sample->rows, &(struct breakdown_row){ .title = "/system.slice/db.service",
							.key = 77,
							.stats.bytes = 819200,
							.stats.outliers = 1 });

	hist_count(&row->stats.time[IOLAT_PHASE_TOTAL], 20, 199);
	hist_count(&row->stats.time[IOLAT_PHASE_TOTAL], 29, 1);
	row->stats.time[IOLAT_PHASE_TOTAL].sum_ns = NSEC_PER_SEC;
	hist_count(&row->stats.time[IOLAT_PHASE_ADMIT], 0, 200);
	hist_add(&row->stats.time[IOLAT_PHASE_FULL], &row->stats.time[IOLAT_PHASE_TOTAL]);
	row->stats.waits.full_outliers = 1;
	rows_append_copy(&sample->rows, &(struct breakdown_row){ .title = "other",
								 .kind = ROW_OTHER,
								 .stats.bytes = 512,
								 .stats.untimed = 1 });
	sample->watched_ns = 2 * NSEC_PER_SEC;
	check_output("top", "top 2 1");
	check_output("top_json", "top -j 2 1");
}
