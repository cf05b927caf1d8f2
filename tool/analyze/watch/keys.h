/* SPDX-License-Identifier: GPL-2.0 */
/* What the keys of iolat watch do. */
#ifndef IOLAT_TOOL_WATCH_KEYS_H
#define IOLAT_TOOL_WATCH_KEYS_H

#include "watch/watch.h"

extern const char keys_help[];

/* @page is the number of lines that the pane has room for. Returns false to quit. */
bool watch_press(struct watch *watch, int key, int page);

#endif
