// SPDX-License-Identifier: GPL-2.0
#include <zlib.h>

#include "store/pool.h"

/* Deflate cannot compress by more than this, so damage cannot cause a huge allocation. */
#define MAX_RATIO 1032

void pool_add(struct pool *pool, const char *text)
{
	size_t size = strlen(text ?: "") + 1;

	pool->bytes = must(realloc(pool->bytes, pool->size + size));
	memcpy(pool->bytes + pool->size, text ?: "", size);
	pool->size += size;
}

char *pool_take(struct pool *pool, struct bit_reader *r)
{
	const char *text;

	r->damaged |= pool->taken >= pool->size;
	if (r->damaged)
		return NULL;
	text = pool->bytes + pool->taken;
	pool->taken += strlen(text) + 1;
	return *text ? xstrdup(text) : NULL;
}

void put_pool(struct bit_writer *w, const struct pool *pool)
{
	__autofree uint8_t *packed = must(malloc(compressBound(pool->size)));
	uLongf size = compressBound(pool->size);

	/* With that much room, zlib fails only for want of memory. */
	if (compress(packed, &size, (const Bytef *)pool->bytes, pool->size))
		must(NULL);
	put_number(w, size);
	put_number(w, pool->size);
	for (size_t i = 0; i < size; i++)
		put_bits(w, packed[i], 8);
}

struct pool get_pool(struct bit_reader *r)
{
	__autofree uint8_t *packed = NULL;
	size_t packed_size = get_below(r, r->size), size = get_below(r, MAX_RATIO * packed_size);
	/* One more zero byte ends the last text, even in a damaged pool. */
	struct pool pool = { must(calloc(size + 1, 1)), size };
	uLongf got = size;

	packed = must(malloc(packed_size + 1));
	for (size_t i = 0; i < packed_size; i++)
		packed[i] = get_bits(r, 8);
	r->damaged = r->damaged || uncompress((Bytef *)pool.bytes, &got, packed, packed_size) ||
		     got != size;
	return pool;
}
