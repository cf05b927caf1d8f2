// SPDX-License-Identifier: GPL-2.0
/* A generic netlink socket to the module. */
#include <netlink/genl/ctrl.h>
#include <sys/socket.h>

#include "iolat.h"
#include "source/client.h"

#define BUFFER_SIZE 32768
/* The largest reply for one device, and the ack behind it, must both fit. */
#define QUEUE_SIZE 200000

struct call {
	struct link *link;
	reply_fn *on_reply;
	void *data;
	bool done;
	int error;
};

/* libnl fails to add an attribute only for want of memory. */
void must_put(int result)
{
	if (result < 0)
		must(NULL);
}

bool link_check(const struct link *link, int result)
{
	return result >= 0 || set_error(link->messages, "netlink: %s", nl_geterror(result));
}

bool link_open(struct link *link, struct messages *messages)
{
	int fd, on = 1;

	link->messages = messages;
	link->socket = must(nl_socket_alloc());
	if (!link_check(link, genl_connect(link->socket)) ||
	    !link_check(link, nl_socket_set_buffer_size(link->socket, QUEUE_SIZE, 0)))
		return false;
	nl_socket_set_msg_buf_size(link->socket, BUFFER_SIZE);
	nl_socket_enable_msg_peek(link->socket);

	/* Refusals then carry a message, and no copy of the request. */
	fd = nl_socket_get_fd(link->socket);
	if (setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)))
		return set_error(messages, "netlink: %s", strerror(errno));
	return true;
}

void link_close(struct link *link)
{
	nl_socket_free(link->socket);
}

bool link_find_module(struct link *link)
{
	link->family = genl_ctrl_resolve(link->socket, IOLAT_FAMILY_NAME);
	return link->family != -NLE_OBJ_NOTFOUND && link_check(link, link->family);
}

struct nl_msg *link_request(const struct link *link, int command, int flags)
{
	struct nl_msg *request = must(nlmsg_alloc());

	must(genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, link->family, 0, flags, command,
			 IOLAT_FAMILY_VERSION));
	return request;
}

struct nl_msg *link_device_request(const struct link *link, int command, int flags,
				   const char *disk)
{
	struct nl_msg *request = link_request(link, command, flags);

	must_put(nla_put_string(request, IOLAT_A_DEV_NAME, disk));
	return request;
}

/* An ack, an error and the end of a dump all start with a status. */
static void finish(struct call *call, struct nlmsghdr *header, int payload_size)
{
	struct nlattr *text = nlmsg_find_attr(header, payload_size, NLMSGERR_ATTR_MSG);

	call->done = true;
	call->error = -*(int *)nlmsg_data(header);
	if (text)
		nla_strlcpy(call->link->message, text, sizeof(call->link->message));
	else
		snprintf(call->link->message, sizeof(call->link->message), "%s",
			 strerror(call->error));
}

static int received(struct nl_msg *message, void *data)
{
	struct nlmsghdr *header = nlmsg_hdr(message);
	struct call *call = data;

	if (header->nlmsg_type == NLMSG_ERROR)
		finish(call, header, sizeof(struct nlmsgerr));
	else if (header->nlmsg_type == NLMSG_DONE)
		finish(call, header, sizeof(int));
	else if (call->on_reply)
		call->on_reply(header, call->data);
	/* libnl must see the message too, to keep its sequence numbers in step. */
	return NL_OK;
}

static int leave_error_to_caller(struct sockaddr_nl *address, struct nlmsgerr *error, void *data)
{
	return NL_SKIP;
}

int link_call(struct link *link, struct nl_msg *request, reply_fn *on_reply, void *data)
{
	struct call call = { .link = link, .on_reply = on_reply, .data = data };
	struct nl_cb *callbacks = must(nl_cb_alloc(NL_CB_DEFAULT));

	nl_cb_set(callbacks, NL_CB_MSG_IN, NL_CB_CUSTOM, received, &call);
	nl_cb_err(callbacks, NL_CB_CUSTOM, leave_error_to_caller, NULL);

	if (link->messages->error || !link_check(link, nl_send_auto(link->socket, request)))
		call.error = EIO;
	while (!call.done && !call.error) {
		int result = nl_recvmsgs(link->socket, callbacks);

		if (result == -NLE_NOMEM) {
			call.error = ENOBUFS;
			snprintf(link->message, sizeof(link->message), "%s", strerror(ENOBUFS));
		} else if (!link_check(link, result)) {
			call.error = EIO;
		}
	}
	/* A dump that got no buffer stays half done on its socket, and would block the next. */
	if (call.error == ENOBUFS) {
		link_close(link);
		link_open(link, link->messages);
	}

	nl_cb_put(callbacks);
	nlmsg_free(request);
	return call.error;
}
