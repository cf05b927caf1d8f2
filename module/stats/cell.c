// SPDX-License-Identifier: GPL-2.0
#include "stats/cell.h"

static noinline void add_cell_wait(struct iolat_cell *cell,
				   struct iolat_cell_counts __percpu *percpu,
				   const struct iolat_sample *io, u64 total, u64 threshold_ns)
{
	iolat_cell_add(cell, percpu, IOLAT_CELL_ADMIT_NS, io->admit_ns);
	iolat_cell_add(cell, percpu, iolat_cell_bucket(IOLAT_CELL_TOTAL, total), 1);
	iolat_cell_add(cell, percpu, iolat_cell_bucket(IOLAT_CELL_ADMIT, io->admit_ns), 1);
	iolat_cell_add(cell, percpu, iolat_cell_bucket(IOLAT_CELL_FULL, io->admit_ns + total), 1);
	if (io->admit_ns + total > threshold_ns && total <= threshold_ns)
		iolat_cell_add(cell, percpu, IOLAT_CELL_WAITED_OUTLIERS, 1);
	if (io->limited_ns) {
		iolat_cell_add(cell, percpu, IOLAT_CELL_LIMITED_COUNT, 1);
		iolat_cell_add(cell, percpu, IOLAT_CELL_LIMITED_NS, io->limited_ns);
	}
}

static __always_inline void add_any(struct iolat_cell *cell,
				    struct iolat_cell_counts __percpu *percpu,
				    const struct iolat_sample *io, u64 threshold_ns)
{
	u64 total;

	iolat_cell_add(cell, percpu, IOLAT_CELL_UPDATES, 1);
	iolat_cell_add(cell, percpu, IOLAT_CELL_BYTES, io->bytes);
	if (!io->start_ns) {
		iolat_cell_add(cell, percpu, IOLAT_CELL_UNTIMED, !io->is_partial);
		return;
	}

	total = iolat_elapsed(io->start_ns, io->end_ns);
	iolat_cell_add(cell, percpu, IOLAT_CELL_TOTAL_NS, total);
	if (total > threshold_ns)
		iolat_cell_add(cell, percpu, IOLAT_CELL_OUTLIERS, 1);
	if (io->admit_ns)
		add_cell_wait(cell, percpu, io, total, threshold_ns);
	else
		iolat_cell_add(cell, percpu, iolat_cell_bucket(IOLAT_CELL_UNWAITED, total), 1);
}

/* Inlining removes the test of @percpu from each addition. */
void iolat_cell_add_any(struct iolat_cell *cell, struct iolat_cell_counts __percpu *percpu,
			const struct iolat_sample *io, u64 threshold_ns)
{
	if (percpu)
		add_any(cell, percpu, io, threshold_ns);
	else
		add_any(cell, NULL, io, threshold_ns);
}

/* Returns how many of the counters of one CPU may have counts. */
static unsigned int nr_in_use(const struct iolat_cell_counts *counts)
{
	if (!READ_ONCE(counts->counter[IOLAT_CELL_UPDATES]))
		return 0;
	if (!READ_ONCE(counts->counter[IOLAT_CELL_ADMIT_NS]))
		return IOLAT_CELL_HIST(IOLAT_CELL_UNWAITED + 1);
	return IOLAT_NR_CELL_COUNTERS;
}

void iolat_cell_read_percpu(const struct iolat_cell_counts __percpu *percpu, u64 *counters,
			    unsigned int nr)
{
	const struct iolat_cell_counts *counts;
	unsigned int cpu, i;

	for_each_possible_cpu(cpu) {
		counts = per_cpu_ptr(percpu, cpu);
		for (i = min(nr, nr_in_use(counts)); i--;)
			counters[i] += READ_ONCE(counts->counter[i]);
	}
}

void iolat_cell_read(const struct iolat_cell *cell, u64 *counters, unsigned int nr)
{
	unsigned int i;

	for (i = 0; i < nr; i++)
		counters[i] += atomic64_read(&cell->counter[i]);
	if (cell->percpu)
		iolat_cell_read_percpu(cell->percpu, counters, nr);
}

void iolat_cell_complete(struct iolat_cell_counts *counts)
{
	const u64 *unwaited = &counts->counter[IOLAT_CELL_HIST(IOLAT_CELL_UNWAITED)];
	unsigned int i;

	for (i = 0; i < IOLAT_LOG2_BUCKETS; i++) {
		counts->counter[IOLAT_CELL_HIST(IOLAT_CELL_TOTAL) + i] += unwaited[i];
		counts->counter[IOLAT_CELL_HIST(IOLAT_CELL_ADMIT)] += unwaited[i];
		counts->counter[IOLAT_CELL_HIST(IOLAT_CELL_FULL) + i] += unwaited[i];
	}
}
