// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the nth allocation from the start of a module's init function. Counted
 * from any earlier, the failure can hit the loader, which warns of some.
 */
#include <linux/sched.h>

#include "rig.h"

static unsigned int nth;
module_param(nth, uint, 0644);

static void arm(void *data, initcall_t init)
{
#ifdef CONFIG_FAULT_INJECTION
	current->fail_nth = nth;
#endif
}

static int __init starve_init(void)
{
	return tracepoint_probe_register(rig_tracepoint("initcall_start"), arm, NULL);
}
module_init(starve_init);

static void __exit starve_exit(void)
{
	tracepoint_probe_unregister(rig_tracepoint("initcall_start"), arm, NULL);
	tracepoint_synchronize_unregister();
}
module_exit(starve_exit);

MODULE_DESCRIPTION("iolat tests: fail an allocation of a module that is loading");
MODULE_LICENSE("GPL");
