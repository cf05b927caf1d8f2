// SPDX-License-Identifier: GPL-2.0
/* What all commands share: their help, their options, and how they take a source's errors. */

#include <stdio.h>

#include "fake.h"

/* Each command that reads intervals, with what makes it end. */
static const char *const readers[] = {
	"",
	"-l",
	"-w",
	"-q",
	"-H",
	"-j",
	"top 1 1",
	"slow",
	"list",
	"export prometheus",
	"heatmap 1 2",
	"heatmap -o - 1 2",
	"threshold",
};

TEST(heat_maps_draw_one_layer)
{
	fake_volume();
	check_output("heatmap", "heatmap 1 3");
	check_output("heatmap_bottom", "heatmap -v --by op 1 3");
	assert_contains(run_iolat("heatmap 1 1").err, "leaving out 1 device beneath");
	assert_contains(run_iolat("heatmap -o - 1 3").out,
			"Latency of all I/O on vg0-&#34;data&#34;");
	assert_contains(run_iolat("heatmap -o - --op read,flush sda 1 3").out,
			"Latency of reads and flushes on sda");
	assert_contains(run_iolat("heatmap --phase disk 1 2").err, "2000 I/Os have no disk time");
}

TEST(the_same_commands_read_the_past)
{
	fake_volume();
	fake.past = true;
	fake_sample("sda")->inflight = (struct inflight){ true, .count = 1, 1, 2 * NSEC_PER_SEC };
	check_output("past", "");
	check_output("past_intervals", "-q 10");
	check_output("past_heatmap", "heatmap");
	assert_contains(run_iolat("-j").out, "\"from\":\"2026-12-25T09:00:00.005Z\"");
	assert_contains(run_iolat("top").err, "no rows were recorded");
	check_failure("slow --stuck", EXIT_USAGE, "--stuck needs a running module");
	check_failure("slow --follow", EXIT_USAGE, "--follow needs a running module");
}

TEST(every_row_of_the_tables_reaches_the_output)
{
	struct sample *sample = fake_disk("sda");
	char text[128], *out;

	sample->figures = ALL_FIGURES;
	for_each_op(op, ALL_OPS)
		for_each_phase(phase, ALL_PHASES)
			add_time(&sample->op[op].time[phase], 1000 * (phase + 1), 7);

	for_each_phase(phase, ALL_PHASES) {
		const struct phase_info *info = &phase_table[phase];
		struct outcome outcome = run_iolat("-j");

		sprintf(text, "\"%s\":{\"count\":7,\"sum_ns\":%u", info->name, 7000 * (phase + 1));
		assert_contains(outcome.out, text);
		assert_int_equal(!!strstr(run_iolat("-l").out, info->column), info->in_means);
		assert_int_equal(!!strstr(run_iolat("-w").out, info->column), info->in_histograms);
		sprintf(text, "heatmap --phase %s 1 1", info->name);
		assert_contains(run_iolat(text).out, info->heading);
		sprintf(text, "export prometheus --with %s", phase ? info->name : "size");
		assert_contains(run_iolat(text).out, info->histogram.name);
	}
	for_each_op(op, ALL_OPS) {
		sprintf(text, "-H --op %s", op_table[op].name);
		assert_contains(run_iolat(text).out, op_table[op].name);
	}
	for_each_breakdown(by, NAMED_BREAKDOWNS) {
		rows_append_copy(&sample->rows, &(struct breakdown_row){
							.title = "x", .by = by, .key = 100 + by });
		sprintf(text, "top -j --by %s 1 1", breakdown_table[by].name);
		out = run_iolat(text).out;
		sprintf(text, "\"%s\":\"", breakdown_table[by].name);
		assert_contains(out, text);
		sprintf(text, "\"key\":%u,", 100 + by);
		assert_contains(out, text);
	}
}

TEST(an_error_from_the_source_ends_every_command)
{
	fake_volume();
	fake.error = "the cable is cut";
	/* First opening the source fails, and then the first read from it. */
	for (fake.good_calls = 0; fake.good_calls < 2; fake.good_calls++)
		for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
			check_failure(readers[i], EXIT_FAILURE, "iolat: the cable is cut\n");
	fake.good_calls = 1;
	check_failure("reset --all", EXIT_FAILURE, "the cable is cut");
	check_failure("slow --stuck", EXIT_FAILURE, "the cable is cut");
	fake.good_calls = 2;
	check_failure("slow", EXIT_FAILURE, "the cable is cut");
}

TEST(each_command_has_its_own_help)
{
	static const char *const cases[][3] = {
		/* The command, an option that it has, and one that it lacks. */
		{ "watch", "--phase", "--json" },     { "run", "--fail-if", "--from" },
		{ "list", "--json", "--sort" },	      { "slow", "--follow", "--sum" },
		{ "top", "--by", "--sum" },	      { "export", "--le", "--json" },
		{ "record", "--keep", "--from" },     { "heatmap", "--axis", "--json" },
		{ "report", "--output", "--op" },     { "diff", "--phase", "--bars" },
		{ "threshold", "--stuck", "--file" }, { "reset", "--all", "--json" },
		{ "enable", "--all", "--op" },	      { "disable", "--all", "--to" },
		{ "overhead", "--rounds", "--from" }, { "check", "--max-age", "--from" },
	};
	char text[64], words[64];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *help;

		sprintf(text, "%s --help", cases[i][0]);
		help = run_iolat(text).out;
		sprintf(words, "Usage: iolat %s ", cases[i][0]);
		assert_true(starts_with(help, words));
		assert_contains(help, cases[i][1]);
		assert_null(strstr(help, cases[i][2]));

		sprintf(text, "%s %s", cases[i][0], cases[i][2]);
		sprintf(words, "%s does not go with %s", cases[i][2], cases[i][0]);
		check_failure(text, EXIT_USAGE, words);
	}
}

TEST(the_help_fits_on_two_screens)
{
	char *rest = run_iolat("--help").out;
	size_t lines = 0;

	assert_contains(rest, "\n  watch ");
	for (const char *line; *(line = strsep(&rest, "\n")) || rest; lines++)
		assert_in_range(strlen(line), 0, 80);
	assert_in_range(lines, 1, 48);
}

TEST(bad_command_lines_name_their_cause)
{
	static const char *const cases[][2] = {
		{ "-w -r", "choose one of -w, -r and -lq" },
		{ "--fine", "--fine goes with -w" },
		{ "-l --phase full", "--phase does not go with -l" },
		{ "--op fsync --phase full", "fsync has only a total time" },
		{ "-r --op fsync", "fsync has no size" },
		{ "-w --bars --op read,fsync", "fsync is no block I/O" },
		{ "heatmap --op write,fsync", "fsync is no block I/O" },
		{ "slow --stuck --phase full", "--stuck does not go with --phase" },
		{ "top --phase disk", "choose total, admit or full" },
		{ "-y", "-y needs an interval" },
		{ "-T x", "bad -T 'x'" },
		{ "-Z", "unknown option -Z" },
		{ "--nonsense", "unknown or ambiguous option --nonsense" },
		{ "--sort", "--sort needs a value" },
		{ "--sort fast", "bad --sort 'fast'" },
		{ "1 sda", "'sda' is out of place" },
		{ "-H list", "the command 'list' goes before the options" },
		{ "top -w", "-w does not go with top" },
		{ "top --by inode", "choose cgroup, partition" },
		{ "top --by wait --op read", "blocked time has no ops" },
		{ "export", "name the format" },
		{ "export prometheus --include (", "bad --include '('" },
		{ "export prometheus --with total", "bad --with 'total'" },
		{ "heatmap --min 2ms --max 1ms", "--min must be below --max" },
		{ "reset", "reset needs devices, or --all" },
		{ "threshold 1ms sda", "goes last" },
		{ "overhead", "needs one device" },
		{ "overhead sda sdb", "needs one device" },
		{ "overhead --rounds 6 sda", "a multiple of 4" },
		{ "overhead --rounds 404 sda", "up to 400" },
		{ "overhead --seconds 0.01 sda", "from 0.1 to 3600" },
		{ "overhead --depth 0 sda", "bad --depth '0'" },
		{ "overhead --jobs 1025 sda", "bad --jobs '1025'" },
	};

	/* A command that opened its source would fail with another status. */
	fake.error = "opened";
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_failure(cases[i][0], EXIT_USAGE, cases[i][1]);
}
