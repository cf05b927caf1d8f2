// SPDX-License-Identifier: GPL-2.0
#include "model/merge.h"
#include "source/kept.h"

#define MIN_INTERVALS 6

#define kept_from(source) ((const struct kept *)(source))

static bool kept_selects(const struct source *source, const struct disk *disk)
{
	return source_selects(kept_from(source)->origin, disk);
}

static void pass_on(struct interval *window, const struct visit *visit)
{
	/* A disk that was idle for a part of the window has no sample of that part. */
	for (size_t i = 0; window->kind != INTERVAL_CUMULATIVE && i < window->nr_samples; i++)
		window->samples[i].span_ns = window->span_ns;
	if (window->end_ns)
		visit->on_interval(window, visit->data);
	interval_free(window);
}

/* The cumulative interval counts as lying at its end, and shares no step with the others. */
static void kept_revisit(struct source *source, const struct visit *visit)
{
	const struct kept *kept = kept_from(source);
	struct interval window = {};
	uint64_t last_step = 0;

	for (size_t i = 0; visit->on_interval && i < kept->count; i++) {
		const struct interval *interval = &kept->intervals[i];
		bool cumulative = interval->kind == INTERVAL_CUMULATIVE;
		uint64_t ns = cumulative ? interval->end_ns - 1 :
					   interval->start_ns / 2 + interval->end_ns / 2;
		uint64_t step;

		if (ns < visit->from_ns || ns >= visit->to_ns)
			continue;
		step = visit->step_ns && !cumulative ? 1 + (ns - visit->from_ns) / visit->step_ns :
						       0;
		if (step != last_step)
			pass_on(&window, visit);
		last_step = step;
		window.kind = interval->kind;
		interval_add(&window, interval);
	}
	pass_on(&window, visit);
}

static const struct source_ops kept_ops = {
	.selects = kept_selects,
	.revisit = kept_revisit,
};

struct kept kept_of(const struct source *origin, uint64_t step_ns)
{
	struct kept kept = { *origin, origin };

	kept.source.ops = &kept_ops;
	kept.source.start_ns = 0;
	kept.source.end_ns = 0;
	kept.source.sampled_ns = step_ns;
	return kept;
}

void kept_add(struct kept *kept, const struct interval *interval)
{
	struct interval brief = *interval, *copy;

	if (interval->uncounted || !interval->end_ns)
		return;
	/* Most disks of a large host are idle, and their samples would take most of the memory. */
	brief.samples = NULL;
	brief.nr_samples = 0;
	copy = APPEND(kept->intervals, kept->count);
	interval_add(copy, &brief);
	for (const struct sample *sample = interval->samples;
	     (size_t)(sample - interval->samples) < interval->nr_samples; sample++)
		if (!sample_is_idle(sample, ANY_ACTIVITY) || sample->off || !sample->inflight.known)
			sample_add(interval_sample(copy, sample->disk), sample);
	if (interval->kind != INTERVAL_CUMULATIVE) {
		kept->source.start_ns = kept->source.start_ns ?: interval->start_ns;
		kept->source.end_ns = interval->end_ns;
		return;
	}
	copy->kind = INTERVAL_CUMULATIVE;
	for (size_t i = 0; i < copy->nr_samples; i++)
		copy->span_ns = MAX(copy->span_ns, copy->samples[i].span_ns);
	copy->start_ns = copy->end_ns - MIN(MAX(copy->span_ns, 1), copy->end_ns);
}

void kept_trim(struct kept *kept, size_t max_intervals, size_t max_samples)
{
	struct interval *all = kept->intervals;
	size_t first = kept->count && all->kind == INTERVAL_CUMULATIVE, samples = 0;

	for (size_t i = first; i < kept->count; i++)
		samples += all[i].nr_samples;
	while (kept->count - first > MIN_INTERVALS &&
	       (kept->count - first > max_intervals || samples > max_samples)) {
		samples -= all[first].nr_samples;
		interval_free(&all[first]);
		memmove(&all[first], &all[first + 1], (--kept->count - first) * sizeof(*all));
		kept->source.start_ns = all[first].start_ns;
		if (first) {
			all->start_ns += all[first].start_ns - all->end_ns;
			all->end_ns = all[first].start_ns;
		}
	}
}

void kept_free(struct kept *kept)
{
	for (size_t i = 0; i < kept->count; i++)
		interval_free(&kept->intervals[i]);
	free(kept->intervals);
}
