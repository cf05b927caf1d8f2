// SPDX-License-Identifier: GPL-2.0
/* What each device has lately been like, and their order. docs/watch.md has the rules. */
#include "watch/watch.h"

/* A disk changes its place only when its mean has changed by this factor. */
#define REAL_CHANGE 1.5F
/* A disk keeps the place of its trouble for this many intervals, so that it can be read. */
#define RANK_INTERVALS 5
/* The mean of fewer I/Os than this is not held against the disk's history. */
#define MIN_IOS 5
/* A mean stands out against an earlier one if it passes both of these. */
#define SLOWED_RATIO 3
#define SLOWED_MARGIN_NS (100 * NSEC_PER_USEC)

const struct gauge gauge_table[NR_ORDERS] = {
	{ "iops", { STAT_IOPS } },
	{ "bw", { STAT_BANDWIDTH } },
	{ "util", { STAT_UTILIZATION } },
	{ "p50", { STAT_PERCENTILE, .percentile = 50 * PERCENT } },
	{ "p99", { STAT_PERCENTILE, .percentile = 99 * PERCENT } },
	{ "max", { STAT_MAX } },
	{ "wait", { STAT_MEAN, IOLAT_PHASE_ADMIT } },
	{ "stuck", { STAT_STUCK } },
	[ORDER_WORST] = { "worst" },
	[ORDER_NAME] = { "name" },
};

struct value board_gauge(const struct watch *watch, const struct sample *sample,
			 struct statistic statistic)
{
	statistic.phase = statistic.phase ?: watch->phase;
	if ((statistic.kind == STAT_UTILIZATION && watch->frame.kind == INTERVAL_CUMULATIVE) ||
	    (statistic.kind < NR_OP_STATISTICS && sample->off &&
	     sample_is_idle(sample, watch->ops)))
		return NUMERAL(NULL);
	return statistic_value(statistic, sample, watch->ops);
}

/* The total time gives way to the full time, so that a disk with long waits does not look well. */
static double felt(const struct watch *watch, const struct sample *sample, enum statistic_kind kind)
{
	struct statistic statistic = { kind, watch->phase };

	if (!watch->phase &&
	    sample_phases(sample, __builtin_ctz(watch->ops)) & BIT(IOLAT_PHASE_FULL))
		statistic.phase = IOLAT_PHASE_FULL;
	return statistic_of(statistic, sample, watch->ops);
}

/* Does the latest mean stand out against most of the earlier ones? */
static bool has_slowed(const float *mean_ns)
{
	double usual_ns = MIN((double)*mean_ns / SLOWED_RATIO, (double)*mean_ns - SLOWED_MARGIN_NS);
	int votes = 0;

	for (size_t i = 1; i < HISTORY; i++)
		if (mean_ns[i] > 0 && isfinite(mean_ns[i]))
			votes += mean_ns[i] <= usual_ns ? 1 : -1;
	return votes > 0;
}

/* An incident outlasts the history of a disk, in which its slowness soon becomes the norm. */
static bool is_in_incident(const struct watch *watch, const struct disk *disk)
{
	for_each_item(finding, watch->findings.list, watch->findings.count)
		if (finding->times <= 1 && disk_list_has(&finding->touched, disk) &&
		    findings_cover(&watch->findings, finding, watch->disks.interval))
			return true;
	return false;
}

static enum trouble trouble_of(const struct watch *watch, const struct track *track)
{
	const struct sample *sample = track->entry->sample;

	if (sample->state.kind)
		return TROUBLE_STOPPED;
	if (sample->inflight.stuck)
		return TROUBLE_STUCK;
	/* What was counted before watch began may have happened months ago. */
	if (watch->disks.interval->kind == INTERVAL_CUMULATIVE ||
	    sample_is_idle(sample, watch->ops))
		return TROUBLE_NONE;
	if (statistic_of((struct statistic){ STAT_ERRORS }, sample, watch->ops) > 0)
		return TROUBLE_ERRORS;
	if (track->peer_factor ||
	    (has_slowed(track->mean_ns) &&
	     statistic_of((struct statistic){ STAT_COUNT }, sample, watch->ops) >= MIN_IOS))
		return TROUBLE_SLOW;
	if (felt(watch, sample, STAT_OUTLIERS) > 0)
		return TROUBLE_OUTLIERS;
	return ops_that_waited(sample, watch->ops & BLOCK_OPS) ? TROUBLE_WAITS : TROUBLE_NONE;
}

static void follow(const struct watch *watch, const struct entry *entry)
{
	struct track *track = &watch->tracks[entry->disk->index];
	float mean_ns = (float)felt(watch, entry->sample, STAT_MEAN);

	track->entry = entry;
	track->peer_factor = 0;
	for_each_op(op, watch->ops)
		track->peer_factor = MAX(track->peer_factor, entry->slower_than_peers[op]);

	track->mean_ns[0] = isnan(mean_ns) ? 0 : fmaxf(mean_ns, 1);
	/* A disk that is idle for a moment keeps its place. */
	if (mean_ns > track->steady_ns * REAL_CHANGE || mean_ns < track->steady_ns / REAL_CHANGE)
		track->steady_ns = track->mean_ns[0];
	else if (isnan(mean_ns) && !track->mean_ns[1] && !track->mean_ns[2])
		track->steady_ns = 0;

	track->trouble = trouble_of(watch, track);
	if (!track->trouble && !isnan(mean_ns) && is_in_incident(watch, entry->disk))
		track->trouble = TROUBLE_SLOW;
	if (track->trouble >= TROUBLE_STUCK)
		track->mean_ns[0] = INFINITY;
	if (track->trouble >= track->rank || !--track->rank_left) {
		track->rank = track->trouble;
		track->rank_left = RANK_INTERVALS;
	}
}

void board_add(const struct interval *interval, void *data)
{
	struct watch *watch = data;

	while (watch->nr_tracks < watch->source->catalog->count)
		APPEND(watch->tracks, watch->nr_tracks)->trouble = TROUBLE_NONE;
	for_each_item(track, watch->tracks, watch->nr_tracks) {
		memmove(track->mean_ns + 1, track->mean_ns, (HISTORY - 1) * sizeof(float));
		track->mean_ns[0] = 0;
	}

	selection_free(&watch->disks);
	watch->disks = selection_of(interval, watch->source);
	stack_find_slow_peers(&watch->disks);
	for_each_entry(entry, &watch->disks)
		follow(watch, entry);
}

void board_reread(struct watch *watch)
{
	watch->nr_tracks = 0;
	player_history(watch, HISTORY - 1, board_add, watch);
}

static int compare_lines(const void *left, const void *right, void *watch)
{
	const struct track *a = *(struct track *const *)left, *b = *(struct track *const *)right;

	if (((struct watch *)watch)->order == ORDER_WORST && a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	return COMPARE(b->key, a->key) ?: strverscmp(a->entry->disk->label, b->entry->disk->label);
}

static double key_of(const struct watch *watch, const struct track *track)
{
	struct statistic statistic = gauge_table[watch->order].statistic;

	if (watch->order >= NR_GAUGES)
		return watch->order == ORDER_WORST ? track->steady_ns : 0;
	statistic.phase = statistic.phase ?: watch->phase;
	return sort_value(statistic, track->entry->sample, watch->ops);
}

void board_arrange(struct watch *watch)
{
	watch->nr_lines = 0;
	for_each_entry(entry, &watch->disks) {
		struct track *track = &watch->tracks[entry->disk->index];

		if (!entry->selected || !(strcasestr(entry->disk->label, watch->filter) ||
					  strcasestr(entry->disk->name, watch->filter)))
			continue;
		track->key = key_of(watch, track);
		*APPEND(watch->lines, watch->nr_lines) = track;
	}
	if (watch->nr_lines)
		qsort_r(watch->lines, watch->nr_lines, sizeof(*watch->lines), compare_lines, watch);

	watch->cursor = 0;
	for (int i = (int)watch->nr_lines; watch->chosen && i--;)
		if (!strcmp(watch->lines[i]->entry->disk->name, watch->chosen->name))
			watch->cursor = i;
	if (watch->pane != PANE_LIST && watch->chosen)
		watch->entry = selection_find(&watch->disks, watch->chosen->name);
	else
		watch->entry = watch->nr_lines ? watch->lines[watch->cursor]->entry : NULL;
}
