/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, through ncurses. Any text is safe to pass in. */
#ifndef IOLAT_TOOL_WATCH_SCREEN_H
#define IOLAT_TOOL_WATCH_SCREEN_H

#include <curses.h>

#include "base/util.h"

#define KEY_ESCAPE 27

enum look { LOOK_PLAIN, LOOK_STRONG, LOOK_BAR, LOOK_WARNING, LOOK_ALARM };

/* Exit with advice unless both input and output are a terminal. */
void screen_check(void);
/* However the program ends from here on, short of SIGKILL, the terminal is restored. */
void screen_open(void);
void screen_close(void);
/* The next key or KEY_RESIZE, or else ERR once the monotonic clock has reached @due_ns. */
int screen_key(uint64_t due_ns);

/* Begin a line, and fill it with the look of the texts that follow. */
void screen_line(int y, enum look look, bool chosen);
/* Add a text, less its first @skip columns. A '>' at the edge of the screen shows that it was cut. */
void screen_text(const char *text, int skip);
/* Add a text in exactly @width columns. If it is too long, a '~' replaces its start. */
void screen_field(const char *text, int width);

#endif
