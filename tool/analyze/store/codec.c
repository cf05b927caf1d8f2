// SPDX-License-Identifier: GPL-2.0
/* Every tag here is in recordings, so none may change. docs/recording-format.md lists them. */
#include "model/keyed.h"
#include "model/merge.h"
#include "store/codec.h"

/* The first number of a row's id has its breakdown, and above that its mask of ops. */
#define ROW_OPS_UNIT UINT64_C(256)
#define TAG_INFLIGHT_UNKNOWN TAG(MERGE_MAX, 3)

/* A new histogram of by how much each count of @hist, and its sum, exceeds that of @other. */
static struct hist hist_excess(const struct hist *hist, const struct hist *other)
{
	struct hist excess = hist_copy(hist);

	hist_subtract(&excess, other);
	excess.sum_ns = hist->sum_ns - MIN(hist->sum_ns, other->sum_ns);
	return excess;
}

/* A histogram with a bucket beyond @nr_buckets is damage. */
static void code_hist(struct coder *c, uint64_t number, struct hist *hist, uint64_t nr_buckets)
{
	if (c->taking)
		*hist = section_take(c->section, TAG(MERGE_HIST, number)).hist;
	else
		section_add(c->section, &(struct field){ TAG(MERGE_HIST, number), .hist = *hist });
	c->damaged |= hist->nr_buckets && hist->buckets[hist->nr_buckets - 1].index >= nr_buckets;
}

/* A maximum is the end of the highest bucket, unless that is the last, open one. */
static bool is_implied(const struct counter *counter, const struct op_stats *stats)
{
	const struct hist *hist = &stats->time[counter->phase];

	return counter->merge == MERGE_MAX &&
	       hist_upper_bound(hist, counter_get(counter, stats)) <= hist_upper_bound(hist, 0);
}

/* A section has two runs of counters. The second is there only if the waits are known. */
static void code_counters(struct coder *c, struct op_stats *stats, bool of_waits)
{
	for_each_counter(counter)
		if ((counter->row_attribute || c->section->id.type != SECTION_ROW) &&
		    of_waits == (counter->merge == MERGE_SUM && counter->figures & WAIT_FIGURES) &&
		    (c->taking || (counter_get(counter, stats) && !is_implied(counter, stats))))
			CODE(c, TAG(counter->merge, counter->tag), *counter_in(counter, stats));
}

/*
 * If nothing waited, the full time is the total time, and every I/O is in bucket 0 of admit. Only
 * the differences from that are stored, so I/O that did not wait costs nothing. They merge as sums do.
 */
static void code_waits(struct coder *c, struct op_stats *stats, size_t nr_buckets)
{
	const struct hist *total = &stats->time[IOLAT_PHASE_TOTAL];
	struct iolat_bucket zero = { 0, total->count };
	const struct hist all_zero = { &zero, !!total->count, total->count };

	code_counters(c, stats, true);
	for_each_phase(phase, WAIT_PHASES) {
		const struct hist *base = phase == IOLAT_PHASE_FULL ? total : &all_zero;
		struct hist *time = &stats->time[phase], gained = {}, lost = {};

		if (!c->taking) {
			gained = hist_excess(time, base);
			lost = hist_excess(base, time);
		}
		code_hist(c, 1 + phase, c->taking ? time : &gained, nr_buckets);
		code_hist(c, 16 + phase, &lost, nr_buckets);
		if (c->taking && !c->damaged) {
			uint64_t count = time->count + base->count;

			hist_add(time, base);
			if (lost.count || lost.sum_ns)
				hist_subtract(time, &lost);
			c->damaged = count - time->count != lost.count;
		}
		hist_free(&gained);
		hist_free(&lost);
	}
}

static void code_disk(struct coder *c, struct sample *sample)
{
	struct inflight *inflight = &sample->inflight;
	bool has_gaps = !inflight->known || inflight->has_gaps;

	CODE(c, TAG(MERGE_SUM, 0), sample->busy_ns);
	CODE(c, TAG(MERGE_MAX, 0), inflight->count);
	CODE(c, TAG(MERGE_MAX, 1), inflight->oldest_ns);
	CODE(c, TAG(MERGE_MAX, 2), inflight->stuck);
	CODE(c, TAG_INFLIGHT_UNKNOWN, has_gaps);
	CODE(c, TAG(MERGE_MAX, 4), inflight->stale);
	CODE(c, TAG(MERGE_MAX, 5), sample->off);
	CODE(c, TAG(MERGE_MAX, 6), sample->restarted);
	for (unsigned int kind = IOLAT_STATE_RUNNING + 1; kind < NR_ALL_STATES; kind++) {
		/* This is one more than the longest that the disk had been in that state. */
		uint64_t ns = sample->state.kind == kind ? sample->state.ns + 1 : 0;

		CODE(c, TAG(MERGE_MAX, 16 + kind), ns);
		if (c->taking && ns)
			state_keep_worst(&sample->state, (struct state){ kind, ns - 1 });
	}
	if (c->taking) {
		inflight->has_gaps = has_gaps;
		/* As in sample_add(), I/O that was seen stuck is a fact despite any gaps. */
		inflight->known = !has_gaps || inflight->stuck;
	}
}

static void code_sample(struct coder *c, struct sample *sample)
{
	if (coder_enter(c, (struct section_id){ SECTION_DISK }))
		code_disk(c, sample);
	for_each_op(op, ALL_OPS) {
		struct op_stats *stats = &sample->op[op];

		if (!coder_enter(c, (struct section_id){ SECTION_OP, { op } }))
			continue;
		code_counters(c, stats, false);
		code_hist(c, 0, &stats->size, IOLAT_SIZE_BUCKETS);
		for_each_phase(phase, ~WAIT_PHASES)
			code_hist(c, 1 + phase, &stats->time[phase], IOLAT_TIME_BUCKETS);
		if (sample->figures & HAS_WAITS && BIT(op) & BLOCK_OPS)
			code_waits(c, stats, IOLAT_TIME_BUCKETS);
		if (c->taking && !c->damaged)
			op_bound_maxima(stats);
	}
}

/* The key is stored here only if the section's id lacks it. */
static void code_row(struct coder *c, struct breakdown_row *row, unsigned int figures)
{
	uint64_t kind = row->kind, key = c->section->id.numbers[2] ? 0 : row->key;

	code_counters(c, &row->stats, false);
	CODE(c, TAG(MERGE_MAX, 0), kind);
	CODE(c, TAG(MERGE_MAX, 1), key);
	CODE(c, TAG(MERGE_MAX, 2), row->pid);
	CODE(c, TAG(MERGE_MAX, 3), row->uid);
	code_hist(c, 0, &row->stats.time[IOLAT_PHASE_TOTAL], IOLAT_LOG2_BUCKETS);
	if (figures & HAS_WAITS)
		code_waits(c, &row->stats, IOLAT_LOG2_BUCKETS);
	c->damaged |= kind > ROW_GONE;
	row->kind = kind;
	row->key = key ?: c->section->id.numbers[2];
}

/*
 * Rows merge by title, since a cgroup that is created again gets a new key. A title that only
 * spells the key, as an offset's does, is left out, and the key identifies the row. It takes both
 * to identify a process.
 */
static struct section_id id_of_row(const struct breakdown_row *row)
{
	bool named = row->by == IOLAT_BY_PROCESS ||
		     strcmp(row->title, format_integer(row->key).text) != 0;
	bool keyed = !named || breakdown_table[row->by].by_submitter;

	return (struct section_id){ SECTION_ROW,
				    { row->by + ROW_OPS_UNIT * row->ops, row->sectors,
				      keyed ? row->key : 0 },
				    named ? row->title : NULL };
}

/* An op that did nothing gets no section. */
struct sections sample_to_sections(const struct sample *sample)
{
	struct sections sections = {};
	struct coder c = { &sections };

	code_sample(&c, (struct sample *)sample);
	KEEP_IF(one, sections.list, sections.count, one->nr_fields || one->id.type != SECTION_OP,
		0);
	for (size_t i = 0; i < sample->rows.count; i++) {
		struct breakdown_row row = sample->rows.rows[i];

		coder_enter(&c, id_of_row(&row));
		code_row(&c, &row, sample->figures);
	}
	return sections;
}

bool sample_from_sections(struct sections *sections, struct sample *sample)
{
	struct coder c = { sections, .taking = true };

	code_sample(&c, sample);
	for_each_item(section, sections->list, sections->count) {
		const struct section_id *id = &section->id;
		struct breakdown_row *row;

		if (id->type != SECTION_ROW || id->numbers[0] % ROW_OPS_UNIT >= IOLAT_NR_BY)
			continue;
		row = APPEND(sample->rows.rows, sample->rows.count);
		row->by = id->numbers[0] % ROW_OPS_UNIT;
		row->ops = id->numbers[0] / ROW_OPS_UNIT;
		row->sectors = id->numbers[1];
		c.section = section;
		code_row(&c, row, sample->figures);
		/* The key of a process is no title, and its name can be empty. */
		row->title = xstrdup(id->name || row->by == IOLAT_BY_PROCESS ?
					     id->name ?: "" :
					     format_integer(row->key).text);
	}
	return !c.damaged;
}

bool sections_are_blank(const struct sections *sections)
{
	const struct section *disk = sections->list;

	return sections->count == 1 &&
	       (!disk->nr_fields ||
		(disk->nr_fields == 1 && disk->fields->tag == TAG_INFLIGHT_UNKNOWN));
}

static void code_series(struct coder *c, struct series *series)
{
	struct field mean = { TAG(MERGE_MEAN, 0), series->value, series->span_ns };

	CODE(c, TAG(MERGE_SUM, 0), series->span_ns);
	if (series->kind == SERIES_SUM)
		CODE(c, TAG(MERGE_SUM, 1), series->value);
	else if (series->kind == SERIES_MAX)
		CODE(c, TAG(MERGE_MAX, 0), series->value);
	else if (c->taking)
		CODE(c, mean.tag, series->value);
	else
		section_add(c->section, &mean);
}

static void code_cover(struct coder *c, struct who_cover *cover)
{
	for (size_t kind = 0; kind < NR_WHO_KINDS; kind++)
		CODE(c, TAG(MERGE_SUM, kind), cover->span_ns[kind]);
	for (unsigned int lack = 0; lack < NR_WHO_LACKS; lack++) {
		bool lacks = cover->lacks & BIT(lack);

		CODE(c, TAG(MERGE_MAX, lack), lacks);
		cover->lacks |= lacks << lack;
	}
}

static void code_host(struct coder *c, struct host_sample *host)
{
	struct cpu_set *cpus = &host->interval.cpus;
	struct who_set *who = &host->interval.who;

	if (coder_enter(c, (struct section_id){ SECTION_IDLE }))
		for (int known = 0; known < 2; known++)
			code_hist(c, known, &host->idle[known], UINT64_MAX);
	if (coder_enter(c, (struct section_id){ SECTION_HOST }))
		CODE(c, TAG(MERGE_SUM, 0), host->fsync_ns);
	if (coder_enter(c, (struct section_id){ SECTION_CPUS }) && c->taking)
		APPEND(cpus->hosts, cpus->count)->host = host->name;
	for (size_t time = 0; c->section && cpus->count && time < NR_CPU_TIMES; time++)
		code_hist(c, time, &cpus->hosts->ticks[time], UINT64_MAX);
	if ((!c->taking && !who->nr_covers) ||
	    !coder_enter(c, (struct section_id){ SECTION_COVER }))
		return;
	if (c->taking)
		who_add_cover(who, &(struct who_cover){ host->name });
	code_cover(c, who->covers);
}

struct sections host_to_sections(struct host_sample *host)
{
	struct sections sections = {};
	struct coder c = { &sections };

	code_host(&c, host);
	KEEP_IF(one, sections.list, sections.count, one->nr_fields || one->id.type == SECTION_COVER,
		0);
	for_each_item(series, host->interval.series.list, host->interval.series.count) {
		coder_enter(&c,
			    (struct section_id){ SECTION_SERIES, { series->kind }, series->name });
		code_series(&c, series);
	}
	return sections;
}

void host_from_sections(struct sections *sections, struct host_sample *host)
{
	struct coder c = { sections, .taking = true };

	code_host(&c, host);
	for_each_item(section, sections->list, sections->count) {
		const struct section_id *id = &section->id;
		struct series series = { .kind = id->numbers[0] };

		if (id->type != SECTION_SERIES || id->numbers[0] >= NR_SERIES_KINDS ||
		    id->numbers[1] || id->numbers[2] || !id->name)
			continue;
		c.section = section;
		code_series(&c, &series);
		series.name = host->name ? xformat("%s:%s", host->name, id->name) :
					   xstrdup(id->name);
		series_add(&host->interval.series, &series);
		free(series.name);
	}
}

bool sections_have_unknown(const struct sections *sections)
{
	for (size_t i = 0; i < sections->count; i++)
		if (sections->list[i].nr_taken < sections->list[i].nr_fields)
			return true;
	return false;
}

void host_sample_free(struct host_sample *host)
{
	interval_free(&host->interval);
	hist_free(&host->idle[false]);
	hist_free(&host->idle[true]);
}

bool blob_decode(const void *bytes, size_t size, uint64_t device, uint64_t span_ns,
		 struct sections *sections)
{
	struct sample sample = {};
	bool whole;

	if (device == HOST_DEVICE || blob_has_sections(bytes, size))
		return sections_decode(bytes, size, device, span_ns, sections);
	whole = format1_decode(bytes, size, &sample);
	if (whole)
		*sections = sample_to_sections(&sample);
	sample_free(&sample);
	return whole;
}
