// SPDX-License-Identifier: GPL-2.0
/*
 * Asks the kernel for the times that iolat needs of each request, and counts nothing. What this
 * costs is the floor for any way of counting them. Load it while iolat is switched off, and add or
 * remove no disk until it is unloaded.
 */
#include "probe/issue_time.c"
#include "rig.h"

/* Each step includes those before it. */
enum { EMPTY_PROBE, CLOCK, STAMPS, ISSUE_PROBE };

/* The address of iolat_devs, which iolat does not export. */
static unsigned long devs;
module_param(devs, ulong, 0);
static unsigned int step;
module_param(step, uint, 0);

static notrace void empty(void *data, struct request *rq, iolat_rq_status_t status,
			  unsigned int bytes)
{
}

static notrace void read_clock(void *data, struct request *rq, iolat_rq_status_t status,
			       unsigned int bytes)
{
	ktime_get_ns();
}

static int hook(const char *name, void *probe, bool on)
{
	return on ? tracepoint_probe_register(rig_tracepoint(name), probe, NULL) :
		    tracepoint_probe_unregister(rig_tracepoint(name), probe, NULL);
}

static void stamp_queues(bool on)
{
	struct iolat_dev_table *table = *(struct iolat_dev_table **)devs;
	struct iolat_dev *dev;
	unsigned int id;

	for (id = 0; id < table->size; id++) {
		dev = rcu_dereference_raw(table->slot[id]);
		if (dev->disk && dev->kind == IOLAT_KIND_REQUEST) {
			iolat_queue_stamp_issue(dev->disk->queue, on);
			iolat_queue_stamp_bios(dev->disk->queue, on);
		}
	}
}

/* The warnings fail the run. */
static void take_steps(bool on)
{
	WARN_ON(hook("block_rq_complete", step >= CLOCK ? read_clock : empty, on));
	if (step >= STAMPS)
		stamp_queues(on);
#if IOLAT_PLUG_CACHES_CLOCK
	if (step >= ISSUE_PROBE)
		WARN_ON(hook(iolat_issue_hook.name, iolat_issue_hook.probe, on));
#endif
}

static int __init floor_init(void)
{
	take_steps(true);
	return 0;
}
module_init(floor_init);

static void __exit floor_exit(void)
{
	take_steps(false);
	tracepoint_synchronize_unregister();
}
module_exit(floor_exit);

MODULE_DESCRIPTION("iolat tests: take the times of each request, and count nothing");
MODULE_LICENSE("GPL");
