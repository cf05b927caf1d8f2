// SPDX-License-Identifier: GPL-2.0
#include "watch/watch.h"

#define NOTICE_NS (10 * NSEC_PER_SEC)

static void add_to_board(const struct interval *interval, void *data)
{
	struct watch *watch = data;

	board_add(&watch->board, interval, &watch->player, &watch->lens);
}

void watch_reread(struct watch *watch)
{
	board_clear(&watch->board);
	player_history(&watch->player, HISTORY - 1, add_to_board, watch);
	if (!player_is_live(&watch->player))
		closeup_follow(&watch->closeup, &watch->player);
}

bool watch_start(struct watch *watch, const struct query *query, uint64_t step_ns)
{
	struct source *source = open_source(query, &watch->messages);

	if (!source)
		return false;
	player_start(&watch->player, source, step_ns);
	watch_reread(watch);
	return !watch->messages.error;
}

bool watch_tick(struct watch *watch)
{
	uint64_t shown_ns = watch->player.frame.end_ns;

	if (!player_tick(&watch->player))
		return watch->messages.nr_notices || watch->notice_until_ns;
	/* After a pause, the history has to catch up. */
	if (watch->player.frame.start_ns > shown_ns + watch->player.step_ns / 2)
		watch_reread(watch);
	else
		add_to_board(&watch->player.frame, watch);
	closeup_follow(&watch->closeup, &watch->player);
	return true;
}

size_t watch_cursor(const struct watch *watch)
{
	for (size_t i = 0; watch->chosen && i < watch->board.count; i++)
		if (!strcmp(watch->board.lines[i].entry->disk->name, watch->chosen->name))
			return i;
	return 0;
}

const struct entry *watch_entry(const struct watch *watch)
{
	if (watch->pane != PANE_LIST && watch->chosen)
		return selection_find(&watch->board.disks, watch->chosen->name);
	return watch->board.count ? watch->board.lines[watch_cursor(watch)].entry : NULL;
}

enum iolat_ring watch_ring(const struct watch *watch)
{
	if (watch->lens.ops == FSYNC_OP)
		return IOLAT_RING_FSYNC;
	return BIT(watch->lens.phase) & WAIT_PHASES ? IOLAT_RING_FULL : IOLAT_RING_TOTAL;
}

static void take_notices(struct watch *watch)
{
	struct messages *messages = &watch->messages;

	if (monotonic_ns() > watch->notice_until_ns)
		watch->notice_until_ns = 0;
	for (size_t i = 0; i < messages->nr_notices; i++) {
		free(watch->notices[MAX_NOTICES - 1]);
		memmove(watch->notices + 1, watch->notices, (MAX_NOTICES - 1) * sizeof(char *));
		watch->notices[0] = messages->notices[i];
		watch->notice_until_ns = monotonic_ns() + NOTICE_NS;
	}
	messages->nr_notices = 0;
}

void watch_settle(struct watch *watch)
{
	bool close = watch->pane == PANE_WHO || watch->pane == PANE_OUTLIERS;
	const struct entry *entry;

	board_arrange(&watch->board, &watch->lens);
	entry = watch_entry(watch);
	closeup_aim(&watch->closeup, &watch->player, close && entry ? entry->disk : NULL,
		    watch->pane == PANE_OUTLIERS && entry ? BIT(watch_ring(watch)) : 0);
	take_notices(watch);
}

void watch_free(struct watch *watch)
{
	struct source *source = watch->player.source;

	closeup_aim(&watch->closeup, &watch->player, NULL, 0);
	board_clear(&watch->board);
	player_free(&watch->player);
	if (source)
		source->ops->close(source);
	for (size_t i = 0; i < MAX_NOTICES; i++)
		free(watch->notices[i]);
}
