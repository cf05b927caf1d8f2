/* SPDX-License-Identifier: GPL-2.0 */
/* Reading outliers and stuck I/O from the module. Both need CAP_SYS_ADMIN. */
#ifndef IOLAT_TOOL_SOURCE_SLOW_H
#define IOLAT_TOOL_SOURCE_SLOW_H

#include "source/client.h"

/* How far one of a disk's rings has been read. */
struct cursor {
	struct disk disk; /* only its names */
	uint64_t generation;
	uint64_t read_to; /* the sequence number of the last outlier that was read */
	uint64_t counted_to; /* and of the last that the module counted */
	enum iolat_ring ring;
};

struct outlier_reader {
	struct cursor **cursors;
	size_t nr_cursors;
	struct nl_sock *wake_ups;
	int family; /* the one whose multicast group @wake_ups has joined */
};

bool may_see_ios(struct client *client);

/* The unread outliers in the query's rings of the selected disks, oldest first. */
struct io_list read_outliers(struct client *client, struct outlier_reader *reader);
/* Sleep until there may be more. */
void wait_for_outliers(struct client *client, struct outlier_reader *reader);
/* Free the reader. Outliers that were dropped after the last one read get a notice. */
void outlier_reader_finish(struct outlier_reader *reader, struct messages *messages);

/* The stuck I/O, oldest first. A disk that has more than the module can list gets a notice. */
struct io_list read_stuck(struct client *client, const struct reading *reading);

#endif
