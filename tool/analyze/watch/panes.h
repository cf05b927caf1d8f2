/* SPDX-License-Identifier: GPL-2.0 */
/* The text of every pane but the list. The views of the other commands print it. */
#ifndef IOLAT_TOOL_WATCH_PANES_H
#define IOLAT_TOOL_WATCH_PANES_H

#include "watch/watch.h"

extern const char *const pane_names[NR_PANES];

/* The allocated lines of the present pane, for a screen with room for @height of them. */
char *pane_text(struct watch *watch, int height);

#endif
