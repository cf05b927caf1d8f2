// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/inquiry.h"
#include "model/merge.h"

/* By default the kernel writes a page back within this time of its being dirtied. */
#define WRITEBACK_NS (35 * NSEC_PER_SEC)

/* Format 1 has no counts of the kernel's, but it has the rows by cgroup if those were on. */
static void add_rows_as_who(struct interval *interval, const struct sample *sample)
{
	for_each_item(row, sample->rows.rows, sample->rows.count) {
		struct who who = { WHO_CGROUP_DISK, host_prefix(sample->disk), sample->disk,
				   row->kind == ROW_KEYED ? row->title : NULL,
				   .known = WHO_STAT_FIGURES };
		bool reads = op_completions(&sample->op[IOLAT_OP_READ]) >=
			     op_completions(&sample->op[IOLAT_OP_WRITE]);

		who.value[reads ? WHO_READS : WHO_WRITES] =
			row->stats.time[IOLAT_PHASE_TOTAL].count;
		who.value[reads ? WHO_READ_BYTES : WHO_WRITE_BYTES] = row->stats.bytes;
		if (row->by == IOLAT_BY_CGROUP)
			who_add(&interval->who, &who);
	}
}

struct reading {
	const struct disk_list *stack;
	struct interval *sum;
};

/* Other disks serve only as peers, which need no buckets. That keeps a large host's windows small. */
static void add_interval(const struct interval *interval, void *data)
{
	__autofree struct sample *samples =
		must(calloc(interval->nr_samples + 1, sizeof(*samples)));
	const struct reading *reading = data;
	struct interval slim = *interval;

	for (size_t i = 0; i < interval->nr_samples; i++) {
		samples[i] = interval->samples[i];
		for_each_op(op, disk_list_has(reading->stack, samples[i].disk) ? 0 : ALL_OPS)
			for_each_phase(phase, ~0U)
				samples[i].op[op].time[phase].nr_buckets = 0;
	}
	slim.samples = samples;
	interval_add(reading->sum, &slim);
}

static void read_times(const struct inquiry *inquiry, uint64_t from_ns, uint64_t to_ns,
		       struct interval *sum)
{
	const struct timeline *timeline = inquiry->timeline;
	struct reading reading = { inquiry->episode->stack, sum };
	const char *host = host_prefix(timeline->host);

	timeline->source->ops->revisit(
		timeline->source,
		&(struct visit){ from_ns, to_ns, .who = true, .host = timeline->host,
				 .on_interval = add_interval, .data = &reading });
	if (who_span_ns(&sum->who, WHO_CGROUP_DISK, host) || sum->who.count)
		return;
	for (size_t i = 0; i < sum->nr_samples; i++)
		add_rows_as_who(sum, &sum->samples[i]);
	if (sum->who.count)
		who_add_cover(&sum->who, &(struct who_cover){ host, { sum->span_ns } });
}

static uint64_t nearest_second(uint64_t ns)
{
	return (ns + NSEC_PER_SEC / 2) / NSEC_PER_SEC * NSEC_PER_SEC;
}

/* What a workload's usual I/O would have lost. Nobody waits for most writes, so they count less. */
static double loss_of(const struct inquiry *inquiry, const struct effect *effect)
{
	const struct excess *excess = &effect->excess;
	struct work usual = work_in(inquiry, BASELINE, effect->disk, BIT(effect->op));
	double loss = fmax(usual.count, 1) * fmax(excess->mean_ns, 1) *
		      (1 - 1 / fmax(excess->mean_ratio, DRIFT));

	return effect->op == IOLAT_OP_READ || effect->op == IOLAT_OP_FSYNC ? loss : loss / 4;
}

bool is_topmost(const struct inquiry *inquiry, const struct effect *effect)
{
	for_each_effect(other, inquiry->episode)
		if (is_beneath(inquiry->topology, effect->disk, other->disk))
			return false;
	return true;
}

static const struct effect *find_felt(const struct inquiry *inquiry)
{
	const struct effect *felt = NULL;

	for_each_effect(effect, inquiry->episode)
		if (is_topmost(inquiry, effect) &&
		    (!felt || loss_of(inquiry, effect) > loss_of(inquiry, felt)))
			felt = effect;
	return felt ?: inquiry->episode->effects;
}

/* A histogram has the longest time only to within a bucket, and does not say when it was. */
static void find_slowest(struct io_list *list, void *data)
{
	struct inquiry *inquiry = data;
	const struct effect *felt = inquiry->felt;
	double most_ns = work_in(inquiry, DURING, felt->disk, BIT(felt->op)).worst_ns;

	for_each_item(io, list->ios, list->count) {
		uint64_t ns = io_full_ns(io) == IO_UNKNOWN ? io->total_ns : io_full_ns(io);

		if (!strcmp(io->disk, felt->disk->name) && io->op == felt->op &&
		    ns <= io->time_ns && (double)ns > fmax(0.9 * most_ns, inquiry->slowest_ns) &&
		    (double)ns <= most_ns) {
			inquiry->slowest_ns = (double)ns;
			inquiry->finding->worst_at_ns = io->time_ns - ns;
		}
	}
}

static void read_windows(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	uint64_t from_ns = episode->window[DURING].first->start_ns;
	uint64_t to_ns = episode->window[DURING].end[-1].end_ns;
	double written = 0;

	/* The figures must be those that a command gets with --from and --to in whole seconds. */
	if (inquiry->timeline->source->query.nr_files) {
		from_ns = nearest_second(from_ns);
		to_ns = MAX(nearest_second(to_ns), from_ns + NSEC_PER_SEC);
	}
	inquiry->finding->figures_start_ns = from_ns;
	inquiry->finding->figures_end_ns = to_ns;
	read_times(inquiry, from_ns, to_ns, &inquiry->in[DURING]);
	for_each_window(window) {
		struct stretch stretch = episode->window[window];

		if (window != DURING && stretch.end)
			read_times(inquiry, stretch.first->start_ns, stretch.end[-1].end_ns,
				   &inquiry->in[window]);
	}
	for_each_disk(disk, episode->stack)
		written += work_in(inquiry, DURING, disk, BIT(IOLAT_OP_WRITE)).count;
	if ((written || !episode->nr_effects) &&
	    seconds_of(&inquiry->in[DURING], WHO_PROCESS, inquiry->timeline->host))
		read_times(inquiry, from_ns - MIN(from_ns, WRITEBACK_NS), to_ns,
			   &inquiry->dirtying);
}

/* Say where an episode of the block layer showed, and when. */
static void locate(struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	const struct column *worst = episode->worst_column;
	struct source *source = inquiry->timeline->source;
	struct finding *finding = inquiry->finding;

	inquiry->felt = find_felt(inquiry);
	finding->disk = inquiry->felt->disk;
	finding->op = inquiry->felt->op;
	disk_list_add(&finding->touched, finding->disk);
	for_each_effect(effect, episode)
		disk_list_add(&finding->touched, effect->disk);
	if (episode->worst_ns >= NOTICEABLE_NS)
		source->ops->revisit(source,
				     &(struct visit){ worst->start_ns, worst->end_ns + NSEC_PER_SEC,
						      .on_ios = find_slowest, .data = inquiry });
	/* If one stall is all there was, its slowest I/O has the exact times. */
	if (inquiry->slowest_ns >= NOTICEABLE_NS &&
	    (double)(finding->end_ns - finding->start_ns) < inquiry->slowest_ns + 2 * HANG_NS) {
		finding->start_ns = finding->worst_at_ns;
		finding->end_ns = finding->start_ns + (uint64_t)inquiry->slowest_ns;
	}
	if (episode->symptom != SYMPTOM_UNLIKE)
		return;
	finding->start_ns = source->start_ns;
	finding->end_ns = source->end_ns;
	/* The layers above a member that was always slow have nothing to be compared with. */
	for_each_disk(disk, episode->stack)
		if (is_beneath(inquiry->topology, finding->disk, disk) &&
		    work_in(inquiry, DURING, disk, BIT(finding->op)).count)
			disk_list_add(&finding->touched, disk);
}

struct inquiry inquiry_read(const struct timeline *timeline, const struct episode *episode,
			    struct finding *finding)
{
	struct inquiry inquiry = { timeline, timeline->topology, episode, finding };

	*finding = (struct finding){
		.symptom = episode->symptom,
		.host = timeline->host,
		.worst_at_ns = episode->worst_column->start_ns,
		.all_along = episode->all_along,
		.harm = episode->harm,
		.times = 1,
	};
	inquiry.coarse = stretch_ns(only(episode->worst_column)) > BURST_NS;
	read_windows(&inquiry);
	finding->start_ns = inquiry.in[DURING].start_ns;
	finding->end_ns = inquiry.in[DURING].end_ns;
	finding->baseline_start_ns = inquiry.in[BASELINE].start_ns;
	finding->baseline_end_ns = inquiry.in[BASELINE].end_ns;
	if (episode->nr_effects)
		locate(&inquiry);
	return inquiry;
}

void inquiry_free(struct inquiry *inquiry)
{
	for_each_window(window)
		interval_free(&inquiry->in[window]);
	interval_free(&inquiry->dirtying);
}

double stuck_ns(const struct inquiry *inquiry, const struct disk *disk)
{
	struct point any = stretch_any(inquiry->episode->window[DURING], disk);
	double ns = waiting_ns(sample_in(&inquiry->in[DURING], disk));
	double worst_ns = work_in(inquiry, DURING, disk, BLOCK_OPS).worst_ns;

	return any.symptoms & BIT(SYMPTOM_SLOW) && ns > 2 * worst_ns ? ns : 0;
}

double longest_ns(const struct inquiry *inquiry, const struct disk *disk, unsigned int ops)
{
	const struct effect *felt = inquiry->felt;
	double ns = work_in(inquiry, DURING, disk, ops).worst_ns;

	if (felt && disk == felt->disk &&
	    ns == work_in(inquiry, DURING, disk, BIT(felt->op)).worst_ns)
		ns = inquiry->slowest_ns ?: ns;
	return fmax(ns, waiting_ns(sample_in(&inquiry->in[DURING], disk)));
}

double time_in(const struct inquiry *inquiry, enum window window, const struct disk *disk,
	       enum iolat_op op, enum statistic_kind kind)
{
	const struct sample *sample = sample_in(&inquiry->in[window], disk);
	const struct hist *hist = inquiry->finding->culprit.cause == CAUSE_LIMIT ?
					  hist_of(sample, op, IOLAT_PHASE_FULL) :
					  unlimited_hist(sample, op);
	struct statistic statistic = { kind, hist - sample->op[op].time, 99 * PERCENT };

	return window == DURING || hist->count >= MIN_IOS ?
		       statistic_of(statistic, sample, BIT(op)) :
		       NAN;
}
