// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "source/host.h"
#include "source/installation.h"

#define SECTOR_SIZE 512

/*
 * A figure is the number after a key, in microseconds of pressure or else in pages. For the whole
 * host, the kernel gives a full stall of the CPUs as 0, or not at all.
 */
static struct figure {
	const char *series, *file, *line, *key;
	enum series_kind kind; /* a sum is the growth of a cumulative counter */
	bool known; /* the last reading had the @value */
	uint64_t value;
} figures[] = {
	{ "pressure.io.some_ns", "pressure/io", "some", "total=", SERIES_SUM },
	{ "pressure.io.full_ns", "pressure/io", "full", "total=", SERIES_SUM },
	{ "pressure.memory.some_ns", "pressure/memory", "some", "total=", SERIES_SUM },
	{ "pressure.memory.full_ns", "pressure/memory", "full", "total=", SERIES_SUM },
	{ "pressure.cpu.some_ns", "pressure/cpu", "some", "total=", SERIES_SUM },
	{ "memory.dirty_bytes", "vmstat", "", "\nnr_dirty ", SERIES_MEAN },
	{ "memory.writeback_bytes", "vmstat", "", "\nnr_writeback ", SERIES_MEAN },
	{ "swap.in_bytes", "vmstat", "", "\npswpin ", SERIES_SUM },
	{ "swap.out_bytes", "vmstat", "", "\npswpout ", SERIES_SUM },
};

/* The columns of a CPU in /proc/stat. The time of guests follows, and is part of the first two. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, NR_COLUMNS };

/* In a line, this place has idle and iowait together, as the kernel can move time between those. */
#define CPU_ASLEEP CPU_ALL

struct cpu_line {
	uint64_t id; /* the CPU's number */
	uint64_t read_ns; /* of the last reading that had it */
	uint64_t ticks[NR_CPU_TIMES];
};

static struct cpu_line *lines;
static size_t nr_lines;
/* When the last reading was taken, and the one before. */
static uint64_t read_ns, before_ns;

void host_add_series(struct interval *interval, enum series_kind kind, uint64_t value,
		     const char *format, ...)
{
	__autofree char *name = FORMATTED(format);

	series_add(&interval->series, &(struct series){ name, kind, value, read_ns - before_ns });
}

static void read_figures(struct interval *interval)
{
	const char *text = NULL;

	for_each_item(figure, figures, ARRAY_SIZE(figures)) {
		uint64_t unit = *figure->line ? NSEC_PER_USEC : (uint64_t)getpagesize();
		uint64_t before = figure->kind == SERIES_SUM ? figure->value : 0;
		bool has_base = figure->kind != SERIES_SUM || figure->known;

		if (figure == figures || strcmp(figure->file, figure[-1].file))
			text = procfile_read("%s", figure->file);
		figure->known = text && number_after(strstr(text, figure->line), figure->key,
						     &figure->value);
		if (figure->known && has_base && figure->value >= before)
			host_add_series(interval, figure->kind, (figure->value - before) * unit,
					"%s", figure->series);
	}
}

void host_add_array(struct interval *interval, const char *name, const struct array_status *array)
{
	host_add_series(interval, SERIES_SUM, read_ns - before_ns, "md.%s.%s_ns", name,
			array->action);
	host_add_series(interval, SERIES_MAX, array->degraded, "md.%s.degraded", name);
	if (!array->total_sectors)
		return;
	host_add_series(interval, SERIES_MAX, array->done_sectors * SECTOR_SIZE,
			"md.%s.sync_done_bytes", name);
	host_add_series(interval, SERIES_MAX, array->total_sectors * SECTOR_SIZE,
			"md.%s.sync_total_bytes", name);
}

/* An array without redundancy has none of these files. */
static void read_arrays(struct interval *interval)
{
	glob_t arrays = system_glob("/sys/block/md*");

	for_each_item(folder, arrays.gl_pathv, arrays.gl_pathc) {
		char *text = procfile_read("%s/md/sync_action", *folder);
		struct array_status array = {};

		if (!text || sscanf(text, "%15s", array.action) != 1 ||
		    !number_after(procfile_read("%s/md/degraded", *folder), "", &array.degraded))
			continue;
		text = procfile_read("%s/md/sync_completed", *folder);
		if (number_after(text, " / ", &array.total_sectors))
			array.done_sectors = strtoull(text, NULL, 10);
		host_add_array(interval, basename(*folder), &array);
	}
	globfree(&arrays);
}

/* A CPU that is offline is not listed, so it counts only if both readings have it. */
static void read_cpu(struct host_cpus *cpus, char *text)
{
	static const enum cpu_time counts_as[NR_COLUMNS] = {
		[USER] = CPU_BUSY,     [NICE] = CPU_BUSY, [SYSTEM] = CPU_BUSY,	[IDLE] = CPU_ASLEEP,
		[IOWAIT] = CPU_IOWAIT, [IRQ] = CPU_BUSY,  [SOFTIRQ] = CPU_BUSY, [STEAL] = CPU_STEAL,
	};
	struct cpu_line now = { strtoul(text, &text, 10), read_ns };
	struct cpu_line *line = GET_ID(now.id, lines, nr_lines), before = *line;
	uint64_t hz = sysconf(_SC_CLK_TCK), *ticks = now.ticks;

	for_each_item(time, counts_as, NR_COLUMNS)
		ticks[*time] += strtoull(text, &text, 10) * (NSEC_PER_SEC / CPU_TICK_NS) / hz;
	ticks[CPU_ASLEEP] += ticks[CPU_IOWAIT];
	*line = now;

	for (size_t time = 0; time < NR_CPU_TIMES; time++)
		ticks[time] -= MIN(ticks[time], before.ticks[time]);
	ticks[CPU_IOWAIT] = MIN(ticks[CPU_IOWAIT], ticks[CPU_ASLEEP]);
	ticks[CPU_ALL] += ticks[CPU_BUSY] + ticks[CPU_STEAL];
	for (size_t time = 0; before.read_ns == before_ns && time < NR_CPU_TIMES; time++)
		hist_count(&cpus->ticks[time], now.id, ticks[time]);
}

void host_read(struct interval *interval)
{
	struct host_cpus cpus = {};

	before_ns = read_ns;
	read_ns = monotonic_ns();
	for (char *line = procfile_read("stat"); line && (line = strstr(line, "\ncpu")); line++)
		read_cpu(&cpus, line + strlen("\ncpu"));
	cpu_set_add(&interval->cpus, &cpus);
	cpus_free(&cpus);
	read_figures(interval);
	read_arrays(interval);
}

void host_open(struct messages *messages)
{
	struct interval unused = {};

	host_read(&unused);
	if (!nr_lines || !series_find(&unused.series, "memory.dirty_bytes"))
		add_notice(
			messages,
			"the host's CPUs or memory are missing, as /proc/stat or /proc/vmstat cannot be read");
	if (!figures->known)
		add_notice(
			messages,
			"pressure stall information is missing; it needs a kernel with CONFIG_PSI, and on some the boot parameter psi=1");
	interval_free(&unused);
}
