/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_KICK_H
#define _IOLAT_KICK_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

/*
 * Work that the I/O path can ask for. That path may not take the locks of a
 * workqueue, so it goes through an irq_work. The delay bounds how often.
 */
struct iolat_kick {
	unsigned long pending;
	unsigned long delay;
	void (*run)(void);
	struct irq_work irq_work;
	struct delayed_work work;
};

void iolat_kick_init(struct iolat_kick *kick, void (*run)(void), unsigned long delay);
void iolat_kick(struct iolat_kick *kick);
/* Nothing may kick it any more. */
void iolat_kick_exit(struct iolat_kick *kick);

#endif /* _IOLAT_KICK_H */
