/* SPDX-License-Identifier: GPL-2.0 */
/* The stack of a blocked task, for the kernels on which /proc/TID/stack is not safe to read. */
#ifndef _IOLAT_COMPAT_UNWIND_H
#define _IOLAT_COMPAT_UNWIND_H

#include "compat/compat.h"

/*
 * A read of that file raises a warning, which may be set to panic, if the task has just woken and is
 * inside a function that has a return probe, as during fsync. The warning came with rethooks in 5.18
 * and is gone in 6.12.
 */
#if defined(CONFIG_X86_64) && defined(CONFIG_RETHOOK) && \
	LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
#include <asm/unwind.h>

#define IOLAT_PROC_STACK_IS_UNSAFE true

/* Returns 0 unless the task is asleep. As in get_wchan(), pi_lock keeps the task from waking. */
static inline unsigned int iolat_unwind(struct task_struct *task, unsigned long *frames,
					unsigned int room)
{
	struct unwind_state state;
	unsigned int count = 0;
	bool blocked;

	raw_spin_lock_irq(&task->pi_lock);
	blocked = iolat_task_is_blocked(task);
	/* Pairs with try_to_wake_up(). */
	smp_rmb();
	if (blocked && !READ_ONCE(task->on_rq)) {
		for (unwind_start(&state, task, NULL, NULL); count < room && !unwind_done(&state);
		     unwind_next_frame(&state)) {
			frames[count] = unwind_get_return_address(&state);
			if (!frames[count])
				break;
			count++;
		}
	}
	raw_spin_unlock_irq(&task->pi_lock);
	return count;
}
#else
#define IOLAT_PROC_STACK_IS_UNSAFE false

static inline unsigned int iolat_unwind(struct task_struct *task, unsigned long *frames,
					unsigned int room)
{
	return 0;
}
#endif

#endif /* _IOLAT_COMPAT_UNWIND_H */
