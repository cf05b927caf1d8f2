// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "store/codec.h"
#include "store/format1.h"

/* These numbers are in recordings, so none may change. docs/recording-format.md lists them. */
enum { SECTION_DISK, SECTION_OP, SECTION_ROW, SECTION_SERIES, SECTION_IDLE, SECTION_HOST };
/* who_codec.c has the types after this one. */
enum { SECTION_CPUS = 6 };

enum {
	DISK_BUSY_NS = TAG(MERGE_SUM, 0),
	DISK_INFLIGHT = TAG(MERGE_MAX, 0),
	DISK_OLDEST_NS = TAG(MERGE_MAX, 1),
	DISK_STUCK = TAG(MERGE_MAX, 2),
	DISK_INFLIGHT_UNKNOWN = TAG(MERGE_MAX, 3),
	DISK_STALE = TAG(MERGE_MAX, 4),
	DISK_OFF = TAG(MERGE_MAX, 5),
	DISK_RESTARTED = TAG(MERGE_MAX, 6),

	/* The counters of ops and of rows have their tags in model/counters.c. */
	OP_SIZES = TAG(MERGE_HIST, 0),

	ROW_KIND = TAG(MERGE_MAX, 0),
	ROW_KEY = TAG(MERGE_MAX, 1),
	ROW_PID = TAG(MERGE_MAX, 2),
	ROW_UID = TAG(MERGE_MAX, 3),
	ROW_TIMES = TAG(MERGE_HIST, 0),

	SERIES_SPAN_NS = TAG(MERGE_SUM, 0),

	HOST_FSYNC_NS = TAG(MERGE_SUM, 0),
};

#define OP_TIMES(phase) TAG(MERGE_HIST, 1 + (phase))
/* How a phase of the waits differs from what it would be if nothing had waited. */
#define IO_GAINED(phase) OP_TIMES(phase)
#define IO_LOST(phase) TAG(MERGE_HIST, 16 + (phase))
/* One more than the longest that the disk had been in that state. */
#define DISK_STATE_NS(state) TAG(MERGE_MAX, 16 + (state))
/* The first number of a row's id has its breakdown, and above that its mask of ops. */
#define ROW_OPS_UNIT UINT64_C(256)
#define IDLE_DISKS(known) TAG(MERGE_HIST, known)
#define CPU_TICKS(time) TAG(MERGE_HIST, time)

static const unsigned int series_tags[NR_SERIES_KINDS] = {
	[SERIES_SUM] = TAG(MERGE_SUM, 1),
	[SERIES_MEAN] = TAG(MERGE_MEAN, 0),
	[SERIES_MAX] = TAG(MERGE_MAX, 0),
};

static void add_value(struct section *section, uint64_t tag, uint64_t value)
{
	section_add(section, &(struct field){ tag, value });
}

static void add_hist(struct section *section, uint64_t tag, const struct hist *hist)
{
	section_add(section, &(struct field){ tag, .hist = *hist });
}

static uint64_t take_value(struct section *section, uint64_t tag)
{
	return section_take(section, tag).value;
}

/* Returns false if the histogram has a bucket beyond @nr_buckets. */
static bool take_hist(struct section *section, uint64_t tag, struct hist *hist, size_t nr_buckets)
{
	*hist = section_take(section, tag).hist;
	return !hist->nr_buckets || hist->buckets[hist->nr_buckets - 1].index < nr_buckets;
}

/* If nothing waited, the full time is the total time, and every I/O is in bucket 0 of admit. */
static struct hist without_waits(const struct hist *total, enum iolat_phase phase,
				 struct iolat_bucket *zero)
{
	*zero = (struct iolat_bucket){ 0, total->count };
	return phase == IOLAT_PHASE_FULL ? *total :
					   (struct hist){ zero, !!total->count, total->count };
}

/* A section has two runs of counters. The second is there only if the waits are known. */
static bool is_in_run(const struct counter *counter, const struct section *section, bool of_waits)
{
	return (counter->row_attribute || section->id.type != SECTION_ROW) &&
	       of_waits == (counter->merge == MERGE_SUM && counter->figures & WAIT_FIGURES);
}

static void add_counters(struct section *section, const struct op_stats *stats, bool of_waits)
{
	for_each_counter(counter) {
		const struct hist *hist = &stats->time[counter->phase];
		uint64_t value = counter_get(counter, stats);

		/* A maximum is the end of the highest bucket, unless that is the last, open one. */
		if (value && is_in_run(counter, section, of_waits) &&
		    (counter->merge != MERGE_MAX ||
		     hist_upper_bound(hist, value) > hist_upper_bound(hist, 0)))
			add_value(section, TAG(counter->merge, counter->tag), value);
	}
}

static void take_counters(struct section *section, struct op_stats *stats, bool of_waits)
{
	for_each_counter(counter)
		if (is_in_run(counter, section, of_waits))
			*counter_in(counter, stats) =
				take_value(section, TAG(counter->merge, counter->tag));
}

/* Only differences are stored, so I/O that did not wait costs nothing. They merge as sums do. */
static void add_waits(struct section *section, const struct op_stats *stats)
{
	const struct hist *time = stats->time;

	add_counters(section, stats, true);
	for_each_phase(phase, WAIT_PHASES) {
		struct iolat_bucket zero;
		struct hist base = without_waits(&time[IOLAT_PHASE_TOTAL], phase, &zero);
		struct hist gained = hist_excess(&time[phase], &base);
		struct hist lost = hist_excess(&base, &time[phase]);

		add_hist(section, IO_GAINED(phase), &gained);
		add_hist(section, IO_LOST(phase), &lost);
		hist_free(&gained);
		hist_free(&lost);
	}
}

/* The total time must have been taken. Returns false if the differences do not fit it. */
static bool take_waits(struct section *section, struct op_stats *stats, size_t nr_buckets)
{
	struct hist *time = stats->time;
	bool valid = true;

	take_counters(section, stats, true);
	for_each_phase(phase, WAIT_PHASES) {
		struct iolat_bucket zero;
		struct hist base = without_waits(&time[IOLAT_PHASE_TOTAL], phase, &zero);
		struct hist lost;
		uint64_t count;

		valid &= take_hist(section, IO_GAINED(phase), &time[phase], nr_buckets);
		valid &= take_hist(section, IO_LOST(phase), &lost, nr_buckets);
		hist_add(&time[phase], &base);
		count = time[phase].count;
		if (lost.count || lost.sum_ns)
			hist_subtract(&time[phase], &lost);
		valid &= count - time[phase].count == lost.count;
		hist_free(&lost);
	}
	return valid;
}

static void add_disk(struct sections *sections, const struct sample *sample)
{
	struct section *section = sections_get(sections, &(struct section_id){ SECTION_DISK });
	const struct inflight *inflight = &sample->inflight;

	add_value(section, DISK_BUSY_NS, sample->busy_ns);
	add_value(section, DISK_INFLIGHT, inflight->count);
	add_value(section, DISK_OLDEST_NS, inflight->oldest_ns);
	add_value(section, DISK_STUCK, inflight->stuck);
	add_value(section, DISK_INFLIGHT_UNKNOWN, !inflight->known || inflight->has_gaps);
	add_value(section, DISK_STALE, inflight->stale);
	add_value(section, DISK_OFF, sample->off);
	add_value(section, DISK_RESTARTED, sample->restarted);
	if (sample->state.kind)
		add_value(section, DISK_STATE_NS(sample->state.kind), sample->state.ns + 1);
}

static void take_disk(struct section *section, struct sample *sample)
{
	struct inflight *inflight = &sample->inflight;

	sample->busy_ns = take_value(section, DISK_BUSY_NS);
	inflight->count = take_value(section, DISK_INFLIGHT);
	inflight->oldest_ns = take_value(section, DISK_OLDEST_NS);
	inflight->stuck = take_value(section, DISK_STUCK);
	inflight->has_gaps = take_value(section, DISK_INFLIGHT_UNKNOWN);
	/* As in sample_add(), I/O that was seen stuck is a fact despite any gaps. */
	inflight->known = !inflight->has_gaps || inflight->stuck;
	inflight->stale = take_value(section, DISK_STALE);
	sample->off = take_value(section, DISK_OFF);
	sample->restarted = take_value(section, DISK_RESTARTED);
	for (int kind = IOLAT_STATE_RUNNING + 1; kind < NR_ALL_STATES; kind++) {
		uint64_t value = take_value(section, DISK_STATE_NS(kind));

		if (value)
			state_keep_worst(&sample->state, (struct state){ kind, value - 1 });
	}
}

static bool has_waits(const struct sample *sample, enum iolat_op op)
{
	return sample->figures & HAS_WAITS && BIT(op) & BLOCK_OPS;
}

/* An op that did nothing gets no section. */
static void add_op(struct sections *sections, const struct sample *sample, enum iolat_op op)
{
	const struct op_stats *stats = &sample->op[op];
	struct section section = { { SECTION_OP, { op } } };

	add_counters(&section, stats, false);
	add_hist(&section, OP_SIZES, &stats->size);
	for_each_phase(phase, ~WAIT_PHASES)
		add_hist(&section, OP_TIMES(phase), &stats->time[phase]);
	if (has_waits(sample, op))
		add_waits(&section, stats);
	if (section.nr_fields)
		*sections_get(sections, &section.id) = section;
}

static bool take_op(struct section *section, struct sample *sample, enum iolat_op op)
{
	struct op_stats *stats = &sample->op[op];
	struct hist *time = stats->time;
	bool valid = take_hist(section, OP_SIZES, &stats->size, IOLAT_SIZE_BUCKETS);

	for_each_phase(phase, ~WAIT_PHASES)
		valid &= take_hist(section, OP_TIMES(phase), &time[phase], IOLAT_TIME_BUCKETS);
	if (!valid || (has_waits(sample, op) && !take_waits(section, stats, IOLAT_TIME_BUCKETS)))
		return false;
	take_counters(section, stats, false);
	op_bound_maxima(stats);
	return true;
}

/*
 * Rows merge by title, since a cgroup that is created again gets a new key. A title that only
 * spells the key, as an offset's does, is left out, and the key identifies the row. It takes both
 * to identify a process.
 */
static void add_row(struct sections *sections, const struct breakdown_row *row,
		    unsigned int figures)
{
	bool named = row->by == IOLAT_BY_PROCESS ||
		     strcmp(row->title, format_integer(row->key).text) != 0;
	bool keyed = !named || breakdown_table[row->by].by_submitter;
	struct section_id id = { SECTION_ROW,
				 { row->by + ROW_OPS_UNIT * row->ops, row->sectors,
				   keyed ? row->key : 0 },
				 named ? row->title : NULL };
	struct section *section = sections_get(sections, &id);

	add_counters(section, &row->stats, false);
	add_value(section, ROW_KIND, row->kind);
	add_value(section, ROW_KEY, keyed ? 0 : row->key);
	add_value(section, ROW_PID, row->pid);
	add_value(section, ROW_UID, row->uid);
	add_hist(section, ROW_TIMES, &row->stats.time[IOLAT_PHASE_TOTAL]);
	if (figures & HAS_WAITS)
		add_waits(section, &row->stats);
}

static bool take_row(struct section *section, struct breakdown_row *row, unsigned int figures)
{
	uint64_t kind = take_value(section, ROW_KIND);

	row->by = section->id.numbers[0] % ROW_OPS_UNIT;
	row->ops = section->id.numbers[0] / ROW_OPS_UNIT;
	row->pid = take_value(section, ROW_PID);
	row->uid = take_value(section, ROW_UID);
	row->sectors = section->id.numbers[1];
	row->key = take_value(section, ROW_KEY) ?: section->id.numbers[2];
	/* The key of a process is no title, and its name can be empty. */
	if (section->id.name || row->by == IOLAT_BY_PROCESS)
		row->title = xstrdup(section->id.name ?: "");
	else
		row->title = xstrdup(format_integer(row->key).text);
	row->kind = kind;
	take_counters(section, &row->stats, false);
	return take_hist(section, ROW_TIMES, &row->stats.time[IOLAT_PHASE_TOTAL],
			 IOLAT_LOG2_BUCKETS) &&
	       kind <= ROW_GONE &&
	       (!(figures & HAS_WAITS) || take_waits(section, &row->stats, IOLAT_LOG2_BUCKETS));
}

struct sections sample_to_sections(const struct sample *sample)
{
	struct sections sections = {};

	add_disk(&sections, sample);
	for_each_op(op, ALL_OPS)
		add_op(&sections, sample, op);
	for (size_t i = 0; i < sample->rows.count; i++)
		add_row(&sections, &sample->rows.rows[i], sample->figures);
	return sections;
}

bool sections_are_blank(const struct sections *sections)
{
	const struct section *disk = sections->list;

	return sections->count == 1 &&
	       (!disk->nr_fields ||
		(disk->nr_fields == 1 && disk->fields->tag == DISK_INFLIGHT_UNKNOWN));
}

/* Is the section of @type, with a first number below @limit, and nothing unexpected in its id? */
static bool is_plain(const struct section *section, uint64_t type, uint64_t limit)
{
	const struct section_id *id = &section->id;

	return id->type == type && id->numbers[0] < limit && !id->numbers[1] && !id->numbers[2] &&
	       (type == SECTION_SERIES) == (id->name != NULL);
}

bool sample_from_sections(struct sections *sections, struct sample *sample)
{
	bool valid = true;

	for (size_t i = 0; i < sections->count; i++) {
		struct section *section = &sections->list[i];
		uint64_t number = section->id.numbers[0];

		if (is_plain(section, SECTION_DISK, 1))
			take_disk(section, sample);
		else if (is_plain(section, SECTION_OP, IOLAT_NR_ALL_OPS))
			valid &= take_op(section, sample, number);
		else if (section->id.type == SECTION_ROW && number % ROW_OPS_UNIT < IOLAT_NR_BY)
			valid &= take_row(section, APPEND(sample->rows.rows, sample->rows.count),
					  sample->figures);
	}
	return valid;
}

struct sections host_to_sections(const struct host_sample *host)
{
	struct sections sections = {};

	for (size_t i = 0; i < host->series.count; i++) {
		const struct series *series = &host->series.list[i];
		struct section_id id = { SECTION_SERIES, { series->kind }, series->name };
		struct section *section = sections_get(&sections, &id);

		add_value(section, SERIES_SPAN_NS, series->span_ns);
		section_add(section,
			    &(struct field){ series_tags[series->kind], series->value,
					     series->kind == SERIES_MEAN ? series->span_ns : 0 });
	}
	for (int known = 0; known < 2; known++)
		if (host->idle[known].count)
			add_hist(sections_get(&sections, &(struct section_id){ SECTION_IDLE }),
				 IDLE_DISKS(known), &host->idle[known]);
	if (host->fsync_ns)
		add_value(sections_get(&sections, &(struct section_id){ SECTION_HOST }),
			  HOST_FSYNC_NS, host->fsync_ns);
	for (size_t time = 0; cpus_count(&host->cpus) && time < NR_CPU_TIMES; time++)
		add_hist(sections_get(&sections, &(struct section_id){ SECTION_CPUS }),
			 CPU_TICKS(time), &host->cpus.ticks[time]);
	return sections;
}

static void take_series(struct section *section, struct series_set *set)
{
	struct series series = { section->id.name, section->id.numbers[0] };

	series.value = take_value(section, series_tags[series.kind]);
	series.span_ns = take_value(section, SERIES_SPAN_NS);
	series_add(set, &series);
}

void host_from_sections(struct sections *sections, struct host_sample *host)
{
	for (size_t i = 0; i < sections->count; i++) {
		struct section *section = &sections->list[i];
		struct stored_who stored;

		if (who_from_section(section, &stored.who, &stored.device))
			*APPEND(host->who, host->nr_who) = stored;
		host->covered |= cover_from_section(section, &host->cover);
		for (size_t time = 0; time < NR_CPU_TIMES && is_plain(section, SECTION_CPUS, 1);
		     time++)
			host->cpus.ticks[time] = section_take(section, CPU_TICKS(time)).hist;
		if (is_plain(section, SECTION_SERIES, NR_SERIES_KINDS))
			take_series(section, &host->series);
		if (is_plain(section, SECTION_HOST, 1))
			host->fsync_ns = take_value(section, HOST_FSYNC_NS);
		for (int known = 0; known < 2 && is_plain(section, SECTION_IDLE, 1); known++)
			host->idle[known] = section_take(section, IDLE_DISKS(known)).hist;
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
	series_free(&host->series);
	hist_free(&host->idle[false]);
	hist_free(&host->idle[true]);
	cpus_free(&host->cpus);
	for (size_t i = 0; i < host->nr_who; i++)
		who_free(&host->who[i].who);
	free(host->who);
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
