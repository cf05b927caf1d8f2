// SPDX-License-Identifier: GPL-2.0
#include <linux/vmalloc.h>

#include "stats/budget.h"
#include "stats/callers.h"
#include "stats/kick.h"

/* One stall gives every layer and member of a stack its first outlier at once. */
#define NR_SPARES 8
/* This many jiffies bound the cost of a lasting shortage. */
#define REFILL_DELAY 1
/* Whoever swaps this into a spare's place has the spare, and may still put it back. */
#define TAKEN ((struct iolat_caller *)1)

static struct iolat_caller *spares[NR_SPARES];
static struct iolat_kick refill_kick;

/* Returns false if another caller was first. */
static bool install(struct iolat_counters *counters, struct iolat_caller *callers)
{
	bool first = !cmpxchg(&counters->total_ring.callers, NULL, callers);

	/* A loser goes on to use both rings, so it does not leave this to the winner. */
	smp_store_release(&counters->full_ring.callers,
			  READ_ONCE(counters->total_ring.callers) + IOLAT_OUTLIER_SLOTS);
	return first;
}

int iolat_callers_add(struct iolat_counters *counters)
{
	struct iolat_caller *callers;

	if (READ_ONCE(counters->full_ring.callers))
		return 0;
	callers = iolat_vzalloc(IOLAT_CALLERS_BYTES);
	if (!callers)
		return -ENOMEM;
	if (!install(counters, callers))
		vfree(callers);
	return 0;
}

void iolat_callers_add_spare(struct iolat_counters *counters)
{
	struct iolat_caller *spare;
	unsigned int i;

	if (READ_ONCE(counters->full_ring.callers))
		return;
	for (i = 0; i < NR_SPARES; i++) {
		spare = READ_ONCE(spares[i]);
		if (spare && spare != TAKEN && cmpxchg(&spares[i], spare, TAKEN) == spare) {
			WRITE_ONCE(spares[i], install(counters, spare) ? NULL : spare);
			break;
		}
	}
	iolat_kick(&refill_kick);
}

/* Only this fills an empty place, and it never runs twice at once. */
static void refill(void)
{
	struct iolat_caller *spare;
	unsigned int i;

	for (i = 0; i < NR_SPARES; i++) {
		if (READ_ONCE(spares[i]))
			continue;
		spare = iolat_vzalloc(IOLAT_CALLERS_BYTES);
		if (!spare)
			return;
		/* Whoever takes it must see it zeroed. */
		smp_store_release(&spares[i], spare);
	}
}

void iolat_callers_init(void)
{
	iolat_kick_init(&refill_kick, refill, REFILL_DELAY);
	refill();
}

void iolat_callers_exit(void)
{
	unsigned int i;

	iolat_kick_exit(&refill_kick);
	for (i = 0; i < NR_SPARES; i++)
		vfree(spares[i]);
}
