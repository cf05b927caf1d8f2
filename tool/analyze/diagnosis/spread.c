// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/timeline.h"

/* A single I/O stands out if it takes this many times the usual p99. */
#define STALL_RATIO 20
/* See tail_surprise(). */
#define MOST_WEIGHT 8

static double bin_ns(unsigned int bin)
{
	return (double)iolat_bucket_first_ns(bin * BUCKETS_PER_BIN);
}

void spread_add_slot(struct spread *spread, unsigned int slot, double value)
{
	if (slot < TIME_BINS)
		spread->count += value;
	if (slot == SLOT_WORST_NS)
		spread->slot[slot] = fmax(spread->slot[slot], value);
	else
		spread->slot[slot] += value;
}

void spread_add(struct spread *sum, const struct spread *other)
{
	for (unsigned int slot = 0; slot < SLOT_WORST_NS; slot++)
		sum->slot[slot] += other->slot[slot];
	spread_add_slot(sum, SLOT_WORST_NS, other->slot[SLOT_WORST_NS]);
	sum->count += other->count;
}

void spread_add_op(struct spread *sum, const struct op_stats *stats, const struct hist *time)
{
	for_each_item(bucket, time->buckets, time->nr_buckets)
		spread_add_slot(sum, bucket->index / BUCKETS_PER_BIN, (double)bucket->count);
	for_each_item(bucket, stats->size.buckets, stats->size.nr_buckets)
		spread_add_slot(sum, SLOT_SIZES + bucket->index, (double)bucket->count);
	spread_add_slot(sum, SLOT_NS, (double)time->sum_ns);
	spread_add_slot(sum, SLOT_BYTES, (double)stats->bytes);
	spread_add_slot(sum, SLOT_LIMITED_NS, (double)stats->waits.limited_ns);
	spread_add_slot(sum, SLOT_WORST_NS, (double)op_max_ns(stats, time - stats->time));
}

double spread_quantile(const struct spread *spread, double share)
{
	double left = share * spread->count;

	for (unsigned int bin = 0; bin < TIME_BINS; bin++) {
		if (spread->slot[bin] && left <= spread->slot[bin])
			return bin_ns(bin) +
			       (bin_ns(bin + 1) - bin_ns(bin)) * left / spread->slot[bin];
		left -= spread->slot[bin];
	}
	return NAN;
}

double spread_count_above(const struct spread *spread, double ns)
{
	double count = 0;

	for (int bin = TIME_BINS - 1; bin >= 0 && bin_ns(bin + 1) > ns; bin--)
		if (spread->slot[bin])
			count += spread->slot[bin] * ramp(ns, bin_ns(bin + 1), bin_ns(bin));
	return count;
}

static double likelihood(double count, double expected)
{
	return count > 0 ? count * log(count / expected) : 0;
}

/* The G-test of whether @slow I/Os of @count are a larger share than @usual of @usual_count. */
static double surprise(double slow, double count, double usual, double usual_count)
{
	double share = (slow + usual) / (count + usual_count);

	if (slow <= share * count || share >= 1)
		return 0;
	return likelihood(slow, share * count) + likelihood(count - slow, (1 - share) * count) +
	       likelihood(usual, share * usual_count) +
	       likelihood(usual_count - usual, (1 - share) * usual_count);
}

/* The test at whichever time tells most. @usual is given one bin more, for harmless drift. */
static double shift_surprise(const struct spread *now, const struct spread *usual)
{
	double slow = 0, expected = usual->slot[TIME_BINS - 1], most = 0;

	for (int bin = TIME_BINS - 1; bin > 0; bin--) {
		slow += now->slot[bin];
		expected += usual->slot[bin - 1];
		if (now->slot[bin])
			most = fmax(most, surprise(slow, now->count, expected, usual->count));
	}
	return most;
}

/*
 * A baseline that has no time beyond @ns says little if it is short. But tails thin out, so it
 * counts for more the further @ns lies beyond its own tail, which ends at about @edge_ns.
 */
static double tail_surprise(const struct spread *now, const struct spread *usual, double ns,
			    double edge_ns)
{
	double seen = spread_count_above(usual, ns);

	return surprise(spread_count_above(now, ns), now->count, seen,
			usual->count * (seen ? 1 : fmin(ns / edge_ns, MOST_WEIGHT)));
}

struct excess spread_excess(const struct spread *now, const struct spread *usual, double factor)
{
	struct excess excess = { now->count, spread_mean(now),
				 spread_mean(now) / spread_mean(usual), now->slot[SLOT_WORST_NS] };
	double p99_ns = spread_quantile(usual, 0.99),
	       slow = spread_count_above(now, factor * p99_ns);

	if (!now->count || usual->count < MIN_IOS)
		return excess;
	excess.stalled = excess.worst_ns >= NOTICEABLE_NS &&
			 excess.worst_ns >= STALL_RATIO * p99_ns;
	/* Like the factor, the tail's share of 1% is given some room for its error. */
	excess.has_tail = slow >= 0.004 * factor * now->count &&
			  slow + 3 * sqrt(slow) >= 0.005 * factor * now->count;
	if (excess.has_tail)
		for (int times = 1; times <= MOST_WEIGHT; times *= 2)
			excess.surprise = fmax(excess.surprise,
					       tail_surprise(now, usual, times * factor * p99_ns,
							     factor * p99_ns));
	if (excess.mean_ratio >= factor)
		excess.surprise = fmax(excess.surprise, shift_surprise(now, usual));
	else
		excess.tail_ns = p99_ns;
	return excess;
}

/* How many more I/Os of @now are larger than usual than @usual predicts, with a wide margin. */
static double count_larger(const struct spread *now, const struct spread *usual)
{
	double large = 0, usual_large = 0;

	for (unsigned int slot = SLOT_NS - 1; slot > SLOT_SIZES; slot--) {
		if (usual_large + usual->slot[slot] > 0.05 * usual->count)
			break;
		large += now->slot[slot];
		usual_large += usual->slot[slot];
	}
	return fmax(large - 2 * usual_large * now->count / usual->count, 0);
}

/*
 * Larger I/Os take longer without hurting anyone, but at most by as much as they are larger. No
 * histogram pairs a size with a time, so they are taken to be the slowest. No size explains a hang.
 */
struct excess like_for_like(const struct spread *now, const struct spread *usual, double factor)
{
	double growth =
		now->slot[SLOT_BYTES] / now->count / (usual->slot[SLOT_BYTES] / usual->count);
	double large = count_larger(now, usual);
	struct excess all = spread_excess(now, usual, factor), excess;
	struct spread small = {};

	if (!large)
		return all;
	for (unsigned int bin = 0; bin < TIME_BINS && small.count < now->count - large; bin++) {
		double count = fmin(now->slot[bin], now->count - large - small.count);

		spread_add_slot(&small, bin, count);
		spread_add_slot(&small, SLOT_NS, count * (bin_ns(bin) + bin_ns(bin + 1)) / 2);
		spread_add_slot(&small, SLOT_WORST_NS, count ? bin_ns(bin) : 0);
	}
	if (now->slot[SLOT_WORST_NS] >= HANG_NS)
		small.slot[SLOT_WORST_NS] = now->slot[SLOT_WORST_NS];
	excess = spread_excess(&small, usual, factor);
	return excess.surprise < SUGGESTIVE && all.mean_ratio >= factor * growth ? all : excess;
}
