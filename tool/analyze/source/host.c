// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "source/host.h"

#define SECTOR_SIZE 512

/* The columns of a CPU in /proc/stat. The time of guests follows, and is part of the first two. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, NR_COLUMNS };

struct cpu_line {
	uint64_t id; /* the CPU's number */
	uint64_t ticks[NR_CPU_TIMES];
};

/* In a line, this place has idle and iowait together, as the kernel can move time between those. */
#define CPU_ASLEEP CPU_ALL

PRINTF(4, 5)
static void add_series(struct host_reader *host, enum series_kind kind, uint64_t value,
		       const char *format, ...)
{
	__autofree char *name = FORMATTED(format);

	series_add(&host->interval->series, &(struct series){ name, kind, value, host->span_ns });
}

/* The series gets the growth of a cumulative counter, if the last reading had that too. */
static void add_counter(struct host_reader *host, const char *name, uint64_t value)
{
	const struct series *before = series_find(&host->earlier, name);

	series_add(&host->counters, &(struct series){ (char *)name, SERIES_SUM, value });
	if (before && value >= before->value)
		add_series(host, SERIES_SUM, value - before->value, "%s", name);
}

/* For the whole host, the kernel gives a full stall of the CPUs as 0, or not at all. */
static void read_pressure(struct host_reader *host, const char *resource, bool has_full)
{
	static const char *const lines[] = { "some", "full" };
	const char *text = procfile_read(&host->files, "proc/pressure/%s", resource);

	for (int full = 0; text && full <= has_full; full++) {
		__autofree char *name = xformat("pressure.%s.%s_ns", resource, lines[full]);
		uint64_t us;

		if (number_after(strstr(text, lines[full]), "total=", &us))
			add_counter(host, name, us * NSEC_PER_USEC);
	}
}

static void read_memory(struct host_reader *host)
{
	const char *text = procfile_read(&host->files, "proc/vmstat");
	uint64_t page_size = sysconf(_SC_PAGESIZE), pages;

	if (number_after(text, "\nnr_dirty ", &pages))
		add_series(host, SERIES_MEAN, pages * page_size, "memory.dirty_bytes");
	if (number_after(text, "\nnr_writeback ", &pages))
		add_series(host, SERIES_MEAN, pages * page_size, "memory.writeback_bytes");
	if (number_after(text, "\npswpin ", &pages))
		add_counter(host, "swap.in_bytes", pages * page_size);
	if (number_after(text, "\npswpout ", &pages))
		add_counter(host, "swap.out_bytes", pages * page_size);
}

static void add_array(struct host_reader *host, const char *name, const struct array_status *array)
{
	add_series(host, SERIES_SUM, host->span_ns, "md.%s.%s_ns", name, array->action);
	add_series(host, SERIES_MAX, array->degraded, "md.%s.degraded", name);
	if (!array->total_sectors)
		return;
	add_series(host, SERIES_MAX, array->done_sectors * SECTOR_SIZE, "md.%s.sync_done_bytes",
		   name);
	add_series(host, SERIES_MAX, array->total_sectors * SECTOR_SIZE, "md.%s.sync_total_bytes",
		   name);
}

/* An array without redundancy has none of these files. */
static void read_array(struct host_reader *host, const char *name)
{
	struct procfiles *files = &host->files;
	char *text = procfile_read(files, "sys/block/%s/md/sync_action", name);
	struct array_status array = {};

	if (!text || sscanf(text, "%15s", array.action) != 1)
		return;
	text = procfile_read(files, "sys/block/%s/md/degraded", name);
	if (!text)
		return;
	array.degraded = strtoull(text, NULL, 10);
	text = procfile_read(files, "sys/block/%s/md/sync_completed", name);
	if (number_after(text, " / ", &array.total_sectors))
		array.done_sectors = strtoull(text, NULL, 10);
	add_array(host, name, &array);
}

static void read_mapper(struct host_reader *host)
{
	uint64_t began_ns = monotonic_ns();

	for_each_item(sample, host->interval->samples, host->interval->nr_samples) {
		struct mapped mapped = mapper_read(sample, began_ns, host->messages);

		if (mapped.array.action[0])
			add_array(host, sample->disk->name, &mapped.array);
		if (mapped.is_snapshot)
			add_series(host, SERIES_MAX, 1, "dm.%s.snapshot", sample->disk->name);
	}
}

static void read_arrays(struct host_reader *host)
{
	DIR *disks = procfile_list(&host->files, "sys/block");

	if (!disks)
		return;
	for (const struct dirent *entry; (entry = readdir(disks));)
		if (starts_with(entry->d_name, "md"))
			read_array(host, entry->d_name);
	closedir(disks);
}

static struct cpu_line parse_cpu(char *text)
{
	static const enum cpu_time counts_as[NR_COLUMNS] = {
		[USER] = CPU_BUSY,     [NICE] = CPU_BUSY, [SYSTEM] = CPU_BUSY,	[IDLE] = CPU_ASLEEP,
		[IOWAIT] = CPU_IOWAIT, [IRQ] = CPU_BUSY,  [SOFTIRQ] = CPU_BUSY, [STEAL] = CPU_STEAL,
	};
	struct cpu_line line = { strtoul(text, &text, 10) };
	uint64_t hz = sysconf(_SC_CLK_TCK);

	for_each_item(time, counts_as, NR_COLUMNS)
		line.ticks[*time] += strtoull(text, &text, 10) * (NSEC_PER_SEC / CPU_TICK_NS) / hz;
	line.ticks[CPU_ASLEEP] += line.ticks[CPU_IOWAIT];
	return line;
}

static void add_cpu(struct host_cpus *cpus, struct cpu_line now, const struct cpu_line *before)
{
	for (size_t time = 0; time < NR_CPU_TIMES; time++)
		now.ticks[time] -= MIN(now.ticks[time], before->ticks[time]);
	now.ticks[CPU_IOWAIT] = MIN(now.ticks[CPU_IOWAIT], now.ticks[CPU_ASLEEP]);
	now.ticks[CPU_ALL] += now.ticks[CPU_BUSY] + now.ticks[CPU_STEAL];
	for (size_t time = 0; time < NR_CPU_TIMES; time++)
		hist_count(&cpus->ticks[time], now.id, now.ticks[time]);
}

/* A CPU that is offline is not listed, so it counts only if both readings have it. */
static void read_cpus(struct host_reader *host, struct interval *interval)
{
	char *rest = procfile_read(&host->files, "proc/stat");
	__autofree struct cpu_line *before = host->cpus;
	size_t nr_before = host->nr_cpus;
	struct host_cpus cpus = {};

	host->cpus = NULL;
	host->nr_cpus = 0;
	for (char *line; (line = strsep(&rest, "\n")) && starts_with(line, "cpu");) {
		struct cpu_line now, *then;

		line += strlen("cpu");
		if (!isdigit((unsigned char)*line))
			continue;
		now = parse_cpu(line);
		*GET_ID(now.id, host->cpus, host->nr_cpus) = now;
		then = FIND_ID(now.id, before, nr_before);
		if (then)
			add_cpu(&cpus, now, then);
	}
	cpu_set_add(&interval->cpus, &cpus);
	cpus_free(&cpus);
}

void host_read(struct host_reader *host, struct interval *interval)
{
	uint64_t now_ns = monotonic_ns();

	host->interval = interval;
	host->span_ns = now_ns - host->read_ns;
	host->read_ns = now_ns;
	host->earlier = host->counters;
	host->counters = (struct series_set){};
	read_cpus(host, interval);
	read_pressure(host, "io", true);
	read_pressure(host, "memory", true);
	read_pressure(host, "cpu", false);
	read_memory(host);
	read_arrays(host);
	read_mapper(host);
	series_free(&host->earlier);
}

void host_open(struct host_reader *host, const char *root, struct messages *messages)
{
	struct interval unused = {};

	*host = (struct host_reader){ procfiles_open(root), messages };
	host_read(host, &unused);
	if (!host->nr_cpus || !series_find(&unused.series, "memory.dirty_bytes"))
		add_notice(
			messages,
			"the host's CPUs or memory are missing, as /proc/stat or /proc/vmstat cannot be read");
	if (!series_find(&host->counters, "pressure.io.some_ns"))
		add_notice(
			messages,
			"pressure stall information is missing; it needs a kernel with CONFIG_PSI, and on some the boot parameter psi=1");
	interval_free(&unused);
}
