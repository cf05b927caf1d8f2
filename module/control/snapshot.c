// SPDX-License-Identifier: GPL-2.0
/* Copying a device's state for its readers. */
#include "control/control.h"

#define KNOWN_OF_FSYNC (IOLAT_NEEDS_TIMING | IOLAT_NEEDS_FSYNC)

/* The only wait of a bio-based device that is not in its total time is that for io.max. */
static unsigned int known_of_block_io(const struct iolat_dev *dev, bool limits)
{
	unsigned int known = IOLAT_NEEDS_TIMING | IOLAT_NEEDS_BLOCK_IO;

	if (dev->kind != IOLAT_KIND_BIO && iolat_knows_disk_time())
		known |= IOLAT_NEEDS_REQUESTS;
	if (!IOLAT_BIOS_ARE_STAMPED || iolat_is_plain())
		return known;
	if (limits)
		return known | IOLAT_NEEDS_LIMITS | IOLAT_NEEDS_WAITS;
	return dev->kind == IOLAT_KIND_BIO ? known : known | IOLAT_NEEDS_WAITS;
}

unsigned int iolat_dev_knows(const struct iolat_dev *dev, u64 blind_until_ns[IOLAT_NR_FEATURES])
{
	unsigned int known = known_of_block_io(dev, iolat_feature_param(IOLAT_FEATURE_LIMITS));

	iolat_probes_blind_until(dev, blind_until_ns);
	if (blind_until_ns[IOLAT_FEATURE_WAITS] == IOLAT_STILL_BLIND)
		return known & ~(IOLAT_NEEDS_LIMITS | IOLAT_NEEDS_WAITS);
	return known;
}

unsigned int iolat_dev_can_know(const struct iolat_dev *dev, enum iolat_op op)
{
	if (op == IOLAT_OP_FSYNC)
		return KNOWN_OF_FSYNC;
	return known_of_block_io(dev, !iolat_feature_is_refused(IOLAT_FEATURE_LIMITS));
}

static void copy_op(struct iolat_op_counters *op, struct iolat_op_snapshot *out,
		    struct iolat_block_totals *scratch)
{
	const u64 *sum = out->totals.sum;
	u64 *figure = out->figure;

	iolat_op_read(op, &out->totals, scratch);
	figure[IOLAT_FIGURE_COUNT] = iolat_hist_count(&out->totals.time[IOLAT_PHASE_TOTAL]);
	figure[IOLAT_FIGURE_BYTES] = sum[IOLAT_SUM_BYTES];
	figure[IOLAT_FIGURE_ERRORS] = sum[IOLAT_SUM_ERRORS];
	figure[IOLAT_FIGURE_UNTIMED] = sum[IOLAT_SUM_UNTIMED];
	figure[IOLAT_FIGURE_OUTLIERS] = sum[IOLAT_SUM_OUTLIERS];
	figure[IOLAT_FIGURE_MAX_NS] = atomic64_read(&op->max_ns);
	figure[IOLAT_FIGURE_FULL_OUTLIERS] =
		sum[IOLAT_SUM_OUTLIERS] + sum[IOLAT_SUM_WAITED_OUTLIERS];
	figure[IOLAT_FIGURE_FULL_MAX_NS] =
		max_t(u64, figure[IOLAT_FIGURE_MAX_NS], atomic64_read(&op->waited_max_ns));
	figure[IOLAT_FIGURE_LIMITED_COUNT] = sum[IOLAT_SUM_LIMITED_COUNT];
	figure[IOLAT_FIGURE_LIMITED_SUM_NS] = sum[IOLAT_SUM_LIMITED_NS];
}

static unsigned int shared_ops_of(struct iolat_counters *counters)
{
	struct iolat_op_counters *op;
	unsigned int which, mask = 0;

	iolat_for_each_op(op, counters, which)
		mask |= READ_ONCE(op->is_refused) << which;
	return mask;
}

/* Hold dev->lock. Returns 0 if fsync has not been timed in this generation. */
static u64 fsync_span_ns(const struct iolat_counters *counters, u64 now)
{
	const struct iolat_fsync_counters *fsync = READ_ONCE(counters->fsync);

	return fsync ? fsync->span_ns + (fsync->since_ns ? now - fsync->since_ns : 0) : 0;
}

/* Counters that began at @since_ns have missed nothing before that time. */
static void copy_blindness(const u64 *blind_until_ns, const struct iolat_counters *counters,
			   u64 since_ns, struct iolat_snapshot *snap)
{
	const struct iolat_fsync_counters *fsync = READ_ONCE(counters->fsync);
	u64 of_waits = blind_until_ns[IOLAT_FEATURE_WAITS], of_fsync = 0;

	if (fsync)
		of_fsync =
			max(blind_until_ns[IOLAT_FEATURE_FSYNC], READ_ONCE(fsync->blind_until_ns));
	snap->waits_blind_until_ns = snap->span_ns && of_waits > since_ns ? of_waits : 0;
	snap->fsync_blind_until_ns = snap->span_ns && of_fsync > since_ns ? of_fsync : 0;
}

struct iolat_snapshot *iolat_snapshot(struct iolat_dev *dev, enum iolat_op first,
				      unsigned int nr_ops, bool with_inflight)
{
	struct iolat_block_totals *scratch;
	struct iolat_counters *counters;
	struct iolat_snapshot *snap;
	struct iolat_op_snapshot *out;
	unsigned int noio, known;
	u64 since_ns, fsync_ns, blind_until_ns[IOLAT_NR_FEATURES];

	/* A disk's removal may have to wait for sysfs readers, so they must not wait for I/O. */
	noio = memalloc_noio_save();
	snap = kvmalloc(struct_size(snap, op, nr_ops) + (nr_ops ? sizeof(*scratch) : 0),
			GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	memalloc_noio_restore(noio);
	if (!snap)
		return NULL;

	scratch = (void *)&snap->op[nr_ops];
	memcpy(snap->name, dev->name, sizeof(snap->name));
	memcpy(snap->head_name, dev->head_name, sizeof(snap->head_name));
	snap->devt = dev->devt;
	snap->stuck_threshold_ns = READ_ONCE(dev->threshold_ns[IOLAT_THRESHOLD_STUCK]);
	snap->breakdowns = READ_ONCE(dev->breakdowns);
	if (with_inflight)
		iolat_inflight_read(dev, &snap->inflight);

	raw_spin_lock(&dev->lock);
	counters = dev->counters;
	refcount_inc(&counters->refs);
	snap->enabled = READ_ONCE(dev->enabled);
	snap->tracking = iolat_dev_is_live(dev);
	snap->timestamp_ns = ktime_get_ns();
	since_ns = dev->since_ns;
	snap->span_ns = (snap->tracking ? snap->timestamp_ns : dev->until_ns) - since_ns;
	fsync_ns = fsync_span_ns(counters, snap->timestamp_ns);
	raw_spin_unlock(&dev->lock);

	known = iolat_dev_knows(dev, blind_until_ns);
	copy_blindness(blind_until_ns, counters, since_ns, snap);
	snap->generation = counters->generation;
	snap->shared_ops = shared_ops_of(counters);
	for (out = snap->op; out < snap->op + nr_ops; out++) {
		out->op = first + (out - snap->op);
		out->known = 0;
		memset(out->figure, 0, sizeof(out->figure));
		out->figure[IOLAT_FIGURE_THRESHOLD_NS] = READ_ONCE(dev->threshold_ns[out->op]);
		if (out->op != IOLAT_OP_FSYNC) {
			out->known = known;
			out->figure[IOLAT_FIGURE_ADMIT_UNTIMED] =
				atomic64_read(&counters->admit_untimed[out->op]);
			copy_op(&counters->op[out->op], out, scratch);
		} else if (fsync_ns && snap->fsync_blind_until_ns != IOLAT_STILL_BLIND) {
			out->known = KNOWN_OF_FSYNC;
			out->figure[IOLAT_FIGURE_SPAN_NS] = fsync_ns;
			copy_op(&counters->fsync->op, out, scratch);
		}
	}
	iolat_counters_put(counters);
	return snap;
}
