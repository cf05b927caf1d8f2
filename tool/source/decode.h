/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the module's replies. A decoder returns NULL, or what is wrong. */
#ifndef IOLAT_TOOL_SOURCE_DECODE_H
#define IOLAT_TOOL_SOURCE_DECODE_H

#include <linux/netlink.h>

#include "data/snapshot.h"

struct module_state {
	bool enabled;
	uint32_t untracked;
};

struct device_decoder {
	struct snapshot *snapshot;
	bool more; /* the next message continues the last device */
};

const char *decode_module(struct nlmsghdr *reply, struct module_state *state);
const char *decode_device(struct nlmsghdr *reply, struct device_decoder *decoder);

#endif
