/* SPDX-License-Identifier: GPL-2.0 */
/* The module's netlink interface: the socket, the replies and the calls. */
#ifndef IOLAT_TOOL_SOURCE_CLIENT_H
#define IOLAT_TOOL_SOURCE_CLIENT_H

#include <linux/netlink.h>
#include <netlink/genl/genl.h>

#include "source/machine.h"
#include "source/reading.h"
#include "source/source.h"

/* A generic netlink socket to the module. */

struct link {
	struct nl_sock *socket;
	struct messages *messages; /* takes the errors of the socket itself */
	int family;
	char message[256]; /* the kernel's words for the last refusal */
};

typedef void reply_fn(struct nlmsghdr *reply, void *data);

/* Close the link even if this fails. */
bool link_open(struct link *link, struct messages *messages);
void link_close(struct link *link);
/* Look the family up again, as a reload changes its id. Returns false if it is absent. */
bool link_find_module(struct link *link);

struct nl_msg *link_request(const struct link *link, int command, int flags);
struct nl_msg *link_device_request(const struct link *link, int command, int flags,
				   const char *disk);
/*
 * Send and free @request, and pass on each reply. Returns 0 or the kernel's errno, or EIO once
 * the messages hold an error.
 */
int link_call(struct link *link, struct nl_msg *request, reply_fn *on_reply, void *data);
/* Check a result from libnl. On failure, link_check() sets the error and returns false. */
bool link_check(const struct link *link, int result);
void must_put(int result);

/* Decoding the module's replies. A decoder returns NULL, or says what is wrong with the reply. */

struct module_state {
	bool enabled;
	uint32_t untracked;
	char version[32];
};

struct device_decoder {
	struct reading *reading;
	unsigned int sums_only; /* the phases whose buckets are not kept */
	bool more; /* the next message continues the last device */
};

/* A reply to OUTLIER_GET or STUCK_GET. The caller frees @name and @list, even after a failure. */
struct io_reply {
	char *name;
	uint64_t generation;
	uint64_t seq;
	struct inflight inflight;
	struct io_list list;
};

const char *decode_ios(struct nlmsghdr *reply, struct io_reply *ios);
const char *decode_row(struct nlmsghdr *reply, struct breakdown_row *row);
const char *decode_module(struct nlmsghdr *reply, struct module_state *state);
const char *decode_device(struct nlmsghdr *reply, struct device_decoder *decoder);

/* The calls that the live source makes to the module, and the disks that the user named. */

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
