// SPDX-License-Identifier: GPL-2.0
/* The lines of a metric must stand together, so each metric walks all the disks. */
#include "view/report.h"

struct writer {
	FILE *out;
	const struct metrics *metrics;
	const char *introduced; /* the name of the last metric */
};

/* One value of a metric. A time is in ns here, and in seconds if the metric's name says so. */
struct point {
	struct metric_info metric;
	bool known;
	uint64_t value;
	const char *const *labels;
};

/* Names and values in turn. A label whose name is empty is left out. */
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* fsync has metrics of its own, and so no op. */
#define OP_LABELS(entry, op) \
	"device", (entry)->disk->name, (op) == IOLAT_OP_FSYNC ? "" : "op", op_table[op].name
#define PUT(w, type, ...) put(w, type, "", &(struct point){ __VA_ARGS__ })

static void print_labels(FILE *out, const char *const *labels)
{
	char opening = '{';

	for (; *labels; labels += 2) {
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
	fputs(opening == '{' ? " " : "} ", out);
}

static void put(struct writer *w, const char *type, const char *suffix, const struct point *it)
{
	const char *name = it->metric.name;
	bool is_time = name && strstr(name, "_seconds") && (!*suffix || !strcmp(suffix, "_sum"));

	if (!name || !it->known)
		return;
	if (!are_same(w->introduced, name))
		fprintf(w->out, "# HELP %s %s\n# TYPE %s %s\n", name, it->metric.help, name, type);
	w->introduced = name;
	fprintf(w->out, "%s%s", name, suffix);
	print_labels(w->out, it->labels);
	fprintf(w->out, "%s\n", (is_time ? format_seconds : format_integer)(it->value).text);
}

/*
 * The cumulative counters of a disk that is switched off stand still, as if the disk were idle.
 * The counts of a past interval hold, whether or not the disk was on throughout.
 */
static bool is_counting(const struct writer *w, const struct entry *entry)
{
	return entry->selected &&
	       (!entry->sample->off || w->metrics->disks->interval->kind == INTERVAL_PAST);
}

static void print_module(struct writer *w, const struct metrics *metrics)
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

/* Put gauge number @i of a disk. Returns the number of gauges. */
static size_t put_gauge(struct writer *w, const struct entry *entry, size_t i)
{
	const struct sample *sample = entry->sample;
	const struct inflight *now = &sample->inflight;
	const struct disk *disk = entry->disk;
	const struct identity *id = &disk->identity;
	const char *const *device = LABELS("device", disk->name);
	bool on = is_counting(w, entry),
	     top = !node_of(&w->metrics->disks->topology, disk)->upper.count;
	/* clang-format off */
	const struct point gauges[] = {
		{ { "iolat_device_info", "What a device is, and where in its stack." }, entry->selected, 1,
		  LABELS("device", disk->name, "name", disk->label, "type", id->type,
			 "top", top ? "true" : "false", "leaf", disk->nr_lower ? "false" : "true",
			 "wwid", disk->wwid, "model", id->model, "serial", id->serial,
			 "firmware", id->firmware) },
		{ { "iolat_enabled", "Whether I/O of the device is being counted." },
		  entry->selected, on, device },
		{ { "iolat_shared_ops",
		    "Busy ops that have no per-CPU counters. Raise the parameter max_memory_mb." },
		  on && sample->shared_ops, __builtin_popcount(sample->shared_ops), device },
		{ { "iolat_inflight", "I/Os in flight." }, on && now->known, now->count, device },
		{ { "iolat_stuck", "I/Os in flight for longer than the stuck threshold." },
		  on && now->known, now->stuck, device },
		{ { "iolat_oldest_seconds", "The age of the oldest I/O in flight." },
		  on && now->known, now->oldest_ns, device },
		{ { "iolat_inflight_stale", "Whether the look at I/O in flight was held up." },
		  on && now->known, now->stale, device },
		{ { "iolat_inflight_unknown", "The device is counted, but its I/O in flight cannot be seen." },
		  on && !now->known, 1, device },
		{ { "iolat_state_seconds", "The state of a device, and for how long it has not been running." },
		  on && sample_state(sample), sample->state.ns,
		  LABELS("device", disk->name, "state", sample_state(sample)) },
	};
	/* clang-format on */

	put(w, "gauge", "", &gauges[i]);
	return ARRAY_SIZE(gauges);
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
static void print_mounts(struct writer *w, const struct selection *disks, bool volumes)
{
	for_each_entry(entry, disks) {
		__autofree struct mount_points points = disk_mounts(
			entry->disk, disks->interval->start_ns, disks->interval->end_ns);
		const char *name = entry->disk->name;

		PUT(w, "gauge", { "iolat_volume_info", "The Kubernetes volume on a device." },
		    entry->selected && volumes && *points.volume, 1,
		    LABELS("device", name, "volume", points.volume));
		for_each_item(point, points.list, volumes || !entry->selected ? 0 : points.count)
			PUT(w, "gauge",
			    { "iolat_mount_info", "A mount point of a device or its partitions." },
			    !is_kubelets(*point) && !repeats(points.list, point), 1,
			    LABELS("device", name, "mountpoint", *point));
	}
}

static void print_members(struct writer *w, const struct selection *disks)
{
	for_each_entry(parent, disks) {
		__autofree struct disk_list members =
			alike_members(&disks->topology, disks->interval, parent->disk);

		for_each_disk(member, &members)
			PUT(w, "gauge",
			    { "iolat_member_info",
			      "A member of a stacked device whose members do the same job." },
			    selection_has(disks, member), 1,
			    LABELS("device", member->name, "parent", parent->disk->name));
	}
}

/*
 * One number of each of @ops, for the disks that have the counter's figures and its phase.
 * An active disk has it for every op, so that increase() sees an op's first error.
 */
static void print_per_op(struct writer *w, const char *type, struct metric_info metric,
			 unsigned int ops, const struct counter *counter)
{
	for_each_entry(entry, w->metrics->disks) {
		const struct sample *sample = entry->sample;

		if (!is_counting(w, entry) || sample_is_idle(sample, BLOCK_OPS | ops) ||
		    counter->figures & ~sample->figures)
			continue;
		for_each_op(op, w->metrics->ops & ops)
			PUT(w, type, metric, sample_phases(sample, op) & BIT(counter->phase),
			    counter_get(counter, &sample->op[op]), LABELS(OP_LABELS(entry, op)));
	}
}

static void print_counters(struct writer *w)
{
	for_each_counter(counter) {
		if (counter->extras && !(counter->extras & w->metrics->extras))
			continue;
		print_per_op(w, "counter", counter->metric, BLOCK_OPS, counter);
		print_per_op(w, "counter", counter->fsync_metric, FSYNC_OP, counter);
	}
	for_each_phase(phase, ALL_PHASES)
		print_per_op(w, "counter", phase_table[phase].sum, BLOCK_OPS,
			     &(struct counter){ STATS_AT(time[phase].sum_ns), .phase = phase });
	print_per_op(w, "gauge",
		     (struct metric_info){ "iolat_threshold_seconds", "The outlier threshold." },
		     BLOCK_OPS, &(struct counter){ STATS_AT(threshold_ns) });
}

/* The times of @phase, with a bucket for each of @le. With no @le, these are the sizes. */
static void put_histogram(struct writer *w, struct metric_info metric, const struct entry *entry,
			  enum iolat_op op, enum iolat_phase phase, const struct bounds *le)
{
	const struct op_stats *stats = &entry->sample->op[op];
	const struct hist *hist = le ? &stats->time[phase] : &stats->size;
	size_t nr_bounds = le ? le->count : IOLAT_SIZE_BUCKETS - 1;
	uint64_t sizes[IOLAT_SIZE_BUCKETS] = {}, within = 0;
	const char *const *labels = LABELS(OP_LABELS(entry, op));

	if (!hist->count)
		return;
	hist_expand(&stats->size, sizes);
	for (size_t i = 0; i <= nr_bounds; i++) {
		struct number bound = { "+Inf" };

		if (i == nr_bounds) {
			within = hist->count;
		} else if (le) {
			bound = format_seconds(le->ns[i]);
			within = hist_count_within(hist, le->ns[i]);
		} else {
			bound = format_integer((2U << (IOLAT_SIZE_SHIFT + i)) - 1);
			within += sizes[i];
		}
		put(w, "histogram", "_bucket",
		    &(struct point){ metric, true, within,
				     LABELS(OP_LABELS(entry, op), "le", bound.text) });
	}
	put(w, "histogram", "_sum",
	    &(struct point){ metric, true, le ? hist->sum_ns : stats->bytes, labels });
	put(w, "histogram", "_count", &(struct point){ metric, true, hist->count, labels });
}

static void print_histogram(struct writer *w, struct metric_info metric, unsigned int ops,
			    enum iolat_phase phase, const struct bounds *le)
{
	for_each_entry(entry, w->metrics->disks)
		for_each_op(op, is_counting(w, entry) ? w->metrics->ops & ops : 0)
			put_histogram(w, metric, entry, op, phase, le);
}

/* Put metric number @i of a cgroup. Returns the number of metrics. */
static size_t put_cgroup(struct writer *w, const struct breakdown_row *row, size_t i)
{
	const char *const *labels = LABELS("device", row->disk->name, "cgroup", row->title);
	const struct op_stats *stats = &row->stats;
	/* clang-format off */
	const struct point counters[] = {
		{ { "iolat_cgroup_ios_total", "Completed I/Os charged to the cgroup." },
		  true, op_completions(stats), labels },
		{ { "iolat_cgroup_bytes_total", "Bytes charged to the cgroup." },
		  true, stats->bytes + row->discarded, labels },
		{ { "iolat_cgroup_outliers_total", "I/Os of the cgroup slower than the threshold." },
		  true, stats->outliers, labels },
		{ { "iolat_cgroup_latency_seconds_total", "Total time of the cgroup's I/Os." },
		  true, stats->time[IOLAT_PHASE_TOTAL].sum_ns, labels },
		{ { "iolat_cgroup_admit_seconds_total", "Time that the cgroup's I/Os waited." },
		  row->figures & HAS_WAITS, stats->time[IOLAT_PHASE_ADMIT].sum_ns, labels },
		{ { "iolat_cgroup_limited_seconds_total", "The part of that due to io.max." },
		  row->figures & HAS_LIMITS, stats->waits.limited_ns, labels },
	};
	/* clang-format on */

	put(w, "counter", "", &counters[i]);
	return ARRAY_SIZE(counters);
}

static void print_cgroups(struct writer *w)
{
	struct rows rows = selection_rows(w->metrics->disks, IOLAT_BY_CGROUP, 0, text_printable);

	for (size_t i = 0, count = 1; i < count; i++)
		for_each_item(row, rows.rows, rows.count)
			count = put_cgroup(w, row, i);
	for_each_item(row, rows.rows, rows.count) {
		struct container it = container_of_cgroup(row->title);

		PUT(w, "gauge",
		    { "iolat_cgroup_info", "The pod and the container that a cgroup belongs to." },
		    *it.title, 1,
		    LABELS("device", row->disk->name, "cgroup", row->title, "namespace", it.space,
			   "pod", it.pod, "container", it.name));
	}
	rows_free(&rows);
}

void view_prometheus(FILE *out, const struct metrics *metrics)
{
	static const struct metric_info sizes = { "iolat_request_size_bytes",
						  "Sizes of requests with data." };
	static const struct metric_info fsync = {
		"iolat_fsync_latency_seconds",
		"Time of fsync and fdatasync, as their callers felt it."
	};
	struct writer w = { out, metrics };

	print_module(&w, metrics);
	for (size_t i = 0, count = 1; i < count; i++)
		for_each_entry(entry, metrics->disks)
			count = put_gauge(&w, entry, i);
	print_mounts(&w, metrics->disks, false);
	print_mounts(&w, metrics->disks, true);
	print_members(&w, metrics->disks);
	print_counters(&w);
	for_each_phase(phase, TOTAL_PHASE | metrics->extras)
		print_histogram(&w, phase_table[phase].histogram, BLOCK_OPS, phase, metrics->le);
	print_histogram(&w, fsync, FSYNC_OP, IOLAT_PHASE_TOTAL, metrics->fsync_le);
	if (metrics->extras & EXTRA_SIZES)
		print_histogram(&w, sizes, BLOCK_OPS, 0, NULL);
	if (metrics->extras & EXTRA_CGROUPS)
		print_cgroups(&w);
}
