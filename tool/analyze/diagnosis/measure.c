// SPDX-License-Identifier: GPL-2.0
#include "analysis/layers.h"
#include "diagnosis/model.h"
#include "model/merge.h"
#include "model/who.h"

const struct sample *sample_in(const struct interval *interval, const struct disk *disk)
{
	static const struct disk nothing = { .phases = TOTAL_PHASE };
	static const struct sample idle = { &nothing };

	return interval_find(interval, disk) ?: &idle;
}

const struct hist *hist_of(const struct sample *sample, enum iolat_op op, enum iolat_phase phase)
{
	return &sample->op[op]
			.time[sample_phases(sample, op) & BIT(phase) ? phase : IOLAT_PHASE_TOTAL];
}

const struct hist *unlimited_hist(const struct sample *sample, enum iolat_op op)
{
	return hist_of(sample, op,
		       sample->op[op].waits.limited_count ? IOLAT_PHASE_TOTAL : IOLAT_PHASE_FULL);
}

struct work work_of(const struct interval *interval, const struct disk *disk, unsigned int ops)
{
	const struct sample *sample = sample_in(interval, disk);
	struct work work = { (double)(sample->span_ns ?: interval->span_ns) / NSEC_PER_SEC };

	for_each_op(op, ops) {
		const struct op_stats *stats = &sample->op[op];

		work.count += (double)stats->time[IOLAT_PHASE_TOTAL].count;
		work.bytes += (double)stats->bytes;
		work.errors += (double)stats->errors;
		work.felt_ns += (double)hist_of(sample, op, IOLAT_PHASE_FULL)->sum_ns;
		work.limited_ns += (double)stats->waits.limited_ns;
		work.total_ns += (double)stats->time[IOLAT_PHASE_TOTAL].sum_ns;
		work.service_ns += (double)hist_of(sample, op, IOLAT_PHASE_DISK)->sum_ns;
		work.worst_ns =
			fmax(work.worst_ns,
			     (double)op_max_ns(stats, unlimited_hist(sample, op) - stats->time));
	}
	work.iops = ratio(work.count, work.seconds);
	work.bandwidth = ratio(work.bytes, work.seconds);
	return work;
}

/* While io.max holds I/O back, the oldest I/O tells nothing about the disk. */
double waiting_ns(const struct sample *sample)
{
	for_each_op(op, BLOCK_OPS)
		if (sample->op[op].waits.limited_count)
			return 0;
	return (double)sample->inflight.oldest_ns;
}

double seconds_of(const struct interval *interval, enum who_kind kind, const struct disk *disk)
{
	return (double)who_span_ns(&interval->who, kind, host_prefix(disk)) / NSEC_PER_SEC;
}

double host_rate(const struct interval *interval, const struct disk *disk, const char *name)
{
	__autofree char *whole_name = host_prefix(disk) ? xformat("%s:%s", disk->host, name) : NULL;
	const struct series *series = series_find(&interval->series, whole_name ?: name);

	return series ? ratio((double)series->value, (double)series->span_ns) : NAN;
}

double disk_rate(const struct interval *interval, const struct disk *disk, const char *driver,
		 const char *name)
{
	size_t skip = host_prefix(disk) ? strlen(disk->host) + 1 : 0;
	__autofree char *whole_name =
		xformat("%.*s%s.%s.%s", (int)skip, disk->name, driver, disk->name + skip, name);
	const struct series *series = series_find(&interval->series, whole_name);

	return series ? (double)series->value / (double)interval->span_ns : 0;
}

double swap_rate(const struct interval *interval, const struct disk *disk)
{
	return NSEC_PER_SEC * (host_rate(interval, disk, "swap.in_bytes") +
			       host_rate(interval, disk, "swap.out_bytes"));
}

double stolen_share(const struct interval *interval, const struct disk *disk)
{
	for_each_item(cpus, interval->cpus.hosts, interval->cpus.count)
		if (are_same(cpus->host, host_prefix(disk)))
			return ratio((double)cpus->ticks[CPU_STEAL].count,
				     (double)cpus->ticks[CPU_ALL].count);
	return NAN;
}
