/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes or the outliers of one disk. They need root and cost the disk's I/O a little, so a
 * second source reads them, for that disk alone and only while they are on the screen.
 */
#ifndef IOLAT_TOOL_WATCH_CLOSEUP_H
#define IOLAT_TOOL_WATCH_CLOSEUP_H

#include "watch/player.h"

/* A zeroed one is closed. */
struct closeup {
	const struct disk *disk;
	char *names[1];
	unsigned int rings; /* the ring of its outliers, or 0 if it has processes */
	struct source *source; /* NULL for a recording, without root, and after an error */
	struct messages messages;
	struct interval interval; /* the latest, with a row for each process */
	struct io_list ios; /* the latest, oldest first */
};

/* Aim at @disk, unless it already is. If @disk is NULL, close it. */
void closeup_aim(struct closeup *closeup, struct player *player, const struct disk *disk,
		 unsigned int rings);
/* Catch up with the frame of the player. */
void closeup_follow(struct closeup *closeup, struct player *player);

#endif
