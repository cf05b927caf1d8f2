/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_PENDING_H
#define _IOLAT_PENDING_H

#include <linux/hash.h>

#include "probe/probe.h"

/*
 * The bios in flight on bio-based devices, keyed by address. A bio has no field
 * that keeps its start time, so this table does.
 *
 * A bio hashes to a window of entries, and takes the first that is free, or
 * one that evict.c chooses. A key is NULL, a bio, or IOLAT_KEY_OWNED while
 * whoever swapped that in has the entry to itself. There is no lock, and nobody
 * waits for an owner.
 */
#define IOLAT_WINDOW IOLAT_WAYS
#define IOLAT_KEY_OWNED ((void *)1)

/**
 * struct iolat_pending - a bio, as it was submitted
 * @key: see above
 * @noted: the bio
 * @bytes_left: its bytes that are still in flight, if it was passed down; see pass_down.c
 * @failed: a piece that was passed down has failed
 * @swallowed: the bio itself has been in a request, so no event will report its end
 * @strayed: a piece has gone to a bio-based device, so @bytes_left may never reach 0
 * @counted: it was counted right away, as untimed; see iolat_pending_is_counted()
 */
struct iolat_pending {
	void *key;
	struct iolat_noted_bio noted;
	atomic_t bytes_left;
	bool failed;
	bool swallowed;
	bool strayed;
	bool counted;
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

/* Returns the first entry that holds @bio, or NULL. */
static __always_inline struct iolat_pending *iolat_pending_find(const struct bio *bio)
{
	struct iolat_pending *first, *entry;

	if (!iolat_pending_window(bio, &first))
		return NULL;
	entry = first;
	while (unlikely(READ_ONCE(entry->key) != bio))
		if (++entry == first + IOLAT_WINDOW)
			return NULL;
	return entry;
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

static __always_inline bool iolat_pending_is_counted(const struct iolat_pending *entry)
{
	return IOLAT_CHAINED_BIOS_END_UNSEEN && entry->counted;
}

/* For the I/O path. Each counts an owned entry, and frees it. @error is a positive errno. */
void iolat_pending_complete(struct iolat_pending *entry, struct bio *bio, u64 now, int error);
void iolat_pending_abandon(struct iolat_pending *entry, bool failed);
/* A new bio has this address, so an entry for it has missed its completion. */
void iolat_pending_forget(struct bio *bio);

/* Under iolat_lock. The table exists while it has users. */
int iolat_pending_get(void);
void iolat_pending_put(void);

typedef void iolat_visit_fn(struct iolat_pending *entry, const struct iolat_pending *copy,
			    void *data);

/* Visit a copy of each entry, with preemption off. Returns false if there is no table. */
bool iolat_pending_scan(iolat_visit_fn *visit, void *data);
/* Remove the entries of a device that is not being counted. */
void iolat_pending_drop(struct iolat_dev *dev);
unsigned int iolat_pending_count(void);
void iolat_pending_exit(void);

/* pass_down.c */

/* How many of the devices that are being counted may pass their bios down. */
extern unsigned int iolat_pass_down_users;

static __always_inline bool iolat_pass_down_in_use(void)
{
	return unlikely(READ_ONCE(iolat_pass_down_users));
}

/* Tells whether the bios of this disk's requests are looked up in the table. */
static __always_inline bool iolat_takes_bios(const struct iolat_dev *dev)
{
	return READ_ONCE(dev->flags) & (BIT(IOLAT_TAKES_BIOS) | BIT(IOLAT_MAY_TAKE_BIOS));
}

/* Under iolat_lock: a disk is new, or a bio-based device starts (1) or stops (-1) being counted. */
void iolat_pass_down_identify(struct iolat_dev *dev);
void iolat_pass_down_count(struct iolat_dev *dev, int change);

/* For the I/O path. */
bool iolat_pass_down_matches(const struct iolat_pending *entry, struct bio *bio);
void iolat_pass_down_queued(struct bio *bio, struct request_queue *q);
void iolat_pass_down_completed(struct request *rq, unsigned int bytes, bool failed);
void iolat_pass_down_strayed(struct bio *piece);

#endif /* _IOLAT_PENDING_H */
