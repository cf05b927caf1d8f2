// SPDX-License-Identifier: GPL-2.0
/* What the keys of iolat watch do. */
#include <limits.h>

#include "watch/screen.h"
#include "watch/watch.h"

#define CONTROL(letter) ((letter) - '@')
#define KEY_DELETE 127
#define LEAP_STEPS 60
#define SIDEWAYS_COLUMNS 20

const char keys_help[] =
	"Up Down PgUp PgDn Home End   choose a device, or scroll\n"
	"Enter, 1 to 5  its next page, or its histogram, heat map, stack, who, outliers\n"
	"Esc            back to the list, and then to its first line with no filter\n"
	"s S            sort by the next or the previous column, or worst first\n"
	"/              show only the devices with a text in their names\n"
	"o p            the next op, or the next phase\n"
	"Space          pause, or go on\n"
	"Left Right < > move through time by one interval, or by 60\n"
	"w n            all that 'iolat why' finds, or go to the next incident\n"
	"b              what tasks were blocked for, and on which files\n"
	"[ ]            scroll sideways\n"
	"q              quit\n"
	"\n"
	"*        the device is over twice as slow as its peers, allowing for load\n"
	"wait     the mean wait before a request exists, as for a limit or a tag\n"
	"state    ok, or what is wrong; slow is against its peers or its own history\n"
	"history  the mean, with the latest on the right: _.-=+*#@ each double the\n"
	"         one before, and ! is a hang\n"
	"-        unknown, or too few I/Os to tell\n";

static void type_filter(struct watch *watch, int key)
{
	char *filter = watch->lens.filter;
	size_t length = strlen(filter);

	if (key == '\r' || key == '\n' || key == KEY_ENTER || key == KEY_ESCAPE)
		watch->typing = false;
	if (key == KEY_ESCAPE || key == CONTROL('U')) {
		length = 0;
	} else if (key == KEY_BACKSPACE || key == KEY_DELETE || key == CONTROL('H')) {
		/* A character of UTF-8 goes together with its continuation bytes. */
		while (length && (filter[--length] & 0xc0) == 0x80)
			;
	} else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < sizeof(watch->lens.filter)) {
		filter[length++] = (char)key;
	}
	filter[length] = '\0';
}

static void move_cursor(struct watch *watch, int lines)
{
	const struct board *board = &watch->board;
	long line = (long)watch_cursor(watch) + lines;

	if (watch->pane != PANE_LIST)
		watch->scroll_y = MAX(watch->scroll_y + lines, 0);
	else if (board->count)
		watch->chosen =
			board->lines[MIN((size_t)MAX(line, 0), board->count - 1)].entry->disk;
}

static void open_pane(struct watch *watch, enum pane pane)
{
	const struct entry *entry = watch_entry(watch);

	if (pane_is_of_device(pane) && entry)
		watch->chosen = entry->disk;
	if (pane_is_of_device(pane) && !watch->chosen)
		return;
	watch->pane = pane;
	watch->scroll_y = 0;
	watch->scroll_x = 0;
}

static void go_back(struct watch *watch)
{
	if (watch->pane == PANE_LIST) {
		watch->chosen = NULL;
		*watch->lens.filter = '\0';
	}
	open_pane(watch, PANE_LIST);
}

/* All block I/O together, and then each op. fsync has only a total time. */
static void next_op(struct lens *lens)
{
	lens->ops = lens->ops & (lens->ops - 1) ? BIT(0) : (lens->ops << 1 & ALL_OPS) ?: BLOCK_OPS;
	if (lens->ops == FSYNC_OP)
		lens->phase = IOLAT_PHASE_TOTAL;
}

static void next_phase(struct watch *watch)
{
	if (watch->lens.ops == FSYNC_OP)
		add_notice(&watch->messages, "fsync has only a total time");
	else
		watch->lens.phase = (watch->lens.phase + 1) % IOLAT_NR_ALL_PHASES;
}

/* Returns whether the key was one of those after which the history must be read again. */
static bool change_data(struct watch *watch, int key)
{
	if (key == 'o')
		next_op(&watch->lens);
	else if (key == 'p')
		next_phase(watch);
	else if (key == KEY_LEFT || key == KEY_RIGHT)
		player_step(&watch->player, key == KEY_LEFT ? -1 : 1);
	else if (key == '<' || key == '>')
		player_step(&watch->player, key == '<' ? -LEAP_STEPS : LEAP_STEPS);
	else if (key != 'n')
		return false;
	else if (!player_find_incident(&watch->player))
		add_notice(&watch->messages, "there is no incident to go to");
	return true;
}

static void change_view(struct watch *watch, int key, int page)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return move_cursor(watch, -1);
	case KEY_DOWN:
	case 'j':
		return move_cursor(watch, 1);
	case KEY_PPAGE:
	case KEY_NPAGE:
		return move_cursor(watch, key == KEY_PPAGE ? -page : page);
	case KEY_HOME:
	case KEY_END:
		return move_cursor(watch, key == KEY_HOME ? -INT_MAX / 2 : INT_MAX / 2);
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
		return go_back(watch);
	case 's':
	case 'S':
		watch->lens.order =
			(watch->lens.order + (key == 's' ? 1 : NR_ORDERS - 1)) % NR_ORDERS;
		break;
	case '/':
		watch->typing = true;
		return open_pane(watch, PANE_LIST);
	case ' ':
		watch->player.paused = !watch->player.paused;
		break;
	case '[':
	case ']':
		watch->scroll_x =
			MAX(watch->scroll_x + (key == ']' ? 1 : -1) * SIDEWAYS_COLUMNS, 0);
		break;
	case CONTROL('L'):
		clearok(curscr, true);
	}
}

bool watch_press(struct watch *watch, int key, int page)
{
	if (watch->typing)
		type_filter(watch, key);
	else if (key == 'q' || key == KEY_F(10))
		return false;
	else if (change_data(watch, key))
		watch_reread(watch);
	else
		change_view(watch, key, page);
	return true;
}
