// SPDX-License-Identifier: GPL-2.0
#include "model/keyed.h"
#include "model/merge.h"

const struct series *series_find(const struct series_set *set, const char *name)
{
	return SEARCH(name, set->list, set->count, compare_text_key);
}

void series_add(struct series_set *set, const struct series *series)
{
	struct series *sum = SEARCH_OR_ADD(series->name, set->list, set->count, compare_text_key);

	if (!sum->name) {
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
	while (i < set->count && !are_same(set->hosts[i].host, cpus->host))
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

/* With @by_label, the label must be the same too. */
static const struct sample *find_named(const struct interval *interval, const struct disk *disk,
				       bool by_label)
{
	const struct sample *same = interval_find(interval, disk);

	for_each_item(sample, interval->samples, same ? 0 : interval->nr_samples)
		if ((disk->name ? !strcmp(sample->disk->name, disk->name) :
				  sample->disk->devt == disk->devt) &&
		    (!by_label || !strcmp(sample->disk->label, disk->label)))
			return sample;
	return same;
}

const struct sample *interval_find_name(const struct interval *interval, const struct disk *disk)
{
	return disk ? find_named(interval, disk, false) : NULL;
}

void interval_add_host(struct interval *interval, const struct interval *other)
{
	for_each_item(series, other->series.list, other->series.count)
		series_add(&interval->series, series);
	for_each_item(cpus, other->cpus.hosts, other->cpus.count)
		cpu_set_add(&interval->cpus, cpus);
}

void interval_add(struct interval *interval, const struct interval *next)
{
	if (!interval->end_ns)
		interval->start_ns = next->start_ns;
	interval->end_ns = next->end_ns;
	interval->span_ns += next->span_ns;
	for (size_t i = 0; i < next->nr_samples; i++)
		sample_add(interval_sample(interval, next->samples[i].disk), &next->samples[i]);
	interval_add_host(interval, next);
	who_set_add(&interval->who, &next->who);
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
	for_each_item(sum, total->samples, total->nr_samples)
		sum->off |= !find_named(next, sum->disk, true);
	for_each_item(sample, next->samples, next->nr_samples) {
		const struct sample *known = find_named(total, sample->disk, true) ?: sample;

		sample_add(interval_sample(total, known->disk), sample);
	}
}
