// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "source/recording.h"

#define TOP_LEVEL (NR_LEVELS - 1)

static uint64_t step_of(const struct walk *walk, uint64_t ns)
{
	uint64_t step_ns = walk->visit.step_ns;

	return !step_ns || ns < walk->origin_ns ? 0 : 1 + (ns - walk->origin_ns) / step_ns;
}

/* Note the part of a loss that lies in the range of the walk. */
static void lose(const struct walk *walk, struct recording *recording, enum loss_cause cause,
		 uint64_t from_ns, uint64_t to_ns)
{
	from_ns = MAX(from_ns, walk->visit.from_ns);
	to_ns = MIN(to_ns, walk->visit.to_ns);
	if (from_ns < to_ns && !db_failed(&recording->db))
		losses_add(&recording->losses, cause, from_ns, to_ns);
}

static bool plan_level(struct walk *walk, struct recording *recording, int level, uint64_t from_ns,
		       uint64_t to_ns, bool damaged);

/* Take an interval whole if it lies in one step, or if its parts are gone. Else plan its parts. */
static void plan(struct walk *walk, struct recording *recording, const struct period *interval)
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
static bool plan_level(struct walk *walk, struct recording *recording, int level, uint64_t from_ns,
		       uint64_t to_ns, bool damaged)
{
	__autofree struct periods rows = {};
	bool found = false;

	if (from_ns >= to_ns || to_ns <= walk->visit.from_ns || from_ns >= walk->visit.to_ns)
		return false;
	if (level < 0) {
		if (damaged)
			lose(walk, recording, LOSS_DAMAGED, from_ns, to_ns);
		return false;
	}

	rows = db_intervals(&recording->db, level, from_ns, to_ns);
	for_each_item(row, rows.list, rows.count) {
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
	for_each_item(part, walk->parts, walk->count) {
		walk->first_ns = MIN(walk->first_ns ?: UINT64_MAX, part->interval.start_ns);
		walk->last_ns = MAX(walk->last_ns, part->interval.end_ns);
	}
}

/* For how long a host was recorded in a window, and for how much of that fsync was timed. */
struct spans {
	uint64_t all_ns;
	uint64_t fsync_ns;
};

/* Append a sample of that device to @out. Returns NULL if the recording lacks it, which is damage. */
static struct sample *new_sample(struct recording *recording, uint64_t device, struct interval *out)
{
	const struct device_row *entry = recording_entry(recording, device);
	struct sample *sample;

	if (!entry)
		return NULL;
	sample = APPEND(out->samples, out->nr_samples);
	sample->disk = entry->disk;
	sample->figures = entry->figures;
	for_each_op(op, ALL_OPS)
		sample->op[op].threshold_ns = entry->threshold_ns[op];
	return sample;
}

/* These two append to the samples and the entries, and return false if they meet damage. */
static bool decode_disk(struct recording *recording, struct stored_sample *stored,
			struct interval *out)
{
	struct sample *sample = new_sample(recording, stored->id, out);

	return sample && sample_from_sections(&stored->sections, sample);
}

static bool decode_host(struct recording *recording, struct sections *sections,
			struct host_sample *host)
{
	struct interval *out = &host->interval;
	uint64_t device;
	struct who who;

	host_from_sections(sections, host);
	for (int known = 0; known < 2; known++) {
		for_each_item(bucket, host->idle[known].buckets, host->idle[known].nr_buckets) {
			struct sample *idle = new_sample(recording, bucket->index, out);

			if (!idle)
				return false;
			idle->placeholder = true;
			idle->inflight.known = known;
		}
	}
	for_each_item(section, sections->list, sections->count) {
		const struct device_row *entry;

		if (!who_from_section(section, &who, &device))
			continue;
		entry = recording_entry(recording, device);
		who.host = host->name;
		who.disk = entry ? entry->disk : NULL;
		*APPEND(out->who.list, out->who.count) = who;
		if (!entry && (who.kind == WHO_CGROUP_DISK || device))
			return false;
	}
	return true;
}

/* The sum keeps the last thresholds under which the disk did anything. */
static void add_sample(struct interval *window, struct sample *sample)
{
	const struct sample *before = interval_find(window, sample->disk);
	bool was_idle = !before || before->placeholder;
	struct sample *sum = interval_sample(window, sample->disk);

	for_each_op(op, sample->placeholder && !was_idle ? ALL_OPS : 0)
		sample->op[op].threshold_ns = sum->op[op].threshold_ns;
	sample_add(sum, sample);
	sum->placeholder = was_idle && sample->placeholder && sample->inflight.known;
}

/* Add an interval to the window, whole or not at all. */
static enum rows_state read_interval(const struct walk *walk, const struct part *part,
				     struct interval *window, struct spans *spans)
{
	struct recording *recording = part->recording;
	struct stored_samples samples = {};
	enum rows_state state = db_read_samples(&recording->db, &part->interval, &samples);
	struct host_sample host = { .name = walk->library->several_hosts ? recording->host : NULL };
	struct interval *all = &host.interval;

	for_each_item(one, samples.list, state == ROWS_WHOLE ? samples.count : 0) {
		if (one->id == HOST_DEVICE ? decode_host(recording, &one->sections, &host) :
					     decode_disk(recording, one, all))
			recording->losses.skipped |= sections_have_unknown(&one->sections);
		else
			state = ROWS_DAMAGED;
	}
	if (state == ROWS_WHOLE) {
		for_each_item(sample, all->samples, all->nr_samples)
			add_sample(window, sample);
		interval_add_host(window, all);
		if (walk->visit.who)
			who_set_add(&window->who, &all->who);
		spans->fsync_ns += host.fsync_ns;
	}
	host_sample_free(&host);
	stored_samples_free(&samples);
	return state;
}

/* A merged interval that cannot be read is made up from its parts. @spans has one per host. */
static void read_part(const struct walk *walk, const struct part *part, struct interval *window,
		      struct spans *spans)
{
	struct recording *recording = part->recording;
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
