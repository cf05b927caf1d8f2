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

/*
 * The way that holds the original of *@bio, which is updated to it; or -1. A
 * parent cannot end before its piece does, so it is safe to follow.
 */
static int find_original(struct bio **bio, struct iolat_pending_set **set)
{
	int way, links;

	for (links = 0; links < MAX_CHAIN; links++) {
		*set = iolat_pending_set(*bio);
		if (!*set)
			break;
		way = iolat_pending_find(*set, *bio);
		/* Orders the entry's fields after its key, as an acquire would. */
		smp_rmb();
		if (way >= 0 && iolat_pending_is(&(*set)->entry[way], *bio))
			return way;
		if ((*bio)->bi_end_io != chain_end_io)
			break;
		*bio = (*bio)->bi_private;
	}
	return -1;
}

static void piece_completed(struct bio *bio, unsigned int bytes, bool failed, bool ended)
{
	struct iolat_pending_set *set;
	struct iolat_pending *entry;
	int way = find_original(&bio, &set);

	if (way < 0)
		return;

	entry = &set->entry[way];
	if (failed)
		WRITE_ONCE(entry->failed, true);
	if (!atomic_sub_return(bytes, &entry->bytes_left) && ended &&
	    iolat_pending_own(set, way, bio))
		iolat_pending_complete(set, way, READ_ONCE(entry->failed));
}

void iolat_pass_down_completed(struct request *rq, unsigned int bytes, bool failed)
{
	/* In a flush sequence the data is done, but the bio ends later, with no bytes. */
	bool ended = !(rq->rq_flags & RQF_FLUSH_SEQ);
	unsigned int part;
	struct bio *bio;

	for (bio = rq->bio; bio; bio = bio->bi_next) {
		part = min(bio->bi_iter.bi_size, bytes);
		piece_completed(bio, part, failed, ended);
		bytes -= part;
		if (!bytes)
			break;
	}
}

/* Learn which disks are handed such bios: by md itself, or by an NVMe namespace below it. */
static void bio_remapped(IOLAT_BIO_PROBE_ARGS(data, bio), dev_t from, sector_t sector)
{
	struct iolat_pending_set *set;
	struct iolat_dev *dev;

	rcu_read_lock_sched();
	dev = iolat_dev_by_id(iolat_bio_queue(bio)->id);
	if (dev && (MAJOR(from) == MD_MAJOR || dev->head_name[0]) &&
	    !test_bit(IOLAT_TAKES_BIOS, &dev->flags) && find_original(&bio, &set) >= 0)
		set_bit(IOLAT_TAKES_BIOS, &dev->flags);
	rcu_read_unlock_sched();
}

IOLAT_DEFINE_HOOK(iolat_remap_hook, block_bio_remap, bio_remapped);
