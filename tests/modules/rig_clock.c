// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the exact clock from leaping while the guest waits for a file of the host's.
 *
 * QEMU moves that clock on to the next timer whenever the CPU halts, even if a 9p reply is only
 * microseconds away. So a thread keeps the CPU awake until the reply has come. It runs so few
 * instructions meanwhile that the clock all but stands still.
 *
 * virtiofs has no tracepoints. Its queues are looked at whenever the CPU is about to be idle.
 */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/pci.h>
#include <linux/sched/stat.h>
#include <linux/virtio.h>

#include "rig.h"

/* An interrupted request has no event for its reply, so the thread gives up after this time. */
#define PATIENCE_NS (20 * NSEC_PER_MSEC)
#define VIRTIOFS_PCI_ID 0x105a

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

static struct virtqueue *queues[16];
static unsigned int sizes[ARRAY_SIZE(queues)], nr_queues;

static bool awaits_virtiofs(void)
{
	unsigned int i;

	for (i = 0; i < nr_queues; i++)
		if (READ_ONCE(queues[i]->num_free) != sizes[i])
			return true;
	return false;
}

static void wake(struct irq_work *work)
{
	on_request(NULL, NULL, 0, 0);
}

static struct irq_work waking;

/* The scheduler's lock is held here, so the thread is woken a moment later. */
static void on_switch(void *data, bool preempt, struct task_struct *from, struct task_struct *to)
{
	if (is_idle_task(to) && awaits_virtiofs())
		irq_work_queue(&waking);
}

static int add_queues(struct device *device, void *data)
{
	struct virtqueue *queue;

	list_for_each_entry(queue, &dev_to_virtio(device)->vqs, list)
		if (nr_queues < ARRAY_SIZE(queues)) {
			sizes[nr_queues] = virtqueue_get_vring_size(queue);
			queues[nr_queues++] = queue;
		}
	return 0;
}

static int stay_awake(void *data)
{
	for (;;) {
		set_current_state(TASK_IDLE);
		if (!atomic_read(&requests))
			schedule();
		__set_current_state(TASK_RUNNING);
		if (ktime_get_ns() - READ_ONCE(last_request_ns) > PATIENCE_NS ||
		    (nr_queues && !awaits_virtiofs()))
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
#if IS_MODULE(CONFIG_NET_9P)
	struct module *module = ((struct tp_module *)data)->mod;
	int i;

	for (i = 0; action == MODULE_STATE_COMING && i < module->num_tracepoints; i++)
		attach(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]), NULL);
#endif
	return NOTIFY_OK;
}

/* The module stays until the guest powers off. 9p may be built in, or be a module. */
static int __init clock_init(void)
{
	struct notifier_block block = { .notifier_call = attach_in_module };
	struct pci_dev *pci = NULL;

	waker = kthread_run(stay_awake, NULL, "rig_clock");
	if (IS_ERR(waker))
		return PTR_ERR(waker);
	while ((pci = pci_get_device(PCI_VENDOR_ID_REDHAT_QUMRANET, VIRTIOFS_PCI_ID, pci)))
		device_for_each_child(&pci->dev, NULL, add_queues);
	init_irq_work(&waking, wake);
	if (nr_queues)
		return tracepoint_probe_register(rig_tracepoint("sched_switch"), on_switch, NULL);

	for_each_kernel_tracepoint(attach, NULL);
	register_tracepoint_module_notifier(&block);
	unregister_tracepoint_module_notifier(&block);
	WARN_ON(attached != 2);
	return 0;
}
module_init(clock_init);

MODULE_DESCRIPTION("iolat tests: hold the exact clock while the host serves a file");
MODULE_LICENSE("GPL");
