/* SPDX-License-Identifier: GPL-2.0 */
/* The state of iolat watch, which the keys change and from which the screen is drawn. */
#ifndef IOLAT_TOOL_WATCH_WATCH_H
#define IOLAT_TOOL_WATCH_WATCH_H

#include "watch/board.h"
#include "watch/closeup.h"

enum pane {
	PANE_LIST,
	/* These are about the chosen device. */
	PANE_HISTOGRAM,
	PANE_HEAT,
	PANE_STACK,
	PANE_WHO,
	PANE_OUTLIERS,
	/* These are not. */
	PANE_WHY,
	PANE_BLOCKED,
	PANE_HELP,
	NR_PANES
};

#define MAX_NOTICES 20

struct watch {
	struct messages messages;
	struct player player;
	struct board board;
	struct closeup closeup;
	struct lens lens;

	enum pane pane;
	const struct disk *chosen; /* NULL until the user chooses, which means the first line */
	bool typing; /* keys go into the filter */
	size_t first_line; /* of the list, on the screen */
	int scroll_y; /* of any other pane */
	int scroll_x;

	char *notices[MAX_NOTICES]; /* the latest first */
	uint64_t notice_until_ns; /* the latest is on the screen until then */
};

static inline bool pane_is_of_device(enum pane pane)
{
	return pane > PANE_LIST && pane < PANE_WHY;
}

/* Returns false after an error, which is in the messages. */
bool watch_start(struct watch *watch, const struct query *query, uint64_t step_ns);
/* Let one step of time pass. Returns whether the screen has to be drawn again. */
bool watch_tick(struct watch *watch);
/* Call this after moving through time, and after a change of the ops or the phase. */
void watch_reread(struct watch *watch);
/* Call this after anything has changed, before drawing. It takes over the source's notices. */
void watch_settle(struct watch *watch);
/* The number of the chosen device's line, or 0 if it has none. */
size_t watch_cursor(const struct watch *watch);
/* The entry of the chosen device, or NULL if the frame lacks it. */
const struct entry *watch_entry(const struct watch *watch);
enum iolat_ring watch_ring(const struct watch *watch);
/* All but the messages. */
void watch_free(struct watch *watch);

extern const char keys_help[];
/* @page is the number of lines that the pane has room for. Returns false to quit. */
bool watch_press(struct watch *watch, int key, int page);

extern const char *const pane_names[NR_PANES];
/* The allocated lines of the present pane, for a screen with room for @height of them. */
char *pane_text(struct watch *watch, int height);

/* Draw the titles on line @y, and below them @count lines of the board from @first on. */
void draw_list(const struct watch *watch, int y, size_t first, size_t count);

/* How many lines the present pane has room for. */
int draw_page_height(const struct watch *watch);
/* This also keeps the cursor on the screen, and the scrolling within the text. */
void draw_watch(struct watch *watch);

#endif
