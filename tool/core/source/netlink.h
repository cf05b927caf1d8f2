/* SPDX-License-Identifier: GPL-2.0 */
/* A generic netlink socket to the module. */
#ifndef IOLAT_TOOL_SOURCE_NETLINK_H
#define IOLAT_TOOL_SOURCE_NETLINK_H

#include <netlink/genl/genl.h>

#include "base/messages.h"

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

#endif
