/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that the live source makes to the module, and the disks that the user named. */
#ifndef IOLAT_TOOL_SOURCE_CLIENT_H
#define IOLAT_TOOL_SOURCE_CLIENT_H

#include "source/decode.h"
#include "source/names.h"
#include "source/netlink.h"
#include "source/source.h"

struct target {
	const char *name; /* as typed */
	struct resolved found;
};

struct client {
	struct link link;
	const struct query *query;
	struct messages *messages;
	struct target *targets; /* none selects every disk */
	size_t nr_targets;
	size_t turn; /* which of the disks are described anew */
	bool patient; /* ENOMEM from the kernel sets @no_memory, and is not an error */
	bool no_memory;
	bool loaded;
	struct module_state module;
	int fsync_refused_by; /* the family id of the module that refused the lease of fsync */
};

/* Close the client even if this fails. */
bool client_open(struct client *client, const struct query *query, struct messages *messages);
void client_close(struct client *client);
/* Look the targets up again, since a stable name can move to another disk. */
void client_resolve_again(struct client *client);
bool client_selects(const struct client *client, const char *disk);

/* Take the lease of fsync if the query asks for it. A reload of the module ends every lease. */
void client_hold_fsync(struct client *client);
/* Read the counters. Disks, and the module itself, may come and go between two readings. */
struct reading client_read(struct client *client, const struct reading *before);
/*
 * Make a call, which an error would name as @what. A disk that has gone gives no reply, and
 * that is no error. Returns false if the module has gone, or after an error.
 */
bool client_call(struct client *client, struct nl_msg *request, reply_fn *on_reply, void *data,
		 const char *what);
/* The second half of that, for the @error of a call that has been made on the link. */
bool client_check_call(struct client *client, int error, const char *what);
/* Set the error if a decoder returned a reason. */
void client_check_reply(struct client *client, const char *why);

/* Reading breakdowns from the module. */
struct nl_msg *breakdown_request(struct link *link, int command, int flags, const struct disk *disk,
				 enum iolat_by by);
/* Append a disk's rows. */
void read_breakdown(struct client *client, const struct disk *disk, enum iolat_by by,
		    struct rows *rows);
/* An allocated title for a row that has its disk. */
char *row_title(const struct breakdown_row *row, struct messages *messages);

#endif
