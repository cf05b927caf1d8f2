/* SPDX-License-Identifier: GPL-2.0 */
/* The module's netlink interface: the socket, and decoding the replies. */
#ifndef IOLAT_TOOL_SOURCE_CLIENT_H
#define IOLAT_TOOL_SOURCE_CLIENT_H

#include <linux/netlink.h>
#include <netlink/genl/genl.h>

#include "source/machine.h"
#include "source/reading.h"
#include "source/source.h"

/* A generic netlink socket to the module. It starts out zeroed. */
struct link {
	struct nl_sock *socket;
	struct messages *messages; /* takes the errors of the socket itself */
	int family;
	int error; /* of the last request: 0, the kernel's errno, or EIO if @messages has an error */
	char message[256]; /* the kernel's words for that error, if there was one */
	unsigned char *received; /* the last datagram, of which @left bytes are still to be read */
	int left;
};

/* Close the link even if this fails. */
bool link_open(struct link *link, struct messages *messages);
void link_close(struct link *link);
/* Look the family up again, as a reload changes its id. Returns false if it is absent. */
bool link_find_module(struct link *link);

/* @disk may be NULL. */
struct nl_msg *link_request(const struct link *link, int command, int flags, const char *disk);
/* Send and free @request. The body must neither leave the loop nor send another request. */
#define for_each_reply(reply, link, request)                                \
	for (struct nlmsghdr * (reply) = link_send(link, request); (reply); \
	     (reply) = link_next(link, reply))
struct nlmsghdr *link_send(struct link *link, struct nl_msg *request);
struct nlmsghdr *link_next(struct link *link, struct nlmsghdr *reply);
/* Send and free a request whose replies do not matter. Returns the link's @error. */
int link_call(struct link *link, struct nl_msg *request);
/* Check a result from libnl. On failure, link_check() sets the error and returns false. */
bool link_check(const struct link *link, int result);
void must_put(int result);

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

/* What a reply to OUTLIER_GET or STUCK_GET says besides its I/Os. */
struct io_reply {
	char name[32]; /* the kernel's DISK_NAME_LEN */
	uint64_t generation;
	uint64_t seq;
	struct inflight inflight;
};

/* A decoder returns NULL, or says what is wrong with the reply. decode_ios() appends to @list. */
const char *decode_ios(struct nlmsghdr *reply, struct io_reply *head, struct io_list *list);
const char *decode_row(struct nlmsghdr *reply, struct breakdown_row *row);
const char *decode_module(struct nlmsghdr *reply, struct module_state *state);
const char *decode_device(struct nlmsghdr *reply, struct device_decoder *decoder);

#endif
