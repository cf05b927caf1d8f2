/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of the devices on the screen. */
#ifndef IOLAT_TOOL_WATCH_LIST_H
#define IOLAT_TOOL_WATCH_LIST_H

#include "watch/watch.h"

/* Draw the titles on line @y, and below them @count lines of the board from @first on. */
void draw_list(const struct watch *watch, int y, size_t first, size_t count);

#endif
