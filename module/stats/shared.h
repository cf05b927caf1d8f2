/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counters of an op that all CPUs share. They are atomic and 64 bits wide.
 *
 * The I/O path may not allocate, so it takes the rows of buckets from a pool that the ops of one
 * device share. The pool starts with enough rows for most devices. Well before it is empty, it
 * takes another page from the module's reserve, which a work item keeps full.
 */
#ifndef _IOLAT_SHARED_H
#define _IOLAT_SHARED_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/cache.h>

#include "iolat.h"
#include "stats/layout.h"

#define IOLAT_PAGE_ROWS 32
#define IOLAT_FIRST_PAGES 3
/* That is every row of every op, and a page for the rows that lose a race. */
#define IOLAT_POOL_PAGES \
	(DIV_ROUND_UP(IOLAT_NR_ALL_OPS * IOLAT_NR_STORED * IOLAT_TIME_ROWS, IOLAT_PAGE_ROWS) + 1)
#define IOLAT_POOL_ROWS (IOLAT_POOL_PAGES * IOLAT_PAGE_ROWS)

struct iolat_page {
	atomic64_t bucket[IOLAT_PAGE_ROWS][IOLAT_STEPS];
} ____cacheline_aligned;

struct iolat_pool {
	struct iolat_page *page[IOLAT_POOL_PAGES];
	unsigned int nr_pages;
	DECLARE_BITMAP(used, IOLAT_POOL_ROWS);
	struct iolat_page first[IOLAT_FIRST_PAGES];
};

/**
 * struct iolat_shared - the shared counters of an op
 * @updates: what iolat_updates() would make of @sum
 * @sum: see enum iolat_sum
 * @pool: where its rows are
 * @wanted: for each histogram, a bit for each row that has a place or is about to get one
 * @place: for each row, its number in @pool plus one, or 0; set once
 */
struct iolat_shared {
	atomic64_t updates;
	atomic64_t sum[IOLAT_NR_SUMS];
	struct iolat_pool *pool;
	unsigned long wanted[IOLAT_NR_STORED];
	u32 place[IOLAT_NR_STORED][IOLAT_TIME_ROWS];
};

/* @pool must be zeroed. */
void iolat_pool_init(struct iolat_pool *pool);
void iolat_pool_free(struct iolat_pool *pool);
/* Returns the bytes that the pool has taken from the reserve. */
size_t iolat_pool_grown_bytes(const struct iolat_pool *pool);

/* Returns the buckets of a row, or NULL if it has none yet. */
static __always_inline atomic64_t *iolat_shared_row(const struct iolat_shared *shared,
						    enum iolat_stored hist, unsigned int row)
{
	/* This pairs with the cmpxchg() in iolat_shared_claim(), so that the page is seen. */
	u32 place = smp_load_acquire(&shared->place[hist][row]);

	if (!place--)
		return NULL;
	return shared->pool->page[place / IOLAT_PAGE_ROWS]->bucket[place % IOLAT_PAGE_ROWS];
}

/* Give a row its buckets, with preemption off. Returns false if the pool is empty. */
bool iolat_shared_claim(struct iolat_shared *shared, enum iolat_stored hist, unsigned int row);

#endif /* _IOLAT_SHARED_H */
