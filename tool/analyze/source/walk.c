// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "model/who_set.h"
#include "source/walk.h"

#define TOP_LEVEL (NR_LEVELS - 1)

static uint64_t step_of(const struct walk *walk, uint64_t ns)
{
	uint64_t step_ns = walk->visit.step_ns;

	return !step_ns || ns < walk->origin_ns ? 0 : 1 + (ns - walk->origin_ns) / step_ns;
}

/* Note the part of a loss that lies in the range of the walk. */
static void lose(const struct walk *walk, const struct recording *recording, enum loss_cause cause,
		 uint64_t from_ns, uint64_t to_ns)
{
	from_ns = MAX(from_ns, walk->visit.from_ns);
	to_ns = MIN(to_ns, walk->visit.to_ns);
	if (from_ns < to_ns && !db_failed(&recording->db))
		losses_add(recording->losses, cause, from_ns, to_ns);
}

static bool plan_level(struct walk *walk, const struct recording *recording, int level,
		       uint64_t from_ns, uint64_t to_ns, bool damaged);

/* Take an interval whole if it lies in one step, or if its parts are gone. Else plan its parts. */
static void plan(struct walk *walk, const struct recording *recording,
		 const struct period *interval)
{
	uint64_t unit = level_ns[interval->level] ?: 1;
	uint64_t round_ns = interval_middle(interval) / unit * unit;
	/* The middles of the interval's parts lie between these two times. */
	uint64_t first = MAX(round_ns, interval->start_ns);
	uint64_t last = MIN(round_ns + unit, interval->end_ns) - 1;

	if (last < walk->visit.from_ns || first >= walk->visit.to_ns)
		return;
	if (!interval->level ||
	    (first >= walk->visit.from_ns && last < walk->visit.to_ns &&
	     step_of(walk, first) == step_of(walk, last)) ||
	    !plan_level(walk, recording, (int)interval->level - 1, interval->start_ns,
			interval->end_ns, false))
		*APPEND(walk->parts, walk->count) = (struct part){ *interval, recording };
}

/*
 * Plan a stretch from the rows of a level, and what they leave open from the levels below:
 * the latest intervals are not yet merged, and damaged ones never are. If a level above is
 * @damaged here, what no level has is a loss and not a gap. Returns whether any row was found.
 */
static bool plan_level(struct walk *walk, const struct recording *recording, int level,
		       uint64_t from_ns, uint64_t to_ns, bool damaged)
{
	struct period *rows;
	bool found = false;
	size_t count;

	if (from_ns >= to_ns || to_ns <= walk->visit.from_ns || from_ns >= walk->visit.to_ns)
		return false;
	if (level < 0) {
		if (damaged)
			lose(walk, recording, LOSS_DAMAGED, from_ns, to_ns);
		return false;
	}

	rows = db_intervals(&recording->db, level, from_ns, to_ns, &count);
	for (const struct period *row = rows; count--; row++) {
		found |= plan_level(walk, recording, level - 1, from_ns, row->start_ns, damaged);
		if (row->span_ns) {
			plan(walk, recording, row);
			found = true;
		} else {
			found |= plan_level(walk, recording, level - 1, row->start_ns, row->end_ns,
					    true);
		}
		from_ns = row->end_ns;
	}
	free(rows);
	return plan_level(walk, recording, level - 1, from_ns, to_ns, damaged) || found;
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return COMPARE(interval_middle(&a->interval), interval_middle(&b->interval));
}

void walk_plan(struct walk *walk, const struct walk *outer)
{
	const struct disk *host = walk->visit.host;

	for (size_t i = 0; !outer && i < walk->library->count; i++)
		if (!host || host->host_index == walk->library->recordings[i].host_index)
			plan_level(walk, &walk->library->recordings[i], TOP_LEVEL, 0, UINT64_MAX,
				   false);
	if (outer) {
		for (size_t i = outer->first; i < outer->next; i++)
			plan(walk, outer->parts[i].recording, &outer->parts[i].interval);
		walk->end_ns = outer->start_ns;
	}
	SORT(walk->parts, walk->count, compare_parts);
}

/* For how long a host was recorded in a window, and for how much of that fsync was timed. */
struct spans {
	uint64_t all_ns;
	uint64_t fsync_ns;
};

/* What a stored sample holds: either a disk's sample, or the host's. */
struct decoded {
	const struct device_row *entry; /* NULL for the host */
	struct sample sample;
	struct host_sample host;
};

/* Returns false if the sample is damaged, or names a device that the recording lacks. */
static bool decode(const struct recording *recording, struct stored_sample *stored,
		   struct decoded *out)
{
	bool valid = true;

	if (stored->device == HOST_DEVICE) {
		host_from_sections(&stored->sections, &out->host);
	} else {
		out->entry = recording_entry(recording, stored->device);
		out->sample.figures = out->entry ? out->entry->figures : 0;
		valid = out->entry && sample_from_sections(&stored->sections, &out->sample);
	}
	for (const struct hist *idle = out->host.idle; idle < out->host.idle + 2; idle++)
		for (size_t i = 0; i < idle->nr_buckets; i++)
			valid &= recording_entry(recording, idle->buckets[i].index) != NULL;
	for (size_t i = 0; i < out->host.nr_who; i++) {
		struct stored_who *one = &out->host.who[i];
		const struct device_row *entry = recording_entry(recording, one->device);

		one->who.disk = entry ? entry->disk : NULL;
		valid &= entry || (one->who.kind != WHO_CGROUP_DISK && !one->device);
	}
	recording->losses->skipped |= valid && sections_have_unknown(&stored->sections);
	return valid;
}

static void add_sample(struct interval *window, const struct device_row *entry,
		       const struct sample *sample, bool idle)
{
	bool empty = !interval_find(window, entry->disk);
	struct sample *sum = interval_sample(window, entry->disk);
	struct sample next = *sample;

	empty |= sum->placeholder;
	/* The sum keeps the last thresholds under which the disk did anything. */
	for_each_op(op, ALL_OPS)
		next.op[op].threshold_ns = idle && !empty ? sum->op[op].threshold_ns :
							    entry->threshold_ns[op];
	next.figures = entry->figures;
	sample_add(sum, &next);
	sum->placeholder = empty && idle && sample->inflight.known;
}

/* With several hosts, each entry has the host's name, and a series is named host:name like a disk. */
static void add_host(const struct walk *walk, const struct recording *recording,
		     struct host_sample *host, struct interval *window)
{
	const char *name = walk->library->several_hosts ? recording->host : NULL;

	host->cpus.host = host->cover.host = name;
	cpu_set_add(&window->cpus, &host->cpus);
	if (walk->visit.who && host->covered)
		who_add_cover(&window->who, &host->cover);
	for (size_t i = 0; walk->visit.who && i < host->nr_who; i++) {
		host->who[i].who.host = name;
		who_add(&window->who, &host->who[i].who);
	}
	for (int known = 0; known < 2; known++)
		for (size_t i = 0; i < host->idle[known].nr_buckets; i++)
			add_sample(window,
				   recording_entry(recording, host->idle[known].buckets[i].index),
				   &(struct sample){ .inflight.known = known }, true);
	for (size_t i = 0; i < host->series.count; i++) {
		struct series series = host->series.list[i];

		series.name = name ? xformat("%s:%s", name, series.name) : xstrdup(series.name);
		series_add(&window->series, &series);
		free(series.name);
	}
}

/* Add an interval to the window, whole or not at all. */
static enum rows_state read_interval(const struct walk *walk, const struct part *part,
				     struct interval *window, struct spans *spans)
{
	struct stored_samples samples = {};
	enum rows_state state = db_read_samples(&part->recording->db, &part->interval, &samples);
	struct decoded *all = must(calloc(samples.count + 1, sizeof(*all)));

	for (size_t i = 0; state == ROWS_WHOLE && i < samples.count; i++)
		if (!decode(part->recording, &samples.list[i], &all[i]))
			state = ROWS_DAMAGED;
	for (struct decoded *one = all; one < all + samples.count; one++) {
		if (state == ROWS_WHOLE && one->entry) {
			add_sample(window, one->entry, &one->sample, false);
		} else if (state == ROWS_WHOLE) {
			add_host(walk, part->recording, &one->host, window);
			spans->fsync_ns += one->host.fsync_ns;
		}
		sample_free(&one->sample);
		host_sample_free(&one->host);
	}
	free(all);
	stored_samples_free(&samples);
	return state;
}

/* A merged interval that cannot be read is made up from its parts. @spans has one per host. */
static void read_part(const struct walk *walk, const struct part *part, struct interval *window,
		      struct spans *spans)
{
	const struct recording *recording = part->recording;
	const struct period *interval = &part->interval;
	enum rows_state state = read_interval(walk, part, window, &spans[recording->host_index]);

	if (state == ROWS_GONE) {
		lose(walk, recording, LOSS_CHANGED, interval->start_ns, interval->end_ns);
		return;
	}
	if (state == ROWS_DAMAGED) {
		struct walk below = { walk->library, { walk->visit.from_ns, walk->visit.to_ns } };

		plan_level(&below, recording, (int)interval->level - 1, interval->start_ns,
			   interval->end_ns, true);
		for (size_t i = 0; i < below.count; i++)
			read_part(walk, &below.parts[i], window, spans);
		free(below.parts);
		return;
	}

	spans[recording->host_index].all_ns += interval->span_ns;
	/* The intervals of several hosts overlap. */
	if (interval->start_ns >= window->end_ns)
		window->span_ns += interval->span_ns;
	else if (interval->end_ns > window->end_ns)
		window->span_ns += interval->end_ns - window->end_ns;
	window->start_ns = MIN(window->start_ns, MAX(interval->start_ns, walk->end_ns));
	window->end_ns = MAX(window->end_ns, interval->end_ns);
}

/* Read the parts of the next step. The window stays empty if none of them can be read. */
static void read_step(struct walk *walk, struct interval *window, struct spans *spans)
{
	uint64_t step = step_of(walk, interval_middle(&walk->parts[walk->next].interval));
	uint64_t reach_ns = 0;

	for (walk->first = walk->next; walk->next < walk->count; walk->next++) {
		const struct part *part = &walk->parts[walk->next];
		uint64_t middle = interval_middle(&part->interval);

		/* A long interval takes in those of other hosts that lie within it. */
		if (step_of(walk, middle) == step)
			reach_ns = MAX(reach_ns, part->interval.end_ns);
		else if (middle >= reach_ns)
			break;
		read_part(walk, part, window, spans);
	}
}

bool walk_next(struct walk *walk, struct interval *window)
{
	__autofree struct spans *spans = must(calloc(walk->library->count, sizeof(*spans)));

	*window = (struct interval){ .start_ns = UINT64_MAX };
	while (!window->end_ns && walk->next < walk->count)
		read_step(walk, window, spans);
	if (!window->end_ns)
		return false;
	/* A long interval of another host can reach past the whole of this one. */
	window->end_ns = MAX(window->end_ns, window->start_ns + 1);
	/* A device's rates are over the time that its own host was recorded. */
	for (size_t i = 0; i < window->nr_samples; i++) {
		struct sample *sample = &window->samples[i];
		const struct spans *own = &spans[sample->disk->host_index];

		sample->span_ns = own->all_ns;
		sample->fsync_span_ns = sample->figures & HAS_FSYNC ? own->fsync_ns : 0;
	}
	walk->start_ns = window->start_ns;
	walk->end_ns = window->end_ns;
	return true;
}
