// SPDX-License-Identifier: GPL-2.0
/*
 * Most kernels only sample the busy columns of /proc/stat at each timer tick, and miss interrupts
 * that wake an idle CPU. A tickless kernel times idleness with the clock, and stops that clock for
 * interrupts. So the busy time here is whatever was not idle.
 */
#include "model/host.h"
#include "cmd/overhead.h"
#include "source/procfile.h"

/* Both idle columns are rounded down to ticks, so a shorter time may be nothing but rounding. */
#define SHORTEST_NS (2 * CPU_TICK_NS)

struct busy_mark busy_mark_of(const char *stat, uint64_t time_ns)
{
	struct busy_mark mark = { time_ns };
	uint64_t idle, iowait;

	if (!stat || sscanf(stat, "cpu %*u %*u %*u %" SCNu64 " %" SCNu64, &idle, &iowait) != 2)
		return mark;
	mark.idle_ns = (idle + iowait) * CPU_TICK_NS;
	for (; (stat = strstr(stat, "\ncpu")); stat++)
		mark.cpus++;
	return mark;
}

struct busy_mark busy_mark_now(void)
{
	uint64_t time_ns = monotonic_ns();

	return busy_mark_of(procfile_read("/proc/stat"), time_ns);
}

double busy_ns_between(struct busy_mark from, struct busy_mark to)
{
	uint64_t all_ns = (to.time_ns - from.time_ns) * to.cpus;
	uint64_t idle_ns = to.idle_ns - from.idle_ns;

	if (from.cpus != to.cpus || to.idle_ns < from.idle_ns || idle_ns + SHORTEST_NS >= all_ns)
		return NAN;
	return (double)(all_ns - idle_ns);
}
