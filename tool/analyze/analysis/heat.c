// SPDX-License-Identifier: GPL-2.0
#include "analysis/heat.h"
#include "analysis/statistic.h"
#include "base/extras.h"

#define SECTOR_SIZE 512
#define OTHERS (MAX_HUES - 1)

/* No time below this is worth a row of its own. */
#define LOG_FLOOR_NS NSEC_PER_USEC
/* The limits of the axis when there is no data to fit it to. */
#define USUAL_LOW_NS (10 * NSEC_PER_USEC)
#define USUAL_HIGH_NS (10 * NSEC_PER_SEC)
#define USUAL_LINEAR_HIGH_NS (20 * NSEC_PER_MSEC)
#define USUAL_PEAK_PER_SECOND 20000.0

struct heat heat_of(struct heat_plan plan)
{
	struct heat heat = { plan, { plan.axis, SECTOR_SIZE }, .threshold_ns = NO_THRESHOLD };

	heat.axis.log = plan.scale ? plan.scale == SCALE_LOG : plan.axis <= AXIS_SIZE;
	for_each_op(op, plan.by == HUE_OP ? BLOCK_OPS | plan.ops : 0)
		heat.hue_names[heat.nr_hues++] = plan.ops & BIT(op) ? op_table[op].name : NULL;
	return heat;
}

static size_t hue_named(struct heat *heat, const char *name)
{
	for (size_t i = 0; i < MIN(heat->nr_hues, OTHERS); i++)
		if (!strcmp(heat->hue_names[i], name))
			return i;
	if (heat->nr_hues < MAX_HUES) {
		heat->hue_names[heat->nr_hues] = heat->nr_hues == OTHERS ? "others" : name;
		heat->nr_hues++;
	}
	return heat->nr_hues - 1;
}

static size_t hue_of(struct heat *heat, const struct disk *disk, enum iolat_op op)
{
	if (heat->plan.by == HUE_NONE || heat->plan.by == HUE_OP)
		return heat->plan.by == HUE_OP ? op : 0;
	return hue_named(heat, heat->plan.by == HUE_HOST ? disk->host : disk->label);
}

void heat_rank_hues(struct heat *heat, const struct selection *layer)
{
	__autofree struct rated {
		const struct disk *disk;
		double mean_ns;
	} *disks = NULL;
	const struct statistic mean = { STAT_MEAN, IOLAT_PHASE_TOTAL };
	size_t count = 0;

	for_each_selected(entry, layer)
		if (!entry->sample->placeholder)
			*APPEND(disks, count) = (struct rated){
				entry->disk, fmax(statistic_of(mean, entry->sample, BLOCK_OPS), 0)
			};
	SORT_DOWN(disks, count, mean_ns);
	for_each_item(rated, disks, count)
		hue_of(heat, rated->disk, IOLAT_OP_READ);
}

static void add_ops(struct heat *heat, struct heat_column *column, const struct sample *sample)
{
	for_each_op(op, heat->plan.ops) {
		const struct op_stats *stats = &sample->op[op];
		const struct hist *time = &stats->time[heat->plan.phase];
		const struct hist *hist = heat->plan.axis == AXIS_SIZE ? &stats->size : time;
		uint64_t worst_ns = hist_upper_bound(time, op_longest_ns(stats, heat->plan.phase));

		heat->left_out += (int64_t)(op_completions(stats) - hist->count);
		if (!hist->count)
			continue;
		hist_add(&column->hues[hue_of(heat, sample->disk, op)], hist);
		heat->thresholds_differ |= heat->threshold_ns != NO_THRESHOLD &&
					   heat->threshold_ns != stats->threshold_ns;
		heat->threshold_ns = MIN(heat->threshold_ns, stats->threshold_ns);
		if (worst_ns > column->worst_ns) {
			column->worst_ns = worst_ns;
			column->worst_disk = sample->disk;
		}
	}
}

/* Ranges of offsets are a power of two in size, so finer ones fold into coarser ones. */
static void double_offset_unit(struct heat *heat)
{
	heat->axis.offset_unit *= 2;
	heat->axis.high *= 2;
	for (size_t i = 0; i < heat->nr_columns * MAX_HUES; i++) {
		struct hist *hist = &heat->columns[i / MAX_HUES].hues[i % MAX_HUES], folded = {};

		for_each_item(bucket, hist->buckets, hist->nr_buckets)
			hist_count(&folded,
				   bucket->index / (bucket->index < OFFSET_BUCKETS ? 2 : 1),
				   bucket->count);
		hist_free(hist);
		*hist = folded;
	}
}

static void add_offsets(struct heat *heat, struct heat_column *column, const struct sample *sample)
{
	uint64_t completions = 0, placed = 0;

	for_each_item(row, sample->rows.rows, sample->rows.count) {
		uint64_t count = op_completions(&row->stats), index = OFFSET_BUCKETS;

		if (row->by != IOLAT_BY_OFFSET || row->kind == ROW_NONE)
			continue;
		while (heat->axis.offset_unit / SECTOR_SIZE < MIN(row->sectors, UINT64_C(1) << 46))
			double_offset_unit(heat);
		if (row->kind == ROW_KEYED)
			index = MIN(row->key / (heat->axis.offset_unit / SECTOR_SIZE), index);
		hist_count(&column->hues[hue_of(heat, sample->disk, IOLAT_OP_READ)], index, count);
		placed += count;
	}
	for_each_op(op, BLOCK_OPS)
		completions += op_completions(&sample->op[op]);
	heat->left_out += (int64_t)(completions - placed);
}

static void count_busy(struct hist *hist, double share)
{
	hist_count(hist, (unsigned int)MIN(share * UTILIZATION_BUCKETS, UTILIZATION_BUCKETS - 1),
		   1);
}

/* Stolen time counts as busy, since the CPU had work and no time to spare. */
static void add_cpus(struct heat *heat, struct heat_column *column, const struct interval *interval)
{
	const char *only_host = interval->nr_samples ? interval->samples->disk->host : "";

	column->marks |= interval->cpus.count ? 0 : BIT(MARK_GAP);
	for_each_item(cpus, interval->cpus.hosts, interval->cpus.count) {
		size_t hue = heat->plan.by ? hue_named(heat, cpus->host ?: only_host) : 0;

		for (size_t n = 0; n < cpus_count(cpus); n++) {
			struct cpu cpu = cpus_get(cpus, n);

			count_busy(&column->hues[hue],
				   (double)(cpu.ticks[CPU_BUSY] + cpu.ticks[CPU_STEAL]) /
					   (double)cpu.ticks[CPU_ALL]);
		}
	}
}

static void mark_gap(struct heat_column *column)
{
	if (has_gap(column->start_ns, column->end_ns, column->span_ns))
		column->marks |= BIT(MARK_GAP);
}

void heat_add(struct heat *heat, const struct interval *interval, const struct selection *layer)
{
	struct heat_column *column = APPEND(heat->columns, heat->nr_columns);
	size_t idle = 0;

	*column = (struct heat_column){ interval->start_ns, interval->end_ns, interval->span_ns };
	mark_gap(column);
	if (heat->plan.axis == AXIS_CPU) {
		add_cpus(heat, column, interval);
		return;
	}
	for_each_selected(entry, layer)
		idle++;
	for_each_item(sample, interval->samples, interval->nr_samples) {
		if (!selection_has(layer, sample->disk))
			continue;
		column->marks |= (sample->off ? BIT(MARK_GAP) : 0) |
				 (sample->inflight.stuck ? BIT(MARK_STUCK) : 0) |
				 (sample->state.kind ? BIT(MARK_STOPPED) : 0);
		if (!(BIT(heat->plan.phase) & WAIT_PHASES) &&
		    ops_that_waited(sample, heat->plan.ops))
			column->marks |= BIT(MARK_WAITED);
		state_keep_worst(&column->state, sample->state);
		idle -= idle && !sample->placeholder;
		if (heat->plan.axis == AXIS_OFFSET)
			add_offsets(heat, column, sample);
		else if (heat->plan.axis != AXIS_UTILIZATION)
			add_ops(heat, column, sample);
		else if (!sample->placeholder)
			count_busy(&column->hues[hue_of(heat, sample->disk, IOLAT_OP_READ)],
				   (double)sample->busy_ns / (double)MAX(sample->watched_ns, 1));
	}
	if (heat->plan.axis == AXIS_UTILIZATION)
		hist_count(&column->hues[heat->plan.by == HUE_NONE ? 0 : OTHERS], 0, idle);
}

void heat_join(struct heat *heat, size_t index)
{
	struct heat_column *column = &heat->columns[index], *next = column + 1;

	column->end_ns = next->end_ns;
	column->span_ns += next->span_ns;
	column->marks |= next->marks;
	mark_gap(column);
	state_keep_worst(&column->state, next->state);
	if (next->worst_ns > column->worst_ns) {
		column->worst_ns = next->worst_ns;
		column->worst_disk = next->worst_disk;
	}
	for (size_t hue = 0; hue < MAX_HUES; hue++) {
		hist_add(&column->hues[hue], &next->hues[hue]);
		hist_free(&next->hues[hue]);
	}
	memmove(next, next + 1, (--heat->nr_columns - index - 1) * sizeof(*next));
}

void heat_clear(struct heat *heat)
{
	for (size_t i = 0; i < heat->nr_columns * MAX_HUES; i++)
		hist_free(&heat->columns[i / MAX_HUES].hues[i % MAX_HUES]);
	free(heat->columns);
	heat->columns = NULL;
	heat->nr_columns = 0;
}

/* The last bucket has no end, so it always lies above the axis. */
static void fit_latency(const struct heat *heat, const struct hist *all, unsigned int *first,
			unsigned int *end)
{
	const struct heat_plan *plan = &heat->plan;
	uint64_t low = heat->axis.log ? USUAL_LOW_NS : 0, p99;
	uint64_t high = heat->axis.log ? USUAL_HIGH_NS : USUAL_LINEAR_HIGH_NS;

	if (all->count) {
		high = hist_upper_bound(all, 0) * 3 / 2;
		if (heat->axis.log)
			low = MAX(iolat_bucket_first_ns(all->buckets[0].index) * 2 / 3,
				  LOG_FLOOR_NS);
		else if (hist_percentile(all, 99 * PERCENT, &p99))
			high = MIN(high, 2 * p99);
		if (heat->axis.log && heat->threshold_ns / 2 < high)
			high = MAX(high, heat->threshold_ns * 5 / 4);
	}
	low = plan->min ?: plan->max && plan->max / 2 < low ? plan->max / 100 : low;
	high = plan->max ?: high < 2 * low ? 100 * MIN(low, NSEC_PER_HOUR) : high;

	*first = MIN(MAX(iolat_time_bucket(low), heat->axis.log), IOLAT_TIME_BUCKETS - 2);
	*end = MIN(MAX(iolat_time_bucket(high), *first) + 1, IOLAT_TIME_BUCKETS - 1);
}

/*
 * Cells differ in size, as they are made of whole buckets and whole intervals.
 * Shading them by their counts would show that as stripes.
 */
void heat_cells(const struct heat *heat, const struct heat_column *column, struct heat_cells *cells)
{
	bool per_time = !axis_is_busy(heat->plan.axis);
	double width = per_time ? (double)MAX(column->span_ns, 1) / (double)heat->step_ns : 1;
	uint64_t most[MAX_ROWS] = {};

	*cells = (struct heat_cells){};
	for (size_t hue = 0; hue < MAX_HUES; hue++) {
		uint64_t counts[MAX_ROWS] = {};

		axis_bin(&heat->axis, &column->hues[hue], counts);
		for (unsigned int row = 0; row < heat->axis.nr_rows; row++) {
			cells->counts[row] += counts[row];
			if (counts[row] > most[row]) {
				most[row] = counts[row];
				cells->hue[row] = hue;
			}
		}
		cells->total += column->hues[hue].count;
	}
	for (unsigned int row = 0; row < heat->axis.nr_rows; row++)
		cells->density[row] =
			(double)cells->counts[row] / width / axis_weight(&heat->axis, row);
}

/* The logarithm tells rare I/Os apart. The square root keeps the modes from merging. */
double heat_shade(const struct heat *heat, double density)
{
	double count = MAX(density, 1), peak = MAX(heat->peak, 2);

	if (heat->plan.shade == SCALE_LINEAR)
		return MIN(density / peak, 1);
	return MIN((log(count) / log(peak) + (sqrt(count) - 1) / (sqrt(peak) - 1)) / 2, 1);
}

double heat_density(const struct heat *heat, double shade)
{
	double low = heat->plan.shade != SCALE_LINEAR, high = MAX(heat->peak, 2);

	for (int i = 0; i < 64; i++) {
		double middle = (low + high) / 2;

		*(heat_shade(heat, middle) < shade ? &low : &high) = middle;
	}
	return low;
}

void heat_fit(struct heat *heat, unsigned int slots, bool more_follow)
{
	unsigned int first = 0, end = axis_table[heat->plan.axis].nr_buckets;
	struct heat_cells cells;
	struct hist all = {};

	for (size_t i = 0; !more_follow && i < heat->nr_columns * MAX_HUES; i++)
		hist_add(&all, &heat->columns[i / MAX_HUES].hues[i % MAX_HUES]);
	if (heat->plan.axis == AXIS_LATENCY)
		fit_latency(heat, &all, &first, &end);
	axis_divide(&heat->axis, first, end, slots);
	hist_free(&all);

	heat->peak = 0;
	for (size_t i = 0; i < heat->nr_columns; i++) {
		heat_cells(heat, &heat->columns[i], &cells);
		for (unsigned int row = 0; row < heat->axis.nr_rows; row++)
			heat->peak = MAX(heat->peak, cells.density[row]);
	}
	if (more_follow && heat->plan.shade != SCALE_LINEAR)
		heat->peak = USUAL_PEAK_PER_SECOND * (double)heat->step_ns / NSEC_PER_SEC;
}
