// SPDX-License-Identifier: GPL-2.0
/* The final counts of each thread that exits, which the kernel sends through taskstats. */
#include <linux/taskstats.h>
#include <netlink/genl/ctrl.h>
#include <sys/socket.h>

#include "source/client.h"
#include "source/processes.h"

/* This holds several thousand exits, for the time in which the reader is busy with /proc. */
#define QUEUE_SIZE (4 << 20)
#define MESSAGE_SIZE 4096
/* Linux 6.14 put new fields in the middle of the structure, and the next version moved them out. */
#define SHIFTED_VERSION 15

static int exits = -1;

int exits_open(void)
{
	__autofree char *cpus = sysfs_read("/sys/devices/system/cpu", "possible");
	static struct nl_sock *socket;
	int family, size = QUEUE_SIZE;
	struct nl_msg *request;

	socket = must(nl_socket_alloc());
	family = genl_connect(socket) < 0 ? -1 : genl_ctrl_resolve(socket, TASKSTATS_GENL_NAME);
	if (family < 0 || !cpus ||
	    setsockopt(nl_socket_get_fd(socket), SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)))
		return -1;
	request = must(nlmsg_alloc());
	must(genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, 0, TASKSTATS_CMD_GET,
			 TASKSTATS_GENL_VERSION));
	must_put(nla_put_string(request, TASKSTATS_CMD_ATTR_REGISTER_CPUMASK, cpus));
	/* An exit can arrive ahead of the ack. */
	nl_socket_disable_seq_check(socket);
	nl_socket_enable_auto_ack(socket);
	if (nl_send_sync(socket, request) < 0)
		nl_close(socket);
	exits = nl_socket_get_fd(socket);
	return exits;
}

static bool decode_exit(struct nlmsghdr *message, struct task_exit *task)
{
	struct nlattr *nest = nlmsg_find_attr(message, GENL_HDRLEN, TASKSTATS_TYPE_AGGR_PID);
	struct nlattr *attr = nest ? nla_find(nla_data(nest), nla_len(nest), TASKSTATS_TYPE_STATS) :
				     NULL;
	struct taskstats stats = {};

	/* The structure only grows, so the fields that an older kernel lacks stay 0. */
	if (!attr || !nla_memcpy(&stats, attr, sizeof(stats)) || stats.version == SHIFTED_VERSION)
		return false;
	*task = (struct task_exit)
	{
		.tid = stats.ac_pid,
#if TASKSTATS_VERSION >= 12
		.pid = stats.ac_tgid,
#endif
		.uid = stats.ac_uid, .ppid = stats.ac_ppid,
		.io = { stats.read_bytes, stats.write_bytes, stats.cancelled_write_bytes },
	};
	memcpy(task->comm, stats.ac_comm, sizeof(task->comm) - 1);
	return true;
}

bool exits_next(struct task_exit *task, unsigned int *lacks)
{
	union {
		struct nlmsghdr header;
		char bytes[MESSAGE_SIZE];
	} message;

	*lacks |= exits < 0 ? BIT(LACKS_EXITS) : 0;
	while (exits >= 0) {
		ssize_t size = recv(exits, &message, sizeof(message), MSG_DONTWAIT);

		if (size < 0 && errno != ENOBUFS)
			break;
		if (size > 0 && nlmsg_ok(&message.header, (int)size)) {
			if (message.header.nlmsg_type < NLMSG_MIN_TYPE)
				continue;
			if (decode_exit(&message.header, task))
				return true;
		}
		*lacks |= BIT(LACKS_EXITS);
	}
	return false;
}
