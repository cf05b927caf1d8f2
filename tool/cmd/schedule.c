// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "cmd/schedule.h"
#include "util.h"

struct schedule take_schedule(struct options *options)
{
	struct schedule schedule = { .count = UINT64_MAX };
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
	if (end - word == 2)
		check_value("count", word[1], parse_count(word[1], &schedule.count));
	return schedule;
}

/* Ticks stay on one grid. Those missed while stopped are skipped, not bunched. */
void sleep_until_tick(uint64_t origin_ns, uint64_t interval_ns)
{
	uint64_t ticks = (monotonic_ns() - origin_ns) / interval_ns + 1;
	struct timespec due = timespec_of(origin_ns + ticks * interval_ns);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
		;
}
