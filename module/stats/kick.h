/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_KICK_H
#define _IOLAT_KICK_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

/*
 * A work item that the I/O path can ask for. That path may not take the locks of a
 * workqueue, so the request goes through an irq_work. The delay bounds how often
 * kicks make the work run.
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
/* For tasks: have the work run within @delay, unless it is already due. A kick brings it forward. */
void iolat_kick_later(struct iolat_kick *kick, unsigned long delay);
/* Call this once nothing can kick any more, and only the work itself can ask for a later run. */
void iolat_kick_exit(struct iolat_kick *kick);

#endif /* _IOLAT_KICK_H */
