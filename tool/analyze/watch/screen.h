/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, through ncurses. Any text is safe to pass in. */
#ifndef IOLAT_TOOL_WATCH_SCREEN_H
#define IOLAT_TOOL_WATCH_SCREEN_H

#include <curses.h>

#include "base/util.h"

/* The title and the finding are at the top, and the status and the keys at the bottom. */
#define TOP_LINES 2
#define BOTTOM_LINES 2

/* Each colour is the pair of its own number. Without colours, ncurses ignores the pair. */
#define LOOK_WARNING (A_BOLD | COLOR_PAIR(COLOR_YELLOW))
#define LOOK_ALARM (A_BOLD | COLOR_PAIR(COLOR_RED))

/* Exit with advice unless both input and output are a terminal. */
void screen_check(void);
/* However the program ends from here on, short of SIGKILL, the terminal is restored. */
void screen_open(void);
void screen_close(void);
/* The next key or KEY_RESIZE, or else ERR once the monotonic clock has reached @due_ns. */
int screen_key(uint64_t due_ns);
/* Draw a whole line. A '>' at the edge of the screen shows that it was cut. */
PRINTF(3, 4) void screen_line(int y, attr_t look, const char *format, ...);
/* What follows the first @count columns of a printable text. */
const char *skip_columns(const char *text, int count);

#endif
