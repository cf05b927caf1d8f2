// SPDX-License-Identifier: GPL-2.0
/* The slow path of accounting, kept out of line. This is still the I/O path. */
#include "device/account.h"

/*
 * A request that has completed in parts has lost its first bios, which may have been another
 * file's. One that ends a flush sequence has no bytes left either, but still has its only bio.
 */
static bool may_have_file(const struct iolat_sample *io, const struct iolat_origin *origin)
{
	return (origin->op == IOLAT_OP_READ || origin->op == IOLAT_OP_WRITE) && origin->bio &&
	       (io->bytes == io->size || !io->bytes);
}

static noinline void record_outlier(struct iolat_dev *dev, struct iolat_counters *counters,
				    const struct iolat_sample *io,
				    const struct iolat_origin *origin, u64 threshold_ns)
{
	u64 total = iolat_elapsed(io->start_ns, io->end_ns);
	struct iolat_caller caller = {};
	struct iolat_io outlier = {
		.time_ns = ktime_get_real_ns(),
		.sector = origin->sector,
		.total_ns = total,
		.disk_ns = io->issue_ns ? min(iolat_elapsed(io->issue_ns, io->end_ns), total) :
					  IOLAT_NONE,
		.admit_ns = io->admit_ns,
		.cgroup = iolat_bio_cgroup_id(origin->bio),
		.bytes = io->size,
		.error = origin->error,
		.op = origin->op,
		.flags = iolat_io_flags(origin->opf) | (io->limited_ns ? IOLAT_IO_LIMITED : 0),
	};

	if (!(READ_ONCE(dev->tables) & IOLAT_BY_SUBMITTER) ||
	    !iolat_submitter_find(origin->bio, &caller.process))
		caller.process.key = 0;
	if (may_have_file(io, origin))
		iolat_find_file(dev, origin->bio, &caller);
	if (caller.inode)
		iolat_counters_add_callers(counters, true);
	if (total > threshold_ns)
		iolat_outliers_add(&counters->total_ring, &outlier, &caller);
	iolat_outliers_add(&counters->full_ring, &outlier, &caller);
}

void iolat_account_slow(struct iolat_dev *dev, const struct iolat_sample *io,
			const struct iolat_origin *origin)
{
	struct iolat_counters *counters = rcu_dereference_sched(dev->live);
	u64 threshold_ns = READ_ONCE(dev->threshold_ns[origin->op]);

	if (!counters)
		return;

	iolat_tally_io(&counters->op[origin->op], io, threshold_ns);
	if (io->start_ns && io->admit_ns + iolat_elapsed(io->start_ns, io->end_ns) > threshold_ns)
		record_outlier(dev, counters, io, origin, threshold_ns);
	if (io->admit_ns || test_bit(IOLAT_HAS_BREAKDOWN, &dev->flags))
		iolat_breakdown_add(dev, origin, io, threshold_ns);
}

void iolat_account_untimed(struct iolat_dev *dev, struct bio *bio)
{
	u32 opf = (__force u32)bio->bi_opf, size = bio->bi_iter.bi_size;
	struct iolat_sample io = { .bytes = size, .size = size };
	struct iolat_origin origin = {
		.bio = bio,
		.sector = size ? bio->bi_iter.bi_sector : IOLAT_NONE,
		.opf = opf,
		.op = iolat_bio_op(opf, size),
	};

	iolat_account_slow(dev, &io, &origin);
}

void iolat_account_untimed_wait(struct iolat_dev *dev, enum iolat_op op)
{
	struct iolat_counters *counters = rcu_dereference_sched(dev->live);

	if (counters)
		atomic64_inc(&counters->admit_untimed[op]);
}
