// SPDX-License-Identifier: GPL-2.0
/* Times the other probes on request completion, by running before and after them. One CPU. */
#include "compat/compat.h"
#include "rig.h"

static unsigned long calls, ns, started;
module_param(calls, ulong, 0444);
module_param(ns, ulong, 0444);

static void before(void *data, struct request *rq, iolat_rq_status_t status, unsigned int bytes)
{
	started = ktime_get_ns();
}

static void after(void *data, struct request *rq, iolat_rq_status_t status, unsigned int bytes)
{
	ns += ktime_get_ns() - started;
	calls++;
}

static int __init stopwatch_init(void)
{
	return rig_surround("block_rq_complete", before, after);
}
module_init(stopwatch_init);

static void __exit stopwatch_exit(void)
{
	rig_withdraw("block_rq_complete", before, after);
}
module_exit(stopwatch_exit);

MODULE_DESCRIPTION("iolat tests: time the probes on request completion");
MODULE_LICENSE("GPL");
