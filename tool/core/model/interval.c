// SPDX-License-Identifier: GPL-2.0
#include "model/interval.h"

bool has_gap(uint64_t start_ns, uint64_t end_ns, uint64_t span_ns)
{
	return end_ns - start_ns > span_ns + span_ns / 100000 + 100 * NSEC_PER_MSEC;
}

/* The index at which the disk's sample is, or would be inserted. */
static size_t place_of(const struct interval *interval, const struct disk *disk)
{
	size_t low = 0, high = interval->nr_samples;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (interval->samples[middle].disk->index < disk->index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct sample *interval_find(const struct interval *interval, const struct disk *disk)
{
	size_t i = place_of(interval, disk);

	return i < interval->nr_samples && interval->samples[i].disk == disk ?
		       &interval->samples[i] :
		       NULL;
}

struct sample *interval_sample(struct interval *interval, const struct disk *disk)
{
	size_t i = place_of(interval, disk);

	if (i == interval->nr_samples || interval->samples[i].disk != disk) {
		APPEND(interval->samples, interval->nr_samples)->disk = disk;
		memmove(&interval->samples[i + 1], &interval->samples[i],
			(interval->nr_samples - 1 - i) * sizeof(struct sample));
		interval->samples[i] = (struct sample){ .disk = disk };
	}
	return &interval->samples[i];
}

__weak void interval_free_host(struct interval *interval)
{
}

void interval_free(struct interval *interval)
{
	for (size_t i = 0; i < interval->nr_samples; i++)
		sample_free(&interval->samples[i]);
	free(interval->samples);
	interval_free_host(interval);
	*interval = (struct interval){};
}
