// SPDX-License-Identifier: GPL-2.0
/*
 * On older kernels, md raid0 and linear can pass the very bio they were given
 * down to a disk, whose request then swallows the bio's completion event.
 *
 * So on those disks alone, the bios of each request are looked up. A bio may be
 * a piece, split off by md or by the disk and chained to the original. The I/O
 * has ended when its pieces have completed all of its bytes.
 */
#include <linux/bio.h>
#include <trace/events/block.h>

#include "count.h"
#include "pass_down.h"

/* Bounds the work for one bio. A split adds one link for each layer. */
#define MAX_CHAIN 8

static bio_end_io_t *chain_end_io;

/* The function that marks a chained bio is not exported, so see what bio_chain() sets. */
void __init iolat_pass_down_init(void)
{
	struct bio piece = {}, parent = {};

	bio_chain(&piece, &parent);
	chain_end_io = piece.bi_end_io;
}

bool iolat_bio_is_chained(const struct bio *bio)
{
	return bio->bi_end_io == chain_end_io;
}

/*
 * The entry of the original of *@bio, which is updated to it; or NULL. A parent
 * cannot end before its piece does, so it is safe to follow.
 */
static struct iolat_pending *find_original(struct bio **bio)
{
	struct iolat_pending *entry;
	int links;

	for (links = 0; links < MAX_CHAIN; links++) {
		entry = iolat_pending_find(*bio);
		/* Orders the entry's fields after its key, as an acquire would. */
		smp_rmb();
		if (entry && iolat_pending_is(entry, *bio))
			return entry;
		if (!iolat_bio_is_chained(*bio))
			break;
		*bio = (*bio)->bi_private;
	}
	return NULL;
}

/*
 * Returns the bytes left: unsigned, as a discard can exceed 2 GiB. It stops at none,
 * as an entry can also be credited with a bio whose own entry has been given up.
 */
static u32 take_bytes(struct iolat_pending *entry, u32 bytes)
{
	int old = atomic_read(&entry->bytes_left);
	u32 left;

	do {
		left = (u32)old - min_t(u32, old, bytes);
	} while (!atomic_try_cmpxchg(&entry->bytes_left, &old, left));
	return left;
}

static void piece_completed(struct bio *bio, unsigned int bytes, bool failed)
{
	struct iolat_pending *entry = find_original(&bio);

	if (!entry)
		return;
	if (failed)
		WRITE_ONCE(entry->failed, true);
	if (!take_bytes(entry, bytes) && iolat_pending_own(entry, bio))
		iolat_pending_complete(entry, bio, ktime_get_ns(),
				       READ_ONCE(entry->failed) ? EIO : 0);
}

void iolat_pass_down_completed(struct request *rq, unsigned int bytes, bool failed)
{
	unsigned int part;
	struct bio *bio;

	for (bio = rq->bio; bio; bio = bio->bi_next) {
		part = min(bio->bi_iter.bi_size, bytes);
		/* In a flush sequence a bio ends later, with no bytes, so one is held back. */
		if (!(rq->rq_flags & RQF_FLUSH_SEQ))
			piece_completed(bio, bio->bi_iter.bi_size ? part : 1, failed);
		else if (part)
			piece_completed(bio, part - (part == bio->bi_iter.bi_size), failed);
		bytes -= part;
		if (!bytes)
			break;
	}
}

/* Learn which disks are handed such bios: by md itself, or by an NVMe namespace below it. */
static void bio_remapped(IOLAT_BIO_PROBE_ARGS(data, bio), dev_t from, sector_t sector)
{
	struct iolat_dev *dev;

	rcu_read_lock_sched();
	dev = iolat_dev_by_id(iolat_bio_queue(bio)->id);
	/* Such a bio is not reported as queued again, so a dm or md member cannot time it. */
	if (dev && MAJOR(from) == MD_MAJOR && dev->kind == IOLAT_KIND_BIO &&
	    !queue_is_mq(iolat_bio_queue(bio)) && bio_flagged(bio, BIO_TRACE_COMPLETION))
		iolat_count_untimed(dev, bio);
	else if (dev && (MAJOR(from) == MD_MAJOR || dev->head_name[0]) &&
		 !test_bit(IOLAT_TAKES_BIOS, &dev->flags) && find_original(&bio))
		set_bit(IOLAT_TAKES_BIOS, &dev->flags);
	rcu_read_unlock_sched();
}

IOLAT_DEFINE_HOOK(iolat_remap_hook, block_bio_remap, bio_remapped);
