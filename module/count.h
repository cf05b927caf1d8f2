/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_COUNT_H
#define _IOLAT_COUNT_H

#include "device.h"
#include "record.h"

/*
 * Crediting I/O to a device, if it is switched on. For the I/O path.
 *
 * Most requests go straight to iolat_record_usual(), and most other I/O needs only
 * iolat_count_plain(). Where it came from is worked out only for an outlier or a
 * breakdown, by way of iolat_count_in_full().
 */

/**
 * struct iolat_origin - where a completed I/O came from
 * @bio: its first bio, which has not ended yet; or NULL
 * @sector: its start, or IOLAT_NONE
 * @opf: its REQ_* flags
 * @op: its op
 * @error: a positive errno, or 0
 */
struct iolat_origin {
	struct bio *bio;
	u64 sector;
	u32 opf;
	enum iolat_op op;
	int error;
};

/* An empty write with a flush before it is how fsync() asks for a flush. */
static __always_inline enum iolat_op iolat_bio_op(u32 opf, u32 size)
{
	/* Odd ops change the disk: see op_is_write(). */
	if (!(opf & 1))
		return IOLAT_OP_READ;
	if ((opf & (__force u32)REQ_OP_MASK) == (__force u32)REQ_OP_DISCARD)
		return IOLAT_OP_DISCARD;
	return !size && opf & (__force u32)REQ_PREFLUSH ? IOLAT_OP_FLUSH : IOLAT_OP_WRITE;
}

/* It is no outlier. One with no start may go either way, and both ways cope. */
static __always_inline bool iolat_is_plain(struct iolat_dev *dev, enum iolat_op op,
					   const struct iolat_sample *io)
{
	u64 total = io->end_ns - io->start_ns;

	/* The second test lets the compiler drop the checks of range that follow. */
	return total <= READ_ONCE(dev->threshold_ns[op]) && total <= IOLAT_LAST_NS;
}

static __always_inline bool iolat_is_broken_down(struct iolat_dev *dev)
{
	return test_bit(IOLAT_BROKEN_DOWN, &dev->flags);
}

static __always_inline void iolat_count_plain(struct iolat_dev *dev, enum iolat_op op,
					      const struct iolat_sample *io)
{
	struct iolat_counters *counters = rcu_dereference_sched(dev->live);

	if (likely(counters))
		iolat_record(&counters->op[op], io, U64_MAX);
}

void iolat_count_in_full(struct iolat_dev *dev, const struct iolat_sample *io,
			 const struct iolat_origin *origin);
/* A completion that does not end its I/O. */
void iolat_count_part(struct iolat_dev *dev, u32 bytes, const struct iolat_origin *origin);
void iolat_count_untimed(struct iolat_dev *dev, struct bio *bio);

#endif /* _IOLAT_COUNT_H */
