/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers, text and histograms as strings of bits. docs/recording-format.md has the codes. */
#ifndef IOLAT_TOOL_STORE_BITS_H
#define IOLAT_TOOL_STORE_BITS_H

#include "model/hist.h"

struct blob {
	unsigned char *bytes;
	size_t size;
};

struct bit_writer {
	struct blob blob;
	unsigned int free_bits; /* in the last byte */
};

void put_bits(struct bit_writer *w, uint64_t value, unsigned int count);
/* An Exp-Golomb code, which is short for values below 2^@order. */
void put_code(struct bit_writer *w, uint64_t value, unsigned int order);
/* An Elias delta code, which is short for 0 and not much longer than any other value. */
void put_number(struct bit_writer *w, uint64_t value);
void put_text(struct bit_writer *w, const char *text);
void put_hist(struct bit_writer *w, const struct hist *hist);

/* Reading past the end yields zeros. No code is all zeros, so that sets @damaged. */
struct bit_reader {
	const unsigned char *bytes;
	size_t size;
	size_t position; /* in bits */
	uint64_t counted; /* by all histograms so far, which can be added up as long as this fits */
	bool damaged;
};

uint64_t get_bits(struct bit_reader *r, unsigned int count);
uint64_t get_code(struct bit_reader *r, unsigned int order);
uint64_t get_number(struct bit_reader *r);
/* A number that is @limit or more counts as damage. */
uint64_t get_below(struct bit_reader *r, uint64_t limit);
/* Returns an allocated string, or NULL in place of an empty one. */
char *get_text(struct bit_reader *r);
void get_hist(struct bit_reader *r, struct hist *hist, unsigned int nr_buckets);

/* Did the reader end in the last byte, without meeting damage? */
static inline bool read_whole(const struct bit_reader *r)
{
	return !r->damaged && (r->position + 7) / 8 == r->size;
}

#endif
