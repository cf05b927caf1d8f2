/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_PENDING_H
#define _IOLAT_PENDING_H

#include <linux/hash.h>

#include "device.h"

/*
 * The bios in flight on bio-based devices, keyed by address. A bio has no field
 * that keeps its start time, so this table does.
 *
 * A bio hashes to one set, whose keys fill a cache line. A key is NULL, a bio,
 * or IOLAT_KEY_OWNED while whoever swapped that in has the entry to itself.
 * There is no lock, and nobody waits for an owner.
 */
#define IOLAT_WAYS 8
#define IOLAT_KEY_OWNED ((void *)1)

/**
 * struct iolat_pending - a bio, as it was submitted
 * @start_ns: when
 * @end_io: with @private, tells it from a later bio at the same address
 * @private: see @end_io
 * @dev_id: its device's place in the device table
 * @dev_serial: tells that device from a later one in the same place
 * @size: its bytes
 * @bytes_left: those still in flight, if it was passed down; see pass_down.c
 * @op: its op
 * @failed: a piece that was passed down has failed
 */
struct iolat_pending {
	u64 start_ns;
	void *end_io;
	void *private;
	u32 dev_id;
	u32 dev_serial;
	u32 size;
	atomic_t bytes_left;
	u8 op;
	bool failed;
} ____cacheline_aligned;

struct iolat_pending_set {
	void *key[IOLAT_WAYS];
	struct iolat_pending entry[IOLAT_WAYS];
};

struct iolat_pending_table {
	unsigned int bits;
	struct rcu_head rcu;
	struct iolat_pending_set set[];
};

extern struct iolat_pending_table __rcu *iolat_pending_table;

/* NULL while no bio-based device is being counted. */
static __always_inline struct iolat_pending_set *iolat_pending_set(const struct bio *bio)
{
	struct iolat_pending_table *table = rcu_dereference_sched(iolat_pending_table);

	return likely(table) ? &table->set[hash_ptr(bio, table->bits)] : NULL;
}

/* The first way that holds @bio, or -1. */
static __always_inline int iolat_pending_find(struct iolat_pending_set *set, const struct bio *bio)
{
	int way;

	for (way = 0; way < IOLAT_WAYS; way++)
		if (READ_ONCE(set->key[way]) == bio)
			return way;
	return -1;
}

static __always_inline bool iolat_pending_own(struct iolat_pending_set *set, int way, void *key)
{
	return cmpxchg_acquire(&set->key[way], key, IOLAT_KEY_OWNED) == key;
}

/* Give up an owned entry, under a new key or none. */
static __always_inline void iolat_pending_release(struct iolat_pending_set *set, int way, void *key)
{
	/* Pairs with iolat_pending_own(), and with the scan in pending.c. */
	smp_store_release(&set->key[way], key);
}

static __always_inline bool iolat_pending_is(const struct iolat_pending *entry,
					     const struct bio *bio)
{
	return entry->end_io == bio->bi_end_io && entry->private == bio->bi_private;
}

/* NULL if the device has gone. */
static __always_inline struct iolat_dev *iolat_pending_dev(const struct iolat_pending *entry)
{
	struct iolat_dev *dev = iolat_dev_by_id(entry->dev_id);

	return likely(dev && dev->serial == entry->dev_serial) ? dev : NULL;
}

/* For the I/O path. Each counts an owned entry, and frees it. */
void iolat_pending_complete(struct iolat_pending_set *set, int way, bool failed);
void iolat_pending_abandon(struct iolat_pending_set *set, int way, bool failed);
/* A new bio has this address, so an entry for it has missed its completion. */
void iolat_pending_forget(struct iolat_pending_set *set, struct bio *bio);

/* Under iolat_lock. The table exists while it has users. */
int iolat_pending_get(void);
void iolat_pending_put(void);

unsigned int iolat_pending_count(void);
void iolat_pending_exit(void);

#endif /* _IOLAT_PENDING_H */
