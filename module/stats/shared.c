// SPDX-License-Identifier: GPL-2.0
/* The pools of shared rows. */
#include <linux/bitmap.h>
#include <linux/slab.h>

#include "stats/budget.h"
#include "stats/shared.h"

void iolat_pool_init(struct iolat_pool *pool)
{
	for (; pool->nr_pages < IOLAT_FIRST_PAGES; pool->nr_pages++)
		pool->page[pool->nr_pages] = &pool->first[pool->nr_pages];
}

void iolat_pool_free(struct iolat_pool *pool)
{
	while (pool->nr_pages > IOLAT_FIRST_PAGES)
		kfree(pool->page[--pool->nr_pages]);
}

size_t iolat_pool_grown_bytes(const struct iolat_pool *pool)
{
	return (READ_ONCE(pool->nr_pages) - IOLAT_FIRST_PAGES) * sizeof(struct iolat_page);
}

/* Nobody waits here. If another CPU is adding a page, this one uses a row that is still free. */
static void grow(struct iolat_pool *pool)
{
	unsigned int nr_pages = READ_ONCE(pool->nr_pages), nr_rows = nr_pages * IOLAT_PAGE_ROWS;
	bool is_low = nr_pages < IOLAT_POOL_PAGES &&
		      nr_rows - bitmap_weight(pool->used, nr_rows) <= IOLAT_PAGE_ROWS;

	if (iolat_reserve_give(IOLAT_SPARE_PAGE, is_low ? (void **)&pool->page[nr_pages] : NULL))
		/* This pairs with iolat_shared_claim(). */
		smp_store_release(&pool->nr_pages, nr_pages + 1);
}

bool iolat_shared_claim(struct iolat_shared *shared, enum iolat_stored hist, unsigned int row)
{
	struct iolat_pool *pool = shared->pool;
	unsigned int i, nr_rows;

	grow(pool);

	/* The bit comes first, so that no reader skips a row that has a count. */
	set_bit(row, &shared->wanted[hist]);
	/* This pairs with grow(). */
	nr_rows = smp_load_acquire(&pool->nr_pages) * IOLAT_PAGE_ROWS;
	for_each_clear_bit(i, pool->used, nr_rows) {
		if (test_and_set_bit(i, pool->used))
			continue;
		if (cmpxchg(&shared->place[hist][row], 0, i + 1))
			clear_bit(i, pool->used);
		break;
	}
	return READ_ONCE(shared->place[hist][row]);
}
