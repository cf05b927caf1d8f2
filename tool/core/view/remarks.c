// SPDX-License-Identifier: GPL-2.0
#include "model/shortfall.h"
#include "view/report.h"

void view_remark(const struct view *view, const char *label, const char *format, ...)
{
	__autofree char *text = FORMATTED(format);

	if (view->style.scripted || view->style.json)
		note("%s: %s", label, text);
	else
		print_safely(view->out, "%s: %s", label, text);
}

void remarked_turn(struct remarked *remarked, bool forget)
{
	free(remarked->before);
	*remarked = (struct remarked){ remarked->now };
	if (forget)
		remarked_turn(remarked, false);
}

/* Note a remark on @topic, and return whether both this report and the last have been without it. */
static bool is_news(const struct view *view, const char *label, const char *topic, unsigned int op)
{
	struct remarked *remarked = view->remarked;
	__autofree char *key = xformat("\n%s %u %s\n", topic, op, label);

	if (!remarked)
		return true;
	if (strstr(remarked->now ?: "", key))
		return false;
	text_append(&remarked->now, "%s", key);
	return !strstr(remarked->before ?: "", key);
}

void view_unknown(const struct view *view, const char *const *labels, size_t count, bool all)
{
	__autofree char *names = few_names(labels, count, all ? count : FEW_NAMES);

	if (!all && count > FEW_NAMES)
		text_append(&names, " that 'iolat -q' names");
	if (names && (all || is_news(view, names, "unknown", 0)))
		view_remark(view, names, "I/O in flight is unknown, so some may be stuck");
}

static void remark_on_stuck(const struct view *view, const struct interval *interval,
			    const struct sample *sample)
{
	const struct inflight *inflight = &sample->inflight;
	struct number oldest = format_span(inflight->oldest_ns);

	if (inflight->stuck && interval->kind == INTERVAL_PAST)
		view_remark(view, sample->disk->label, "up to %u stuck at once, the oldest for %s",
			    inflight->stuck, oldest.text);
	else if (inflight->stuck)
		view_remark(view, sample->disk->label,
			    "%u stuck, the oldest for %s; see 'iolat slow --stuck'",
			    inflight->stuck, oldest.text);
}

void view_state(const struct view *view, const struct interval *interval, const char *label,
		const struct sample *sample)
{
	bool past = interval->kind == INTERVAL_PAST;

	if (sample->state.kind)
		view_remark(view, label, "it %s %s for %s%s", past ? "was" : "has been",
			    state_table[sample->state.kind].words, past ? "up to " : "",
			    format_span(sample->state.ns).text);
}

void view_stopped(const struct view *view, const struct selection *selection)
{
	for_each_selected(entry, selection)
		view_state(view, selection->interval, entry->disk->label, entry->sample);
}

void view_stuck(const struct view *view, const struct selection *selection)
{
	view_stopped(view, selection);
	for_each_selected(entry, selection)
		remark_on_stuck(view, selection->interval, entry->sample);
}

static void remark_on_wait(const struct view *view, const char *label, const struct sample *sample,
			   enum iolat_op op)
{
	const struct op_stats *stats = &sample->op[op];
	const struct waits *waits = &stats->waits;
	bool exact = view->style.exact, limited = judge_waits(sample, op) == WAIT_LIMITED;

	if (!is_news(view, label, limited ? "limited" : "waited", op))
		return;
	view_remark(view, label,
		    "%s waited for admission, %s on average and up to %s; see '--phase full'",
		    op_table[op].plural,
		    format_time(hist_mean(&stats->time[IOLAT_PHASE_ADMIT]), exact).text,
		    format_time(op_max_ns(stats, IOLAT_PHASE_ADMIT), exact).text);
	if (limited)
		view_remark(view, label,
			    "a cgroup's io.max held back %" PRIu64
			    " of them, for %s each; see 'iolat top'",
			    waits->limited_count,
			    format_time(waits->limited_ns / waits->limited_count, exact).text);
	else if (is_news(view, "", "causes", 0))
		view_remark(
			view, label,
			"the cause can be %s, writeback throttling, too few tags, a freeze or a lost path",
			sample->figures & HAS_LIMITS ? "io.cost, io.latency" : "a cgroup's limit");
}

void view_waits(const struct view *view, const char *label, const struct sample *sample,
		unsigned int ops)
{
	for_each_op(op, ops_that_waited(sample, ops))
		remark_on_wait(view, label, sample, op);
}

/* The allocated end of a sentence that names the disks without @figure, or NULL if there is none. */
static char *where_missing(const struct selection *selection, unsigned int figure)
{
	__autofree const char **lacking = NULL;
	__autofree char *names = NULL;
	size_t count = 0, having = 0;

	for_each_selected(entry, selection) {
		const struct sample *sample = entry->sample;

		having += !sample->off && sample->figures & figure;
		if (!sample->off && !(sample->figures & figure) && !sample->placeholder)
			*APPEND(lacking, count) = entry->disk->label;
	}
	names = few_names(lacking, count, FEW_NAMES);
	if (!names)
		return NULL;
	return having ? xformat(" on %s", names) : xstrdup("");
}

void view_missing(struct view *view, const struct selection *selection, unsigned int figures)
{
	const struct {
		unsigned int figure;
		const char *subject, *verb, *past_verb, *advice;
	} table[] = {
		{ HAS_WAITS, "waits", "are", "were", shortfall_table[SHORT_WAITS].advice },
		{ HAS_LIMITS, "limits", "are", "were", shortfall_table[SHORT_LIMITS].advice },
		{ HAS_FSYNC, "fsync", "is", "was",
		  "root times it with 'iolat --op fsync 1', or with 'echo 1 > /sys/module/iolat/parameters/fsync'" },
	};
	bool past = selection->interval->kind == INTERVAL_PAST;

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		unsigned int figure = table[i].figure & figures & ~view->missed;
		__autofree char *where = figure ? where_missing(selection, figure) : NULL;

		if (!where)
			continue;
		note("%s %s not timed%s; %s", table[i].subject,
		     past ? table[i].past_verb : table[i].verb, where, table[i].advice);
		/* Where no wait is timed, the advice on limits would not help. */
		view->missed |= figure == HAS_WAITS && !*where ? HAS_WAITS | HAS_LIMITS : figure;
	}
}

static bool shows_phases(const struct report_format *format)
{
	if (format->phase != IOLAT_PHASE_TOTAL)
		return BIT(format->phase) & REQUEST_PHASES;
	return format->means || (format->histograms && !format->bars);
}

/*
 * An I/O that is never issued has a total time only. One that completes during a reading can
 * also be in one histogram and not yet in the next, so a difference under 1% gets no remark.
 */
static void remark_on_phases(const struct view *view, const struct sample *sample, enum iolat_op op)
{
	const struct hist *time = sample->op[op].time, *total = &time[IOLAT_PHASE_TOTAL];
	uint64_t split_ns = time[IOLAT_PHASE_DISK].sum_ns + time[IOLAT_PHASE_QUEUE].sum_ns;
	uint64_t count = total->count - MIN(total->count, time[IOLAT_PHASE_DISK].count);
	uint64_t sum_ns = total->sum_ns - MIN(total->sum_ns, split_ns);

	if (!count || (count <= total->count / 100 && sum_ns <= total->sum_ns / 100) ||
	    !is_news(view, sample->disk->label, "phases", op))
		return;
	view_remark(view, sample->disk->label,
		    "%" PRIu64 " of %" PRIu64
		    " %s have no disk or queue time%s; their mean total is %s",
		    count, total->count, op_table[op].plural,
		    op == IOLAT_OP_WRITE ? ", as an fsync only waits for a flush" : "",
		    format_time(sum_ns / count, view->style.exact).text);
}

static void remark_on_missed_io(const struct view *view, const struct interval *interval,
				const struct sample *sample)
{
	const char *label = sample->disk->label;

	/* A recording keeps only that a restart happened in the interval, and not when. */
	if (interval->kind == INTERVAL_PAST) {
		if (sample->restarted || sample->off)
			view_remark(
				view, label,
				"it was new, reset or switched off, so some I/O may not be counted");
		return;
	}
	if (sample->restarted)
		view_remark(view, label,
			    "its counters were restarted, and cover %s of this interval",
			    format_span(sample->span_ns).text);
	if (sample->off)
		view_remark(view, label, "tracking is off, so new I/O is not counted");
}

void view_remarks(const struct view *view, const struct report *report, const struct entry *entry,
		  const struct report_format *format)
{
	const struct sample *sample = entry->sample;
	const char *label = entry->disk->label;
	uint64_t untimed = 0, untimed_waits = 0;

	for_each_op(op, format->ops) {
		untimed += sample->op[op].untimed;
		untimed_waits += sample->op[op].waits.untimed;
		if (sample_phases(sample, op) & BIT(IOLAT_PHASE_DISK) && shows_phases(format))
			remark_on_phases(view, sample, op);
		if (entry->slower_than_peers[op] && is_news(view, label, "slower", op))
			view_remark(view, label, "a %s takes %" PRIu64 " times as long as on %s",
				    op_table[op].name, entry->slower_than_peers[op],
				    entry->among_twins & BIT(op) ? "other disks of its kind" :
								   "the members beside it");
	}
	view_waits(view, label, sample, format->ops);
	remark_on_stuck(view, report->interval, sample);
	if (sample->inflight.stale && (sample->inflight.stuck || format->queues))
		view_remark(view, label, "the figures for I/O in flight are stale");
	if (entry->left_out && is_news(view, label, "left out", 0))
		view_remark(view, label,
			    "leaves out %zu %s beneath its members, so that no I/O counts twice",
			    entry->left_out, entry->left_out == 1 ? "device" : "devices");
	if (untimed && is_news(view, label, "untimed", 0))
		view_remark(view, label,
			    "%" PRIu64 " untimed I/Os are counted, but are in no latency figure",
			    untimed);
	if (untimed_waits && is_news(view, label, "untimed waits", 0))
		view_remark(view, label,
			    "%" PRIu64 " waits were not timed, so admit and full are too low",
			    untimed_waits);
	remark_on_missed_io(view, report->interval, sample);
}
