// SPDX-License-Identifier: GPL-2.0
#include <linux/gfp.h>
#include <linux/percpu.h>
#include <linux/sched/mm.h>
#include <linux/vmalloc.h>

#include "compat/rhel.h"
#include "stats/budget.h"
#include "stats/layout.h"

static atomic64_t percpu_bytes;

void *iolat_vzalloc(size_t size)
{
	unsigned int noio = memalloc_noio_save();
	void *memory = __vmalloc(size, GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);

	memalloc_noio_restore(noio);
	return memory;
}

u64 iolat_percpu_bytes(void)
{
	return atomic64_read(&percpu_bytes);
}

void __percpu *iolat_percpu_alloc(size_t size, u64 limit_bytes)
{
	s64 used = atomic64_read(&percpu_bytes);
	u64 cost = iolat_percpu_cost(size);
	void __percpu *memory;

	do {
		if (used + cost > limit_bytes)
			return NULL;
	} while (!atomic64_try_cmpxchg(&percpu_bytes, &used, used + cost));

	memory = __alloc_percpu_gfp(size, SMP_CACHE_BYTES, IOLAT_GFP_OPTIONAL);
	if (!memory)
		atomic64_sub(cost, &percpu_bytes);
	return memory;
}

void iolat_percpu_free(void __percpu *memory, size_t size)
{
	if (!memory)
		return;
	free_percpu(memory);
	atomic64_sub(iolat_percpu_cost(size), &percpu_bytes);
}
