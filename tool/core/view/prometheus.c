// SPDX-License-Identifier: GPL-2.0
/* The Prometheus text format. */
#include "view/report.h"

/* The lines of a metric must stand together, so each metric collects its own until the end. */
struct family {
	const char *name;
	FILE *lines;
	char *text;
	size_t size;
};

struct writer {
	const struct metrics *metrics;
	struct family **families;
	size_t count;
};

/* One value of a metric. A time is in ns here, and in seconds if the metric's name says so. */
struct point {
	struct metric_info metric;
	bool known;
	uint64_t value;
	const char *const *labels;
	const char *le; /* the bound of a bucket, or NULL */
};

/* Names and values in turn. A label whose name is empty is left out. */
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define PUT(w, type, ...) put(w, type, "", &(struct point){ __VA_ARGS__ })

static void print_labels(FILE *out, const struct point *it)
{
	char opening = '{';

	for (const char *const *labels = it->labels; *labels; labels += 2) {
		__autofree char *value = text_printable(labels[1] ?: "");

		if (!*labels[0])
			continue;
		fprintf(out, "%c%s=\"", opening, labels[0]);
		for (const char *c = value; *c; c++) {
			if (*c == '"' || *c == '\\')
				fputc('\\', out);
			fputc(*c, out);
		}
		fputc('"', out);
		opening = ',';
	}
	if (it->le)
		fprintf(out, ",le=\"%s\"", it->le);
	fputs(opening == '{' ? " " : "} ", out);
}

/* The name of each metric is written once in the source, so its address identifies the metric. */
static FILE *lines_of(struct writer *w, const char *type, struct metric_info metric)
{
	struct family *family;

	for (size_t i = 0; i < w->count; i++)
		if (w->families[i]->name == metric.name)
			return w->families[i]->lines;
	*APPEND(w->families, w->count) = family = must(calloc(1, sizeof(*family)));
	family->name = metric.name;
	family->lines = must(open_memstream(&family->text, &family->size));
	fprintf(family->lines, "# HELP %s %s\n# TYPE %s %s\n", metric.name, metric.help,
		metric.name, type);
	return family->lines;
}

static void put(struct writer *w, const char *type, const char *suffix, const struct point *it)
{
	const char *name = it->metric.name;
	bool is_time = name && strstr(name, "_seconds") && (!*suffix || !strcmp(suffix, "_sum"));
	FILE *out = name && it->known ? lines_of(w, type, it->metric) : NULL;

	if (!out)
		return;
	fprintf(out, "%s%s", name, suffix);
	print_labels(out, it);
	fprintf(out, "%s\n", (is_time ? format_seconds : format_integer)(it->value).text);
}

static void put_module(struct writer *w, const struct metrics *metrics)
{
	const char *name = metrics->selection ? "selection" : "",
		   *version = metrics->module_version;

	PUT(w, "gauge", { "iolat_up", "Whether the iolat module is loaded." }, true, !!version,
	    LABELS(name, metrics->selection));
	PUT(w, "gauge", { "iolat_build_info", "The versions of the module and the tool." }, true, 1,
	    LABELS("module_version", version, "tool_version", IOLAT_VERSION, name,
		   metrics->selection));
	PUT(w, "gauge", { "iolat_untracked_devices", "Disks the module could not track." }, version,
	    metrics->untracked, LABELS(name, metrics->selection));
}

static void put_gauges(struct writer *w, const struct sample *sample, bool on)
{
	const struct inflight *now = &sample->inflight;
	const struct disk *disk = sample->disk;
	const struct identity *id = &disk->identity;
	const char *const *device = LABELS("device", disk->name);
	bool top = !node_of(&w->metrics->disks->topology, disk)->upper.count;

	PUT(w, "gauge", { "iolat_device_info", "What a device is, and where in its stack." }, true,
	    1,
	    LABELS("device", disk->name, "name", disk->label, "type", id->type, "top",
		   top ? "true" : "false", "leaf", disk->nr_lower ? "false" : "true", "wwid",
		   disk->wwid, "model", id->model, "serial", id->serial, "firmware", id->firmware));
	PUT(w, "gauge", { "iolat_enabled", "Whether I/O of the device is being counted." }, true,
	    on, device);
	PUT(w, "gauge",
	    { "iolat_shared_ops",
	      "Busy ops that have no per-CPU counters. Raise the parameter max_memory_mb." },
	    on && sample->shared_ops, __builtin_popcount(sample->shared_ops), device);
	PUT(w, "gauge", { "iolat_inflight", "I/Os in flight." }, on && now->known, now->count,
	    device);
	PUT(w, "gauge", { "iolat_stuck", "I/Os in flight for longer than the stuck threshold." },
	    on && now->known, now->stuck, device);
	PUT(w, "gauge", { "iolat_oldest_seconds", "The age of the oldest I/O in flight." },
	    on && now->known, now->oldest_ns, device);
	PUT(w, "gauge",
	    { "iolat_inflight_stale", "Whether the look at I/O in flight was held up." },
	    on && now->known, now->stale, device);
	PUT(w, "gauge",
	    { "iolat_inflight_unknown",
	      "The device is counted, but its I/O in flight cannot be seen." },
	    on && !now->known, 1, device);
	PUT(w, "gauge",
	    { "iolat_state_seconds",
	      "The state of a device, and for how long it has not been running." },
	    on && sample_state(sample), sample->state.ns,
	    LABELS("device", disk->name, "state", sample_state(sample)));
}

/* Two names can be printed alike, and a collector refuses a file that has one series twice. */
static bool repeats(const char **names, const char **name)
{
	__autofree char *text = text_printable(*name);

	for (; names < name; names++) {
		__autofree char *earlier = text_printable(*names);

		if (!strcmp(earlier, text))
			return true;
	}
	return false;
}

/* The kubelet's mount points come and go with the pods, so the volume stands for those. */
static void put_mounts(struct writer *w, const struct disk *disk, const struct interval *interval)
{
	__autofree struct mount_points points =
		disk_mounts(disk, interval->start_ns, interval->end_ns);

	for_each_item(point, points.list, points.count)
		PUT(w, "gauge",
		    { "iolat_mount_info", "A mount point of a device or its partitions." },
		    !is_kubelets(*point) && !repeats(points.list, point), 1,
		    LABELS("device", disk->name, "mountpoint", *point));
	PUT(w, "gauge", { "iolat_volume_info", "The Kubernetes volume on a device." },
	    *points.volume, 1, LABELS("device", disk->name, "volume", points.volume));
}

static void put_members(struct writer *w, const struct selection *disks, const struct disk *parent)
{
	__autofree struct disk_list members =
		alike_members(&disks->topology, disks->interval, parent);

	for_each_disk(member, &members)
		PUT(w, "gauge",
		    { "iolat_member_info",
		      "A member of a stacked device whose members do the same job." },
		    selection_has(disks, member), 1,
		    LABELS("device", member->name, "parent", parent->name));
}

/* With no bounds in @le, @hist has sizes. */
static void put_histogram(struct writer *w, struct metric_info metric, const struct hist *hist,
			  uint64_t sum, const struct bounds *le, const char *const *labels)
{
	size_t nr_bounds = le ? le->count : IOLAT_SIZE_BUCKETS - 1;

	for (size_t i = 0; hist->count && i <= nr_bounds; i++) {
		struct number bound = { "+Inf" };
		uint64_t within = hist->count;

		if (i < nr_bounds) {
			bound = le ? format_seconds(le->ns[i]) :
				     format_integer((2U << (IOLAT_SIZE_SHIFT + i)) - 1);
			within = le ? hist_count_within(hist, le->ns[i]) :
				      hist_count_below(hist, i + 1);
		}
		put(w, "histogram", "_bucket",
		    &(struct point){ metric, true, within, labels, bound.text });
	}
	put(w, "histogram", "_sum", &(struct point){ metric, hist->count, sum, labels });
	put(w, "histogram", "_count", &(struct point){ metric, hist->count, hist->count, labels });
}

static void put_block_op(struct writer *w, const struct sample *sample, enum iolat_op op)
{
	static const struct metric_info sizes = { "iolat_request_size_bytes",
						  "Sizes of requests with data." };
	const char *const *labels = LABELS("device", sample->disk->name, "op", op_table[op].name);
	const struct op_stats *stats = &sample->op[op];
	unsigned int extras = w->metrics->extras;

	for_each_counter(counter)
		PUT(w, "counter", counter->metric,
		    !(counter->figures & ~sample->figures) &&
			    (!counter->extras || counter->extras & extras),
		    counter_get(counter, stats), labels);
	for_each_phase(phase, sample_phases(sample, op))
		PUT(w, "counter", phase_table[phase].sum, true, stats->time[phase].sum_ns, labels);
	PUT(w, "gauge", { "iolat_threshold_seconds", "The outlier threshold." }, true,
	    stats->threshold_ns, labels);
	for_each_phase(phase, TOTAL_PHASE | extras)
		put_histogram(w, phase_table[phase].histogram, &stats->time[phase],
			      stats->time[phase].sum_ns, w->metrics->le, labels);
	if (extras & EXTRA_SIZES)
		put_histogram(w, sizes, &stats->size, stats->bytes, NULL, labels);
}

/* fsync has metrics of its own, and so no op. */
static void put_fsync(struct writer *w, const struct sample *sample)
{
	static const struct metric_info metric = {
		"iolat_fsync_latency_seconds",
		"Time of fsync and fdatasync, as their callers felt it."
	};
	const char *const *labels = LABELS("device", sample->disk->name);
	const struct op_stats *stats = &sample->op[IOLAT_OP_FSYNC];
	const struct hist *hist = &stats->time[IOLAT_PHASE_TOTAL];

	for_each_counter(counter)
		PUT(w, "counter", counter->fsync_metric, true, counter_get(counter, stats), labels);
	put_histogram(w, metric, hist, hist->sum_ns, w->metrics->fsync_le, labels);
}

static void put_disk(struct writer *w, const struct sample *sample, const struct interval *interval)
{
	/*
	 * The cumulative counters of a disk that is switched off stand still, as if the disk were
	 * idle. The counts of a past interval hold, whether or not the disk was on throughout.
	 */
	bool on = !sample->off || interval->kind == INTERVAL_PAST;
	unsigned int ops = on ? w->metrics->ops & sample_ops(sample) : 0;

	put_gauges(w, sample, on);
	put_mounts(w, sample->disk, interval);
	/* An active disk has the counters of every op, so that increase() sees an op's first error. */
	for_each_op(op, sample_is_idle(sample, BLOCK_OPS) ? 0 : ops & BLOCK_OPS)
		put_block_op(w, sample, op);
	if (ops & FSYNC_OP && !sample_is_idle(sample, ALL_OPS))
		put_fsync(w, sample);
}

static void put_cgroup(struct writer *w, const struct breakdown_row *row)
{
	const char *const *labels = LABELS("device", row->disk->name, "cgroup", row->title);
	struct container it = container_of_cgroup(row->title);
	const struct op_stats *stats = &row->stats;

	PUT(w, "counter", { "iolat_cgroup_ios_total", "Completed I/Os charged to the cgroup." },
	    true, op_completions(stats), labels);
	PUT(w, "counter", { "iolat_cgroup_bytes_total", "Bytes charged to the cgroup." }, true,
	    stats->bytes + row->discarded, labels);
	PUT(w, "counter",
	    { "iolat_cgroup_outliers_total", "I/Os of the cgroup slower than the threshold." },
	    true, stats->outliers, labels);
	PUT(w, "counter",
	    { "iolat_cgroup_latency_seconds_total", "Total time of the cgroup's I/Os." }, true,
	    stats->time[IOLAT_PHASE_TOTAL].sum_ns, labels);
	PUT(w, "counter",
	    { "iolat_cgroup_admit_seconds_total", "Time that the cgroup's I/Os waited." },
	    row->figures & HAS_WAITS, stats->time[IOLAT_PHASE_ADMIT].sum_ns, labels);
	PUT(w, "counter",
	    { "iolat_cgroup_limited_seconds_total", "The part of that due to io.max." },
	    row->figures & HAS_LIMITS, stats->waits.limited_ns, labels);
	PUT(w, "gauge",
	    { "iolat_cgroup_info", "The pod and the container that a cgroup belongs to." },
	    *it.title, 1,
	    LABELS("device", row->disk->name, "cgroup", row->title, "namespace", it.space, "pod",
		   it.pod, "container", it.name));
}

void view_prometheus(FILE *out, const struct metrics *metrics)
{
	const struct selection *disks = metrics->disks;
	struct writer w = { metrics };
	struct rows rows = {};

	put_module(&w, metrics);
	for_each_entry(entry, disks) {
		if (entry->selected)
			put_disk(&w, entry->sample, disks->interval);
		put_members(&w, disks, entry->disk);
	}
	if (metrics->extras & EXTRA_CGROUPS)
		rows = selection_rows(disks, IOLAT_BY_CGROUP, 0, text_printable);
	for_each_item(row, rows.rows, rows.count)
		put_cgroup(&w, row);
	rows_free(&rows);

	for_each_item(family, w.families, w.count) {
		/* A stream in memory fails only for want of memory. */
		bool failed = ferror((*family)->lines) | fclose((*family)->lines);

		fputs(must(failed ? NULL : (*family)->text), out);
		free((*family)->text);
		free(*family);
	}
	free(w.families);
}
