// SPDX-License-Identifier: GPL-2.0
/* A generic netlink socket to the module. */
#include <netlink/genl/ctrl.h>
#include <sys/socket.h>

#include "source/client.h"

#define BUFFER_SIZE 32768
/* The largest reply for one device, and the ack behind it, must both fit. */
#define QUEUE_SIZE 200000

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

	*link = (struct link){ .messages = messages, .family = link->family };
	link->socket = must(nl_socket_alloc());
	if (!link_check(link, genl_connect(link->socket)) ||
	    !link_check(link, nl_socket_set_buffer_size(link->socket, QUEUE_SIZE, 0)))
		return false;
	nl_socket_set_msg_buf_size(link->socket, BUFFER_SIZE);
	nl_socket_enable_msg_peek(link->socket);
	/* link_next() reads each answer to its end, but does not advance libnl's sequence number. */
	nl_socket_disable_seq_check(link->socket);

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
	free(link->received);
}

bool link_find_module(struct link *link)
{
	link->family = genl_ctrl_resolve(link->socket, IOLAT_FAMILY_NAME);
	return link->family != -NLE_OBJ_NOTFOUND && link_check(link, link->family);
}

struct nl_msg *link_request(const struct link *link, int command, int flags, const char *disk)
{
	struct nl_msg *request = must(nlmsg_alloc());

	must(genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, link->family, 0, flags, command,
			 IOLAT_FAMILY_VERSION));
	if (disk)
		must_put(nla_put_string(request, IOLAT_A_DEV_NAME, disk));
	return request;
}

/* Keep how the request ended. Returns NULL, since no reply follows. */
static struct nlmsghdr *finish(struct link *link, int error, struct nlattr *text)
{
	link->error = error;
	if (error)
		snprintf(link->message, sizeof(link->message), "%s",
			 text ? nla_get_string(text) : strerror(error));
	return NULL;
}

struct nlmsghdr *link_next(struct link *link, struct nlmsghdr *reply)
{
	size_t status_size;

	reply = reply ? nlmsg_next(reply, &link->left) : NULL;
	if (!reply || !nlmsg_ok(reply, link->left)) {
		free(link->received);
		link->received = NULL;
		link->left = nl_recv(link->socket, &(struct sockaddr_nl){}, &link->received, NULL);
		reply = (struct nlmsghdr *)link->received;
	}
	/* A dump that got no buffer stays half done on its socket, and would block the next. */
	if (link->left == -NLE_NOMEM) {
		link_close(link);
		link_open(link, link->messages);
		return finish(link, ENOBUFS, NULL);
	}
	if (!link_check(link, link->left ?: -NLE_MSG_TOOSHORT))
		return finish(link, EIO, NULL);
	if (reply->nlmsg_type != NLMSG_ERROR && reply->nlmsg_type != NLMSG_DONE)
		return reply;

	/* An ack, an error and the end of a dump all start with a status. */
	status_size = reply->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	return finish(link, -*(int *)nlmsg_data(reply),
		      nlmsg_find_attr(reply, (int)status_size, NLMSGERR_ATTR_MSG));
}

struct nlmsghdr *link_send(struct link *link, struct nl_msg *request)
{
	bool sent = !link->messages->error && link_check(link, nl_send_auto(link->socket, request));

	nlmsg_free(request);
	return sent ? link_next(link, NULL) : finish(link, EIO, NULL);
}

int link_call(struct link *link, struct nl_msg *request)
{
	for_each_reply(reply, link, request)
		continue;
	return link->error;
}
