// SPDX-License-Identifier: GPL-2.0
#include "source/reading.h"

void device_free(struct device *device)
{
	disk_free(&device->disk);
	sample_free(&device->sample);
	free(device->head);
}

void reading_free(struct reading *reading)
{
	while (reading->nr_devices)
		device_free(&reading->devices[--reading->nr_devices]);
	free(reading->devices);
	reading->devices = NULL;
	rows_free(&reading->rows);
}

static int compare_name(const void *name, const void *device)
{
	return strverscmp(name, ((const struct device *)device)->disk.name);
}

static int compare_devices(const void *left, const void *right)
{
	const struct device *a = left, *b = right;

	return compare_name(a->disk.name, b) ?: COMPARE(b->sample.span_ns, a->sample.span_ns);
}

/* A disk that is re-created during a dump can be in it twice. */
void reading_sort(struct reading *reading)
{
	size_t count = reading->nr_devices;

	SORT(reading->devices, count, compare_devices);
	KEEP_IF(device, reading->devices, reading->nr_devices,
		device + 1 == reading->devices + count ||
			compare_name(device->disk.name, device + 1),
		device_free(device));
}

struct device *reading_find(const struct reading *reading, const char *name)
{
	return SEARCH(name, reading->devices, reading->nr_devices, compare_name);
}

/* An interval has a figure only if both readings have it. fsync counts from 0 when it appears. */
static void subtract_counts(struct sample *sample, const struct sample *earlier)
{
	unsigned int figures = earlier->figures | HAS_STATE;

	if (sample->fsync_span_ns > earlier->fsync_span_ns)
		figures |= HAS_FSYNC;
	else
		figures &= ~HAS_FSYNC;
	sample->span_ns -= earlier->span_ns;
	sample->fsync_span_ns -= earlier->fsync_span_ns;
	for_each_op(op, ALL_OPS) {
		op_subtract(&sample->op[op], &earlier->op[op]);
		op_bound_maxima(&sample->op[op]);
	}
	sample_keep(sample, figures);
}

/* An interval lacks the figures that the module was blind to for a part of it. */
static void forget_blind_figures(struct sample *sample, const struct sample *earlier)
{
	if (sample->waits_blind_until_ns != earlier->waits_blind_until_ns)
		sample_keep(sample, ~(HAS_WAITS | HAS_LIMITS));
	if (sample->fsync_blind_until_ns != earlier->fsync_blind_until_ns)
		sample_keep(sample, ~HAS_FSYNC);
}

void reading_subtract(const struct reading *now, const struct reading *before,
		      struct interval *interval)
{
	for (size_t i = 0; i < now->nr_devices; i++) {
		const struct device *device = &now->devices[i], *earlier;
		struct sample *sample = interval_sample(interval, device->sample.disk);
		uint32_t busy_ms;

		sample_copy(sample, &device->sample);
		sample->never_used = sample_is_idle(sample, ANY_ACTIVITY);
		sample->watched_ns = before ? interval->span_ns : sample->span_ns;
		if (!before)
			continue;

		/* The kernel's counter has 32 bits, so after a restart it seems to have gone far. */
		earlier = reading_find(before, device->disk.name);
		busy_ms = earlier ? device->busy_ms - earlier->busy_ms : 0;
		if (busy_ms <= INT32_MAX)
			sample->busy_ns = MIN(busy_ms * NSEC_PER_MSEC, interval->span_ns);

		/* New counters hold only this interval's I/O, unless they are older than it is. */
		sample->restarted = !earlier || earlier->sample.generation != sample->generation;
		if (!sample->restarted)
			subtract_counts(sample, &earlier->sample);
		else if (sample->span_ns > now->end_ns - before->begin_ns)
			subtract_counts(sample, &device->sample);
		forget_blind_figures(sample, !earlier || sample->restarted ? &(struct sample){} :
									     &earlier->sample);
	}
}

bool reading_has_stuck(const struct reading *reading)
{
	for_each_item(device, reading->devices, reading->nr_devices)
		if (device->sample.inflight.stuck ||
		    device->sample.state.kind != IOLAT_STATE_RUNNING)
			return true;
	return false;
}
