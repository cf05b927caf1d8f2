// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "model/merge.h"
#include "model/who_set.h"

static int compare_series(const void *left, const void *right)
{
	return strcmp(((const struct series *)left)->name, ((const struct series *)right)->name);
}

const struct series *series_find(const struct series_set *set, const char *name)
{
	const struct series key = { (char *)name };

	return set->list ? bsearch(&key, set->list, set->count, sizeof(key), compare_series) : NULL;
}

void series_add(struct series_set *set, const struct series *series)
{
	struct series *sum = (struct series *)series_find(set, series->name);

	if (!sum) {
		for (sum = APPEND(set->list, set->count);
		     sum > set->list && compare_series(sum - 1, series) > 0; sum--)
			*sum = sum[-1];
		*sum = *series;
		sum->name = xstrdup(series->name);
		return;
	}

	if (sum->kind == SERIES_SUM)
		sum->value += series->value;
	else if (sum->kind == SERIES_MAX)
		sum->value = MAX(sum->value, series->value);
	else
		mean_add(&sum->value, &sum->rest, sum->span_ns, series->value, series->span_ns);
	sum->span_ns += series->span_ns;
}

void cpu_set_add(struct cpu_set *set, const struct host_cpus *cpus)
{
	size_t i = 0;

	if (!cpus_count(cpus))
		return;
	while (i < set->count && strcmp(set->hosts[i].host ?: "", cpus->host ?: "") != 0)
		i++;
	if (i == set->count)
		APPEND(set->hosts, set->count)->host = cpus->host;
	for (size_t time = 0; time < NR_CPU_TIMES; time++)
		hist_add(&set->hosts[i].ticks[time], &cpus->ticks[time]);
}

const struct sample *interval_find_name(const struct interval *interval, const struct disk *disk)
{
	const struct sample *sample = disk ? interval_find(interval, disk) : NULL;

	for (size_t i = 0; disk && !sample && i < interval->nr_samples; i++)
		if (!strcmp(interval->samples[i].disk->name, disk->name))
			sample = &interval->samples[i];
	return sample;
}

void interval_add(struct interval *interval, const struct interval *next)
{
	if (!interval->end_ns)
		interval->start_ns = next->start_ns;
	interval->end_ns = next->end_ns;
	interval->span_ns += next->span_ns;
	for (size_t i = 0; i < next->nr_samples; i++)
		sample_add(interval_sample(interval, next->samples[i].disk), &next->samples[i]);
	for (size_t i = 0; i < next->series.count; i++)
		series_add(&interval->series, &next->series.list[i]);
	who_set_add(&interval->who, &next->who);
	for (size_t i = 0; i < next->cpus.count; i++)
		cpu_set_add(&interval->cpus, &next->cpus.hosts[i]);
}

static const struct sample *find_by_name(const struct interval *interval, const struct disk *disk)
{
	const struct sample *sample = interval_find(interval, disk);

	for (size_t i = 0; !sample && i < interval->nr_samples; i++)
		if (!strcmp(interval->samples[i].disk->name, disk->name) &&
		    !strcmp(interval->samples[i].disk->label, disk->label))
			sample = &interval->samples[i];
	return sample;
}

void interval_extend(struct interval *total, const struct interval *next)
{
	/* The kernel had no memory for the reading, and the interval after this covers its time. */
	if (!next->span_ns)
		return;

	total->end_ns = next->end_ns;
	total->start_ns = total->start_ns ? total->start_ns + next->clock_step_ns : next->start_ns;
	total->span_ns += next->uncounted ? 0 : next->span_ns;
	total->uncounted |= next->uncounted;
	for (size_t i = 0; i < total->nr_samples; i++)
		total->samples[i].off |= !find_by_name(next, total->samples[i].disk);
	for (size_t i = 0; i < next->nr_samples; i++) {
		const struct sample *sample = &next->samples[i];

		sample_add(interval_sample(total,
					   (find_by_name(total, sample->disk) ?: sample)->disk),
			   sample);
	}
}
