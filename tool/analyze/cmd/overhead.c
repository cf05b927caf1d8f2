// SPDX-License-Identifier: GPL-2.0
/*
 * iolat overhead. Rounds run off, on, on, off, so that steady drift cancels. Each follows 1 to 5 s of
 * warm-up for the per-CPU counters. The interval is Student's t over pairs of neighbouring rounds.
 * The margin of p99 is at least 1/64, the width of fio's buckets.
 */
#include <fcntl.h>

#include "cmd/analyzer.h"
#include "cmd/overhead.h"
#include "source/machine.h"
#include "view/results.h"

#define DEFAULT_ROUNDS 20
#define DEFAULT_ROUND_NS (4 * NSEC_PER_SEC)
#define DEFAULT_DEPTH 32
#define MAX_DEPTH_OR_JOBS 1024

/* A ramp has to outlast the shared counters, on which the module starts after each switch. */
#define RAMP_READS 300
#define MIN_RAMP_SECONDS 1
#define MAX_RAMP_SECONDS 5

struct args {
	struct style style;
	uint64_t rounds;
	uint64_t round_ns;
	struct read_load load;
	bool yes;
};

static const char *parse_rounds(const char *text, void *member)
{
	uint64_t *rounds = member;

	if (parse_count(text, rounds) || *rounds % ROUNDS_PER_BLOCK || *rounds > MAX_ROUNDS)
		return "it must be a multiple of 4, up to 400";
	return NULL;
}

static const char *parse_round_time(const char *text, void *member)
{
	uint64_t *ns = member;

	if (parse_interval(text, ns) || *ns < NSEC_PER_SEC / 10 || *ns > NSEC_PER_HOUR)
		return "it must be from 0.1 to 3600";
	return NULL;
}

static const char *parse_depth_or_jobs(const char *text, void *member)
{
	uint64_t *count = member;

	if (parse_count(text, count) || *count > MAX_DEPTH_OR_JOBS)
		return "it must be a whole number from 1 to 1024";
	return NULL;
}

static const struct option_def options[] = {
	{ 0, "rounds", ARG(rounds), "N", "off and on together, a multiple of 4 (20)",
	  parse_rounds },
	{ 0, "seconds", ARG(round_ns), "N", "the length of a round (4)", parse_round_time },
	{ 0, "depth", ARG(load.depth), "N", "reads in flight for each job (32)",
	  parse_depth_or_jobs },
	{ 0, "jobs", ARG(load.jobs), "N", "threads that read (1)", parse_depth_or_jobs },
	{ 0, "yes", ARG(yes), NULL, "go on after the warning without asking" },
	{ 'j', "json", ARG(style.json), NULL, "JSON, on one line" },
	{},
};

/* If a standard descriptor were closed, a switch could take its number and be printed to. */
static void fill_standard_descriptors(void)
{
	int fd;

	do {
		fd = open("/dev/null", O_RDONLY);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

/* Opening the source checks that the module is loaded, and that it tracks the disk. */
static void find_disk(struct experiment *experiment, struct operands names)
{
	const struct disk *disk;
	struct input input;

	input_open(&input, (struct query){}, NULL, names);
	disk = input_total(&input)->entries[0].disk;
	experiment->label = xstrdup(disk->label);
	experiment->device = xstrdup(disk->name);
	input_close(&input);
}

static void warn_and_ask(const struct experiment *experiment, bool yes)
{
	uint64_t each_ns = experiment->round_ns + MIN_RAMP_SECONDS * NSEC_PER_SEC;
	char answer[16];

	note("warning: this switches iolat off and on for the whole host.");
	note("The counters of every device will restart, and recordings will have gaps.");
	note("fio will load %s with random reads for at least %s, and write nothing.",
	     experiment->label, format_span(experiment->nr_rounds * each_ns).text);
	if (yes)
		return;
	if (!isatty(STDIN_FILENO))
		usage_error("there is no terminal to ask on; give --yes to go on");
	fputs("Go on? [y/N] ", stderr);
	if (!fgets(answer, sizeof(answer), stdin) ||
	    (strcasecmp(answer, "y\n") && strcasecmp(answer, "yes\n")))
		fail("nothing was changed");
}

/* This first run also shows that fio works, before anything is switched. */
static uint64_t choose_ramp_ns(const struct read_load *load)
{
	struct round trial = fio_run(load, MIN_RAMP_SECONDS * NSEC_PER_SEC);
	double seconds = ceil(RAMP_READS / trial.figure[ROUND_IOPS]);

	return integer_of(fmin(fmax(seconds, MIN_RAMP_SECONDS), MAX_RAMP_SECONDS)) * NSEC_PER_SEC;
}

static uint64_t read_counter(const char *disk, const char *file)
{
	__autofree char *folder = sysfs_path(disk), *text = sysfs_read(folder, file);

	if (!text)
		fail("the disk or the module has gone");
	return strtoull(text, NULL, 10);
}

/* Reads can be merged into fewer requests, so their bytes show whether iolat counted them. */
static struct round measure_round(const struct experiment *experiment, bool on)
{
	const char *disk = experiment->device;
	uint64_t generation, bytes;
	struct round round;

	switches_set_global(on);
	generation = read_counter(disk, "iolat/generation");
	fio_run(&experiment->load, experiment->ramp_ns);

	bytes = read_counter(disk, "iolat/read_bytes");
	round = fio_run(&experiment->load, experiment->round_ns);
	bytes = read_counter(disk, "iolat/read_bytes") - bytes;

	if (!switches_are_untouched() || generation != read_counter(disk, "iolat/generation"))
		fail("something else switched or reset iolat during a round, so there is no result");
	if (on && bytes / experiment->load.block_size < round.reads)
		fail("iolat counted %" PRIu64 " of fio's %" PRIu64 " reads, so there is no result",
		     bytes / experiment->load.block_size, round.reads);
	return round;
}

static int run(void *data, struct operands operands)
{
	const struct args *args = data;
	struct view view = view_for(stdout, args->style);
	struct experiment experiment = {
		.load = { .depth = args->load.depth ?: DEFAULT_DEPTH,
			  .jobs = args->load.jobs ?: 1 },
		.round_ns = args->round_ns ?: DEFAULT_ROUND_NS,
		.nr_rounds = args->rounds ?: DEFAULT_ROUNDS,
	};
	bool restored;

	if (operands.count != 1)
		usage_error("overhead needs one device");
	fill_standard_descriptors();
	find_disk(&experiment, operands);
	switches_open(experiment.device);
	experiment.load.block_size = fio_open(experiment.device);
	warn_and_ask(&experiment, args->yes);

	fio_catch_signals();
	experiment.ramp_ns = choose_ramp_ns(&experiment.load);
	switches_borrow();
	for (size_t i = 0; i < experiment.nr_rounds; i++) {
		experiment.rounds[i] = measure_round(&experiment, round_is_on(i));
		view_round(&view, &experiment, i);
		flush_output();
	}
	restored = switches_restore();

	view_overhead(&view, &experiment);
	free(experiment.label);
	free(experiment.device);
	return restored ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command overhead_command = {
	.name = "overhead",
	.usage = "[options] DEVICE",
	.summary = "Measure what iolat costs on this host, with read-only fio.",
	.details =
		"It loads the device with random reads for about two minutes, switches iolat off\n"
		"and on in turn, and prints the change in IOPS, CPU time and p99. That restarts\n"
		"the counters of every device. The switches are put back at the end, also after\n"
		"an interruption. It needs root and fio.\n",
	COMMAND_OF_THIS_FILE,
};
