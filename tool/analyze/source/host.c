// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "source/host.h"

#define SECTOR_SIZE 512

/* The columns of a CPU in /proc/stat. The time of guests follows, and is part of the first two. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, NR_COLUMNS };

struct cpu_line {
	unsigned int number;
	uint64_t busy, steal, iowait;
	uint64_t asleep; /* idle and iowait together, as the kernel can move time between those */
};

/* The state of one call of host_read(). */
struct pass {
	struct host_reader *host;
	struct interval *interval;
	uint64_t span_ns;
	struct series_set counters;
};

static void add_series(struct pass *pass, const char *name, enum series_kind kind, uint64_t value)
{
	series_add(&pass->interval->series,
		   &(struct series){ (char *)name, kind, value, pass->span_ns });
}

/* The series gets the growth of a cumulative counter, if the last reading had that too. */
static void add_counter(struct pass *pass, const char *name, uint64_t value)
{
	const struct series *before = series_find(&pass->host->counters, name);

	series_add(&pass->counters, &(struct series){ (char *)name, SERIES_SUM, value });
	if (before && value >= before->value)
		add_series(pass, name, SERIES_SUM, value - before->value);
}

/* For the whole host, the kernel gives a full stall of the CPUs as 0, or not at all. */
static void read_pressure(struct pass *pass, const char *resource, bool has_full)
{
	static const char *const lines[] = { "some", "full" };
	const char *text = procfile_read(&pass->host->files, "proc/pressure/%s", resource);

	for (int full = 0; text && full <= has_full; full++) {
		__autofree char *name = xformat("pressure.%s.%s_ns", resource, lines[full]);
		uint64_t us;

		if (number_after(strstr(text, lines[full]), "total=", &us))
			add_counter(pass, name, us * NSEC_PER_USEC);
	}
}

static void read_memory(struct pass *pass)
{
	const char *text = procfile_read(&pass->host->files, "proc/vmstat");
	uint64_t page_size = sysconf(_SC_PAGESIZE), pages;

	if (number_after(text, "\nnr_dirty ", &pages))
		add_series(pass, "memory.dirty_bytes", SERIES_MEAN, pages * page_size);
	if (number_after(text, "\nnr_writeback ", &pages))
		add_series(pass, "memory.writeback_bytes", SERIES_MEAN, pages * page_size);
	if (number_after(text, "\npswpin ", &pages))
		add_counter(pass, "swap.in_bytes", pages * page_size);
	if (number_after(text, "\npswpout ", &pages))
		add_counter(pass, "swap.out_bytes", pages * page_size);
}

/* The series of a device are named as in md.md0.degraded. */
static void add_of_device(struct pass *pass, const char *driver, const char *device,
			  const char *what, enum series_kind kind, uint64_t value)
{
	__autofree char *name = xformat("%s.%s.%s", driver, device, what);

	add_series(pass, name, kind, value);
}

static void add_array(struct pass *pass, const char *name, const struct array_status *array)
{
	__autofree char *action = xformat("%s_ns", array->action);

	add_of_device(pass, "md", name, action, SERIES_SUM, pass->span_ns);
	add_of_device(pass, "md", name, "degraded", SERIES_MAX, array->degraded);
	if (!array->total_sectors)
		return;
	add_of_device(pass, "md", name, "sync_done_bytes", SERIES_MAX,
		      array->done_sectors * SECTOR_SIZE);
	add_of_device(pass, "md", name, "sync_total_bytes", SERIES_MAX,
		      array->total_sectors * SECTOR_SIZE);
}

/* An array without redundancy has none of these files. */
static void read_array(struct pass *pass, const char *name)
{
	struct procfiles *files = &pass->host->files;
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
	add_array(pass, name, &array);
}

static void read_mapper(struct pass *pass)
{
	uint64_t began_ns = monotonic_ns();

	for (size_t i = 0; i < pass->interval->nr_samples; i++) {
		struct sample *sample = &pass->interval->samples[i];
		const struct mapped *mapped = mapper_read(&pass->host->mapper, sample, began_ns);

		if (!mapped)
			continue;
		if (!sample->state.kind)
			sample->state = mapped->state;
		if (mapped->array.action[0])
			add_array(pass, sample->disk->name, &mapped->array);
		if (mapped->is_snapshot)
			add_of_device(pass, "dm", sample->disk->name, "snapshot", SERIES_MAX, 1);
	}
}

static void read_arrays(struct pass *pass)
{
	DIR *disks = procfile_list(&pass->host->files, "sys/block");

	if (!disks)
		return;
	for (const struct dirent *entry; (entry = readdir(disks));)
		if (starts_with(entry->d_name, "md"))
			read_array(pass, entry->d_name);
	closedir(disks);
}

static struct cpu_line parse_cpu(char *text)
{
	unsigned int number = strtoul(text, &text, 10);
	uint64_t hz = sysconf(_SC_CLK_TCK), ticks[NR_COLUMNS];

	for (size_t i = 0; i < NR_COLUMNS; i++)
		ticks[i] = strtoull(text, &text, 10) * (NSEC_PER_SEC / CPU_TICK_NS) / hz;
	return (struct cpu_line){
		.number = number,
		.busy = ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ],
		.steal = ticks[STEAL],
		.iowait = ticks[IOWAIT],
		.asleep = ticks[IDLE] + ticks[IOWAIT],
	};
}

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now - MIN(now, before);
}

static void add_cpu(struct host_cpus *cpus, const struct cpu_line *now,
		    const struct cpu_line *before)
{
	uint64_t asleep = growth(now->asleep, before->asleep);
	uint64_t ticks[NR_CPU_TIMES] = {
		[CPU_BUSY] = growth(now->busy, before->busy),
		[CPU_IOWAIT] = MIN(growth(now->iowait, before->iowait), asleep),
		[CPU_STEAL] = growth(now->steal, before->steal),
	};

	ticks[CPU_ALL] = ticks[CPU_BUSY] + ticks[CPU_STEAL] + asleep;
	for (size_t time = 0; time < NR_CPU_TIMES; time++)
		hist_count(&cpus->ticks[time], now->number, ticks[time]);
}

/* A CPU that is offline is not listed, so it counts only if both readings have it. */
static void read_cpus(struct host_reader *host, struct interval *interval)
{
	char *rest = procfile_read(&host->files, "proc/stat");
	__autofree struct cpu_line *before = host->cpus;
	size_t nr_before = host->nr_cpus, i = 0;
	struct host_cpus cpus = {};

	host->cpus = NULL;
	host->nr_cpus = 0;
	for (char *line; (line = strsep(&rest, "\n")) && starts_with(line, "cpu");) {
		struct cpu_line now;

		line += strlen("cpu");
		if (!isdigit((unsigned char)*line))
			continue;
		now = parse_cpu(line);
		*APPEND(host->cpus, host->nr_cpus) = now;
		while (i < nr_before && before[i].number < now.number)
			i++;
		if (i < nr_before && before[i].number == now.number)
			add_cpu(&cpus, &now, &before[i]);
	}
	cpu_set_add(&interval->cpus, &cpus);
	cpus_free(&cpus);
}

void host_read(struct host_reader *host, struct interval *interval)
{
	uint64_t now_ns = monotonic_ns();
	struct pass pass = { host, interval, now_ns - host->read_ns };

	read_cpus(host, interval);
	read_pressure(&pass, "io", true);
	read_pressure(&pass, "memory", true);
	read_pressure(&pass, "cpu", false);
	read_memory(&pass);
	read_arrays(&pass);
	read_mapper(&pass);
	series_free(&host->counters);
	host->counters = pass.counters;
	host->read_ns = now_ns;
}

void host_open(struct host_reader *host, const char *root, struct messages *messages)
{
	struct interval unused = {};

	*host = (struct host_reader){ procfiles_open(root), .mapper.messages = messages };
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

void host_close(struct host_reader *host)
{
	series_free(&host->counters);
	free(host->cpus);
	mapper_close(&host->mapper);
	procfiles_close(&host->files);
}
