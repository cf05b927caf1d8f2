/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which the module's figures can fall short, in the words of notices and of check. */
#ifndef IOLAT_TOOL_MODEL_SHORTFALL_H
#define IOLAT_TOOL_MODEL_SHORTFALL_H

#include "model/sample.h"

#define PARAMETERS "/sys/module/iolat/parameters/"
#define SWITCHED_OFF "the global switch is off, so nothing is counted"
#define SWITCH_ON "echo 1 | sudo tee " PARAMETERS "enabled"
#define UNTRACKED "%u disks could not be tracked; dmesg says why, and a reload tries again"

/* The statuses of iolat check. The worst comes last. */
enum verdict_status {
	VERDICT_OK,
	VERDICT_OFF, /* the operator has not turned it on */
	VERDICT_LIMIT, /* it works as far as the kernel and the settings let it */
	VERDICT_UNKNOWN,
	VERDICT_PROBLEM,
	NR_VERDICT_STATUSES
};

enum shortfall_kind {
	SHORT_WAITS,
	SHORT_LIMITS,
	SHORT_FSYNC,
	SHORT_PHASES,
	SHORT_INFLIGHT,
	SHORT_STATE,
	SHORT_DISABLED,
	SHORT_UNTIMED,
	SHORT_SHARED,
	/* Each kind above is a topic of check. The rest are causes, and replace a topic's words. */
	NR_SHORTFALL_TOPICS,
	SHORT_WAITS_ARE_BLIND = NR_SHORTFALL_TOPICS,
	SHORT_WAITS_WERE_BLIND,
	SHORT_FSYNC_IS_BLIND,
	SHORT_FSYNC_WAS_BLIND,
	NR_SHORTFALLS
};

struct shortfall {
	const char *topic;
	enum verdict_status status;
	const char *none; /* what to say if no disk has it */
	const char *before, *after; /* the words around the names of the disks that have it */
	const char *advice;
};

extern const struct shortfall shortfall_table[NR_SHORTFALLS];

bool falls_short(const struct disk *disk, const struct sample *sample, enum shortfall_kind kind);
/* The allocated sentence about the disks with those @names. */
char *shortfall_text(enum shortfall_kind kind, const char *names);

#endif
