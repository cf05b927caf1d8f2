// SPDX-License-Identifier: GPL-2.0
/* The slow path of tally.h. This is still the I/O path. */
#include "stats/kick.h"
#include "stats/tally.h"

/* An op asks for a block once in this many updates of its shared counters. */
#define PROMOTION_PERIOD 256

struct stored_time {
	enum iolat_stored hist;
	unsigned int bucket;
	int slot;
};

/* All of one I/O is counted in one place: in @tally, or in @shared if that is NULL. */
struct update {
	struct iolat_tally __percpu *tally;
	struct iolat_shared *shared;
	unsigned int nr_times;
	struct stored_time times[5];
};

#define for_each_time(pos, update) \
	for ((pos) = (update)->times; (pos) < (update)->times + (update)->nr_times; (pos)++)

static __always_inline void note_time(struct update *update, enum iolat_stored hist, u64 ns)
{
	update->times[update->nr_times++] = (struct stored_time){ hist, iolat_time_bucket(ns) };
}

static void note_times(struct update *update, const struct iolat_sample *io, u64 total, u64 disk)
{
	if (!io->admit_ns && io->issue_ns && disk == total) {
		note_time(update, IOLAT_STORED_DIRECT, total);
		return;
	}

	note_time(update, io->admit_ns ? IOLAT_STORED_WAITED_TOTAL : IOLAT_STORED_TOTAL, total);
	if (io->admit_ns) {
		note_time(update, IOLAT_STORED_ADMIT, io->admit_ns);
		note_time(update, IOLAT_STORED_FULL, io->admit_ns + total);
	}
	if (io->issue_ns) {
		note_time(update, IOLAT_STORED_DISK, disk);
		note_time(update, IOLAT_STORED_QUEUE, total - disk);
	}
}

static bool find_slots(struct update *update, struct iolat_block *block)
{
	struct stored_time *time;

	for_each_time(time, update) {
		time->slot = iolat_block_claim(block, time->hist, time->bucket / IOLAT_STEPS);
		if (time->slot == IOLAT_NO_SLOT)
			return false;
	}
	return true;
}

static bool find_shared_rows(struct update *update)
{
	struct stored_time *time;
	unsigned int row;

	for_each_time(time, update) {
		row = time->bucket / IOLAT_STEPS;
		if (!iolat_shared_row(update->shared, time->hist, row) &&
		    !iolat_shared_claim(update->shared, time->hist, row))
			return false;
	}
	return true;
}

/* Choose where the update goes. If even the shared counters lack a row, it loses its times. */
static __always_inline void begin(struct update *update, struct iolat_op_counters *op)
{
	struct iolat_block *block = rcu_dereference_sched(op->block);

	update->shared = &op->shared;
	update->tally = block && find_slots(update, block) ? block->tally : NULL;
	if (update->tally) {
		this_cpu_inc(update->tally->nr_slow);
		return;
	}
	if (!find_shared_rows(update))
		update->nr_times = 0;
	if (!(atomic64_inc_return_relaxed(&op->shared.updates) % PROMOTION_PERIOD))
		iolat_kick(&iolat_promotion_kick);
}

static __always_inline void add(const struct update *update, unsigned int sum, u64 amount)
{
	if (update->tally)
		this_cpu_add(update->tally->sum[sum], amount);
	else
		atomic64_add(amount, &update->shared->sum[sum]);
}

static __always_inline void add_time(const struct update *update, const struct stored_time *time)
{
	unsigned int row = time->bucket / IOLAT_STEPS, step = time->bucket % IOLAT_STEPS;

	if (update->tally)
		this_cpu_inc(update->tally->bucket[time->slot + step]);
	else
		atomic64_inc(iolat_shared_row(update->shared, time->hist, row) + step);
}

static __always_inline bool raise_max(atomic64_t *max_ns, s64 ns)
{
	s64 max = atomic64_read(max_ns);

	while (unlikely(ns > max))
		if (atomic64_try_cmpxchg_relaxed(max_ns, &max, ns))
			return true;
	return false;
}

static void add_wait(struct iolat_op_counters *op, const struct update *update,
		     const struct iolat_sample *io, u64 total, u64 threshold_ns)
{
	raise_max(&op->waited_max_ns, io->admit_ns + total);
	if (io->limited_ns) {
		add(update, IOLAT_SUM_LIMITED_NS, io->limited_ns);
		add(update, IOLAT_SUM_LIMITED_COUNT, 1);
	}
	if (io->admit_ns + total > threshold_ns && total <= threshold_ns)
		add(update, IOLAT_SUM_WAITED_OUTLIERS, 1);
}

void iolat_tally_io(struct iolat_op_counters *op, const struct iolat_sample *io, u64 threshold_ns)
{
	u64 total = iolat_elapsed(io->start_ns, io->end_ns);
	/* Without an issue time, this is the whole of the total. */
	u64 disk = min(iolat_elapsed(io->issue_ns, io->end_ns), total);
	struct stored_time *time;
	struct update update;

	update.nr_times = 0;
	if (likely(io->start_ns))
		note_times(&update, io, total, disk);
	begin(&update, op);

	add(&update, IOLAT_SUM_BYTES, io->bytes);
	add(&update, io->size ? IOLAT_SUM_SIZE + iolat_size_bucket(io->size) : IOLAT_SUM_SIZELESS,
	    1);
	if (unlikely(io->failed))
		add(&update, IOLAT_SUM_ERRORS, 1);
	if (likely(update.nr_times)) {
		add(&update, io->issue_ns ? IOLAT_SUM_DISK : IOLAT_SUM_UNSPLIT, disk);
		if (total != disk)
			add(&update, IOLAT_SUM_QUEUE, total - disk);
		if (io->admit_ns)
			add(&update, IOLAT_SUM_ADMIT, io->admit_ns);
	} else if (!io->is_partial) {
		add(&update, IOLAT_SUM_UNTIMED, 1);
	}
	for_each_time(time, &update)
		add_time(&update, time);
	if (unlikely(!io->start_ns))
		return;

	/* The work item raises the limit of the fast path to the new maximum. */
	if (raise_max(&op->max_ns, total) && update.tally)
		iolat_kick(&iolat_promotion_kick);
	if (unlikely(total > threshold_ns))
		add(&update, IOLAT_SUM_OUTLIERS, 1);
	if (io->admit_ns)
		add_wait(op, &update, io, total, threshold_ns);
}
