// SPDX-License-Identifier: GPL-2.0
/* What the keys of iolat watch do. */
#include <limits.h>

#include "watch/screen.h"
#include "watch/watch.h"

#define CONTROL(letter) ((letter) - '@')
#define KEY_ESCAPE 27
#define KEY_DELETE 127
#define LEAP_STEPS 60
#define SIDEWAYS_COLUMNS 20

static void type_filter(struct watch *watch, int key)
{
	char *filter = watch->filter;
	size_t length = strlen(filter);

	if (key == '\r' || key == '\n' || key == KEY_ENTER || key == KEY_ESCAPE)
		watch->typing = false;
	if (key == KEY_ESCAPE || key == CONTROL('U')) {
		length = 0;
	} else if (key == KEY_BACKSPACE || key == KEY_DELETE || key == CONTROL('H')) {
		/* A character of UTF-8 goes together with its continuation bytes. */
		while (length && (filter[--length] & 0xc0) == 0x80)
			;
	} else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < sizeof(watch->filter)) {
		filter[length++] = (char)key;
	}
	filter[length] = '\0';
}

static void move_cursor(struct watch *watch, int lines)
{
	int line = MIN(MAX(watch->cursor + lines, 0), (int)watch->nr_lines - 1);

	if (watch->pane != PANE_LIST)
		watch->scroll_y = MAX(watch->scroll_y + lines, 0);
	else if (watch->nr_lines)
		watch->chosen = watch->lines[line]->entry->disk;
}

static void open_pane(struct watch *watch, enum pane pane)
{
	if (pane_is_of_device(pane) && watch->entry)
		watch->chosen = watch->entry->disk;
	if (pane_is_of_device(pane) && !watch->chosen)
		return;
	watch->pane = pane;
	watch->scroll_y = 0;
	watch->scroll_x = 0;
}

static void step(struct watch *watch, int steps)
{
	watch->paused = true;
	player_move(watch, steps);
	board_reread(watch);
}

/* All block I/O together, and then each op. fsync has only a total time. */
static void next_op(struct watch *watch)
{
	unsigned int ops = watch->ops;

	watch->ops = ops & (ops - 1) ? BIT(0) : (ops << 1 & ALL_OPS) ?: BLOCK_OPS;
	if (watch->ops == FSYNC_OP)
		watch->phase = IOLAT_PHASE_TOTAL;
}

void watch_press(struct watch *watch, int key)
{
	if (watch->typing)
		return type_filter(watch, key);
	switch (key) {
	case KEY_UP:
	case 'k':
		return move_cursor(watch, -1);
	case KEY_DOWN:
	case 'j':
		return move_cursor(watch, 1);
	case KEY_PPAGE:
	case KEY_NPAGE:
		return move_cursor(watch, (key == KEY_PPAGE ? -1 : 1) * pane_height(watch));
	case KEY_HOME:
	case KEY_END:
		return move_cursor(watch, key == KEY_HOME ? -INT_MAX / 2 : INT_MAX / 2);
	case KEY_LEFT:
	case KEY_RIGHT:
		return step(watch, key == KEY_LEFT ? -1 : 1);
	case '<':
	case '>':
		return step(watch, key == '<' ? -LEAP_STEPS : LEAP_STEPS);
	case 'n':
		player_find_incident(watch);
		return board_reread(watch);
	case 'o':
		next_op(watch);
		return board_reread(watch);
	case 'p':
		if (watch->ops == FSYNC_OP)
			return add_notice(&watch->messages, "fsync has only a total time");
		watch->phase = (watch->phase + 1) % IOLAT_NR_ALL_PHASES;
		return board_reread(watch);
	case '\r':
	case '\t':
	case KEY_ENTER:
		return open_pane(watch, watch->pane < PANE_OUTLIERS ? watch->pane + 1 : PANE_LIST);
	case '1' ... '0' + PANE_OUTLIERS:
		return open_pane(watch, key - '0');
	case 'w':
		return open_pane(watch, watch->pane == PANE_WHY ? PANE_LIST : PANE_WHY);
	case 'b':
		return open_pane(watch, watch->pane == PANE_BLOCKED ? PANE_LIST : PANE_BLOCKED);
	case '?':
	case 'h':
	case KEY_F(1):
		return open_pane(watch, watch->pane == PANE_HELP ? PANE_LIST : PANE_HELP);
	case KEY_ESCAPE:
		if (watch->pane == PANE_LIST) {
			watch->chosen = NULL;
			*watch->filter = '\0';
		}
		return open_pane(watch, PANE_LIST);
	case 's':
	case 'S':
		watch->order = (watch->order + (key == 's' ? 1 : NR_ORDERS - 1)) % NR_ORDERS;
		break;
	case '/':
		watch->typing = true;
		return open_pane(watch, PANE_LIST);
	case ' ':
		watch->paused = !watch->paused;
		break;
	case '[':
	case ']':
		watch->scroll_x =
			MAX(watch->scroll_x + (key == ']' ? 1 : -1) * SIDEWAYS_COLUMNS, 0);
		break;
	case 'q':
	case KEY_F(10):
		watch->quit = true;
		break;
	case CONTROL('L'):
		clearok(curscr, true);
	}
}
