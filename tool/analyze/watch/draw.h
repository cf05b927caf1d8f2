/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of the screen of iolat watch. */
#ifndef IOLAT_TOOL_WATCH_DRAW_H
#define IOLAT_TOOL_WATCH_DRAW_H

#include "watch/watch.h"

/* How many lines the present pane has room for. */
int draw_page_height(const struct watch *watch);
/* This also keeps the cursor on the screen, and the scrolling within the text. */
void draw_watch(struct watch *watch);

#endif
