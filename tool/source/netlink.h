/* SPDX-License-Identifier: GPL-2.0 */
/* Talking to the module. */
#ifndef IOLAT_TOOL_SOURCE_NETLINK_H
#define IOLAT_TOOL_SOURCE_NETLINK_H

#include <netlink/genl/genl.h>
#include <stdbool.h>

struct link {
	struct nl_sock *socket;
	int family;
	char message[256]; /* the kernel's words for the last refusal */
};

typedef void reply_fn(struct nlmsghdr *reply, void *data);

void link_open(struct link *link);
void link_close(struct link *link);
/* Look the family up anew, as its id changes with a reload. False if it is absent. */
bool link_find_module(struct link *link);

struct nl_msg *link_request(const struct link *link, int command, int flags);
struct nl_msg *link_device_request(const struct link *link, int command, int flags,
				   const char *disk);
/* Send and free @request, and pass on each reply. Returns 0 or the kernel's errno. */
int link_call(struct link *link, struct nl_msg *request, reply_fn *on_reply, void *data);
/* Exit if libnl returned an error. */
void link_check(int result);

#endif
