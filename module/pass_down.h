/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_PASS_DOWN_H
#define _IOLAT_PASS_DOWN_H

#include "hook.h"
#include "pending.h"

extern struct iolat_hook iolat_remap_hook;

static inline bool iolat_may_pass_down(const struct iolat_dev *dev)
{
	return IOLAT_MD_PASSES_BIOS_DOWN && MAJOR(dev->devt) == MD_MAJOR;
}

static __always_inline void iolat_pass_down_prepare(struct iolat_pending *entry)
{
	if (IOLAT_MD_PASSES_BIOS_DOWN) {
		atomic_set(&entry->bytes_left, entry->size);
		entry->failed = false;
	}
}

/* On a disk whose bios are looked up, a bio of its own must match no stale entry. */
static __always_inline void iolat_pass_down_queued(struct bio *bio, struct request_queue *q)
{
	struct iolat_dev *dev;

	if (!IOLAT_MD_PASSES_BIOS_DOWN)
		return;

	rcu_read_lock_sched();
	dev = iolat_dev_by_id(q->id);
	if (unlikely(dev && test_bit(IOLAT_TAKES_BIOS, &dev->flags)))
		iolat_pending_forget(bio);
	rcu_read_unlock_sched();
}

void iolat_pass_down_init(void);
bool iolat_bio_is_chained(const struct bio *bio);
void iolat_pass_down_completed(struct request *rq, unsigned int bytes, bool failed);

#endif /* _IOLAT_PASS_DOWN_H */
