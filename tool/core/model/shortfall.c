// SPDX-License-Identifier: GPL-2.0
#include "model/shortfall.h"

/* clang-format off */
const struct shortfall shortfall_table[NR_SHORTFALLS] = {
	[SHORT_WAITS] = {
		"waits", VERDICT_LIMIT,
		"waits for admission are timed",
		"waits are not timed on ", "", "admit and full are unknown there",
	},
	[SHORT_LIMITS] = {
		"limits", VERDICT_LIMIT,
		"waits for io.max are timed",
		"limits are not timed on ", "",
		"that needs kprobes, Linux 6.1.16 or later and the module's time_limits=1",
	},
	[SHORT_FSYNC] = {
		"fsync", VERDICT_OFF,
		"fsync is timed",
		"fsync is not timed on ", "", "it is timed on request, if the kernel allows kprobes",
	},
	[SHORT_PHASES] = {
		"phases", VERDICT_LIMIT,
		"disk and queue times are told apart",
		"there is no disk or queue time on ", "", "that is usual for dm, md and zram, and in plain mode",
	},
	[SHORT_INFLIGHT] = {
		"inflight", VERDICT_LIMIT,
		"I/O in flight is seen",
		"I/O in flight is unknown on ", "", "stuck I/O is not found there",
	},
	[SHORT_STATE] = {
		"state", VERDICT_LIMIT,
		"a disk that stops running is seen",
		"the state is unknown on ", "", "a freeze or a lost path is not named there",
	},
	[SHORT_DISABLED] = {
		"disabled", VERDICT_OFF,
		"no disk is switched off",
		"tracking is off for ", "", "'iolat enable' turns it on",
	},
	[SHORT_UNTIMED] = {
		"untimed", VERDICT_LIMIT,
		"all that was counted has been timed",
		"some I/Os or waits of ", " were untimed", "they are in no latency figure",
	},
	[SHORT_SHARED] = {
		"shared", VERDICT_LIMIT,
		"no busy I/O is on shared counters",
		"busy I/O of ", " is on shared counters, which are exact but cost more",
		"raise " PARAMETERS "max_memory_mb",
	},
	[SHORT_WAITS_ARE_BLIND] = {
		"waits", VERDICT_PROBLEM,
		.before = "kprobes miss the waits of ", ", so admit and full are unknown",
		"ftrace or kprobes are switched off, or dmesg names a function that cannot be probed",
	},
	[SHORT_WAITS_WERE_BLIND] = {
		"waits", VERDICT_LIMIT,
		.before = "kprobes missed the waits of ", " for a time",
		"admit and full are too short until 'iolat reset', but later intervals are right",
	},
	[SHORT_FSYNC_IS_BLIND] = {
		"fsync", VERDICT_LIMIT,
		.before = "kprobes miss calls of fsync on ", ", so fsync is unknown",
		"a filesystem there has no probe, or ftrace or kprobes are switched off",
	},
	[SHORT_FSYNC_WAS_BLIND] = {
		"fsync", VERDICT_LIMIT,
		.before = "kprobes missed calls of fsync on ", " for a time",
		"the count is too low until 'iolat reset', but later intervals are right",
	},
};

/* clang-format on */

static bool has_untimed(const struct sample *sample)
{
	for_each_op(op, ALL_OPS)
		if (sample->op[op].untimed || sample->op[op].waits.untimed)
			return true;
	return false;
}

bool falls_short(const struct disk *disk, const struct sample *sample, enum shortfall_kind kind)
{
	/* A disk that is not being counted lacks figures for that reason alone. */
	bool on = !sample->off;
	const bool has[NR_SHORTFALLS] = {
		[SHORT_WAITS] = on && !(sample->figures & HAS_WAITS),
		[SHORT_LIMITS] = on && !(sample->figures & HAS_LIMITS),
		[SHORT_FSYNC] = on && !(sample->figures & HAS_FSYNC),
		[SHORT_PHASES] = on && disk->phases == TOTAL_PHASE,
		[SHORT_INFLIGHT] = on && !sample->inflight.known,
		[SHORT_STATE] = on && !(sample->figures & HAS_STATE),
		[SHORT_DISABLED] = sample->disabled,
		[SHORT_UNTIMED] = has_untimed(sample),
		[SHORT_SHARED] = sample->shared_ops,
		[SHORT_WAITS_ARE_BLIND] = sample->waits_blind_until_ns == IOLAT_STILL_BLIND,
		[SHORT_WAITS_WERE_BLIND] = sample->waits_blind_until_ns &&
					   sample->figures & HAS_WAITS,
		[SHORT_FSYNC_IS_BLIND] = sample->fsync_blind_until_ns == IOLAT_STILL_BLIND,
		[SHORT_FSYNC_WAS_BLIND] = sample->fsync_blind_until_ns &&
					  sample->figures & HAS_FSYNC,
	};

	return has[kind];
}

char *shortfall_text(enum shortfall_kind kind, const char *names)
{
	const struct shortfall *row = &shortfall_table[kind];

	return xformat("%s%s%s; %s", row->before, names, row->after, row->advice);
}
