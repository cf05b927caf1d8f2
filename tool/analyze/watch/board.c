// SPDX-License-Identifier: GPL-2.0
#include "analysis/waits.h"
#include "watch/board.h"

/* A disk changes its place only when its mean has changed by this factor. */
#define REAL_CHANGE 1.5F
/* A disk keeps the place of its trouble for this many intervals, so that it can be read. */
#define RANK_INTERVALS 5
/* The mean of fewer I/Os than this is not held against the disk's history. */
#define MIN_IOS 5
/* A mean stands out against an earlier one if it passes both of these. */
#define SLOWED_RATIO 3
#define SLOWED_MARGIN_NS (100 * NSEC_PER_USEC)

const struct gauge_info gauge_table[NR_ORDERS] = {
	[GAUGE_IOPS] = { "iops", { STAT_IOPS } },
	[GAUGE_BANDWIDTH] = { "bw", { STAT_BANDWIDTH } },
	[GAUGE_UTILIZATION] = { "util", { STAT_UTILIZATION } },
	[GAUGE_P50] = { "p50", { STAT_PERCENTILE, .percentile = 50 * PERCENT } },
	[GAUGE_P99] = { "p99", { STAT_PERCENTILE, .percentile = 99 * PERCENT } },
	[GAUGE_MAX] = { "max", { STAT_MAX } },
	[GAUGE_WAIT] = { "wait", { STAT_MEAN, IOLAT_PHASE_ADMIT } },
	[GAUGE_STUCK] = { "stuck", { STAT_STUCK } },
	[ORDER_WORST] = { "worst" },
	[ORDER_NAME] = { "name" },
};

struct value board_gauge(const struct board *board, const struct sample *sample, enum gauge gauge,
			 const struct lens *lens)
{
	struct statistic statistic = gauge_table[gauge].statistic;

	statistic.phase = statistic.phase ?: lens->phase;
	if ((gauge == GAUGE_UTILIZATION && board->disks.interval->kind == INTERVAL_CUMULATIVE) ||
	    (statistic.kind < NR_OP_STATISTICS && sample->off && sample_is_idle(sample, lens->ops)))
		return NUMERAL(NULL);
	return statistic_value(statistic, sample, lens->ops);
}

uint64_t board_peer_factor(const struct entry *entry, unsigned int ops)
{
	uint64_t factor = 0;

	for_each_op(op, ops)
		factor = MAX(factor, entry->slower_than_peers[op]);
	return factor;
}

/* The total time gives way to the full time, so that a disk with long waits does not look well. */
static struct statistic felt(enum statistic_kind kind, const struct sample *sample,
			     const struct lens *lens)
{
	bool has_full = sample_phases(sample, __builtin_ctz(lens->ops)) & BIT(IOLAT_PHASE_FULL);

	return (struct statistic){ kind, lens->phase	  ?:
						 has_full ? IOLAT_PHASE_FULL :
							    IOLAT_PHASE_TOTAL };
}

static bool stands_out(double mean_ns, double usual_ns)
{
	return mean_ns >= SLOWED_RATIO * usual_ns && mean_ns >= usual_ns + SLOWED_MARGIN_NS;
}

/* Does the latest mean stand out against most of the earlier ones? */
static bool has_slowed(const struct track *track)
{
	int votes = 0;

	for (size_t i = 1; i < HISTORY; i++)
		if (track->mean_ns[i] > 0 && isfinite(track->mean_ns[i]))
			votes += stands_out(track->mean_ns[0], track->mean_ns[i]) ? 1 : -1;
	return votes > 0;
}

/* An incident outlasts the history of a disk, in which its slowness soon becomes the norm. */
static bool is_in_incident(const struct disk *disk, const struct interval *interval,
			   const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->list[i];

		if (finding->times <= 1 && disk_list_has(&finding->touched, disk) &&
		    findings_cover(findings, finding, interval))
			return true;
	}
	return false;
}

static enum trouble trouble_of(const struct entry *entry, const struct track *track,
			       const struct lens *lens, bool cumulative)
{
	const struct sample *sample = entry->sample;

	if (sample->state.kind)
		return TROUBLE_STOPPED;
	if (sample->inflight.stuck)
		return TROUBLE_STUCK;
	/* What was counted before watch began may have happened months ago. */
	if (cumulative || sample_is_idle(sample, lens->ops))
		return TROUBLE_NONE;
	if (statistic_of((struct statistic){ STAT_ERRORS }, sample, lens->ops) > 0)
		return TROUBLE_ERRORS;
	if (board_peer_factor(entry, lens->ops) ||
	    (has_slowed(track) &&
	     statistic_of((struct statistic){ STAT_COUNT }, sample, lens->ops) >= MIN_IOS))
		return TROUBLE_SLOW;
	if (statistic_of(felt(STAT_OUTLIERS, sample, lens), sample, lens->ops) > 0)
		return TROUBLE_OUTLIERS;
	return ops_that_waited(sample, lens->ops & BLOCK_OPS) ? TROUBLE_WAITS : TROUBLE_NONE;
}

static void follow(struct track *track, const struct entry *entry, const struct lens *lens,
		   const struct interval *interval, const struct findings *findings)
{
	const struct sample *sample = entry->sample;
	float mean_ns = (float)statistic_of(felt(STAT_MEAN, sample, lens), sample, lens->ops);

	track->mean_ns[0] = isnan(mean_ns) ? 0 : fmaxf(mean_ns, 1);
	/* A disk that is idle for a moment keeps its place. */
	if (mean_ns > track->steady_ns * REAL_CHANGE || mean_ns < track->steady_ns / REAL_CHANGE)
		track->steady_ns = track->mean_ns[0];
	else if (isnan(mean_ns) && !track->mean_ns[1] && !track->mean_ns[2])
		track->steady_ns = 0;

	track->trouble = trouble_of(entry, track, lens, interval->kind == INTERVAL_CUMULATIVE);
	if (!track->trouble && !isnan(mean_ns) && is_in_incident(entry->disk, interval, findings))
		track->trouble = TROUBLE_SLOW;
	if (track->trouble >= TROUBLE_STUCK)
		track->mean_ns[0] = INFINITY;
	if (track->trouble >= track->rank || !--track->rank_left) {
		track->rank = track->trouble;
		track->rank_left = RANK_INTERVALS;
	}
}

void board_add(struct board *board, const struct interval *interval, const struct player *player,
	       const struct lens *lens)
{
	while (board->nr_tracks < player->source->catalog->count)
		APPEND(board->tracks, board->nr_tracks)->trouble = TROUBLE_NONE;
	for (size_t i = 0; i < board->nr_tracks; i++) {
		float *means = board->tracks[i].mean_ns;

		memmove(means + 1, means, (HISTORY - 1) * sizeof(*means));
		means[0] = 0;
	}

	board->count = 0;
	selection_free(&board->disks);
	board->disks = selection_of(interval, player->source);
	stack_find_slow_peers(&board->disks);
	for_each_entry(entry, &board->disks)
		follow(&board->tracks[entry->disk->index], entry, lens, interval,
		       &player->findings);
}

static int compare_lines(const void *left, const void *right, void *data)
{
	const struct board_line *a = left, *b = right;
	const struct lens *lens = data;
	int order = lens->order == ORDER_WORST ? COMPARE(b->track->rank, a->track->rank) : 0;

	return order			       ?:
		       COMPARE(b->key, a->key) ?:
		       strverscmp(a->entry->disk->label, b->entry->disk->label);
}

/* As with --sort, the maximum stands in for a percentile that has too few samples. */
static double key_of(const struct board *board, const struct board_line *line,
		     const struct lens *lens)
{
	double key;

	if (lens->order >= NR_GAUGES)
		return lens->order == ORDER_WORST ? line->track->steady_ns : 0;
	key = value_number(board_gauge(board, line->entry->sample, lens->order, lens));
	if (isnan(key) && (lens->order == GAUGE_P50 || lens->order == GAUGE_P99))
		key = value_number(board_gauge(board, line->entry->sample, GAUGE_MAX, lens));
	return isnan(key) ? -1 : key;
}

void board_arrange(struct board *board, const struct lens *lens)
{
	free(board->lines);
	board->lines = must(calloc(board->disks.count ?: 1, sizeof(*board->lines)));
	board->count = 0;
	for_each_entry(entry, &board->disks) {
		struct board_line line = { entry, &board->tracks[entry->disk->index] };

		if (!entry->selected || !(strcasestr(entry->disk->label, lens->filter) ||
					  strcasestr(entry->disk->name, lens->filter)))
			continue;
		line.key = key_of(board, &line, lens);
		board->lines[board->count++] = line;
	}
	qsort_r(board->lines, board->count, sizeof(*board->lines), compare_lines, (void *)lens);
}

void board_clear(struct board *board)
{
	selection_free(&board->disks);
	free(board->tracks);
	free(board->lines);
	*board = (struct board){};
}
