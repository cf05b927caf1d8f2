// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the exact clock from leaping while the guest waits for a file of the host's.
 *
 * QEMU moves that clock on to the next timer whenever the CPU halts, even if a 9p reply is only
 * microseconds away. So a thread keeps the CPU awake until the reply has come. It runs so few
 * instructions meanwhile that the clock all but stands still.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/sched/stat.h>

#include "rig.h"

/* An interrupted request has no event for its reply, so the thread gives up after this time. */
#define PATIENCE_NS (20 * NSEC_PER_MSEC)

static atomic_t requests;
static u64 last_request_ns;
static struct task_struct *waker;

static void on_request(void *data, void *client, s8 type, int tag)
{
	WRITE_ONCE(last_request_ns, ktime_get_ns());
	atomic_inc(&requests);
	wake_up_process(waker);
}

static void on_reply(void *data, void *client, s8 type, int tag, int error)
{
	atomic_add_unless(&requests, -1, 0);
}

static int stay_awake(void *data)
{
	for (;;) {
		set_current_state(TASK_IDLE);
		if (!atomic_read(&requests))
			schedule();
		__set_current_state(TASK_RUNNING);
		if (ktime_get_ns() - READ_ONCE(last_request_ns) > PATIENCE_NS)
			atomic_set(&requests, 0);
		else if (single_task_running())
			cpu_relax();
		else
			usleep_range(20, 21);
	}
	return 0;
}

static int attached;

static void attach(struct tracepoint *event, void *data)
{
	if (!strcmp(event->name, "9p_client_req"))
		attached += !tracepoint_probe_register(event, on_request, NULL);
	if (!strcmp(event->name, "9p_client_res"))
		attached += !tracepoint_probe_register(event, on_reply, NULL);
}

static int attach_in_module(struct notifier_block *block, unsigned long action, void *data)
{
	struct module *module = ((struct tp_module *)data)->mod;
	int i;

	for (i = 0; action == MODULE_STATE_COMING && i < module->num_tracepoints; i++)
		attach(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]), NULL);
	return NOTIFY_OK;
}

/* The module stays until the guest powers off. 9p may be built in, or be a module. */
static int __init clock_init(void)
{
	struct notifier_block block = { .notifier_call = attach_in_module };

	waker = kthread_run(stay_awake, NULL, "rig_clock");
	if (IS_ERR(waker))
		return PTR_ERR(waker);
	for_each_kernel_tracepoint(attach, NULL);
	register_tracepoint_module_notifier(&block);
	unregister_tracepoint_module_notifier(&block);
	WARN_ON(attached != 2);
	return 0;
}
module_init(clock_init);

MODULE_DESCRIPTION("iolat tests: hold the exact clock while the host serves a file");
MODULE_LICENSE("GPL");
