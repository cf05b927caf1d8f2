// SPDX-License-Identifier: GPL-2.0
/* The layout of the screen of iolat watch. */
#include "analysis/owners.h"
#include "base/when.h"
#include "watch/screen.h"
#include "watch/watch.h"

/* The title and the finding are at the top, and the status and the keys at the bottom. */
#define TOP_LINES 2
#define BOTTOM_LINES 2
/* The titles of the columns, the device's line, and the names of its pages. */
#define DEVICE_LINES 3
#define WRAP_INDENT 4

PRINTF(1, 2) static void draw_text(const char *format, ...)
{
	__autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = vformat(format, args);
	va_end(args);
	screen_text(text, 0);
}

static int page_top(const struct watch *watch)
{
	return TOP_LINES + (pane_is_of_device(watch->pane) ? DEVICE_LINES : 1);
}

int draw_page_height(const struct watch *watch)
{
	return MAX(LINES - page_top(watch) - BOTTOM_LINES, 1);
}

static void draw_title(const struct watch *watch)
{
	const struct player *player = &watch->player;
	const struct interval *frame = &player->frame;
	const char *joint = "";

	screen_line(0, LOOK_STRONG, false);
	draw_text("iolat  %s  %s  ", format_moment(frame->end_ns).text,
		  frame->kind == INTERVAL_CUMULATIVE ? "so far" : format_span(frame->span_ns).text);
	if (player->paused)
		draw_text("PAUSED  ");
	draw_text("op %s", watch->lens.ops == BLOCK_OPS ? "all" : "");
	for_each_op(op, watch->lens.ops == BLOCK_OPS ? 0 : watch->lens.ops) {
		draw_text("%s%s", joint, op_table[op].name);
		joint = ",";
	}
	draw_text("  phase %s  sort %s", phase_table[watch->lens.phase].name,
		  gauge_table[watch->lens.order].name);
}

static void draw_finding(const struct player *player)
{
	const struct finding *finding = player_finding(player);
	const struct findings *findings = &player->findings;

	screen_line(1, finding || player->frame.uncounted ? LOOK_ALARM : LOOK_PLAIN, false);
	if (player->frame.uncounted) {
		draw_text("Nothing is being counted: the module is %s.",
			  player->source->module_version ? "switched off" : "not loaded");
	} else if (finding) {
		__autofree char *culprit = cgroup_short_name(finding->culprit ?: "");

		draw_text("Why (%s%s%s, %s", cause_table[finding->cause].name, *culprit ? " " : "",
			  culprit, format_clock("%T", finding->start_ns).text);
		if (findings->nr_incidents > 1)
			draw_text(", 1 of %zu", findings->nr_incidents);
		draw_text("): %s", finding->summary);
	} else if (findings->end_ns) {
		draw_text("Why: no incident from %s to %s%s",
			  format_clock("%T", findings->start_ns).text,
			  format_clock("%T", findings->end_ns).text,
			  findings->remarks.count ? "; w says what was not checked" : "");
	}
}

/* Returns the number of lines that the whole has. */
static size_t draw_devices(struct watch *watch)
{
	size_t height = draw_page_height(watch), cursor = watch_cursor(watch);
	size_t count = watch->board.count, first = watch->first_line;

	first = MIN(MIN(first, cursor), count - MIN(count, height));
	watch->first_line = cursor >= first + height ? cursor - height + 1 : first;
	draw_list(watch, TOP_LINES, watch->first_line, height);
	if (!count) {
		screen_line(page_top(watch), LOOK_PLAIN, false);
		draw_text(*watch->lens.filter ? "No device matches the filter." : "No devices.");
	}
	return count;
}

static void draw_tabs(const struct watch *watch)
{
	const struct board *board = &watch->board;
	size_t cursor = watch_cursor(watch);

	if (!pane_is_of_device(watch->pane)) {
		screen_line(TOP_LINES, LOOK_BAR, false);
		draw_text(" %s", pane_names[watch->pane]);
		return;
	}
	draw_list(watch, TOP_LINES, cursor,
		  board->count && board->lines[cursor].entry == watch_entry(watch));
	screen_line(page_top(watch) - 1, LOOK_BAR, false);
	for (enum pane pane = PANE_HISTOGRAM; pane_is_of_device(pane); pane++)
		draw_text(pane == watch->pane ? " [%d %s]" : "  %d %s ", pane, pane_names[pane]);
	draw_text("  of %s", watch->chosen->label);
}

/* Where to break a sentence. Bytes are never fewer than columns, so the part before it fits. */
static char *break_in(char *line, int width)
{
	char *space = width > 0 && strlen(line) > (size_t)width ? memrchr(line, ' ', width + 1) :
								  NULL;

	return space && space > line + strspn(line, " ") ? space : NULL;
}

struct text_line {
	const char *text;
	int indent;
};

/* Cuts @text into allocated lines. Sentences are wrapped, while tables scroll sideways. */
static struct text_line *split_lines(char *text, bool wrap, size_t *count)
{
	struct text_line *lines = NULL;

	for (char *line; (line = strsep(&text, "\n")) && (text || *line);) {
		for (int indent = 0; line; indent = WRAP_INDENT) {
			char *space = wrap ? break_in(line, COLS - indent) : NULL;

			*APPEND(lines, *count) = (struct text_line){ line, indent };
			if (space)
				*space++ = '\0';
			line = space;
		}
	}
	return lines;
}

static size_t draw_page(struct watch *watch)
{
	int height = draw_page_height(watch);
	size_t count = 0;
	__autofree char *text = pane_text(watch, height);
	__autofree struct text_line *lines = split_lines(text, watch->pane == PANE_WHY, &count);

	watch->scroll_y = MAX(MIN(watch->scroll_y, (int)count - height), 0);
	draw_tabs(watch);
	for (int i = 0; i < height && (size_t)watch->scroll_y + i < count; i++) {
		screen_line(page_top(watch) + i, LOOK_PLAIN, false);
		screen_field("", lines[watch->scroll_y + i].indent);
		screen_text(lines[watch->scroll_y + i].text, watch->scroll_x);
	}
	return count;
}

static void draw_status(const struct watch *watch, size_t first, size_t count)
{
	const struct entry *entry = watch_entry(watch);
	size_t end = MIN(first + draw_page_height(watch), count);
	uint64_t factor = entry ? board_peer_factor(entry, watch->lens.ops) : 0;

	screen_line(LINES - BOTTOM_LINES, watch->notice_until_ns ? LOOK_WARNING : LOOK_PLAIN,
		    false);
	if (first || end < count)
		draw_text("%zu-%zu of %zu.  ", first + 1, end, count);
	if (*watch->lens.filter && !watch->typing)
		draw_text("Filter: %s  ", watch->lens.filter);
	if (watch->notice_until_ns)
		draw_text("%s", watch->notices[0]);
	else if (factor && watch->pane == PANE_LIST)
		draw_text("%s takes %" PRIu64 " times as long as its peers.", entry->disk->label,
			  factor);
}

static void draw_keys(const struct watch *watch)
{
	screen_line(LINES - 1, LOOK_BAR, false);
	if (watch->typing)
		draw_text("Filter: %s_", watch->lens.filter);
	else
		draw_text("? help  %s  o op  p phase  Space %s  w why  q quit",
			  watch->pane == PANE_LIST ? "Enter open  s sort  / filter" :
						     "Enter next  Esc back",
			  watch->player.paused ? "play" : "pause");
}

void draw_watch(struct watch *watch)
{
	size_t count;

	erase();
	draw_title(watch);
	draw_finding(&watch->player);
	count = (watch->pane == PANE_LIST ? draw_devices : draw_page)(watch);
	draw_status(watch, watch->pane == PANE_LIST ? watch->first_line : (size_t)watch->scroll_y,
		    count);
	draw_keys(watch);
	refresh();
}
