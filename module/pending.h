/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_PENDING_H
#define _IOLAT_PENDING_H

#include <linux/hash.h>

#include "count.h"

/*
 * The bios in flight on bio-based devices, keyed by address. A bio has no field
 * that keeps its start time, so this table does.
 *
 * A bio hashes to a window of entries, and takes the first that is free. A key
 * is NULL, a bio, or IOLAT_KEY_OWNED while whoever swapped that in has the entry
 * to itself. There is no lock, and nobody waits for an owner.
 */
#define IOLAT_WINDOW 8
#define IOLAT_KEY_OWNED ((void *)1)

/**
 * struct iolat_pending - a bio, as it was submitted
 * @key: see above
 * @start_ns: when; 0 if it was counted right away, as untimed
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
	void *key;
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

struct iolat_pending_table {
	unsigned int shift; /* of a hash, to give the start of a window */
	unsigned int size;
	struct rcu_head rcu;
	struct iolat_pending entry[];
};

extern struct iolat_pending_table __rcu *iolat_pending_table;

/* The table is there only while a bio-based device is being counted. */
static __always_inline bool iolat_pending_window(const struct bio *bio,
						 struct iolat_pending **first)
{
	struct iolat_pending_table *table = rcu_dereference_sched(iolat_pending_table);

	if (unlikely(!table))
		return false;
	*first = &table->entry[(unsigned long)bio * GOLDEN_RATIO_64 >> table->shift];
	return true;
}

/* The first entry that holds @bio, or NULL. */
static __always_inline struct iolat_pending *iolat_pending_find(const struct bio *bio)
{
	struct iolat_pending *first, *entry;

	if (!iolat_pending_window(bio, &first))
		return NULL;
	for (entry = first; entry < first + IOLAT_WINDOW; entry++)
		if (likely(READ_ONCE(entry->key) == bio))
			return entry;
	return NULL;
}

static __always_inline bool iolat_pending_own(struct iolat_pending *entry, void *key)
{
	return cmpxchg_acquire(&entry->key, key, IOLAT_KEY_OWNED) == key;
}

/* Give up an owned entry, under a new key or none. */
static __always_inline void iolat_pending_release(struct iolat_pending *entry, void *key)
{
	/* Pairs with iolat_pending_own(), and with the scan in pending.c. */
	smp_store_release(&entry->key, key);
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
static __always_inline void iolat_pending_finish(struct iolat_pending *entry, bool timed,
						 bool failed)
{
	u64 now = timed ? ktime_get_ns() : 0;
	struct iolat_dev *dev = iolat_pending_dev(entry);
	struct iolat_sample io = {
		.start_ns = timed ? entry->start_ns : 0,
		.end_ns = now,
		.bytes = entry->size,
		.size = entry->size,
		.failed = failed,
	};

	if (likely(dev && entry->start_ns))
		iolat_count(dev, entry->op, &io);
	iolat_pending_release(entry, NULL);
}

void iolat_pending_complete(struct iolat_pending *entry, bool failed);
void iolat_pending_abandon(struct iolat_pending *entry, bool failed);
/* A new bio has this address, so an entry for it has missed its completion. */
void iolat_pending_forget(struct bio *bio);

/* Under iolat_lock. The table exists while it has users. */
int iolat_pending_get(void);
void iolat_pending_put(void);

unsigned int iolat_pending_count(void);
void iolat_pending_exit(void);

#endif /* _IOLAT_PENDING_H */
