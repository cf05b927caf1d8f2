// SPDX-License-Identifier: GPL-2.0
/* The work item that gives busy ops their per-CPU tallies. */
#include "device.h"
#include "grow.h"
#include "kick.h"
#include "params.h"

/* Bounds the cost of ops that keep asking and are refused. */
#define GROW_DELAY (HZ / 10)

static struct iolat_kick grow_kick;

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

static void grow_all(void)
{
	struct iolat_counters *counters;
	struct iolat_dev *dev;
	unsigned int id, op;

	for (id = 0; (dev = iolat_dev_get_next(&id)); id++) {
		counters = iolat_dev_get_counters(dev);
		for (op = 0; op < IOLAT_NR_OPS; op++)
			grow_op(&counters->op[op]);
		iolat_counters_put(counters);
		iolat_dev_put(dev);
		cond_resched();
	}
}

void iolat_grow_soon(void)
{
	iolat_kick(&grow_kick);
}

void iolat_grow_init(void)
{
	iolat_kick_init(&grow_kick, grow_all, GROW_DELAY);
}

void iolat_grow_exit(void)
{
	iolat_kick_exit(&grow_kick);
}
