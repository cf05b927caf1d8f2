// SPDX-License-Identifier: GPL-2.0
/* Shows the emulator where the other probes on request completion begin and end. */
#include "compat/compat.h"
#include "marks.h"
#include "rig.h"

static void before(void *data, struct request *rq, iolat_rq_status_t status, unsigned int bytes)
{
	mark(MARK_BEGIN);
}

static void after(void *data, struct request *rq, iolat_rq_status_t status, unsigned int bytes)
{
	mark(MARK_END);
}

static int __init marks_init(void)
{
	return rig_surround("block_rq_complete", before, after);
}
module_init(marks_init);

static void __exit marks_exit(void)
{
	rig_withdraw("block_rq_complete", before, after);
}
module_exit(marks_exit);

MODULE_DESCRIPTION("iolat tests: mark the probes on request completion");
MODULE_LICENSE("GPL");
