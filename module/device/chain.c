// SPDX-License-Identifier: GPL-2.0
#include "device/account.h"

static bio_end_io_t *chain_end_io __ro_after_init;

/* The function that marks a chained bio is not exported, so see what bio_chain() sets. */
void __init iolat_chain_init(void)
{
	struct bio piece = {}, parent = {};

	bio_chain(&piece, &parent);
	chain_end_io = piece.bi_end_io;
}

bool iolat_bio_is_chained(const struct bio *bio)
{
	return bio->bi_end_io == chain_end_io;
}
