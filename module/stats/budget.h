/* SPDX-License-Identifier: GPL-2.0 */
/* Large allocations. All per-CPU memory is taken and given back here, so that it can be capped. */
#ifndef _IOLAT_BUDGET_H
#define _IOLAT_BUDGET_H

#include <linux/cpumask.h>
#include <linux/types.h>

/* Returns what @size bytes on each CPU cost. */
static inline u64 iolat_percpu_cost(size_t size)
{
	return (u64)size * num_possible_cpus();
}

/* Zeroed memory for vfree(), had without I/O. kmalloc() would round @size up to a power of two. */
void *iolat_vzalloc(size_t size);

u64 iolat_percpu_bytes(void);
/* This may wait for I/O. It returns NULL if the memory in use would pass @limit_bytes. */
void __percpu *iolat_percpu_alloc(size_t size, u64 limit_bytes);
void iolat_percpu_free(void __percpu *memory, size_t size);

/* reserve.c keeps zeroed spares for the I/O path: the pages of shared.h, and arrays of callers. */
enum iolat_spare { IOLAT_SPARE_PAGE, IOLAT_SPARE_CALLERS };

/*
 * For the I/O path. Put a spare in *@place if that is still NULL, and return whether this call did.
 * Either way, and even if @place is NULL, the reserve is then topped up.
 */
bool iolat_reserve_give(enum iolat_spare kind, void **place);
void iolat_reserve_init(void);
/* Top up the pages now. This may wait for I/O. */
void iolat_reserve_fill(void);
/* Call this once nothing counts any more. */
void iolat_reserve_exit(void);

#endif /* _IOLAT_BUDGET_H */
