// SPDX-License-Identifier: GPL-2.0
#include "model/interval.h"

bool has_gap(uint64_t start_ns, uint64_t end_ns, uint64_t span_ns)
{
	return end_ns - start_ns > span_ns + span_ns / 100000 + 100 * NSEC_PER_MSEC;
}

/* A disk of another catalog can have the same index. */
static int compare_disk(const void *key, const void *sample)
{
	const struct disk *a = key, *b = ((const struct sample *)sample)->disk;

	return COMPARE(a->index, b->index) ?: COMPARE((uintptr_t)a, (uintptr_t)b);
}

const struct sample *interval_find(const struct interval *interval, const struct disk *disk)
{
	return SEARCH(disk, interval->samples, interval->nr_samples, compare_disk);
}

struct sample *interval_sample(struct interval *interval, const struct disk *disk)
{
	struct sample *sample =
		SEARCH_OR_ADD(disk, interval->samples, interval->nr_samples, compare_disk);

	sample->disk = disk;
	return sample;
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
