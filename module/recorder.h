/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_RECORDER_H
#define _IOLAT_RECORDER_H

#include <linux/atomic.h>

#include "io.h"

/*
 * The flight recorder: a ring of one device's latest outliers.
 *
 * Outliers are numbered from 1, so the last number is the generation's count of
 * them, and a reader knows exactly how many it has missed. Writers never wait:
 * one that finds its slot in use leaves a gap.
 */
#define IOLAT_RECORDER_SLOTS 128

struct iolat_event {
	u64 seq;
	u32 cpu;
	struct iolat_io io;
};

struct iolat_recorder {
	struct iolat_event *slots;
	atomic64_t last_seq;
};

void iolat_recorder_add(struct iolat_recorder *recorder, const struct iolat_io *io);
/* Copy those after number @after, oldest first, and return how many. May sleep. */
unsigned int iolat_recorder_read(struct iolat_recorder *recorder, u64 after, u64 last,
				 struct iolat_event *events);

#endif /* _IOLAT_RECORDER_H */
