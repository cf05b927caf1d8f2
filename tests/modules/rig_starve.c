// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the nth allocation from just before a module's init function. Counted from
 * any earlier, the failure can hit the loader, which warns of some.
 */
#include <linux/module.h>
#include <linux/sched.h>

static unsigned int nth;
module_param(nth, uint, 0644);

static int arm(struct notifier_block *block, unsigned long state, void *module)
{
#ifdef CONFIG_FAULT_INJECTION
	if (state == MODULE_STATE_COMING)
		current->fail_nth = nth;
#endif
	return NOTIFY_DONE;
}

static struct notifier_block last = { .notifier_call = arm, .priority = INT_MIN };

static int __init starve_init(void)
{
	return register_module_notifier(&last);
}
module_init(starve_init);

static void __exit starve_exit(void)
{
	unregister_module_notifier(&last);
}
module_exit(starve_exit);

MODULE_DESCRIPTION("iolat tests: fail an allocation of a module that is loading");
MODULE_LICENSE("GPL");
