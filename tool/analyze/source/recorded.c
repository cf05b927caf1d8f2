// SPDX-License-Identifier: GPL-2.0
/* The source that reads recordings. */
#include "model/merge.h"
#include "source/recording.h"

/* Set the error that every interval asked for is damaged, and return false. */
static bool unreadable(struct library *library)
{
	library_let_go(&library->source);
	return set_error(library->source.messages, "nothing of that time can be read");
}

static struct walk walk_range(struct library *library, uint64_t step_ns, uint64_t origin_ns)
{
	struct walk walk = { library, library->range, origin_ns };

	walk.visit.step_ns = step_ns;
	walk_plan(&walk, NULL);
	return walk;
}

/* Columns start at round times of UTC, as the levels do. Below a minute they follow the intervals. */
static uint64_t origin_of_columns(uint64_t start_ns, uint64_t step_ns)
{
	return step_ns && step_ns < level_ns[1] ? start_ns % step_ns : 0;
}

/* Give every disk a sample, and every sample the fields that are not stored. */
static void complete(const struct catalog *catalog, struct interval *interval)
{
	for (size_t i = 0; i < catalog->count; i++) {
		const struct disk *disk = catalog->disks[i];
		bool missing = !interval_find(interval, disk);
		struct sample *sample = interval_sample(interval, disk);

		if (missing) {
			sample->placeholder = true;
			sample->span_ns = interval->span_ns;
			for_each_op(op, ALL_OPS)
				sample->op[op].threshold_ns = disk->threshold_ns[op];
		}
		sample->watched_ns = sample->span_ns;
		sample->disabled = sample->off;
	}
}

/* A walk that gives no interval at all is an error, as only damage can cause that. */
static bool read_next(struct source *source, struct walk *walk, struct interval *interval)
{
	if (!walk_next(walk, interval))
		return !walk->end_ns && unreadable(walk->library);
	if (source->messages->error) {
		interval_free(interval);
		return false;
	}
	complete(source->catalog, interval);
	return true;
}

static bool recorded_total(struct source *source, struct interval *interval)
{
	struct library *library = library_of(source);
	struct walk walk = walk_range(library, 0, 0);
	bool read = read_next(source, &walk, interval);

	free(walk.parts);
	library->outliers = 0;
	for (size_t i = 0; read && i < interval->nr_samples; i++)
		if (source_selects(source, interval->samples[i].disk))
			for_each_ring(ring, source->query.rings)
				library->outliers += sample_outliers(&interval->samples[i], ring);
	return read;
}

static uint64_t recorded_start(struct source *source, const struct pace *pace)
{
	struct library *library = library_of(source);
	uint64_t span_ns = source->end_ns - source->start_ns, step_ns = pace->step_ns;

	if (step_ns || !pace->columns) {
		library->walk =
			walk_range(library, step_ns, library->range.from_ns ?: source->start_ns);
		return MAX(step_ns, round_step_ns(0, source->sampled_ns, 1));
	}
	/* From two hours on, the minutes give enough columns, for a sixtieth of the reading. */
	step_ns = MAX(round_step_ns(span_ns, source->sampled_ns, pace->columns),
		      span_ns < 2 * NSEC_PER_HOUR ? 0 : level_ns[1]);
	library->walk = walk_range(library, step_ns, origin_of_columns(source->start_ns, step_ns));
	return step_ns;
}

static bool recorded_next(struct source *source, struct interval *interval)
{
	return read_next(source, &library_of(source)->walk, interval);
}

static bool recorded_selects(const struct source *source, const struct disk *disk)
{
	return library_of(source)->selected[disk->index];
}

/* Pass on the outliers of the same intervals that total() covers. */
static uint64_t visit_own_outliers(struct library *library, unsigned int rings, ios_fn *on_ios,
				   void *data)
{
	struct visit visit = { library->range.from_ns ? library->source.start_ns : 0,
			       library->source.query.to ? library->source.end_ns : UINT64_MAX,
			       .on_ios = on_ios, .data = data };

	return library_outliers(library, &visit, rings);
}

static void recorded_outliers(struct source *source, ios_fn *on_ios, void *data)
{
	struct library *library = library_of(source);
	uint64_t count = visit_own_outliers(library, source->query.rings, on_ios, data);

	if (library->outliers > count)
		add_notice(
			source->messages,
			"%" PRIu64
			" more outliers were counted; they were recorded without root, or are past --keep",
			library->outliers - count);
}

/* Returns the step in which the detail of a step of @step_ns is read, or 0 if it has none. */
static uint64_t finer_step_ns(const struct source *source, uint64_t step_ns)
{
	uint64_t finest_ns = round_step_ns(0, source->sampled_ns, 1);

	for (int level = NR_LEVELS - 1; level; level--)
		if (step_ns > 5 * level_ns[level] && level_ns[level] > finest_ns)
			return level_ns[level];
	return step_ns > finest_ns ? finest_ns : 0;
}

static void pass_on(struct interval *interval, const struct visit *visit)
{
	if (interval->end_ns)
		visit->on_interval(interval, visit->data);
	interval_free(interval);
}

/* Visit the range, or the last window of @outer. Returns whether anything could be read. */
static bool visit_steps(struct source *source, struct visit visit, const struct walk *outer)
{
	uint64_t finer_ns = visit.wants_detail ? finer_step_ns(source, visit.step_ns) : 0;
	uint64_t start_ns = visit.own_range ? source->start_ns : visit.from_ns;
	struct walk walk = { library_of(source), visit,
			     origin_of_columns(start_ns, visit.step_ns) };
	struct interval interval, rest = {};

	visit.step_ns = finer_ns;
	for (walk_plan(&walk, outer); walk_next(&walk, &interval); interval_free(&interval)) {
		bool detailed = (outer || finer_ns) && visit.wants_detail(&interval, visit.data);

		if (outer && !detailed) {
			interval_add(&rest, &interval);
			continue;
		}
		pass_on(&rest, &visit);
		if (detailed && finer_ns)
			visit_steps(source, visit, &walk);
		else
			pass_on(&interval, &visit);
	}
	pass_on(&rest, &visit);
	free(walk.parts);
	return walk.end_ns;
}

/* A loss whose ends are unknown reaches to those of its recording. */
static void visit_losses(const struct library *library, const struct visit *visit)
{
	struct losses all = {};

	for_each_item(recording, library->recordings, library->count) {
		for_each_item(loss, recording->losses.list, recording->losses.count) {
			uint64_t end_ns = MIN(loss->to_ns, MAX(recording->end_ns, loss->from_ns));

			losses_add(&all, LOSS_DAMAGED,
				   loss->from_ns ?: MIN(recording->start_ns, end_ns), end_ns);
		}
	}
	for (size_t i = 0; i < all.count; i++)
		visit->on_loss(all.list[i].from_ns, all.list[i].to_ns, visit->data);
	free(all.list);
}

static void recorded_revisit(struct source *source, const struct visit *asked)
{
	struct library *library = library_of(source);
	struct visit visit = *asked;

	if (visit.own_range) {
		visit.from_ns = library->range.from_ns;
		visit.to_ns = library->range.to_ns;
	}
	if (visit.on_interval && !visit_steps(source, visit, NULL) && visit.own_range)
		unreadable(library);
	if (visit.on_ios && visit.own_range)
		visit_own_outliers(library, ALL_RINGS, visit.on_ios, visit.data);
	else if (visit.on_ios)
		library_outliers(library, &visit, ALL_RINGS);
	if (visit.on_loss)
		visit_losses(library, &visit);
}

static const struct source_ops recorded_ops = {
	.total = recorded_total,
	.start = recorded_start,
	.next = recorded_next,
	.selects = recorded_selects,
	.outliers = recorded_outliers,
	.close = library_close,
	.revisit = recorded_revisit,
	.select = library_select,
	.unlock = library_let_go,
};

static bool parse_end(const char *option, const char *text, const struct clock *clock, uint64_t *ns,
		      struct messages *messages)
{
	const char *why = text ? parse_when(text, clock, ns) : NULL;

	return !why || set_usage_error(messages, "bad %s '%s': %s", option, text, why);
}

/* The recordings run from @first_ns to @last_ns. */
static bool parse_range(struct visit *range, const struct query *query, uint64_t first_ns,
			uint64_t last_ns, struct messages *messages)
{
	/* A time of day means the last such time in the recording, or else the nearest to it. */
	uint64_t latest_ns = MAX(last_ns, first_ns / 2 + last_ns / 2 + NSEC_PER_DAY / 2);
	struct clock clock = { realtime_ns(), latest_ns, .earliest_ns = first_ns };

	range->to_ns = UINT64_MAX;
	if (!parse_end("--from", query->from, &clock, &range->from_ns, messages))
		return false;
	clock.after_ns = range->from_ns;
	if (!parse_end("--to", query->to, &clock, &range->to_ns, messages))
		return false;
	return range->from_ns < range->to_ns ||
	       set_usage_error(messages, "the range would end at %s, and begin at %s",
			       format_moment(range->to_ns).text,
			       format_moment(range->from_ns).text);
}

/* The median length of the latest intervals. */
static uint64_t usual_interval_ns(const struct db *db)
{
	struct db lenient = LENIENT(db);
	uint64_t ns = db_run(
		&lenient,
		"WITH latest AS (SELECT span_ns FROM interval WHERE level = 0 ORDER BY start_ns DESC LIMIT 99) SELECT span_ns FROM latest ORDER BY 1 LIMIT 1 OFFSET (SELECT count(*) / 2 FROM latest)",
		NO_VALUES);

	return *lenient.damaged ? NSEC_PER_SEC : MIN(MAX(ns, NSEC_PER_MSEC), LAST_TIME_NS);
}

static bool open_range(struct source *source, struct visit *range)
{
	struct library *library = library_of(source);
	const struct query *query = &source->query;
	uint64_t first_ns = UINT64_MAX, last_ns = 0;
	struct walk all;

	for (size_t i = 0; i < library->count; i++) {
		uint64_t sampled_ns = usual_interval_ns(&library->recordings[i].db);

		first_ns = MIN(first_ns, library->recordings[i].start_ns);
		last_ns = MAX(last_ns, library->recordings[i].end_ns);
		source->sampled_ns = MAX(source->sampled_ns, sampled_ns);
	}
	if (!parse_range(range, query, first_ns, last_ns, source->messages))
		return false;
	/* A finding can reach an hour beyond the range, and a range can grow to whole hours. */
	library_read_facts(library, range->from_ns - MIN(range->from_ns, 2 * NSEC_PER_HOUR),
			   MIN(range->to_ns, LAST_TIME_NS) + 2 * NSEC_PER_HOUR);
	for (int i = 0; i < query->nr_names; i++)
		if (!library_select(source, query->names[i]))
			return set_error(
				source->messages,
				"%s is not in the recording; 'iolat list -f FILE' shows what is",
				query->names[i]);
	all = walk_range(library, 0, 0);
	free(all.parts);
	source->start_ns = all.first_ns;
	source->end_ns = all.last_ns;
	if (all.count)
		return !source->messages->error;

	for (size_t i = 0; i < library->count; i++)
		if (library->recordings[i].losses.count)
			return unreadable(library);
	return set_error(source->messages,
			 "nothing was recorded from %s to %s; the recording runs from %s to %s",
			 query->from ? format_argument(range->from_ns).text : "the start",
			 query->to ? format_argument(range->to_ns).text : "the end",
			 format_argument(first_ns).text,
			 format_argument(last_ns + NSEC_PER_SEC - 1).text);
}

struct source *recorded_open(const struct query *query, struct messages *messages)
{
	struct library *library = must(calloc(1, sizeof(*library)));
	struct visit *range = &library->range;
	struct source *source = &library->source;

	*source = (struct source){ &recorded_ops, *query, messages, &library->catalog };
	range->who = query->who;
	if (!library_open(library) || !open_range(source, range)) {
		library_close(source);
		return NULL;
	}

	source->module_version = library->recordings->module;
	source->widened = source->start_ns + source->sampled_ns < range->from_ns ||
			  source->end_ns - MIN(source->sampled_ns, source->end_ns) > range->to_ns;
	if (source->widened)
		add_notice(messages,
			   "only longer intervals are left of that time, so this covers %s to %s",
			   format_moment(source->start_ns).text,
			   format_moment(source->end_ns).text);
	return source;
}
