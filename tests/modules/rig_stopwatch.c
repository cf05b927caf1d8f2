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
	struct tracepoint *event = rig_tracepoint("block_rq_complete");

	return tracepoint_probe_register_prio(event, before, NULL, TRACEPOINT_DEFAULT_PRIO + 1) ?:
		       tracepoint_probe_register_prio(event, after, NULL,
						      TRACEPOINT_DEFAULT_PRIO - 1);
}
module_init(stopwatch_init);

static void __exit stopwatch_exit(void)
{
	tracepoint_probe_unregister(rig_tracepoint("block_rq_complete"), after, NULL);
	tracepoint_probe_unregister(rig_tracepoint("block_rq_complete"), before, NULL);
	tracepoint_synchronize_unregister();
}
module_exit(stopwatch_exit);

MODULE_DESCRIPTION("iolat tests: time the probes on request completion");
MODULE_LICENSE("GPL");
