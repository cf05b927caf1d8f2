// SPDX-License-Identifier: GPL-2.0
/* Writing a recording, rolling it up and walking it. */
#include <stdio.h>
#include <unistd.h>

#include "model/merge.h"
#include "source/source.h"
#include "store/writer.h"
#include "test.h"

#define START_NS (1798156800 * NSEC_PER_SEC) /* a midnight of UTC */
#define UNKNOWN_AT 70

/* Interval number n of a test's recording has n + 1 reads on sda, and none on sdb. */
struct plan {
	const char *host;
	uint64_t first, count; /* the numbers of the intervals */
	uint64_t step_ns;
	uint64_t keep_ns;
	bool facts; /* sda is mounted anew every 100 intervals, and has a message in each */
	bool changing; /* sda gains and loses a figure, and each interval is committed alone */
};

static char *folder;

static const char *path_of(const char *host)
{
	static char paths[2][64];

	if (!folder)
		folder = must(mkdtemp(xstrdup("/tmp/iolat-unit.XXXXXX")));
	snprintf(paths[*host % 2], sizeof(*paths), "%s/%s", folder, host);
	return paths[*host % 2];
}

static void remove_recordings(void)
{
	unlink(path_of("a"));
	unlink(path_of("b"));
	assert_int_equal(rmdir(folder), 0);
	free(folder);
	folder = NULL;
}

static struct interval make_interval(const struct catalog *catalog, uint64_t n, uint64_t step_ns)
{
	struct interval interval = { START_NS + n * step_ns, START_NS + (n + 1) * step_ns,
				     step_ns };

	for (size_t i = 0; i < catalog->count; i++)
		interval_sample(&interval, catalog->disks[i])->inflight.known = !i ||
										n != UNKNOWN_AT;
	add_io(&interval.samples[0], IOLAT_OP_READ, NSEC_PER_MSEC, n + 1);
	series_add(&interval.series, &(struct series){ "cpu", SERIES_SUM, n + 1, step_ns });
	series_add(&interval.series, &(struct series){ "peak", SERIES_MAX, n % 50, step_ns });
	/* This one is measured in every other interval, and its product with a span exceeds 64 bits. */
	if (n % 2)
		series_add(&interval.series,
			   &(struct series){ "dirty", SERIES_MEAN, n << 40, step_ns });
	return interval;
}

static void add_facts(struct catalog *catalog, const struct interval *interval, uint64_t n)
{
	__autofree char *point = xformat("/mnt/%d", (int)(n / 100));
	struct facts *messages = &catalog->facts[FACT_MESSAGE];

	facts_confirm(&catalog->facts[FACT_MOUNT], catalog->disks[0], point, interval->start_ns,
		      interval->end_ns);
	*APPEND(messages->list, messages->count) =
		(struct fact){ catalog->disks[0], xstrdup("sda: reset"), interval->end_ns - 1,
			       interval->end_ns - 1, 1 };
}

static void record(struct plan plan)
{
	struct batch *batches = must(calloc(plan.count, sizeof(*batches)));
	struct catalog catalog = {};
	struct writer writer;

	for (int i = 0; i < 2; i++) {
		struct disk *disk = catalog_add(&catalog);

		disk->name = xformat("sd%c", 'a' + i);
		disk->label = xstrdup(disk->name);
		disk->host = xstrdup(plan.host);
		disk->phases = i ? TOTAL_PHASE | BIT(IOLAT_PHASE_QUEUE) : REQUEST_PHASES;
		for_each_op(op, ALL_OPS)
			disk->threshold_ns[op] = op * NSEC_PER_SEC;
	}
	for (uint64_t i = 0; i < plan.count; i++) {
		struct interval interval =
			make_interval(&catalog, plan.first + i, plan.step_ns ?: NSEC_PER_SEC);

		if (plan.facts)
			add_facts(&catalog, &interval, plan.first + i);
		if (plan.changing)
			interval.samples->figures = i % 2 ? HAS_STATE : 0;
		batches[i] = batch_of(&interval, &catalog);
		batches[i].origin = (struct origin){ plan.host, "6.12", "test" };
		interval_free(&interval);
	}
	writer_open(&writer, path_of(plan.host), plan.keep_ns);
	for (size_t i = 0, count = plan.changing ? 1 : plan.count; i < plan.count; i += count)
		writer_commit(&writer, batches + i, count);
	writer_close(&writer);
	catalog_free(&catalog);
	free(batches);
}

static uint64_t sql(const char *statement)
{
	struct db db;
	uint64_t value;

	db_open_to_write(&db, path_of("a"), 0600);
	value = db_run(&db, statement, NO_VALUES);
	db_close(&db);
	return value;
}

/* Everything that a source gave for a range. */
static struct {
	struct source *source;
	struct messages messages;
	struct interval *steps;
	size_t count;
} got;

static void forget(void)
{
	for (size_t i = 0; i < got.count; i++)
		interval_free(&got.steps[i]);
	free(got.steps);
	if (got.source)
		got.source->ops->close(got.source);
	messages_free(&got.messages);
	memset(&got, 0, sizeof(got));
}

static void walk(size_t nr_hosts, const char *from, const char *to, uint64_t step_ns)
{
	static const char *files[2];
	struct interval interval;

	forget();
	files[0] = path_of("a");
	files[1] = path_of("b");
	got.source = recorded_open(&(struct query){ files, nr_hosts, from, to }, &got.messages);
	if (!got.source)
		return;
	got.source->ops->start(got.source, &(struct pace){ step_ns });
	while (got.source->ops->next(got.source, &interval))
		*APPEND(got.steps, got.count) = interval;
	got.source->ops->unlock(got.source);
}

static void finish(void)
{
	forget();
	remove_recordings();
}

static uint64_t reads_in(size_t step)
{
	return op_completions(&got.steps[step].samples[0].op[IOLAT_OP_READ]);
}

/* The reads of the intervals from @first up to @end. */
static uint64_t reads_between(uint64_t first, uint64_t end)
{
	return (end * (end + 1) - first * (first + 1)) / 2;
}

static const struct series *series_in(size_t step, const char *name)
{
	const struct series *series = series_find(&got.steps[step].series, name);

	assert_non_null(series);
	return series;
}

TEST(a_walk_cuts_a_recording_into_steps_of_any_length)
{
	static const uint64_t steps[] = { 1, 7, 60, 90, 1000 };

	record((struct plan){ "a", 0, 200 });
	for (const uint64_t *step = steps; step < steps + ARRAY_SIZE(steps); step++) {
		walk(1, NULL, NULL, *step * NSEC_PER_SEC);
		assert_int_equal(got.count, (200 + *step - 1) / *step);
		for (size_t i = 0; i < got.count; i++) {
			uint64_t first = i * *step, end = i + 1 < got.count ? first + *step : 200;

			assert_int_equal(got.steps[i].start_ns, START_NS + first * NSEC_PER_SEC);
			assert_int_equal(got.steps[i].span_ns, (end - first) * NSEC_PER_SEC);
			assert_int_equal(reads_in(i), reads_between(first, end));
			assert_int_equal(series_in(i, "cpu")->value, reads_between(first, end));
		}
	}
	walk(1, "@1798156830", "@1798156930", 0);
	assert_true(got.count == 1 && reads_in(0) == reads_between(30, 130));
	finish();
}

TEST(a_fact_is_one_row_and_lasts_as_long_as_the_minutes_or_the_hours)
{
	__autofree struct mount_points points = {};

	record((struct plan){ "a", 0, 250, .facts = true });
	assert_int_equal(sql("SELECT count(*) FROM fact WHERE kind = 0"), 3);
	assert_int_equal(sql("SELECT sum(count) FROM fact WHERE kind = 1"), 250);
	walk(1, "@1798156902", "@1798156990", 0);
	points = disk_mounts(got.steps->samples->disk, got.steps->start_ns, got.steps->end_ns);
	assert_int_equal(points.count, 1);
	assert_string_equal(*points.list, "/mnt/1");
	finish();

	for (uint64_t first = 0; first < 6000; first += 50)
		record((struct plan){ "a", first, 50, NSEC_PER_MINUTE, 30 * NSEC_PER_MINUTE,
				      true });
	for (int kind = FACT_MOUNT; kind <= FACT_MESSAGE; kind++) {
		__autofree char *age = xformat(
			"SELECT (SELECT min(last_ns) FROM fact WHERE kind = %d) - min(start_ns) FROM interval WHERE level = %d",
			kind, 2 - kind);

		assert_in_range(sql(age), 0, (kind ? 1 : 50) * NSEC_PER_MINUTE);
	}
	assert_true(sql("SELECT min(start_ns) FROM interval WHERE level = 2") > START_NS);
	finish();
}

TEST(a_fact_stays_one_row_when_its_disk_gets_another)
{
	record((struct plan){ "a", 0, 4, .facts = true, .changing = true });
	assert_int_equal(sql("SELECT count(*) FROM device WHERE name = 'sda'"), 2);
	assert_int_equal(sql("SELECT count(*) FROM fact WHERE kind = 0"), 1);
	assert_int_equal(sql("SELECT sum(count) FROM fact WHERE kind = 1"), 4);
	remove_recordings();
}

TEST(a_disk_keeps_its_phases_and_thresholds)
{
	record((struct plan){ "a", 0, 1 });
	walk(1, NULL, NULL, 0);
	assert_int_equal(got.steps->samples[0].disk->phases, REQUEST_PHASES);
	assert_int_equal(got.steps->samples[1].disk->phases, TOTAL_PHASE | BIT(IOLAT_PHASE_QUEUE));
	for_each_op(op, ALL_OPS)
		for (int i = 0; i < 2; i++)
			assert_int_equal(got.steps->samples[i].op[op].threshold_ns,
					 op * NSEC_PER_SEC);

	/* An earlier release had fewer ops. */
	forget();
	sql("UPDATE device SET thresholds_ns = '5 6'");
	walk(1, NULL, NULL, 0);
	assert_int_equal(got.steps->samples[0].op[1].threshold_ns, 6);
	assert_int_equal(got.steps->samples[0].op[2].threshold_ns, NO_THRESHOLD);
	finish();
}

TEST(rollup_merges_series_by_their_kinds_and_keeps_what_is_unknown)
{
	record((struct plan){ "a", 0, 200, .keep_ns = 10 * NSEC_PER_SEC });
	assert_int_equal(sql("SELECT count(*) FROM interval WHERE level = 0"), 20);
	walk(1, NULL, NULL, NSEC_PER_SEC);
	assert_int_equal(got.count, 3 + 20);
	for (uint64_t minute = 0; minute < 3; minute++) {
		const struct sample *idle = &got.steps[minute].samples[1];

		assert_int_equal(reads_in(minute), reads_between(60 * minute, 60 * minute + 60));
		assert_int_equal(series_in(minute, "cpu")->value, reads_in(minute));
		assert_int_equal(series_in(minute, "peak")->value, 49);
		assert_int_equal(series_in(minute, "dirty")->value, (60 * minute + 30) << 40);
		assert_int_equal(series_in(minute, "dirty")->span_ns, 30 * NSEC_PER_SEC);
		assert_int_equal(idle->inflight.known, minute != UNKNOWN_AT / 60);
		assert_int_equal(idle->placeholder, idle->inflight.known);
	}
	assert_null(series_find(&got.steps[3].series, "dirty"));
	assert_int_equal(series_in(4, "dirty")->value, UINT64_C(181) << 40);
	finish();
}

TEST(rollup_reaches_days_and_never_spans_a_gap)
{
	const uint64_t step_ns = 30 * NSEC_PER_MINUTE;

	record((struct plan){ "a", 0, 60, step_ns });
	record((struct plan){ "a", 70, 60, step_ns, NSEC_PER_SEC });
	assert_int_equal(sql("SELECT count(*) FROM interval WHERE level = 3"), 3);
	assert_int_equal(sql("SELECT count(*) FROM interval WHERE end_ns - start_ns != span_ns"),
			 0);
	walk(1, NULL, NULL, 0);
	assert_int_equal(got.steps->span_ns, 120 * step_ns);
	assert_int_equal(reads_in(0), reads_between(0, 60) + reads_between(70, 130));
	assert_int_equal(series_in(0, "cpu")->value, reads_in(0));
	finish();
}

static size_t nr_statements;

static int count_statement(unsigned int event, void *data, void *statement, void *text)
{
	nr_statements++;
	return 0;
}

static int trace(sqlite3 *sqlite, char **error, const void *api)
{
	return sqlite3_trace_v2(sqlite, SQLITE_TRACE_STMT, count_statement, NULL);
}

/* Each run has a gap after it, which a walk of the whole recording would look into. */
TEST(opening_a_short_range_costs_the_same_in_a_long_recording)
{
	size_t costs[2];

	sqlite3_auto_extension((void (*)(void))trace);
	for (uint64_t run = 0; run < 40; run++) {
		record((struct plan){ "a", 3 * run, 2, NSEC_PER_HOUR });
		if (run % 20 != 19)
			continue;
		nr_statements = 0;
		walk(1, "@1798156800", "@1798164000", 0);
		assert_int_equal(reads_in(0), reads_between(0, 2));
		costs[run / 20] = nr_statements;
		forget();
	}
	assert_true(costs[0]);
	assert_int_equal(costs[0], costs[1]);
	remove_recordings();
}

TEST(the_ends_of_a_recording_are_those_of_its_sound_rows)
{
	uint64_t start_ns = 0, end_ns = 0;
	struct db db;

	record((struct plan){ "a", 0, 10 });
	sql("UPDATE interval SET span_ns = 0 WHERE start_ns IN (1798156800000000000, 1798156809000000000)");
	assert_true(db_open_to_read(&db, path_of("a"), NULL) &&
		    db_find_ends(&db, &start_ns, &end_ns));
	assert_true(start_ns == START_NS + NSEC_PER_SEC && end_ns == START_NS + 9 * NSEC_PER_SEC);
	db_close(&db);
	walk(1, NULL, NULL, 0);
	assert_int_equal(reads_in(0), reads_between(1, 9));
	forget();

	sql("UPDATE interval SET span_ns = 0");
	walk(1, NULL, NULL, 0);
	assert_non_null(strstr(got.messages.error, "truncated or damaged"));
	finish();
}

TEST(the_sample_of_format_2_has_its_series)
{
	const char *file = "tests/recordings/format-2.db";

	got.source = recorded_open(&(struct query){ &file, 1 }, &got.messages);
	assert_true(got.source->ops->total(got.source, APPEND(got.steps, got.count)));
	/* Two runs, of 59 and 41 seconds, each wrote the number of the second, or twice that. */
	assert_int_equal(series_in(0, "test.sum")->value, 58 * 59 / 2 + 40 * 41 / 2);
	assert_int_equal(series_in(0, "test.max")->value, 58);
	assert_in_range(series_in(0, "test.mean")->value, 49, 51);
	forget();
}

TEST(the_series_of_several_hosts_stay_apart)
{
	record((struct plan){ "a", 0, 10 });
	record((struct plan){ "b", 0, 20 });
	walk(2, NULL, NULL, 0);
	assert_int_equal(series_in(0, "a:cpu")->value, reads_between(0, 10));
	assert_int_equal(series_in(0, "b:cpu")->value, reads_between(0, 20));
	finish();
}

TEST(a_damaged_host_sample_costs_its_interval_and_leaves_a_notice)
{
	record((struct plan){ "a", 0, 10 });
	sql("UPDATE sample SET data = x'00000000000080' WHERE device = 0 AND start_ns = 1798156804000000000");
	walk(1, NULL, NULL, 0);
	assert_int_equal(reads_in(0), reads_between(0, 10) - 5);
	assert_int_equal(series_in(0, "cpu")->value, reads_in(0));
	assert_true(!got.messages.error && got.messages.nr_notices == 1);
	assert_non_null(strstr(got.messages.notices[0], "is damaged from"));
	finish();
}

TEST(a_bad_recording_is_an_error_and_no_exit)
{
	static const char *const cases[][2] = {
		{ "PRAGMA user_version = 3", "newer than this tool's" },
		{ "PRAGMA application_id = 1", "not an iolat recording" },
		{ "DROP TABLE outlier", "truncated or damaged" },
		{ "ALTER TABLE sample DROP COLUMN data", "truncated or damaged" },
		{ "ALTER TABLE interval RENAME span_ns TO spam_ns", "truncated or damaged" },
		{ "UPDATE device SET name = NULL", "truncated or damaged" },
		{ "DELETE FROM device", "has no devices" },
		{ "DELETE FROM device WHERE name = 'sdb'", "nothing of that time can be read" },
		{ "DELETE FROM interval", "has no intervals" },
	};

	walk(1, NULL, NULL, 0);
	assert_non_null(strstr(got.messages.error, "No such file"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		record((struct plan){ "a", 0, 2 });
		sql(cases[i][0]);
		walk(1, NULL, NULL, 0);
		assert_int_equal(got.count, 0);
		assert_non_null(strstr(got.messages.error, cases[i][1]));
		finish();
	}
}

TEST(a_statement_that_sqlite_refuses_is_no_damage)
{
	static const char *const files[] = { "tests/recordings/format-1.db",
					     "tests/recordings/format-2.db" };
	static const char *const cases[][2] = {
		{ "SELECT id FROM device OF A LATER SQLITE", "syntax error" },
		{ "SELECT later_function(id) FROM device", "no such function" },
		{ "SELECT later_column FROM device", "no such column" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files) * ARRAY_SIZE(cases); i++) {
		struct messages messages = {};
		struct db db;

		assert_true(db_open_to_read(&db, files[i % 2], &messages));
		db_run(&db, cases[i / 2][0], NO_VALUES);
		assert_non_null(strstr(messages.error, cases[i / 2][1]));
		assert_non_null(strstr(messages.error, sqlite3_libversion()));
		db_close(&db);
		messages_free(&messages);
	}
}
