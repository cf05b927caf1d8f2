/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The wait between the submission of a bio and the creation of its request: for io.cost,
 * io.latency, writeback throttling, a zone's write plug or a tag. The block layer stamps both
 * ends, so this wait needs no probe of its own. held.h has the waits that the stamp misses.
 */
#ifndef _IOLAT_STAMP_H
#define _IOLAT_STAMP_H

#include "compat/stamps.h"
#include "stats/tally.h"

/* With iostats off, a request may have only its issue time. */
static __always_inline u64 iolat_request_start_ns(const struct request *rq)
{
	u64 ns = iolat_rq_start_ns(rq);

	return likely(ns) ? ns : iolat_rq_issue_ns(rq);
}

/* For the fast path. A bio that joined its request later may pass this test too. */
static __always_inline bool iolat_may_have_waited(const struct bio *bio, u64 start_ns)
{
	const unsigned int spare_bits = 64 - IOLAT_STAMP_BITS;
	u64 stamp = iolat_bio_stamp(bio);

	return unlikely((start_ns - stamp) << spare_bits >= (u64)IOLAT_MIN_WAIT_NS << spare_bits) &&
	       stamp;
}

/* The time of a bio's stamp, or @now if it has none. */
static inline u64 iolat_stamp_ns(const struct bio *bio, u64 now)
{
	s64 age = sign_extend64(now - iolat_bio_stamp(bio), IOLAT_STAMP_BITS - 1);

	return iolat_bio_stamp(bio) && age > 0 ? now - age : now;
}

/* The bio that the request was created for is its first, unless others were merged in front. */
static inline u64 iolat_request_wait_ns(const struct request *rq, u64 start_ns)
{
	const struct bio *bio;
	s64 ns;

	for (bio = rq->bio; bio && start_ns && iolat_bio_stamp(bio); bio = bio->bi_next) {
		ns = sign_extend64(start_ns - iolat_bio_stamp(bio), IOLAT_STAMP_BITS - 1);
		if (ns >= 0)
			return ns < IOLAT_MIN_WAIT_NS ? 0 : ns;
	}
	return 0;
}

#endif /* _IOLAT_STAMP_H */
