// SPDX-License-Identifier: GPL-2.0
/* The work item that gives busy ops their per-CPU tallies. */
#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "device.h"
#include "grow.h"
#include "params.h"

/* Bounds the cost of ops that keep asking and are refused. */
#define GROW_DELAY (HZ / 10)

static unsigned long requested;
static struct irq_work grow_kick;
static struct delayed_work grow_work;

/* This can wait for I/O, so it holds no lock. */
static void grow_op(struct iolat_op_counters *op)
{
	struct iolat_tally __percpu *percpu = NULL;

	if (op->percpu)
		return;
	if (iolat_op_is_busy(op))
		percpu = iolat_percpu_alloc(iolat_max_percpu_bytes());
	if (!percpu) {
		iolat_op_drain(op);
		return;
	}
	/* Others must see it zeroed: pairs with the READ_ONCE() of each user. */
	smp_store_release(&op->percpu, percpu);
}

static void grow_all(struct work_struct *work)
{
	struct iolat_counters *counters;
	struct iolat_dev *dev;
	unsigned int id, op;

	clear_bit(0, &requested);
	for (id = 0; (dev = iolat_dev_get_next(&id)); id++) {
		counters = iolat_dev_get_counters(dev);
		for (op = 0; op < IOLAT_NR_OPS; op++)
			grow_op(&counters->op[op]);
		iolat_counters_put(counters);
		iolat_dev_put(dev);
		cond_resched();
	}
}

static void queue_grow_work(struct irq_work *kick)
{
	queue_delayed_work(system_long_wq, &grow_work, GROW_DELAY);
}

/* For the I/O path, which may not take the locks of a workqueue. */
void iolat_grow_soon(void)
{
	if (!test_bit(0, &requested) && !test_and_set_bit(0, &requested))
		irq_work_queue(&grow_kick);
}

void iolat_grow_init(void)
{
	init_irq_work(&grow_kick, queue_grow_work);
	INIT_DELAYED_WORK(&grow_work, grow_all);
}

/* No probe may still be running. */
void iolat_grow_exit(void)
{
	irq_work_sync(&grow_kick);
	cancel_delayed_work_sync(&grow_work);
}
