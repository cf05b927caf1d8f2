/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interval that watch shows, and how that moves through time. The recent past of a live source
 * is kept in memory, so it can be stepped through and diagnosed just as a recording is.
 */
#ifndef IOLAT_TOOL_WATCH_PLAYER_H
#define IOLAT_TOOL_WATCH_PLAYER_H

#include "diagnosis/findings.h"
#include "source/kept.h"

struct player {
	struct source *source;
	struct source *past; /* the same for a recording, and otherwise that of @kept */
	struct kept kept;
	uint64_t step_ns;
	struct interval frame; /* what is on the screen */
	bool paused;
	struct findings findings;
	uint64_t diagnose_at_ns; /* on the monotonic clock */
};

static inline bool player_is_live(const struct player *player)
{
	return player->past != player->source;
}

/* Each of these leaves errors in the messages of the source. @step_ns may be 0. */
void player_start(struct player *player, struct source *source, uint64_t step_ns);
/* Let one step of time pass. Returns whether there is a new frame. */
bool player_tick(struct player *player);
/* Pause, and move by a number of steps, as far as there is data. Gaps are skipped. */
void player_step(struct player *player, int steps);
/* Pause at the worst moment of the next incident. Returns false if there is none. */
bool player_find_incident(struct player *player);
/* Pass on the @count steps that lie before the frame, and then the frame. */
void player_history(struct player *player, unsigned int count,
		    void (*on_interval)(const struct interval *interval, void *data), void *data);
/* The worst incident at the time of the frame, or else the worst of all, or NULL. */
const struct finding *player_finding(const struct player *player);
void player_free(struct player *player);

#endif
