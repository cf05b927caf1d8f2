// SPDX-License-Identifier: GPL-2.0
/* The rarer ways of counting an I/O, kept out of the probes. Still the I/O path. */
#include "count.h"

void iolat_count_untimed(struct iolat_dev *dev, const struct bio *bio)
{
	struct iolat_sample io = { .bytes = bio->bi_iter.bi_size, .size = bio->bi_iter.bi_size };

	iolat_count(dev, iolat_bio_op(bio), &io);
}
