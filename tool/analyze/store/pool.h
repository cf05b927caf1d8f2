/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The texts of a sample, compressed together. The paths of cgroups are long, share most of their
 * parts, and recur for each disk and process.
 */
#ifndef IOLAT_TOOL_STORE_POOL_H
#define IOLAT_TOOL_STORE_POOL_H

#include "store/bits.h"

/* A zeroed pool is empty. Its user frees @bytes. */
struct pool {
	char *bytes; /* each text ends with a zero byte */
	size_t size;
	size_t taken;
};

/* NULL stands for an empty text, in both of these. The caller frees what it takes. */
void pool_add(struct pool *pool, const char *text);
char *pool_take(struct pool *pool, struct bit_reader *r);

void put_pool(struct bit_writer *w, const struct pool *pool);
struct pool get_pool(struct bit_reader *r);

#endif
