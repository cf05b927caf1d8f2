// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/blame.h"

/* Load that adds less than the first share explains no slower service, and the second does. */
#define SMALL_SURGE 0.05
#define LARGE_SURGE 0.25
/* A ceiling is on throughput if the rates do not tell, and its I/Os are this large or shrank. */
#define LARGE_IO (32 << 10)

/* How far the mean size of a window's I/Os is from that of the episode's, as a logarithm. */
static double size_distance(const struct layer *layer, enum window window)
{
	struct work one = layer->in[window].data, other = layer->in[DURING].data;

	if (fmin(one.count, other.count) < MIN_IOS)
		return NAN;
	return fabs(log(one.bytes / one.count / (other.bytes / other.count)));
}

struct layer layer_of(const struct inquiry *inquiry, const struct disk *disk)
{
	struct layer layer = { .inquiry = inquiry, .disk = disk, .healthy = BASELINE };

	for_each_window(window) {
		const struct sample *sample = sample_in(&inquiry->in[window], disk);
		struct usage *in = &layer.in[window];

		in->all = work_in(inquiry, window, disk, BLOCK_OPS);
		in->data = work_in(inquiry, window, disk, DATA_OPS);
		in->depth = ratio(in->all.service_ns / NSEC_PER_SEC, in->all.seconds);
		/* The kernel samples its busy time at each tick, and a source may lack it. */
		in->busy = fmin(in->depth,
				ratio((double)sample->busy_ns, (double)sample->span_ns) ?: 1);
		/* A cost is scaled by size, which overrates it. So similar sizes measure it best. */
		if (window > BASELINE && size_distance(&layer, window) + log(DRIFT) <
						 size_distance(&layer, layer.healthy))
			layer.healthy = window;
	}
	for_each_op(op, BLOCK_OPS) {
		struct work work = work_in(inquiry, layer.healthy, disk, BIT(op));

		if (work.count < MIN_IOS && op != IOLAT_OP_DISCARD)
			work = layer.in[layer.healthy].data;
		/* No other op predicts what a discard costs, and without a baseline nothing does. */
		if (work.count < MIN_IOS)
			work = work_in(inquiry, DURING, disk, BIT(op));
		layer.cost_ns[op] = work.count ? work.service_ns / work.count : 0;
		layer.cost_bytes[op] = work.bytes ? work.bytes / work.count : INFINITY;
		for_each_window(window) {
			work = work_in(inquiry, window, disk, BIT(op));
			if (work.count)
				layer.in[window].load +=
					cost_of(&layer, op, work.count, work.bytes) / work.seconds;
		}
	}
	find_senders(&layer);
	return layer;
}

/* The times that @ops took at the device itself. */
static struct spread service_in(const struct layer *layer, enum window window, unsigned int ops)
{
	const struct sample *sample = sample_in(&layer->inquiry->in[window], layer->disk);
	struct spread sum = {};

	for_each_op(op, ops)
		spread_add_op(&sum, &sample->op[op], hist_of(sample, op, IOLAT_PHASE_DISK));
	return sum;
}

/* How much a gauge differs from second to second: the logarithm of its quartiles' ratio. */
static double unsteadiness(const struct layer *layer, enum window window, enum gauge gauge)
{
	struct stretch stretch = layer->inquiry->episode->window[window];

	if (stretch.end - stretch.first <= 4)
		return NAN;
	return log(stretch_quantile(stretch, layer->disk, DATA_OPS, gauge, 0.75) /
		   stretch_quantile(stretch, layer->disk, DATA_OPS, gauge, 0.25));
}

/* Was the rate of I/Os or of bytes far steadier than random arrivals are? */
static bool is_pinned(const struct layer *layer, enum window window, double unsteady)
{
	return unsteady < 0.01 + 0.3 / sqrt(layer->in[window].data.iops + 1);
}

/* The share of the time at the device that its healthy costs do not account for. */
static double slowed_share(const struct layer *layer)
{
	bool tail = stuck_ns(layer->inquiry, layer->disk) > 0;

	/* A slow tail can vanish in the noise of the mean. */
	for_each_op(op, BLOCK_OPS) {
		struct spread now = service_in(layer, DURING, BIT(op));
		struct spread usual = service_in(layer, layer->healthy, BIT(op));
		struct excess excess = like_for_like(&now, &usual, SLOW_RATIO);

		tail |= excess.tail_ns && (excess.surprise >= CERTAIN / 2 || excess.stalled);
	}
	/* But a discard can hold up all other I/O while it lasts, so new discards make a tail too. */
	for_each_sender(sender, &layer->senders)
		tail &= !(sender->discards[DURING] >
			  SLOW_RATIO * sender->discards[BASELINE] + 0.002);
	return fmax(1 - layer->in[DURING].load / layer->in[DURING].depth, tail ? 0.9 : 0);
}

/*
 * Many devices queue inside, so that load looks like slower service. Then the device does as much
 * work in a busy second as before. Or it has a ceiling that the baseline never reached: it does
 * far more work than before, for a queue of added I/Os.
 */
static double queued_inside(const struct layer *layer)
{
	const struct usage *now = &layer->in[DURING], *usual = &layer->in[layer->healthy];
	double efficiency =
		now->load / now->busy / (usual->load / fmax(usual->busy, -expm1(-usual->depth)));

	return fmax(ramp(efficiency, 0.5, 0.8) * ramp(layer->added, SMALL_SURGE, LARGE_SURGE),
		    ramp(now->load / usual->load, 1.5, 2.5) *
			    ramp(layer->added * now->depth / now->busy, 1, 3));
}

/*
 * Minutes do not show whether load came and went with the slow seconds. All of it may have come in
 * those, so the device may be healthy. The load is blamed only if its end was recorded, and if
 * enough of its I/O was in flight for other I/O to wait that long.
 */
static void allow_for_minutes(const struct layer *layer, struct split *split)
{
	struct spread now = spread_in(layer->inquiry, DURING, layer->disk, DATA_OPS);
	struct spread usual = spread_in(layer->inquiry, BASELINE, layer->disk, DATA_OPS);
	double slow = spread_count_above(&now, spread_quantile(&usual, 0.9)) / now.count - 0.1;
	const struct usage *in = &layer->in[DURING];
	double in_flight = in->all.total_ns / NSEC_PER_SEC / in->all.seconds;
	/* A short surge adds so little to a minute that it can pass for drift. */
	double rise = fmax(layer->added, 1 - layer->in[BASELINE].load / in->load - SMALL_SURGE);

	split->device *= 1 - ramp(rise / fmax(slow, 0.01), SMALL_SURGE, LARGE_SURGE);
	split->load *= ramp(layer->added * in_flight * in->load / fmax(in_flight - in->load, 1e-9),
			    0.05, 0.25);
	if ((double)layer->inquiry->in[JUST_AFTER].span_ns < BURST_NS)
		split->load = 0;
	split->doubt =
		"Only minutes are left of that time, and they do not tell whether the added load or the device was at fault.";
}

static double device_share(const struct layer *layer, bool at_device)
{
	const struct excess *felt = &layer->inquiry->felt->excess;
	double slowed = slowed_share(layer), fault = slowed * (1 - queued_inside(layer));

	/* Without added load, nothing else explains why a single I/O was held. */
	if (!layer->added && felt->stalled && felt->surprise < CERTAIN)
		return 1;
	/* A queue grows with the work, whether more of it arrives or each piece takes longer. */
	if (!at_device)
		return fault / (fault + fmax(layer->added, SMALL_SURGE) * (1 - fault));
	/* Larger I/Os take longer at a healthy device too. */
	return ratio(fault, slowed + layer->added * (1 - slowed));
}

struct split split_part(const struct layer *layer, bool at_device)
{
	const struct inquiry *inquiry = layer->inquiry;
	const struct usage *now = &layer->in[DURING], *usual = &layer->in[BASELINE];
	struct split split = { fmax(device_share(layer, at_device), 0) };

	if (layer->in[layer->healthy].all.count < MIN_IOS)
		return (struct split){
			.load = (inquiry->episode->all_along || usual->all.seconds) &&
				(!at_device || now->depth > 4),
			.doubt = "No time outside the incident has such I/O to compare it with.",
		};
	split.load = 1 - split.device;
	if (layer->added < SMALL_SURGE && (at_device || inquiry->coarse))
		split.load *= layer->added / SMALL_SURGE;
	if (layer->newcomers >= 0.5) {
		split.device = 0;
		split.doubt =
			"A new workload sent most of the I/O, but the device did less work than it can. Either that I/O is costly, as seeks are, or the device slowed by itself.";
	} else if (fmax(layer->added, fabs(now->load / usual->load - 1)) < SMALL_SURGE &&
		   !inquiry->felt->excess.tail_ns && usual->busy > 0.98 &&
		   is_pinned(layer, BASELINE, unsteadiness(layer, BASELINE, GAUGE_IOPS))) {
		split.device = 0;
		split.doubt =
			"The device was at its ceiling before and stayed there, so either it became slower or it was given a deeper queue.";
	}
	if (inquiry->coarse)
		allow_for_minutes(layer, &split);
	return split;
}

/* How many times longer the I/O at a quantile of @ops took at the device. */
static double growth_at(const struct layer *layer, unsigned int ops, double share)
{
	struct spread now = service_in(layer, DURING, ops),
		      usual = service_in(layer, BASELINE, ops);

	return spread_quantile(&now, share) / spread_quantile(&usual, share);
}

enum mechanism device_mechanism(const struct layer *layer)
{
	const struct usage *now = &layer->in[DURING], *usual = &layer->in[BASELINE];
	double flushes = growth_at(layer, BIT(IOLAT_OP_FLUSH), 0.5);
	/* Only a rate that fell can be the one that is capped. */
	double by_count = now->data.iops < (1 - SMALL_SURGE) * usual->data.iops ?
				  unsteadiness(layer, DURING, GAUGE_IOPS) :
				  INFINITY;
	double by_bytes = now->data.bandwidth < (1 - SMALL_SURGE) * usual->data.bandwidth ?
				  unsteadiness(layer, DURING, GAUGE_BANDWIDTH) :
				  INFINITY;
	double by_rate = fmin(by_count, by_bytes), size = now->data.bytes / now->data.count;

	/* Writes that must be durable include a flush, so the faster data I/Os are what tells. */
	if (flushes >= SLOW_RATIO && growth_at(layer, DATA_OPS, 0.25) < sqrt(flushes))
		return MECHANISM_FLUSH;
	if (layer->inquiry->coarse)
		return MECHANISM_UNKNOWN;
	if (growth_at(layer, DATA_OPS, 0.5) < DRIFT && growth_at(layer, DATA_OPS, 0.8) < SLOW_RATIO)
		return MECHANISM_TAIL;
	/*
	 * A ceiling holds the rate below what is asked for, so there is mostly a queue. Its length
	 * varies while the rate does not, or else all that can wait has piled up.
	 */
	if (now->busy < 0.5 ||
	    !(SLOW_RATIO * by_rate < unsteadiness(layer, DURING, GAUGE_MEAN) ||
	      (is_pinned(layer, DURING, by_rate) && now->depth > SLOW_RATIO * (usual->depth + 1))))
		return MECHANISM_SERVICE_TIME;
	if (fmax(by_count, by_bytes) > DRIFT * by_rate + 0.002 ?
		    by_bytes < by_count :
		    size >= LARGE_IO || DRIFT * size < usual->data.bytes / usual->data.count)
		return MECHANISM_THROUGHPUT_CEILING;
	return MECHANISM_IOPS_CEILING;
}
