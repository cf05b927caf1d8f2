// SPDX-License-Identifier: GPL-2.0
/* The lines of the devices on the screen. */
#include "watch/screen.h"
#include "watch/watch.h"

#define MARKS_WIDTH 2
#define MIN_NAME_WIDTH 7
#define MAX_NAME_WIDTH 48
#define STATE_WIDTH 6
#define MIN_HISTORY_WIDTH 7

/* With the space before it. */
static int width_of(enum gauge gauge)
{
	return 1 + (int)statistic_table[gauge_table[gauge].statistic.kind].width;
}

struct widths {
	int name;
	int state;
	int history;
};

static const char *state_of(const struct board_line *line)
{
	static const char *const words[NR_TROUBLES] = {
		[TROUBLE_WAITS] = "waits",   [TROUBLE_OUTLIERS] = "spikes", [TROUBLE_SLOW] = "slow",
		[TROUBLE_ERRORS] = "errors", [TROUBLE_STUCK] = "stuck",
	};
	const struct sample *sample = line->entry->sample;

	if (line->track->trouble)
		return words[line->track->trouble] ?: sample_state(sample);
	if (sample->off)
		return "off";
	/* A disk that hangs completes nothing, so without its I/O in flight it would seem idle. */
	if (!inflight_is_sure(&sample->inflight) && sample_is_idle(sample, BLOCK_OPS))
		return ABSENT;
	return "ok";
}

/* The widths follow all lines, so that they do not change as the list scrolls. */
static struct widths widths_of(const struct board *board)
{
	struct widths widths = { MIN_NAME_WIDTH, STATE_WIDTH };
	int room = COLS - MARKS_WIDTH - 2;

	for (size_t i = 0; i < board->count; i++) {
		widths.name = MAX(widths.name, (int)strlen(board->lines[i].entry->disk->label));
		widths.state = MAX(widths.state, (int)strlen(state_of(&board->lines[i])));
	}
	for (enum gauge gauge = 0; gauge < NR_GAUGES; gauge++)
		room -= width_of(gauge);
	room -= widths.state;
	widths.name = MAX(MIN(MIN(widths.name, MAX_NAME_WIDTH), room - MIN_HISTORY_WIDTH),
			  MIN_NAME_WIDTH);
	widths.history = MIN(MAX(room - widths.name, 0), HISTORY);
	return widths;
}

static void draw_right(const char *text, int width)
{
	screen_field("", MAX(width - (int)strlen(text), 1));
	screen_text(text, 0);
}

/* Each glyph stands for twice the mean of the one before it, from the lowest of the history. */
static void draw_history(const struct track *track, int width)
{
	static const char glyphs[] = "_.-=+*#@";
	char text[HISTORY + 1] = {};
	float lowest_ns = INFINITY;

	for (size_t i = 0; i < HISTORY; i++)
		lowest_ns = track->mean_ns[i] > 0 ? fminf(lowest_ns, track->mean_ns[i]) : lowest_ns;
	for (int i = 0; i < width; i++) {
		float ns = track->mean_ns[width - 1 - i];

		if (!ns || isinf(ns))
			text[i] = (char)(ns ? '!' : ' ');
		else
			text[i] = glyphs[MIN(ilogbf(ns / lowest_ns), (int)sizeof(glyphs) - 2)];
	}
	screen_text(text, 0);
}

static void draw_state(const char *state, const struct widths *widths)
{
	screen_text(" ", 0);
	screen_field(state, widths->state);
	screen_field("", !!widths->history);
}

static void draw_line(const struct watch *watch, int y, const struct board_line *line,
		      const struct widths *widths)
{
	enum trouble trouble = line->track->trouble;
	bool chosen = line->entry == watch_entry(watch);

	screen_line(y,
		    trouble >= TROUBLE_SLOW ? LOOK_ALARM :
		    trouble		    ? LOOK_WARNING :
					      LOOK_PLAIN,
		    chosen && watch->pane == PANE_LIST);
	screen_text(chosen ? ">" : " ", 0);
	screen_text(board_peer_factor(line->entry, watch->lens.ops) ? "*" : " ", 0);
	screen_field(line->entry->disk->label, widths->name);
	for (enum gauge gauge = 0; gauge < NR_GAUGES; gauge++) {
		struct value value =
			board_gauge(&watch->board, line->entry->sample, gauge, &watch->lens);

		draw_right(value_format(value, false).text, width_of(gauge));
	}
	draw_state(state_of(line), widths);
	draw_history(line->track, widths->history);
}

void draw_list(const struct watch *watch, int y, size_t first, size_t count)
{
	struct widths widths = widths_of(&watch->board);

	screen_line(y, LOOK_BAR, false);
	screen_field("", MARKS_WIDTH);
	screen_field("device", widths.name);
	for (enum gauge gauge = 0; gauge < NR_GAUGES; gauge++)
		draw_right(gauge_table[gauge].name, width_of(gauge));
	draw_state("state", &widths);
	screen_text(widths.history >= MIN_HISTORY_WIDTH ? "history" : "", 0);
	for (size_t i = first; i < MIN(first + count, watch->board.count); i++)
		draw_line(watch, ++y, &watch->board.lines[i], &widths);
}
