// SPDX-License-Identifier: GPL-2.0
#include "compat/compat.h"
#include "stats/kick.h"

static void queue_kick(struct irq_work *irq_work)
{
	struct iolat_kick *kick = container_of(irq_work, struct iolat_kick, irq_work);

	mod_delayed_work(iolat_wq, &kick->work, kick->delay);
}

static void run_kick(struct work_struct *work)
{
	struct iolat_kick *kick = container_of(work, struct iolat_kick, work.work);

	clear_bit(0, &kick->pending);
	/* This run must see the cause of every kick that was skipped while the bit was set. */
	smp_mb__after_atomic();
	kick->run();
}

void iolat_kick_init(struct iolat_kick *kick, void (*run)(void), unsigned long delay)
{
	kick->run = run;
	kick->delay = delay;
	init_irq_work(&kick->irq_work, queue_kick);
	INIT_DELAYED_WORK(&kick->work, run_kick);
}

void iolat_kick(struct iolat_kick *kick)
{
	/* The caller's stores must be visible if the kick is skipped. This pairs with run_kick(). */
	smp_mb();
	if (!test_bit(0, &kick->pending) && !test_and_set_bit(0, &kick->pending))
		irq_work_queue(&kick->irq_work);
}

void iolat_kick_later(struct iolat_kick *kick, unsigned long delay)
{
	queue_delayed_work(iolat_wq, &kick->work, delay);
}

void iolat_kick_exit(struct iolat_kick *kick)
{
	irq_work_sync(&kick->irq_work);
	cancel_delayed_work_sync(&kick->work);
}
