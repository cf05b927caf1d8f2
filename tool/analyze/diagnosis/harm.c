// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/blame.h"

/* A workload that has less than this share of an op's I/O, and under 1 IOPS, hardly uses it. */
#define RESIDENT_SHARE 0.05

struct victim time_of(const struct inquiry *inquiry, const struct effect *effect)
{
	const struct disk *disk = effect->disk;
	double p99_ns = time_in(inquiry, DURING, disk, effect->op, STAT_PERCENTILE);
	double usual_p99_ns = time_in(inquiry, BASELINE, disk, effect->op, STAT_PERCENTILE);
	struct victim victim = { NULL, disk, effect->op, "mean" };
	enum symptom symptom = inquiry->episode->symptom;

	victim.ns = time_in(inquiry, DURING, disk, effect->op, STAT_MEAN);
	victim.baseline_ns = time_in(inquiry, BASELINE, disk, effect->op, STAT_MEAN);
	if (symptom == SYMPTOM_STOPPED ||
	    (symptom == SYMPTOM_SLOW && !inquiry->episode->all_along &&
	     (effect->excess.surprise < CERTAIN || inquiry->episode->marked_ns < LASTING_NS))) {
		victim.figure = "max";
		victim.ns = longest_ns(inquiry, disk, BIT(effect->op));
	} else if (!(victim.ns >= SLOW_RATIO * victim.baseline_ns) &&
		   p99_ns > DRIFT * usual_p99_ns) {
		victim.figure = "p99";
		victim.ns = p99_ns;
		victim.baseline_ns = usual_p99_ns;
	}
	return victim;
}

/* Did the op complete in most of the baseline's time? */
static bool is_regular(const struct inquiry *inquiry, const struct disk *disk, enum iolat_op op)
{
	return stretch_quantile(inquiry->episode->window[BASELINE], disk, BIT(op), GAUGE_IOPS,
				0.49) > 0;
}

/* Is fsync in regular use on the stack, and did nine calls in ten keep their speed everywhere? */
static bool commits_went_on(const struct inquiry *inquiry)
{
	bool any = false;

	for_each_disk(disk, inquiry->episode->stack) {
		struct spread now = spread_in(inquiry, DURING, disk, FSYNC_OP);
		struct spread usual = spread_in(inquiry, BASELINE, disk, FSYNC_OP);
		double expected =
			usual.count * window_ns(inquiry, DURING) / window_ns(inquiry, BASELINE);

		if (!is_regular(inquiry, disk, IOLAT_OP_FSYNC))
			continue;
		if (now.count < expected / DRIFT - 3 * sqrt(expected) ||
		    !(spread_quantile(&now, 0.9) < SLOW_RATIO * spread_quantile(&usual, 0.9)))
			return false;
		any = true;
	}
	return any;
}

/* A transaction both reads and commits, so a tail hurts it only if it is long beside the two. */
static bool is_short_tail(const struct inquiry *inquiry, const struct effect *effect)
{
	struct spread now = spread_in(inquiry, DURING, effect->disk, BIT(effect->op));
	double usual_ns = 0;

	for_each_op(op, BIT(IOLAT_OP_READ) | FSYNC_OP) {
		struct spread usual = spread_in(inquiry, BASELINE, effect->disk, BIT(op));

		usual_ns += fmax(spread_quantile(&usual, 0.99), 0);
	}
	return effect->excess.tail_ns && now.slot[SLOT_WORST_NS] < NOTICEABLE_NS &&
	       commits_went_on(inquiry) &&
	       spread_count_above(&now, SLOW_RATIO * usual_ns) < fmax(0.005 * now.count, 2);
}

/*
 * Applications wait for reads and for fsync. Most writes are background writeback, so they count
 * only where fsync does not speak for them, and beside added load only if they come steadily.
 */
static bool hurts(const struct inquiry *inquiry, const struct effect *effect, bool by_load)
{
	const struct episode *episode = inquiry->episode;
	const struct excess *excess = &effect->excess;
	bool lone = excess->surprise < CERTAIN;
	double lost_ns = excess->tail_ns ?
				 excess->worst_ns :
				 excess->count * excess->mean_ns * (1 - 1 / excess->mean_ratio);

	if (episode->symptom != SYMPTOM_SLOW || episode->all_along)
		return true;
	/* A single long fsync is usually that of whoever wrote a large file. */
	if (effect->op == IOLAT_OP_FSYNC && lone)
		return !commits_went_on(inquiry) && lost_ns >= HANG_NS;
	if (lone && lost_ns < HANG_NS)
		return false;
	if (effect->op == IOLAT_OP_READ || effect->op == IOLAT_OP_FSYNC)
		return !is_short_tail(inquiry, effect);
	return effect->op != IOLAT_OP_DISCARD && !commits_went_on(inquiry) &&
	       (!by_load || is_regular(inquiry, effect->disk, effect->op));
}

/* The mean time of a victim's own I/O, or NAN if that is unknown. */
static double own_mean_ns(const struct inquiry *inquiry, enum window window,
			  const struct victim *victim)
{
	const struct interval *in = &inquiry->in[window];
	const struct sample *sample = sample_in(in, victim->disk);
	enum iolat_phase phase = sample->figures & HAS_WAITS ? IOLAT_PHASE_FULL : IOLAT_PHASE_TOTAL;
	struct work work = work_of(in, victim->disk, BIT(victim->op));
	double count = 0, ns = 0;

	/* A cgroup's waits before a request are its own. The rest of its time is like the disk's. */
	if (inquiry->finding->culprit.cause == CAUSE_LIMIT && victim->op != IOLAT_OP_FSYNC)
		return ratio(work.total_ns, work.count) +
		       ratio(cgroup_rate(in, victim->disk, victim->workload, BIT(WHO_ADMIT_NS)),
			     cgroup_rate(in, victim->disk, victim->workload, WHO_IO_COUNTS));
	/* The module has a workload's own times only while the breakdown by cgroup is on. */
	for_each_item(row, sample->rows.rows, sample->rows.count) {
		if (row->by == IOLAT_BY_CGROUP && row->kind == ROW_KEYED &&
		    are_same(row->title, victim->workload) &&
		    (row->ops ?: BLOCK_OPS) & BIT(victim->op)) {
			count += (double)row->stats.time[phase].count;
			ns += (double)row->stats.time[phase].sum_ns;
		}
	}
	return strcmp(victim->figure, "mean") ? NAN : ratio(ns, count);
}

static void add_victim(const struct inquiry *inquiry, struct victim victim, double rate)
{
	struct finding *finding = inquiry->finding;
	double ns = own_mean_ns(inquiry, DURING, &victim);
	double usual_ns = own_mean_ns(inquiry, BASELINE, &victim);

	if (ns < SLOW_RATIO * usual_ns)
		return;
	if (ns + usual_ns > 0)
		victim = (struct victim){ victim.workload, victim.disk, victim.op, "mean", true, ns,
					  usual_ns };
	victim.loss = rate * fmax(victim.ns - fmax(victim.baseline_ns, 0), 0);
	for_each_item(other, finding->victims, finding->nr_victims)
		if (are_same(other->workload, victim.workload))
			return;
	victim.workload = keep(finding, xstrdup(victim.workload));
	*APPEND(finding->victims, finding->nr_victims) = victim;
}

/* The root cgroup has the journal's I/O, so it is a victim only if no other cgroup is. */
static void add_victims(const struct inquiry *inquiry, const struct effect *effect)
{
	const struct share *culprit = &inquiry->finding->culprit;
	enum who_figure figure = effect->op == IOLAT_OP_READ ? WHO_READS : WHO_WRITES;
	enum window window = inquiry->episode->window[BASELINE].end ? BASELINE : DURING;

	__autofree struct senders senders = cgroups_on(inquiry, effect->disk, figure);
	struct victim victim = time_of(inquiry, effect);
	struct work work = work_in(inquiry, window, effect->disk, BIT(effect->op));
	bool is_own = culprit->cgroup && culprit->subject == culprit->cgroup &&
		      (window == DURING || culprit->cause == CAUSE_NEIGHBOUR ||
		       (effect->op == IOLAT_OP_FSYNC && culprit->cause == CAUSE_LIMIT));
	bool named = false;

	for_each_sender(sender, &senders) {
		double rate = sender->amount[window];

		if (!sender->cgroup || is_root_cgroup(sender->cgroup) ||
		    rate < fmin(1, RESIDENT_SHARE * work.iops) || !rate)
			continue;
		named = true;
		victim.workload = sender->cgroup;
		if (inquiry->episode->symptom == SYMPTOM_LIMITED &&
		    !cgroup_rate(&inquiry->in[DURING], effect->disk, sender->cgroup,
				 BIT(WHO_LIMITED_NS)))
			continue;
		if (!is_own || !is_within(sender->cgroup, culprit->cgroup))
			add_victim(inquiry, victim, rate);
	}
	victim.workload = senders.known ? "/" : NULL;
	if (!named && work.count && (window == BASELINE || culprit->cause != CAUSE_LIMIT))
		add_victim(inquiry, victim, work.iops);
}

bool judge_harm(const struct inquiry *inquiry)
{
	const struct episode *episode = inquiry->episode;
	struct finding *finding = inquiry->finding;
	enum cause cause = finding->culprit.cause;
	bool by_load = cause == CAUSE_NEIGHBOUR || cause == CAUSE_OVERLOAD;
	bool paused = cause == CAUSE_OUTAGE;
	bool brief = episode->marked_ns < LASTING_NS, burst = false;

	if (episode->symptom == SYMPTOM_PAGING && brief)
		return false;
	if (episode->symptom == SYMPTOM_SLOW) {
		/* A moment's baseline may itself be the exception, unless the difference is large. */
		bool is_doubtful = window_ns(inquiry, BASELINE) < BURST_NS / 2 &&
				   inquiry->felt->excess.mean_ratio < 2 * SLOW_RATIO;
		bool is_normal =
			!episode->all_along &&
			(!episode->window[BASELINE].end || is_doubtful ||
			 (inquiry->felt->excess.tail_ns &&
			  window_ns(inquiry, DURING) > 0.9 * stretch_ns(inquiry->timeline->all)));

		/* Small waits that never pause are how the device behaves. */
		if (((brief || is_normal) && episode->worst_ns < NOTICEABLE_NS) ||
		    (episode->follows_hold && (brief || by_load || !cause)))
			return false;
		burst = episode->worst_ns < HANG_NS && !paused &&
			(cause == CAUSE_OVERLOAD ?
				 episode->run_ns < BURST_NS - HANG_NS :
				 brief && inquiry->felt->excess.mean_ns < NOTICEABLE_NS);
	}
	/* A device that is suspended while it is idle holds nobody up. io.max hides such waits. */
	if (episode->symptom == SYMPTOM_STOPPED)
		burst = longest_ns(inquiry, inquiry->felt->disk, ALL_OPS) < NOTICEABLE_NS &&
			!work_in(inquiry, DURING, inquiry->felt->disk, BLOCK_OPS).limited_ns &&
			!finding->culprit.mechanism;
	/* Where it was felt most comes first, as a workload is listed only once. */
	if (!burst && (paused || hurts(inquiry, inquiry->felt, by_load)))
		add_victims(inquiry, inquiry->felt);
	for_each_effect(effect, episode)
		if (!burst && hurts(inquiry, effect, by_load) && is_topmost(inquiry, effect))
			add_victims(inquiry, effect);
	SORT_DOWN(finding->victims, finding->nr_victims, loss);
	if (!burst)
		add_blocked_harm(inquiry);
	finding->notice = !finding->nr_victims && cause != CAUSE_ERRORS &&
			  episode->symptom != SYMPTOM_PAGING;
	/* Batches of writeback wait for each other. If commits go on, that says nothing of a cause. */
	return !(finding->notice && episode->symptom == SYMPTOM_SLOW &&
		 finding->op == IOLAT_OP_WRITE && episode->worst_ns < NOTICEABLE_NS &&
		 commits_went_on(inquiry));
}
