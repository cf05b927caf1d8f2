// SPDX-License-Identifier: GPL-2.0
#include "model/host.h"

static int compare_index(const void *number, const void *bucket)
{
	return COMPARE(*(const unsigned int *)number, ((const struct iolat_bucket *)bucket)->index);
}

struct cpu cpus_get(const struct host_cpus *cpus, size_t index)
{
	struct cpu cpu = { cpus->ticks[CPU_ALL].buckets[index].index };

	for (size_t time = 0; time < NR_CPU_TIMES; time++) {
		const struct hist *hist = &cpus->ticks[time];
		const struct iolat_bucket *bucket =
			SEARCH(&cpu.number, hist->buckets, hist->nr_buckets, compare_index);

		cpu.ticks[time] = bucket ? bucket->count : 0;
	}
	return cpu;
}

void cpus_free(struct host_cpus *cpus)
{
	for (size_t time = 0; time < NR_CPU_TIMES; time++)
		hist_free(&cpus->ticks[time]);
}

void series_free(struct series_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		free(set->list[i].name);
	free(set->list);
	*set = (struct series_set){};
}

void interval_free_host(struct interval *interval)
{
	series_free(&interval->series);
	who_set_free(&interval->who);
	for_each_item(cpus, interval->cpus.hosts, interval->cpus.count)
		cpus_free(cpus);
	free(interval->cpus.hosts);
}
