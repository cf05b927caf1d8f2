// SPDX-License-Identifier: GPL-2.0
/* The lines of the devices on the screen. */
#include "watch/screen.h"
#include "watch/watch.h"

#define MARKS_WIDTH 2
#define MIN_NAME_WIDTH 7
#define MAX_NAME_WIDTH 48
#define STATE_WIDTH 6
#define MIN_HISTORY_WIDTH 7

struct widths {
	int name;
	int state;
	int history;
};

static const char *state_of(const struct track *track)
{
	static const char *const words[NR_TROUBLES] = {
		[TROUBLE_WAITS] = "waits",   [TROUBLE_OUTLIERS] = "spikes", [TROUBLE_SLOW] = "slow",
		[TROUBLE_ERRORS] = "errors", [TROUBLE_STUCK] = "stuck",
	};
	const struct sample *sample = track->entry->sample;

	if (track->trouble)
		return words[track->trouble] ?: sample_state(sample);
	if (sample->off)
		return "off";
	/* A disk that hangs completes nothing, so without its I/O in flight it would seem idle. */
	if (!inflight_is_sure(&sample->inflight) && sample_is_idle(sample, BLOCK_OPS))
		return ABSENT;
	return "ok";
}

/* The widths follow all lines, so that they do not change as the list scrolls. */
static struct widths widths_of(const struct watch *watch)
{
	struct widths widths = { MIN_NAME_WIDTH, STATE_WIDTH };
	int room = COLS - MARKS_WIDTH - 2;

	for_each_item(line, watch->lines, watch->nr_lines) {
		widths.name = MAX(widths.name, (int)strlen((*line)->entry->disk->label));
		widths.state = MAX(widths.state, (int)strlen(state_of(*line)));
	}
	for_each_item(gauge, gauge_table, NR_GAUGES)
		room -= 1 + (int)statistic_table[gauge->statistic.kind].width;
	room -= widths.state;
	widths.name = MAX(MIN(MIN(widths.name, MAX_NAME_WIDTH), room - MIN_HISTORY_WIDTH),
			  MIN_NAME_WIDTH);
	widths.history = MIN(MAX(room - widths.name, 0), HISTORY);
	return widths;
}

/* Each glyph stands for twice the mean of the one before it, from the lowest of the history. */
static void spell_history(char *text, const struct track *track, int width)
{
	static const char glyphs[] = "_.-=+*#@";
	float lowest_ns = INFINITY;

	for_each_item(ns, &track->mean_ns[0], HISTORY)
		lowest_ns = *ns > 0 ? fminf(lowest_ns, *ns) : lowest_ns;
	for (int i = 0; i < width; i++) {
		float ns = track->mean_ns[width - 1 - i];

		if (!ns || isinf(ns))
			text[i] = (char)(ns ? '!' : ' ');
		else
			text[i] = glyphs[MIN(ilogbf(ns / lowest_ns), (int)sizeof(glyphs) - 2)];
	}
}

/* The allocated name and numbers of a line, or with no @entry their titles. */
static char *figures_of(const struct watch *watch, const struct entry *entry, int name_width)
{
	__autofree char *name = text_printable(entry ? entry->disk->label : "device");
	int excess = (int)text_width(name) - name_width;
	/* If the name is too long, a '~' replaces its start. */
	char *text = excess > 0 ? xformat("~%s", skip_columns(name, excess + 1)) : xstrdup(name);

	text_append(&text, "%*s", name_width - (int)text_width(text), "");
	for_each_item(gauge, gauge_table, NR_GAUGES)
		text_append(
			&text, " %*s", (int)statistic_table[gauge->statistic.kind].width,
			entry ? value_format(board_gauge(watch, entry->sample, gauge->statistic),
					     false)
					.text :
				gauge->name);
	return text;
}

void draw_list(const struct watch *watch, int first, int count)
{
	struct widths widths = widths_of(watch);
	__autofree char *titles = figures_of(watch, NULL, widths.name);
	int state_width = widths.history ? widths.state + 1 : 0;

	screen_line(TOP_LINES, A_REVERSE, "  %s %-*s%s", titles, state_width, "state",
		    widths.history >= MIN_HISTORY_WIDTH ? "history" : "");
	for (int i = 0; i < MIN(count, (int)watch->nr_lines - first); i++) {
		const struct track *track = watch->lines[first + i];
		__autofree char *figures = figures_of(watch, track->entry, widths.name);
		attr_t look = track->trouble >= TROUBLE_SLOW ? LOOK_ALARM : LOOK_WARNING;
		bool chosen = track->entry == watch->entry;
		char history[HISTORY + 1] = {};

		spell_history(history, track, widths.history);
		screen_line(TOP_LINES + 1 + i,
			    (track->trouble ? look : 0) |
				    (chosen && watch->pane == PANE_LIST ? A_REVERSE : 0),
			    "%c%c%s %-*s%s", chosen ? '>' : ' ', track->peer_factor ? '*' : ' ',
			    figures, state_width, state_of(track), history);
	}
}
