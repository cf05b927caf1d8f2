// SPDX-License-Identifier: GPL-2.0
/*
 * Memory for the I/O path, which may not allocate. It takes a spare from a reserve, and a work item
 * replaces that. There is no lock, and nobody waits.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "stats/budget.h"
#include "stats/counters.h"
#include "stats/kick.h"

#define MAX_SPARES 64
/* This many jiffies bound the cost of a lasting shortage. */
#define REFILL_DELAY 1
/* Whoever swaps this into a spare's place has the spare, and may still put it back. */
#define TAKEN ((void *)1)

static struct reserve {
	unsigned int count;
	void *spares[MAX_SPARES];
	struct iolat_kick kick;
} reserves[] = {
	[IOLAT_SPARE_PAGE] = { MAX_SPARES },
	/* One stall gives every layer and member of a stack its first outlier at once. */
	[IOLAT_SPARE_CALLERS] = { 8 },
};

bool iolat_reserve_give(enum iolat_spare kind, void **place)
{
	struct reserve *reserve = &reserves[kind];
	bool given = false;
	unsigned int i;
	void *spare;

	for (i = 0; place && i < reserve->count; i++) {
		spare = READ_ONCE(reserve->spares[i]);
		if (spare && spare != TAKEN &&
		    cmpxchg(&reserve->spares[i], spare, TAKEN) == spare) {
			given = !cmpxchg(place, NULL, spare);
			WRITE_ONCE(reserve->spares[i], given ? NULL : spare);
			break;
		}
	}
	iolat_kick(&reserve->kick);
	return given;
}

static __always_inline void fill(enum iolat_spare kind)
{
	struct reserve *reserve = &reserves[kind];
	unsigned int i;
	void *spare;

	for (i = 0; i < reserve->count; i++) {
		if (READ_ONCE(reserve->spares[i]))
			continue;
		spare = kind == IOLAT_SPARE_PAGE ?
				kzalloc(sizeof(struct iolat_page), IOLAT_GFP_OPTIONAL) :
				iolat_vzalloc(IOLAT_CALLERS_BYTES);
		if (!spare)
			return;
		if (cmpxchg(&reserve->spares[i], NULL, spare))
			kvfree(spare);
	}
}

noinline void iolat_reserve_fill(void)
{
	fill(IOLAT_SPARE_PAGE);
}

/* This has a work item of its own, as it is needed during a stall and must not wait for I/O. */
static void fill_callers(void)
{
	fill(IOLAT_SPARE_CALLERS);
}

void iolat_reserve_init(void)
{
	iolat_kick_init(&reserves[IOLAT_SPARE_PAGE].kick, iolat_reserve_fill, REFILL_DELAY);
	iolat_kick_init(&reserves[IOLAT_SPARE_CALLERS].kick, fill_callers, REFILL_DELAY);
	fill_callers();
}

void iolat_reserve_exit(void)
{
	struct reserve *reserve;
	unsigned int i;

	for (reserve = reserves; reserve < reserves + ARRAY_SIZE(reserves); reserve++) {
		iolat_kick_exit(&reserve->kick);
		for (i = 0; i < reserve->count; i++)
			kvfree(xchg(&reserve->spares[i], NULL));
	}
}
