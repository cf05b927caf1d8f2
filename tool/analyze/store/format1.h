/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The samples of format 1, which are read but no longer written. One has no header, and never begins
 * with a zero byte. It uses the codes of bits.h for:
 *
 * 1. Numbers: flags (1 tracking was off, 2 the counters restarted, 4 I/O in flight is known, 8 it is
 *    stale), busy ms, and the highest seen of in flight, stuck and oldest ns.
 * 2. For each of the four ops: the numbers bytes, errors, untimed and outliers; the histograms total,
 *    disk, queue and size; and a number that is the maximum if the last bucket of total is in use,
 *    or else 0.
 * 3. The number of breakdown rows. For each: the numbers breakdown, kind, key, sectors, bytes,
 *    untimed and outliers; a log2 histogram; and its title as a text, where an empty one stands for
 *    the key.
 */
#ifndef IOLAT_TOOL_STORE_FORMAT1_H
#define IOLAT_TOOL_STORE_FORMAT1_H

#include "model/sample.h"

/* Format 1 has the first so many rows of each table in model/tables.c. */
#define FORMAT_1_OPS 4
#define FORMAT_1_PHASES 3
#define FORMAT_1_BREAKDOWNS 4

/* Returns false if the blob is damaged. The caller zeroes @sample, and frees it in either case. */
bool format1_decode(const void *bytes, size_t size, struct sample *sample);

#endif
