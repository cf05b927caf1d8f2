/* SPDX-License-Identifier: GPL-2.0 */
/* Reading breakdowns from the module. */
#ifndef IOLAT_TOOL_SOURCE_BREAKDOWN_H
#define IOLAT_TOOL_SOURCE_BREAKDOWN_H

#include "source/client.h"

struct nl_msg *breakdown_request(struct link *link, int command, int flags, const struct disk *disk,
				 enum iolat_by by);
/* Append a disk's rows. */
void read_breakdown(struct client *client, const struct disk *disk, enum iolat_by by,
		    struct rows *rows);
/* An allocated title for a row that has its disk. */
char *row_title(const struct breakdown_row *row, struct messages *messages);

#endif
