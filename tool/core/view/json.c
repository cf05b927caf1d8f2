// SPDX-License-Identifier: GPL-2.0
#include "view/json.h"
#include "view/report.h"

json_object *json_add(json_object *parent, const char *key, json_object *value)
{
	must(value);
	if (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value))
		must(NULL);
	return value;
}

static void add_null(json_object *object, const char *key)
{
	if (json_object_object_add(object, key, NULL))
		must(NULL);
}

void json_add_number(json_object *object, const char *key, uint64_t value)
{
	json_add(object, key, json_object_new_uint64(value));
}

void json_add_if_known(json_object *object, const char *key, bool known, uint64_t value)
{
	if (known)
		json_add_number(object, key, value);
	else
		add_null(object, key);
}

void json_add_bool(json_object *object, const char *key, bool value)
{
	json_add(object, key, json_object_new_boolean(value));
}

void json_add_text(json_object *object, const char *key, const char *text)
{
	__autofree char *valid = text ? text_valid(text) : NULL;

	if (valid)
		json_add(object, key, json_object_new_string(valid));
	else
		add_null(object, key);
}

void json_add_cell(json_object *object, const struct table_cell *cell)
{
	struct value value = cell->value;

	if (cell->key && value.kind == AS_TEXT)
		json_add_text(object, cell->key, value.text);
	else if (cell->key)
		json_add_if_known(object, cell->key, value.amount != IO_UNKNOWN, value.amount);
}

void json_add_mounts(json_object *object, const struct disk *disk, uint64_t start_ns,
		     uint64_t end_ns)
{
	__autofree struct mount_points points = disk ? disk_mounts(disk, start_ns, end_ns) :
						       (struct mount_points){};
	json_object *list = points.known ? json_add(object, "mounts", json_object_new_array()) :
					   NULL;

	if (!list)
		add_null(object, "mounts");
	for_each_item(point, points.list, points.count)
		json_add_text(list, NULL, *point);
	json_add_text(object, "volume", *points.volume ? points.volume : NULL);
}

void json_add_container(json_object *object, const char *cgroup)
{
	struct container container = container_of_cgroup(cgroup);

	json_add_text(object, "namespace", *container.space ? container.space : NULL);
	json_add_text(object, "pod", *container.pod ? container.pod : NULL);
	json_add_text(object, "container", *container.name ? container.name : NULL);
}

json_object *json_add_device(json_object *devices, const struct interval *interval,
			     const struct sample *sample)
{
	json_object *object = json_add(devices, NULL, json_object_new_object()), *lower;
	const struct disk *disk = sample->disk;

	json_add_text(object, "name", disk->label);
	json_add_text(object, "device", disk_is_sum(disk) ? NULL : disk->name);
	if (interval->kind == INTERVAL_PAST && disk->host)
		json_add_text(object, "host", disk->host);
	json_add_text(object, "wwid", disk->wwid);
	json_add_if_known(object, "generation", !disk_is_sum(disk), sample->generation);
	json_add_bool(object, "enabled", !sample->disabled);
	json_add_bool(object, "tracking", !sample->off);
	json_add_text(object, "state", sample_state(sample));
	json_add_if_known(object, "state_ns", sample_state(sample), sample->state.ns);
	lower = json_add(object, "lower", json_object_new_array());
	for (size_t i = 0; i < disk->nr_lower; i++)
		json_add_text(lower, NULL, disk->lower[i]);
	json_add_mounts(object, disk, interval->start_ns, interval->end_ns);
	return object;
}

const char *json_text(json_object *object)
{
	const int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;

	return must((char *)json_object_to_json_string_ext(object, flags));
}

void json_print(json_object *object, FILE *out)
{
	__autofree char *safe = text_safe_json(json_text(object));

	fprintf(out, "%s\n", safe);
	json_object_put(object);
}

void json_add_bucket(json_object *buckets, uint64_t first, uint64_t last, uint64_t count)
{
	json_object *bucket = json_add(buckets, NULL, json_object_new_array());

	json_add_number(bucket, NULL, first);
	json_add_number(bucket, NULL, last);
	json_add_number(bucket, NULL, count);
}

static void add_phase(json_object *parent, const struct op_stats *stats, enum iolat_phase phase,
		      const struct percentiles *wanted)
{
	json_object *object = json_add(parent, phase_table[phase].name, json_object_new_object());
	const struct hist *hist = &stats->time[phase];
	uint64_t ns = 0;
	json_object *percentiles, *buckets;

	json_add_number(object, "count", hist->count);
	json_add_number(object, "sum_ns", hist->sum_ns);
	json_add_number(object, "max_ns", op_max_ns(stats, phase));

	percentiles = json_add(object, "percentiles_ns", json_object_new_object());
	for (size_t i = 0; i < wanted->count; i++) {
		bool known = op_percentile(stats, phase, wanted->value[i], &ns);

		json_add_if_known(percentiles, format_percentile(wanted->value[i]).text, known, ns);
	}

	buckets = json_add(object, "buckets", json_object_new_array());
	for (size_t i = 0; i < hist->nr_buckets; i++)
		json_add_bucket(buckets, iolat_bucket_first_ns(hist->buckets[i].index),
				iolat_bucket_last_ns(hist->buckets[i].index),
				hist->buckets[i].count);
}

static void add_sizes(json_object *parent, const struct hist *hist)
{
	json_object *buckets = json_add(parent, "sizes", json_object_new_array());

	for (size_t i = 0; i < hist->nr_buckets; i++) {
		uint64_t first = UINT64_C(1) << (IOLAT_SIZE_SHIFT + hist->buckets[i].index);
		bool open_ended = hist->buckets[i].index == IOLAT_SIZE_BUCKETS - 1;

		json_add_bucket(buckets, first, open_ended ? UINT32_MAX : 2 * first - 1,
				hist->buckets[i].count);
	}
}

static void add_counter(json_object *object, const struct counter *counter, uint64_t value)
{
	json_object *group = object;

	if (counter->group && !json_object_object_get_ex(object, counter->group, &group))
		group = json_add(object, counter->group, json_object_new_object());
	json_add_number(group, counter->key, value);
}

void json_add_counters(json_object *object, const struct op_stats *stats, enum counted what,
		       unsigned int figures)
{
	for (unsigned int place = 1; counter_table[place - 1].attribute; place++)
		for_each_counter(counter)
			if (counter->place == place && !(counter->figures & ~figures) &&
			    !(what == COUNTED_ROW && !counter->row_attribute) &&
			    !(what == COUNTED_FSYNC && (counter->block_only || counter->figures)))
				add_counter(object, counter, counter_get(counter, stats));
}

static void add_op(json_object *parent, const struct sample *sample, enum iolat_op op,
		   const struct report_format *format)
{
	json_object *object = json_add(parent, op_table[op].name, json_object_new_object());
	const struct op_stats *stats = &sample->op[op];
	enum counted what = op == IOLAT_OP_FSYNC ? COUNTED_FSYNC : COUNTED_BLOCK_OP;

	json_add_number(object, "count", stats->time[IOLAT_PHASE_TOTAL].count);
	if (op == IOLAT_OP_FSYNC)
		json_add_number(object, "span_ns", sample->fsync_span_ns);
	json_add_counters(object, stats, what, 0);
	json_add_if_known(object, "threshold_ns",
			  !disk_is_sum(sample->disk) || stats->threshold_ns != NO_THRESHOLD,
			  stats->threshold_ns);
	for_each_phase(phase, sample_phases(sample, op))
		add_phase(object, stats, phase, &format->percentiles);
	if (op != IOLAT_OP_FSYNC)
		add_sizes(object, &stats->size);
	json_add_counters(object, stats, what, sample->figures);
}

void json_add_time(json_object *object, const char *key, uint64_t ns)
{
	struct timespec time = timespec_of(ns);
	char text[32], *end = text;
	struct tm utc;

	end += strftime(text, sizeof(text), "%FT%T", gmtime_r(&time.tv_sec, &utc));
	sprintf(end, ".%03uZ", (unsigned int)(ns / NSEC_PER_MSEC % 1000));
	json_add_text(object, key, text);
}

void json_add_range(json_object *object, const struct interval *interval, uint64_t span_ns)
{
	json_add_time(object, "time", interval->end_ns);
	if (interval->kind == INTERVAL_PAST)
		json_add_time(object, "from", interval->start_ns);
	json_add_number(object, "interval_ns", span_ns);
}

static void add_inflight(json_object *object, const struct inflight *inflight)
{
	json_add_if_known(object, "inflight", inflight->known, inflight->count);
	json_add_if_known(object, "stuck", inflight->known, inflight->stuck);
	json_add_if_known(object, "oldest_ns", inflight->known, inflight->oldest_ns);
	json_add_bool(object, "stale", inflight->stale);
}

__weak void json_add_host(json_object *root, const struct interval *interval)
{
}

void view_json(struct view *view, const struct report *report, const struct report_format *format)
{
	json_object *root = must(json_object_new_object()), *devices, *unknown;
	const struct interval *interval = report->interval;
	uint64_t longest_ns = 0;

	for_each_entry(entry, report)
		longest_ns = MAX(longest_ns, entry->sample->span_ns);
	json_add_range(root, interval, interval->span_ns ?: longest_ns);
	json_add_bool(root, "cumulative", interval->kind == INTERVAL_CUMULATIVE);

	devices = json_add(root, "devices", json_object_new_array());
	for_each_entry(entry, report) {
		const struct sample *sample = entry->sample;
		json_object *object;

		if (report_repeats(report, entry))
			continue;
		object = json_add_device(devices, interval, sample);
		json_add_number(object, "span_ns", sample->span_ns);
		json_add_bool(object, "restarted", sample->restarted);
		add_inflight(object, &sample->inflight);
		for_each_op(op, format->ops & sample_ops(sample))
			add_op(object, sample, op, format);
	}
	unknown = json_add(root, "inflight_unknown", json_object_new_array());
	for (size_t i = 0; i < report->nr_unknown; i++)
		json_add_text(unknown, NULL, report->unknown[i]);
	json_add_host(root, interval);
	json_print(root, view->out);
}
