// SPDX-License-Identifier: GPL-2.0
/* Plants a fault, to prove that the test runner notices one. */
#include <linux/module.h>
#include <linux/slab.h>

static char *plant = "";
module_param(plant, charp, 0444);

/* Several, as a stale copy of a pointer can hide one from kmemleak. */
static unsigned int leaks = 16;
module_param(leaks, uint, 0444);
static unsigned int leak_size = 1000;
module_param(leak_size, uint, 0444);

static void *latest;

static int __init fault_init(void)
{
	unsigned int i;

	WARN(!strcmp(plant, "warning"), "planted warning\n");
	if (!strcmp(plant, "report"))
		pr_err("BUG: planted report, of the kind that does not stop the kernel\n");
	for (i = 0; !strcmp(plant, "leak") && i < leaks; i++)
		WRITE_ONCE(latest, kzalloc(leak_size, GFP_KERNEL));
	return 0;
}
module_init(fault_init);

static void __exit fault_exit(void)
{
}
module_exit(fault_exit);

MODULE_DESCRIPTION("iolat tests: plant a fault");
MODULE_LICENSE("GPL");
