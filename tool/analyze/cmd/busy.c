// SPDX-License-Identifier: GPL-2.0
/*
 * Most kernels only sample the busy columns of /proc/stat at each timer tick, and miss interrupts
 * that wake an idle CPU. A tickless kernel times idleness with the clock, and stops that clock for
 * interrupts. So the busy time here is whatever was not idle.
 */
#include "cmd/overhead.h"
#include "model/interval.h"
#include "source/procfile.h"

/* Both idle columns are rounded down to ticks, so a shorter time may be nothing but rounding. */
#define SHORTEST_NS (2 * CPU_TICK_NS)

enum { USER, NICE, SYSTEM, IDLE, IOWAIT };

struct busy_mark busy_mark_of(const char *stat, uint64_t time_ns)
{
	struct busy_mark mark = { time_ns };
	char *next;

	if (!stat || !starts_with(stat, "cpu "))
		return mark;
	next = strchr(stat, ' ');
	for (int column = USER; column <= IOWAIT; column++) {
		uint64_t ticks = strtoull(next, &next, 10);

		if (column >= IDLE)
			mark.idle_ns += ticks * CPU_TICK_NS;
	}
	for (; (next = strstr(next, "\ncpu")); next++)
		mark.cpus++;
	return mark;
}

struct busy_mark busy_mark_now(void)
{
	struct procfiles files = procfiles_open("/proc");
	uint64_t time_ns = monotonic_ns();
	struct busy_mark mark = busy_mark_of(procfile_read(&files, "stat"), time_ns);

	procfiles_close(&files);
	return mark;
}

double busy_ns_between(struct busy_mark from, struct busy_mark to)
{
	uint64_t all_ns = (to.time_ns - from.time_ns) * to.cpus;
	uint64_t idle_ns = to.idle_ns - from.idle_ns;

	if (from.cpus != to.cpus || to.idle_ns < from.idle_ns || idle_ns + SHORTEST_NS >= all_ns)
		return NAN;
	return (double)(all_ns - idle_ns);
}
