// SPDX-License-Identifier: GPL-2.0
/*
 * Backdates every request just before iolat sees them, for times
 * that no test can wait for. A request at 4 KiB block N seems to have taken the
 * start of bucket N plus extra_ns, half of it on the disk.
 */
#include "compat/compat.h"
#include "iolat_buckets.h"
#include "rig.h"

static long extra_ns;
module_param(extra_ns, long, 0644);

static void backdate(void *data, struct request *rq, iolat_rq_status_t status, unsigned int bytes)
{
	s64 total = iolat_bucket_first_ns(blk_rq_pos(rq) / 8 % IOLAT_TIME_BUCKETS) + extra_ns;

	rq->start_time_ns = ktime_get_ns() - total;
	rq->io_start_time_ns = rq->start_time_ns + total / 2;
}

static int __init warp_init(void)
{
	return tracepoint_probe_register_prio(rig_tracepoint("block_rq_complete"), backdate, NULL,
					      TRACEPOINT_DEFAULT_PRIO + 1);
}
module_init(warp_init);

static void __exit warp_exit(void)
{
	tracepoint_probe_unregister(rig_tracepoint("block_rq_complete"), backdate, NULL);
	tracepoint_synchronize_unregister();
}
module_exit(warp_exit);

MODULE_DESCRIPTION("iolat tests: fake the latency of requests");
MODULE_LICENSE("GPL");
