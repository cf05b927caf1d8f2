// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping the issue time of a request true.
 *
 * Since 6.9, a task's plug caches one reading of the clock, and the block layer
 * stamps a request as issued from that cache. The CPU time that the task spent
 * building a batch would therefore count as time on the disk.
 *
 * block_rq_issue fires just before the stamp is taken. This probe empties the
 * cache there, as the scheduler does whenever the task sleeps, and the block
 * layer then reads the clock again. block_unplug would serve less well: some
 * kernels do not fire it on every path, and a whole batch would share one stamp.
 */
#include <linux/sizes.h>
#include <trace/events/block.h>

#include "probe/probe.h"

#if IOLAT_PLUG_CACHES_CLOCK

/* A larger request may have been merged from many bios, or have waited for the next one. */
#define SMALL_REQUEST SZ_16K

/*
 * A small request that was alone in its plug is issued right after its creation. That is
 * the most common request, so it is spared a second reading of the clock.
 *
 * The first request of a batch has others behind it in the plug, and for each later one the
 * cached time has moved on since its creation. An I/O scheduler takes a whole batch off the
 * plug at once, so its requests never count as alone.
 */
static __always_inline bool is_alone(const struct request *rq, const struct blk_plug *plug)
{
	return !iolat_plug_first_request(plug) && !plug->has_elevator &&
	       rq->start_time_ns == plug->cur_ktime && blk_rq_bytes(rq) <= SMALL_REQUEST;
}

static notrace void request_issued(void *data, struct request *rq)
{
	struct blk_plug *plug = current->plug;

	/* An interrupt finds the plug of a task that may be between two reads of the cached time. */
	if (likely(plug) && !is_alone(rq, plug) && (IOLAT_PLUG_CLOCK_IS_READ_ONCE || in_task()))
		plug->cur_ktime = 0;
}

IOLAT_DEFINE_HOOK(iolat_issue_hook, block_rq_issue, request_issued);

#endif
