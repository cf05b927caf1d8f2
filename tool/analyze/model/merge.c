// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "model/who_set.h"

static int compare_series(const void *left, const void *right)
{
	return strcmp(((const struct series *)left)->name, ((const struct series *)right)->name);
}

const struct series *series_find(const struct series_set *set, const char *name)
{
	const struct series key = { (char *)name };

	return SEARCH(&key, set->list, set->count, compare_series);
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

static void keep_peaks(struct inflight *peak, const struct inflight *other)
{
	peak->has_gaps |= other->has_gaps || !other->known;
	peak->stale |= other->stale;
	peak->count = MAX(peak->count, other->count);
	peak->stuck = MAX(peak->stuck, other->stuck);
	peak->oldest_ns = MAX(peak->oldest_ns, other->oldest_ns);
	/* One interval can prove that I/O was stuck, but only all together that none was. */
	peak->known = !peak->has_gaps || peak->stuck;
}

void sample_add(struct sample *sum, const struct sample *sample)
{
	sum->span_ns += sample->span_ns;
	sum->busy_ns += sample->busy_ns;
	sum->fsync_span_ns += sample->fsync_span_ns;
	sum->off |= sample->off;
	sum->restarted |= sample->restarted;
	keep_peaks(&sum->inflight, &sample->inflight);
	for_each_op(op, ALL_OPS) {
		op_add(&sum->op[op], &sample->op[op]);
		sum->op[op].threshold_ns = sample->op[op].threshold_ns;
	}

	for (size_t i = 0; i < sample->rows.count; i++)
		rows_append_copy(&sum->rows, &sample->rows.rows[i]);
	if (sample->rows.count)
		rows_merge_titles(&sum->rows);
	sample_merge_figures(sum, sample);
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
