/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding the module's replies. A decoder returns NULL, or says what is wrong with the reply. */
#ifndef IOLAT_TOOL_SOURCE_DECODE_H
#define IOLAT_TOOL_SOURCE_DECODE_H

#include <linux/netlink.h>

#include "model/io.h"
#include "source/reading.h"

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

#endif
