// SPDX-License-Identifier: GPL-2.0
#include "analysis/peers.h"
#include "view/prometheus.h"

/* The lines of a metric must stand together, so each metric walks all the disks. */
struct writer {
	FILE *out;
	const struct metrics *metrics;
	struct metric_info metric;
	const char *type;
	bool in_seconds; /* its values are times, as its name says */
	bool introduced;
};

/* Names and values in turn. */
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })
/* fsync has metrics of its own, and so no op. A name that is NULL ends the labels. */
#define OP_LABELS(entry, op) \
	"device", (entry)->disk->name, (op) == IOLAT_OP_FSYNC ? NULL : "op", op_table[op].name

static void begin_metric(struct writer *w, const char *type, struct metric_info metric)
{
	*w = (struct writer){ w->out, w->metrics, metric, type, strstr(metric.name, "_seconds") };
}

static void begin_gauge(struct writer *w, const char *name, const char *help)
{
	begin_metric(w, "gauge", (struct metric_info){ name, help });
}

static void print_escaped(FILE *out, const char *value)
{
	__autofree char *printable = text_printable(value);

	for (const char *c = printable; *c; c++) {
		if (*c == '"' || *c == '\\')
			fputc('\\', out);
		fputc(*c, out);
	}
}

static void put_line(struct writer *w, const char *suffix, const char *const *labels,
		     struct number value)
{
	const char *name = w->metric.name;

	if (!w->introduced)
		fprintf(w->out, "# HELP %s %s\n# TYPE %s %s\n", name, w->metric.help, name,
			w->type);
	w->introduced = true;

	fprintf(w->out, "%s%s", name, suffix);
	for (const char *const *label = labels; label && *label; label += 2) {
		fprintf(w->out, "%c%s=\"", label == labels ? '{' : ',', label[0]);
		print_escaped(w->out, label[1] ?: "");
		fputc('"', w->out);
	}
	fprintf(w->out, "%s %s\n", labels ? "}" : "", value.text);
}

static struct number in_unit(const struct writer *w, uint64_t value)
{
	return w->in_seconds ? format_seconds(value) : format_integer(value);
}

static void put_sample(struct writer *w, const char *const *labels, uint64_t value)
{
	put_line(w, "", labels, in_unit(w, value));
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
	/* With no selection, the name is NULL and so ends the labels. */
	const char *name = metrics->selection ? "selection" : NULL;
	const char *const *labels = name ? LABELS(name, metrics->selection) : NULL;

	begin_gauge(w, "iolat_up", "Whether the iolat module is loaded.");
	put_sample(w, labels, !!metrics->module_version);
	begin_gauge(w, "iolat_build_info", "The versions of the module and the tool.");
	put_sample(w,
		   LABELS("module_version", metrics->module_version, "tool_version", IOLAT_VERSION,
			  name, metrics->selection),
		   1);
	begin_gauge(w, "iolat_untracked_devices", "Disks the module could not track.");
	if (metrics->module_version)
		put_sample(w, labels, metrics->untracked);
}

static void print_info(struct writer *w)
{
	__autofree bool *covered = stack_covered(w->metrics->disks);

	begin_gauge(w, "iolat_device_info", "What a device is, and where in its stack.");
	for_each_entry(entry, w->metrics->disks) {
		size_t i = entry - w->metrics->disks->entries;
		const struct identity *id = &entry->disk->identity;

		if (entry->selected)
			put_sample(w,
				   LABELS("device", entry->disk->name, "name", entry->disk->label,
					  "type", id->type, "top", covered[i] ? "false" : "true",
					  "leaf", entry->disk->nr_lower ? "false" : "true", "wwid",
					  entry->disk->wwid, "model", id->model, "serial",
					  id->serial, "firmware", id->firmware),
				   1);
	}

	begin_gauge(w, "iolat_enabled", "Whether I/O of the device is being counted.");
	for_each_entry(entry, w->metrics->disks)
		if (entry->selected)
			put_sample(w, LABELS("device", entry->disk->name), is_counting(w, entry));

	begin_gauge(w, "iolat_shared_ops",
		    "Busy ops that have no per-CPU counters. Raise the parameter max_memory_mb.");
	for_each_entry(entry, w->metrics->disks)
		if (is_counting(w, entry) && entry->sample->shared_ops)
			put_sample(w, LABELS("device", entry->disk->name),
				   __builtin_popcount(entry->sample->shared_ops));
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
static void print_mounts(struct writer *w)
{
	const struct interval *interval = w->metrics->disks->interval;

	begin_gauge(w, "iolat_mount_info", "A mount point of a device or its partitions.");
	for_each_entry(entry, w->metrics->disks) {
		__autofree struct mount_points points =
			disk_mounts(entry->disk, interval->start_ns, interval->end_ns);
		const char *name = entry->disk->name;

		for_each_item(point, points.list, points.count)
			if (entry->selected && !is_kubelets(*point) && !repeats(points.list, point))
				put_sample(w, LABELS("device", name, "mountpoint", *point), 1);
	}
}

static void print_volumes(struct writer *w)
{
	const struct interval *interval = w->metrics->disks->interval;

	begin_gauge(w, "iolat_volume_info", "The Kubernetes volume on a device.");
	for_each_entry(entry, w->metrics->disks) {
		__autofree struct mount_points points =
			disk_mounts(entry->disk, interval->start_ns, interval->end_ns);

		if (entry->selected && *points.volume)
			put_sample(w, LABELS("device", entry->disk->name, "volume", points.volume),
				   1);
	}
}

static void print_members(struct writer *w)
{
	const struct selection *disks = w->metrics->disks;

	begin_gauge(w, "iolat_member_info",
		    "A member of a stacked device whose members do the same job.");
	for_each_entry(parent, disks) {
		struct disk_list members =
			alike_members(&disks->topology, disks->interval, parent->disk);

		for_each_disk(member, &members)
			if (selection_has(disks, member))
				put_sample(w,
					   LABELS("device", member->name, "parent",
						  parent->disk->name),
					   1);
		free(members.disks);
	}
}

static void print_inflight(struct writer *w)
{
	static const struct metric_info gauges[] = {
		{ "iolat_inflight", "I/Os in flight." },
		{ "iolat_stuck", "I/Os in flight for longer than the stuck threshold." },
		{ "iolat_oldest_seconds", "The age of the oldest I/O in flight." },
		{ "iolat_inflight_stale", "Whether the look at I/O in flight was held up." },
		{ "iolat_inflight_unknown",
		  "The device is counted, but its I/O in flight cannot be seen." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(gauges); i++) {
		begin_metric(w, "gauge", gauges[i]);
		for_each_entry(entry, w->metrics->disks) {
			const struct inflight *now = &entry->sample->inflight;
			uint64_t values[] = { now->count, now->stuck, now->oldest_ns, now->stale,
					      1 };

			/* A disk has either the last gauge, or all the others. */
			if (is_counting(w, entry) && now->known == (i < ARRAY_SIZE(gauges) - 1))
				put_sample(w, LABELS("device", entry->disk->name), values[i]);
		}
	}
}

static void print_states(struct writer *w)
{
	begin_gauge(w, "iolat_state_seconds",
		    "The state of a device, and for how long it has not been running.");
	for_each_entry(entry, w->metrics->disks) {
		const char *state = sample_state(entry->sample);

		if (is_counting(w, entry) && state)
			put_sample(w, LABELS("device", entry->disk->name, "state", state),
				   entry->sample->state.ns);
	}
}

/*
 * One number of each of @ops, for the disks that have the counter's figures and its phase.
 * An active disk has it for every op, so that increase() sees an op's first error.
 */
static void print_per_op(struct writer *w, const char *type, struct metric_info metric,
			 unsigned int ops, const struct counter *counter)
{
	if (!metric.name)
		return;
	begin_metric(w, type, metric);
	for_each_entry(entry, w->metrics->disks) {
		const struct sample *sample = entry->sample;

		if (!is_counting(w, entry) || sample_is_idle(sample, BLOCK_OPS | ops) ||
		    counter->figures & ~sample->figures)
			continue;
		for_each_op(op, w->metrics->ops & ops)
			if (sample_phases(sample, op) & BIT(counter->phase))
				put_sample(w, LABELS(OP_LABELS(entry, op)),
					   counter_get(counter, &sample->op[op]));
	}
}

static void print_sums_and_thresholds(struct writer *w)
{
	for_each_phase(phase, ALL_PHASES)
		print_per_op(w, "counter", phase_table[phase].sum, BLOCK_OPS,
			     &(struct counter){ STATS_AT(time[phase].sum_ns), .phase = phase });
	print_per_op(w, "gauge",
		     (struct metric_info){ "iolat_threshold_seconds", "The outlier threshold." },
		     BLOCK_OPS, &(struct counter){ STATS_AT(threshold_ns) });
}

/* So many counters come before the sums of the phases, and the others after them. */
#define LEADING_COUNTERS 5

/* @ops is either BLOCK_OPS or FSYNC_OP. */
static void print_counters(struct writer *w, unsigned int ops)
{
	const struct counter *counter;

	for (unsigned int place = 1; (counter = counter_at(IN_METRICS, place)); place++) {
		if (!counter->extras || counter->extras & w->metrics->extras)
			print_per_op(w, "counter",
				     ops == FSYNC_OP ? counter->fsync_metric : counter->metric, ops,
				     counter);
		if (place == LEADING_COUNTERS && ops != FSYNC_OP)
			print_sums_and_thresholds(w);
	}
}

static void print_bucket(struct writer *w, const struct entry *entry, enum iolat_op op,
			 const char *le, uint64_t count)
{
	put_line(w, "_bucket",
		 op != IOLAT_OP_FSYNC ? LABELS(OP_LABELS(entry, op), "le", le) :
					LABELS("device", entry->disk->name, "le", le),
		 format_integer(count));
}

static void print_size_buckets(struct writer *w, const struct entry *entry, enum iolat_op op)
{
	uint64_t counts[IOLAT_SIZE_BUCKETS] = {}, within = 0;

	hist_expand(&entry->sample->op[op].size, counts);
	for (int i = 0; i < IOLAT_SIZE_BUCKETS - 1; i++) {
		within += counts[i];
		print_bucket(w, entry, op, format_integer((2U << (IOLAT_SIZE_SHIFT + i)) - 1).text,
			     within);
	}
}

/* The times of @phase, with a bucket for each of @le. With no @le, these are the sizes. */
static void print_histogram(struct writer *w, struct metric_info metric, unsigned int ops,
			    enum iolat_phase phase, const struct bounds *le)
{
	begin_metric(w, "histogram", metric);
	for_each_entry(entry, w->metrics->disks) {
		for_each_op(op, is_counting(w, entry) ? w->metrics->ops & ops : 0) {
			const struct op_stats *stats = &entry->sample->op[op];
			const struct hist *hist = le ? &stats->time[phase] : &stats->size;
			const char *const *labels = LABELS(OP_LABELS(entry, op));

			if (!hist->count)
				continue;
			if (!le)
				print_size_buckets(w, entry, op);
			for (size_t i = 0; le && i < le->count; i++)
				print_bucket(w, entry, op, format_seconds(le->ns[i]).text,
					     hist_count_within(hist, le->ns[i]));
			print_bucket(w, entry, op, "+Inf", hist->count);
			put_line(w, "_sum", labels, in_unit(w, le ? hist->sum_ns : stats->bytes));
			put_line(w, "_count", labels, format_integer(hist->count));
		}
	}
}

static void print_cgroups(struct writer *w)
{
	static const struct {
		struct metric_info metric;
		unsigned int figures;
	} counters[] = {
		{ { "iolat_cgroup_ios_total", "Completed I/Os charged to the cgroup." } },
		{ { "iolat_cgroup_bytes_total", "Bytes charged to the cgroup." } },
		{ { "iolat_cgroup_outliers_total",
		    "I/Os of the cgroup slower than the threshold." } },
		{ { "iolat_cgroup_latency_seconds_total", "Total time of the cgroup's I/Os." } },
		{ { "iolat_cgroup_admit_seconds_total", "Time that the cgroup's I/Os waited." },
		  HAS_WAITS },
		{ { "iolat_cgroup_limited_seconds_total", "The part of that due to io.max." },
		  HAS_LIMITS },
	};
	struct rows rows = selection_rows(w->metrics->disks, IOLAT_BY_CGROUP, 0, text_printable);

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		begin_metric(w, "counter", counters[i].metric);
		for (size_t n = 0; n < rows.count; n++) {
			const struct breakdown_row *row = &rows.rows[n];
			const struct op_stats *stats = &row->stats;
			uint64_t values[] = { op_completions(stats),
					      stats->bytes + row->discarded,
					      stats->outliers,
					      stats->time[IOLAT_PHASE_TOTAL].sum_ns,
					      stats->time[IOLAT_PHASE_ADMIT].sum_ns,
					      stats->waits.limited_ns };

			if (!(counters[i].figures & ~row->figures))
				put_sample(w,
					   LABELS("device", row->disk->name, "cgroup", row->title),
					   values[i]);
		}
	}

	begin_gauge(w, "iolat_cgroup_info", "The pod and the container that a cgroup belongs to.");
	for_each_item(row, rows.rows, rows.count) {
		struct container it = container_of_cgroup(row->title);

		if (*it.title)
			put_sample(w,
				   LABELS("device", row->disk->name, "cgroup", row->title,
					  "namespace", it.space, "pod", it.pod, "container",
					  it.name),
				   1);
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
	print_info(&w);
	print_mounts(&w);
	print_volumes(&w);
	print_members(&w);
	print_inflight(&w);
	print_states(&w);
	print_counters(&w, BLOCK_OPS);
	for_each_phase(phase, TOTAL_PHASE | metrics->extras)
		print_histogram(&w, phase_table[phase].histogram, BLOCK_OPS, phase, metrics->le);
	print_counters(&w, FSYNC_OP);
	print_histogram(&w, fsync, FSYNC_OP, IOLAT_PHASE_TOTAL, metrics->fsync_le);
	if (metrics->extras & EXTRA_SIZES)
		print_histogram(&w, sizes, BLOCK_OPS, 0, NULL);
	if (metrics->extras & EXTRA_CGROUPS)
		print_cgroups(&w);
}
