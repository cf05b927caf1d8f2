// SPDX-License-Identifier: GPL-2.0
/*
 * The samples of format 1, which are read but no longer written. One has no header, and never begins
 * with a zero byte. It uses the codes of sections.h for:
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
#include "store/codec.h"

enum { FLAG_OFF = 1, FLAG_RESTARTED = 2, FLAG_INFLIGHT_KNOWN = 4, FLAG_STALE = 8, FLAGS_END = 16 };

static void get_op(struct bit_reader *r, struct op_stats *stats)
{
	stats->bytes = get_number(r);
	stats->errors = get_number(r);
	stats->untimed = get_number(r);
	stats->outliers = get_number(r);
	for (int phase = 0; phase < FORMAT_1_PHASES; phase++)
		get_hist(r, &stats->time[phase], IOLAT_TIME_BUCKETS);
	get_hist(r, &stats->size, IOLAT_SIZE_BUCKETS);
	stats->max_ns = hist_upper_bound(&stats->time[IOLAT_PHASE_TOTAL], get_number(r));
}

static void get_row(struct bit_reader *r, struct breakdown_row *row)
{
	row->by = get_below(r, FORMAT_1_BREAKDOWNS);
	row->kind = get_below(r, ROW_OTHER + 1);
	row->key = get_number(r);
	row->sectors = get_number(r);
	row->stats.bytes = get_number(r);
	row->stats.untimed = get_number(r);
	row->stats.outliers = get_number(r);
	get_hist(r, &row->stats.time[IOLAT_PHASE_TOTAL], IOLAT_LOG2_BUCKETS);
	row->title = get_text(r) ?: xformat("%ju", (uintmax_t)row->key);
}

bool format1_decode(const void *bytes, size_t size, struct sample *sample)
{
	struct bit_reader r = { bytes, size };
	uint64_t flags = get_below(&r, FLAGS_END);

	sample->off = flags & FLAG_OFF;
	sample->restarted = flags & FLAG_RESTARTED;
	sample->inflight.known = flags & FLAG_INFLIGHT_KNOWN;
	sample->inflight.stale = flags & FLAG_STALE;
	sample->busy_ns = get_number(&r) * NSEC_PER_MSEC;
	sample->inflight.count = get_number(&r);
	sample->inflight.stuck = get_number(&r);
	sample->inflight.oldest_ns = get_number(&r);
	for (int op = 0; op < FORMAT_1_OPS; op++)
		get_op(&r, &sample->op[op]);
	for (uint64_t left = get_number(&r); left && !r.damaged; left--)
		get_row(&r, APPEND(sample->rows.rows, sample->rows.count));
	return read_whole(&r);
}
