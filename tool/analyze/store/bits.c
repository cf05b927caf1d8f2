// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "store/sections.h"

static unsigned int bit_length(uint64_t value)
{
	return value ? iolat_log2(value) + 1 : 0;
}

/* The order of the code for a bucket's change, which is about the square root of the last count. */
static unsigned int order_after(uint64_t count)
{
	return (bit_length(count) + 1) / 2;
}

void put_bits(struct bit_writer *w, uint64_t value, unsigned int count)
{
	while (count) {
		unsigned int now;

		if (!w->free_bits) {
			*APPEND(w->blob.bytes, w->blob.size) = 0;
			w->free_bits = 8;
		}
		now = MIN(count, w->free_bits);
		count -= now;
		w->free_bits -= now;
		w->blob.bytes[w->blob.size - 1] |= (value >> count & ((1U << now) - 1))
						   << w->free_bits;
	}
}

void put_code(struct bit_writer *w, uint64_t value, unsigned int order)
{
	unsigned int length = bit_length(value >> order);

	put_bits(w, 0, length);
	put_bits(w, 1, 1);
	put_bits(w, value, order + length - !!length);
}

void put_number(struct bit_writer *w, uint64_t value)
{
	unsigned int length = bit_length(value);

	put_code(w, length, 0);
	put_bits(w, value, length - !!length);
}

void put_hist(struct bit_writer *w, const struct hist *hist)
{
	uint64_t next = 0, previous = 0;

	put_number(w, hist->nr_buckets);
	put_number(w, hist->sum_ns);
	for (size_t i = 0; i < hist->nr_buckets; i++) {
		uint64_t change = hist->buckets[i].count - previous;

		put_code(w, hist->buckets[i].index - next, 0);
		put_code(w, change << 1 ^ -(change >> 63), order_after(previous));
		next = hist->buckets[i].index + 1;
		previous = hist->buckets[i].count;
	}
}

void put_text(struct bit_writer *w, const char *text)
{
	put_number(w, strlen(text));
	while (*text)
		put_bits(w, (unsigned char)*text++, 8);
}

#define PEEK_BITS 57

/* Returns the next PEEK_BITS bits or more, with the first in the highest place. */
static uint64_t peek(const struct bit_reader *r)
{
	size_t at = r->position / 8;
	uint64_t word = 0;

	if (at + sizeof(word) <= r->size)
		memcpy(&word, r->bytes + at, sizeof(word));
	else if (at < r->size)
		memcpy(&word, r->bytes + at, r->size - at);
	return be64toh(word) << r->position % 8;
}

uint64_t get_bits(struct bit_reader *r, unsigned int count)
{
	uint64_t value = 0;

	while (count) {
		unsigned int now = MIN(count, 32);

		value = value << now | peek(r) >> (64 - now);
		r->position += now;
		count -= now;
	}
	return value;
}

/* Read a value of @length bits, whose leading 1 is not stored. */
static uint64_t get_led(struct bit_reader *r, uint64_t length)
{
	r->damaged |= length > 64;
	if (r->damaged || !length)
		return 0;
	return UINT64_C(1) << (length - 1) | get_bits(r, length - 1);
}

uint64_t get_code(struct bit_reader *r, unsigned int order)
{
	uint64_t word = peek(r);
	unsigned int length = __builtin_clzll(word | 1), bits = order + length - !!length;

	/* Nearly every code fits in @word. The 1 that ends its zeros is the value's leading bit. */
	if (length + 1 + bits <= PEEK_BITS) {
		r->position += length + 1 + bits;
		return word << length >> (63 - bits) ^ (uint64_t)!length << bits;
	}

	for (length = 0; length <= 64 && !get_bits(r, 1);)
		length++;
	return length ? get_led(r, length + order) : get_bits(r, order);
}

uint64_t get_number(struct bit_reader *r)
{
	return get_led(r, get_code(r, 0));
}

uint64_t get_below(struct bit_reader *r, uint64_t limit)
{
	uint64_t value = get_number(r);

	r->damaged |= value >= limit;
	return r->damaged ? 0 : value;
}

void get_hist(struct bit_reader *r, struct hist *hist, unsigned int nr_buckets)
{
	/* A bucket takes at least two bits, so damage cannot cause a huge allocation. */
	uint64_t left = get_below(r, MIN(nr_buckets + UINT64_C(1), 4 * r->size));
	uint64_t next = 0, count = 0;

	hist->sum_ns = get_number(r);
	hist_reserve(hist, left);
	for (; left; left--) {
		uint64_t gap = get_code(r, 0), change = get_code(r, order_after(count));

		count += change >> 1 ^ -(change & 1);
		r->damaged |= gap >= nr_buckets - next || !count ||
			      __builtin_add_overflow(r->counted, count, &r->counted);
		if (r->damaged)
			return;
		hist->buckets[hist->nr_buckets++] = (struct iolat_bucket){ next + gap, count };
		hist->count += count;
		next += gap + 1;
	}
}

char *get_text(struct bit_reader *r)
{
	size_t length = get_below(r, r->size);
	char *text = length ? must(calloc(length + 1, 1)) : NULL;

	for (size_t i = 0; i < length; i++)
		text[i] = (char)get_bits(r, 8);
	return text;
}
