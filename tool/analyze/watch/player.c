// SPDX-License-Identifier: GPL-2.0
/*
 * The interval that watch shows, and how that moves through time. The recent past of a live source
 * is kept in memory, so it can be stepped through and diagnosed just as a recording is.
 */
#include "model/merge.h"
#include "watch/watch.h"

/* These bound the memory of a live watch. A sample takes a few KiB. */
#define KEPT_INTERVALS 120
#define KEPT_SAMPLES 6000
/* After a diagnosis, the next waits this many times as long as that one took. */
#define DIAGNOSIS_REST 100

void player_visit(struct watch *watch, struct visit visit)
{
	struct source *past = watch->past;

	/* Outliers may be from before the range, but frames may not. */
	if (visit.on_interval)
		visit.from_ns = MAX(visit.from_ns, past->start_ns);
	if (past->end_ns && visit.from_ns < visit.to_ns)
		past->ops->revisit(past, &visit);
	if (past->ops->unlock)
		past->ops->unlock(past);
}

static void copy_interval(const struct interval *interval, void *data)
{
	struct interval *copy = data;

	interval_add(copy, interval);
	for (size_t i = 0; i < copy->nr_samples; i++)
		copy->samples[i].watched_ns = copy->samples[i].span_ns;
}

/* A range as one interval, whose ends are those of its data. It is zeroed if there is none. */
static struct interval merged(struct watch *watch, uint64_t from_ns, uint64_t to_ns, bool who)
{
	struct interval all = {};

	player_visit(watch, (struct visit){ from_ns, to_ns, .who = who,
					    .on_interval = copy_interval, .data = &all });
	return all;
}

static uint64_t earlier(uint64_t ns, uint64_t by_ns)
{
	return ns - MIN(ns, by_ns);
}

/* The frame stays if nothing is known of that time. */
static void show(struct watch *watch, uint64_t from_ns)
{
	struct interval frame = merged(watch, from_ns, from_ns + watch->step_ns, true);

	if (!frame.end_ns)
		return;
	interval_free(&watch->frame);
	watch->frame = frame;
}

void player_move(struct watch *watch, int steps)
{
	const struct source *past = watch->past;
	uint64_t skipped_ns = (uint64_t)(abs(steps) - 1) * watch->step_ns;
	struct interval beyond;

	if (steps > 0) {
		beyond = merged(watch, watch->frame.end_ns + skipped_ns, past->end_ns, false);
		if (beyond.start_ns || watch->frame.end_ns < past->end_ns)
			show(watch, beyond.start_ns ?: earlier(past->end_ns, watch->step_ns));
	} else {
		beyond = merged(watch, 0, earlier(watch->frame.start_ns, skipped_ns), false);
		show(watch,
		     beyond.end_ns ? earlier(beyond.end_ns, watch->step_ns) : past->start_ns);
	}
	interval_free(&beyond);
}

static void find_incidents(struct watch *watch)
{
	uint64_t began_ns = monotonic_ns(), now_ns;

	if (!watch->past->end_ns || began_ns < watch->diagnose_at_ns)
		return;
	findings_free(&watch->findings);
	watch->findings = diagnose(watch->past);
	now_ns = monotonic_ns();
	watch->diagnose_at_ns = now_ns + DIAGNOSIS_REST * (now_ns - began_ns);
}

static bool read_live(struct watch *watch)
{
	struct interval interval;

	if (!watch->source->ops->next(watch->source, &interval))
		return false;
	/* What is kept would lie in the future, or far in the past, on the clock as it is now. */
	if (interval.clock_step_ns) {
		kept_free(&watch->kept);
		watch->kept = kept_of(watch->source, watch->step_ns);
	}
	kept_add(&watch->kept, &interval);
	kept_trim(&watch->kept, KEPT_INTERVALS, KEPT_SAMPLES);
	find_incidents(watch);
	if (watch->paused || !interval.end_ns) {
		interval_free(&interval);
		return false;
	}
	interval_free(&watch->frame);
	watch->frame = interval;
	return true;
}

void player_start(struct watch *watch, uint64_t step_ns)
{
	struct source *source = watch->source;
	struct pace pace = { source->ops->revisit ? 0 : step_ns, .total_first = true };

	watch->past = source;
	watch->step_ns = source->ops->start(source, &pace);
	watch->step_ns = MAX(watch->step_ns, step_ns);
	if (source->ops->revisit) {
		watch->paused = true;
		find_incidents(watch);
		show(watch, source->start_ns);
	} else {
		watch->kept = kept_of(source, watch->step_ns);
		watch->past = &watch->kept.source;
		read_live(watch);
	}
}

bool player_tick(struct watch *watch)
{
	if (watch_is_live(watch))
		return read_live(watch);
	if (watch->paused)
		return false;
	player_move(watch, 1);
	watch->paused = watch->frame.end_ns >= watch->past->end_ns;
	return true;
}

/* After the last incident comes the first. */
void player_find_incident(struct watch *watch)
{
	uint64_t first_ns = UINT64_MAX, next_ns = UINT64_MAX;

	for (size_t i = 0; i < watch->findings.nr_incidents; i++) {
		uint64_t ns = watch->findings.list[i].worst_at_ns;

		first_ns = MIN(first_ns, ns);
		if (ns >= watch->frame.end_ns)
			next_ns = MIN(next_ns, ns);
	}
	if (!watch->findings.nr_incidents)
		return add_notice(&watch->messages, "there is no incident to go to");
	watch->paused = true;
	show(watch, next_ns < UINT64_MAX ? next_ns : first_ns);
}

void player_history(struct watch *watch, unsigned int count,
		    void (*on_interval)(const struct interval *interval, void *data), void *data)
{
	uint64_t to_ns = watch->frame.start_ns;

	player_visit(watch,
		     (struct visit){ earlier(to_ns, count * watch->step_ns), to_ns, watch->step_ns,
				     .on_interval = on_interval, .data = data });
	on_interval(&watch->frame, data);
}
