// SPDX-License-Identifier: GPL-2.0
/* The reports, once or at intervals. */
#include <errno.h>
#include <stdlib.h>

#include "cmd/commands.h"
#include "data/report.h"
#include "source/live.h"
#include "util.h"
#include "view/view.h"

struct schedule {
	uint64_t interval_ns; /* 0: one report */
	uint64_t count;
};

/* Take "interval [count]" off the end of the operands. */
static struct schedule take_schedule(struct options *options)
{
	struct schedule schedule = { .count = 1 };
	char **end = options->operands + options->nr_operands, **word = options->operands;

	while (word < end && !looks_like_time(*word))
		word++;
	options->nr_operands = (int)(word - options->operands);
	if (word == end)
		return schedule;

	check_value("interval", word[0], parse_interval(word[0], &schedule.interval_ns));
	if (end - word > 2 || (end - word == 2 && !looks_like_time(word[1])))
		usage_error("'%s' is out of place: devices come first, then interval and count",
			    end[-1]);
	schedule.count = UINT64_MAX;
	if (end - word == 2)
		check_value("count", word[1], parse_count(word[1], &schedule.count));
	return schedule;
}

static void check_options(const struct options *options, const struct schedule *schedule)
{
	if (options->histograms + options->sizes + options->means > 1)
		usage_error("choose one of -w, -r and -l");
	if ((options->fine || options->bars) && !options->histograms)
		usage_error("%s goes with -w", options->fine ? "--fine" : "--bars");
	if (options->phase != IOLAT_PHASE_TOTAL && !options->bars)
		usage_error("--phase goes with -w --bars");
	if (options->skip_first && !schedule->interval_ns)
		usage_error("-y needs an interval, as in 'iolat -y 1'");
}

/* Ticks stay on one grid. Those missed while stopped are skipped, not bunched. */
static void sleep_until_tick(uint64_t origin_ns, uint64_t interval_ns)
{
	uint64_t ticks = (monotonic_ns() - origin_ns) / interval_ns + 1;
	uint64_t due_ns = origin_ns + ticks * interval_ns;
	struct timespec due = { (time_t)(due_ns / NSEC_PER_SEC), (long)(due_ns % NSEC_PER_SEC) };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
		;
}

static void print_report(struct view *view, const struct snapshot *before,
			 const struct snapshot *now)
{
	const struct options *options = view->options;
	struct report_plan plan = { options->ops, options->sort, options->sum, options->tree };
	struct snapshot delta = snapshot_delta(before, now);
	struct snapshot report = report_arrange(&delta, &plan);

	view_report(view, &report);
	flush_output();
	snapshot_free(&report);
	snapshot_free(&delta);
}

static struct snapshot read_next(struct live *live, const struct snapshot *before)
{
	struct live was = *live;
	struct snapshot now = live_read(live);

	if (live->loaded != was.loaded || live->module.enabled != was.module.enabled ||
	    live->module.untracked != was.module.untracked)
		live_warn(live);
	for (size_t i = 0; live->loaded && i < before->nr_devices; i++)
		if (before->devices[i].selected && !snapshot_find(&now, before->devices[i].name))
			note("%s is gone, and with it its I/O of the last interval",
			     before->devices[i].label);
	return now;
}

int cmd_watch(struct options *options)
{
	struct schedule schedule = take_schedule(options);
	struct view view = view_for_stdout(options);
	struct snapshot before, now;
	uint64_t origin_ns;
	struct live live;

	check_options(options, &schedule);
	now = live_open(&live, options->operands, options->nr_operands,
			options->sum || options->tree);
	live_warn(&live);
	origin_ns = now.begin_ns;

	if (!options->skip_first) {
		print_report(&view, NULL, &now);
		schedule.count--;
	}
	for (; schedule.count; schedule.count--) {
		sleep_until_tick(origin_ns, schedule.interval_ns);
		before = now;
		now = read_next(&live, &before);
		print_report(&view, &before, &now);
		snapshot_free(&before);
	}

	snapshot_free(&now);
	live_close(&live);
	return EXIT_SUCCESS;
}
