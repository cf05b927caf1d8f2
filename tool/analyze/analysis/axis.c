// SPDX-License-Identifier: GPL-2.0
#include "analysis/heat.h"

const struct axis_info axis_table[NR_AXES] = {
	[AXIS_LATENCY] = { "latency", IOLAT_TIME_BUCKETS, "I/Os" },
	[AXIS_SIZE] = { "size", IOLAT_SIZE_BUCKETS, "I/Os" },
	[AXIS_OFFSET] = { "offset", OFFSET_BUCKETS, "I/Os", "Offset of I/O" },
	[AXIS_UTILIZATION] = { "utilization", UTILIZATION_BUCKETS, "disks", "Utilization" },
	[AXIS_CPU] = { "cpu", UTILIZATION_BUCKETS, "CPUs", "CPU utilization" },
};

uint64_t axis_edge(const struct axis *axis, unsigned int bucket)
{
	switch (axis->kind) {
	case AXIS_LATENCY:
		return iolat_bucket_first_ns(bucket);
	case AXIS_SIZE:
		return UINT64_C(1) << (IOLAT_SIZE_SHIFT + bucket);
	case AXIS_OFFSET:
		return bucket * axis->offset_unit;
	default:
		return bucket * UINT64_C(100) / UTILIZATION_BUCKETS;
	}
}

double axis_place(const struct axis *axis, uint64_t value)
{
	double low = (double)axis->low, high = (double)axis->high, at = (double)value;

	return axis->log ? log(at / low) / log(high / low) : (at - low) / (high - low);
}

/* A bucket goes to the slot that holds its middle. A slot with no bucket widens the row before. */
void axis_divide(struct axis *axis, unsigned int first, unsigned int end, unsigned int slots)
{
	unsigned int last_slot = 0;

	axis->low = axis_edge(axis, first);
	axis->high = axis_edge(axis, end);
	axis->nr_slots = MIN(slots, MAX_ROWS - 2);
	axis->nr_rows = 1;
	for (unsigned int bucket = first; bucket < end; bucket++) {
		double from = axis_place(axis, axis_edge(axis, bucket));
		double to = axis_place(axis, axis_edge(axis, bucket + 1));
		unsigned int slot = (unsigned int)((from + to) / 2 * axis->nr_slots);
		unsigned int begins = (unsigned int)lround(from * axis->nr_slots);

		if (bucket == first || slot > last_slot)
			axis->rows[axis->nr_rows++] = (struct axis_row){
				bucket, bucket == first ? 0 : MAX(MIN(begins, slot), last_slot + 1)
			};
		last_slot = slot;
	}
	axis->rows[axis->nr_rows++] = (struct axis_row){ end, axis->nr_slots };
}

double axis_weight(const struct axis *axis, unsigned int row)
{
	if (!row || row == axis->nr_rows - 1)
		return 1;
	return (axis_place(axis, axis_edge(axis, axis->rows[row + 1].first)) -
		axis_place(axis, axis_edge(axis, axis->rows[row].first))) *
	       (axis->nr_rows - 2);
}

void axis_bin(const struct axis *axis, const struct hist *hist, uint64_t *counts)
{
	unsigned int row = 0;

	for (size_t i = 0; i < hist->nr_buckets; i++) {
		while (row + 1 < axis->nr_rows &&
		       axis->rows[row + 1].first <= hist->buckets[i].index)
			row++;
		counts[row] += hist->buckets[i].count;
	}
}

/* These two return the number of ticks, which can exceed @room. At most @room are stored. */
static size_t log_ticks(const struct axis *axis, unsigned int sparseness, uint64_t *ticks,
			size_t room)
{
	static const unsigned int multiples[][4] = { { 1, 2, 5 }, { 1, 3 }, { 1 } };
	bool decimal = axis->kind == AXIS_LATENCY;
	const unsigned int *multiple = multiples[decimal ? MIN(sparseness, 2) : 2];
	double base = decimal ? pow(10, MAX(sparseness, 2) - 1) : 2 << sparseness;
	size_t count = 0;

	for (int power = 0; pow(base, power) <= (double)axis->high; power++) {
		for (size_t i = 0; multiple[i]; i++) {
			uint64_t value = (uint64_t)llround(pow(base, power)) * multiple[i];

			if (value >= axis->low && value <= axis->high && count++ < room)
				ticks[count - 1] = value;
		}
	}
	return count;
}

static size_t linear_ticks(const struct axis *axis, unsigned int sparseness, uint64_t *ticks,
			   size_t room)
{
	static const unsigned int multiples[] = { 1, 2, 5 };
	bool binary = axis->kind == AXIS_SIZE || axis->kind == AXIS_OFFSET;
	unsigned int power = sparseness / 3;
	uint64_t step = binary ? UINT64_C(1) << sparseness :
				 (uint64_t)llround(pow(10, power)) * multiples[sparseness % 3];
	uint64_t first = (axis->low + step - 1) / step, end = axis->high / step + 1;

	for (uint64_t i = first; i < end && i - first < room; i++)
		ticks[i - first] = i * step;
	return end - first;
}

size_t axis_ticks(const struct axis *axis, uint64_t *ticks, size_t room)
{
	size_t count = SIZE_MAX;

	for (unsigned int sparseness = 0; axis->log && count > room; sparseness++)
		count = log_ticks(axis, sparseness, ticks, room);
	/* A log axis over a narrow range is nearly linear. */
	if (count < 2 || count > room)
		count = SIZE_MAX;
	for (unsigned int sparseness = 0; count > room; sparseness++)
		count = linear_ticks(axis, sparseness, ticks, room);
	return count;
}
