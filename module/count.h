/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_COUNT_H
#define _IOLAT_COUNT_H

#include "device.h"
#include "record.h"

/* This is how fsync() asks for a flush. */
static __always_inline bool iolat_is_empty_flush(const struct bio *bio)
{
	return bio->bi_opf & REQ_PREFLUSH && !bio->bi_iter.bi_size;
}

static __always_inline enum iolat_op iolat_bio_op(const struct bio *bio)
{
	if (!op_is_write(bio_op(bio)))
		return IOLAT_OP_READ;
	if (bio_op(bio) == REQ_OP_DISCARD)
		return IOLAT_OP_DISCARD;
	return iolat_is_empty_flush(bio) ? IOLAT_OP_FLUSH : IOLAT_OP_WRITE;
}

/* Credit I/O to a device, if it is switched on. For the I/O path. */

static __always_inline void iolat_count(struct iolat_dev *dev, enum iolat_op op,
					const struct iolat_sample *io)
{
	struct iolat_counters *counters = rcu_dereference_sched(dev->live);

	if (likely(counters))
		iolat_record(&counters->op[op], io, READ_ONCE(dev->threshold_ns[op]));
}

void iolat_count_untimed(struct iolat_dev *dev, const struct bio *bio);

static inline void iolat_count_part(struct iolat_dev *dev, enum iolat_op op, u32 bytes, bool failed)
{
	struct iolat_counters *counters = rcu_dereference_sched(dev->live);

	if (counters)
		iolat_record_part(&counters->op[op], bytes, failed);
}

#endif /* _IOLAT_COUNT_H */
