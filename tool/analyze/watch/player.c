// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "watch/player.h"

/* These bound the memory of a live player. A sample takes a few KiB. */
#define KEPT_INTERVALS 120
#define KEPT_SAMPLES 6000
/* After a diagnosis, the next waits this many times as long as that one took. */
#define DIAGNOSIS_REST 100

static void visit_past(struct player *player, struct visit visit)
{
	struct source *past = player->past;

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

static void copy_ends(const struct interval *interval, void *data)
{
	*(struct interval *)data = (struct interval){ interval->start_ns, interval->end_ns };
}

static uint64_t earlier(uint64_t ns, uint64_t by_ns)
{
	return ns - MIN(ns, by_ns);
}

/* The frame stays if nothing is known of that time. */
static void show(struct player *player, uint64_t from_ns)
{
	struct interval frame = {};

	visit_past(player, (struct visit){ from_ns, from_ns + player->step_ns, .who = true,
					   .on_interval = copy_interval, .data = &frame });
	if (!frame.end_ns)
		return;
	interval_free(&player->frame);
	player->frame = frame;
}

/* The first and the last time with data in a range. They are 0 if there is none. */
static struct interval ends_of(struct player *player, uint64_t from_ns, uint64_t to_ns)
{
	struct interval ends = {};

	visit_past(player,
		   (struct visit){ from_ns, to_ns, .on_interval = copy_ends, .data = &ends });
	return ends;
}

static void move(struct player *player, int steps)
{
	const struct source *past = player->past;
	uint64_t skipped_ns = (uint64_t)(abs(steps) - 1) * player->step_ns, ns;

	if (steps > 0) {
		ns = ends_of(player, player->frame.end_ns + skipped_ns, past->end_ns).start_ns;
		if (ns || player->frame.end_ns < past->end_ns)
			show(player, ns ?: earlier(past->end_ns, player->step_ns));
	} else {
		ns = ends_of(player, 0, earlier(player->frame.start_ns, skipped_ns)).end_ns;
		show(player, ns ? earlier(ns, player->step_ns) : past->start_ns);
	}
}

static void find_incidents(struct player *player)
{
	uint64_t began_ns = monotonic_ns(), now_ns;

	if (!player->past->end_ns || began_ns < player->diagnose_at_ns)
		return;
	findings_free(&player->findings);
	player->findings = diagnose(player->past);
	now_ns = monotonic_ns();
	player->diagnose_at_ns = now_ns + DIAGNOSIS_REST * (now_ns - began_ns);
}

static bool read_live(struct player *player)
{
	struct interval interval;

	if (!player->source->ops->next(player->source, &interval))
		return false;
	/* What is kept would lie in the future, or far in the past, on the clock as it is now. */
	if (interval.clock_step_ns) {
		kept_free(&player->kept);
		player->kept = kept_of(player->source, player->step_ns);
	}
	kept_add(&player->kept, &interval);
	kept_trim(&player->kept, KEPT_INTERVALS, KEPT_SAMPLES);
	find_incidents(player);
	if (player->paused || !interval.end_ns) {
		interval_free(&interval);
		return false;
	}
	interval_free(&player->frame);
	player->frame = interval;
	return true;
}

void player_start(struct player *player, struct source *source, uint64_t step_ns)
{
	struct pace pace = { source->ops->revisit ? 0 : step_ns, .total_first = true };

	*player = (struct player){ source, source };
	player->step_ns = source->ops->start(source, &pace);
	player->step_ns = MAX(player->step_ns, step_ns);
	if (source->ops->revisit) {
		player->paused = true;
		find_incidents(player);
		show(player, source->start_ns);
	} else {
		player->kept = kept_of(source, player->step_ns);
		player->past = &player->kept.source;
		read_live(player);
	}
}

bool player_tick(struct player *player)
{
	if (player_is_live(player))
		return read_live(player);
	if (player->paused)
		return false;
	move(player, 1);
	player->paused = player->frame.end_ns >= player->past->end_ns;
	return true;
}

void player_step(struct player *player, int steps)
{
	player->paused = true;
	move(player, steps);
}

/* After the last incident comes the first. */
bool player_find_incident(struct player *player)
{
	uint64_t first_ns = UINT64_MAX, next_ns = UINT64_MAX;

	for (size_t i = 0; i < player->findings.nr_incidents; i++) {
		uint64_t ns = player->findings.list[i].worst_at_ns;

		first_ns = MIN(first_ns, ns);
		if (ns >= player->frame.end_ns)
			next_ns = MIN(next_ns, ns);
	}
	if (!player->findings.nr_incidents)
		return false;
	player->paused = true;
	show(player, next_ns < UINT64_MAX ? next_ns : first_ns);
	return true;
}

void player_history(struct player *player, unsigned int count,
		    void (*on_interval)(const struct interval *interval, void *data), void *data)
{
	uint64_t to_ns = player->frame.start_ns;

	visit_past(player,
		   (struct visit){ earlier(to_ns, count * player->step_ns), to_ns, player->step_ns,
				   .on_interval = on_interval, .data = data });
	on_interval(&player->frame, data);
}

const struct finding *player_finding(const struct player *player)
{
	const struct findings *findings = &player->findings;

	for (size_t i = 0; i < findings->nr_incidents; i++)
		if (findings_cover(findings, &findings->list[i], &player->frame))
			return &findings->list[i];
	return findings->nr_incidents ? findings->list : NULL;
}

void player_free(struct player *player)
{
	findings_free(&player->findings);
	interval_free(&player->frame);
	kept_free(&player->kept);
}
