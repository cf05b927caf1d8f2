// SPDX-License-Identifier: GPL-2.0
#include <zlib.h>

#include "diagnosis/timeline.h"

/* A range may lie wholly inside an incident, so this much on each side of it is read too. */
#define CONTEXT_NS NSEC_PER_HOUR
/* These bound the time and the memory: the samples of the first pass, and of each finer one. */
#define COARSE_SAMPLES 60000
#define FINE_SAMPLES 28000

/* A recording has each of these ready, so reading a column costs as much as reading one sample. */
static const uint64_t steps_ns[] = { NSEC_PER_DAY, NSEC_PER_HOUR, NSEC_PER_MINUTE, NSEC_PER_SEC };

/* A value is the upper half of a float. That is exact up to 256, and within 0.4% beyond. */
struct cell {
	uint8_t op;
	uint8_t slot;
	uint16_t value;
};

union float_bits {
	float value;
	uint32_t bits;
};

static void pack(struct point *point, const struct sample *sample)
{
	struct cell cells[IOLAT_NR_ALL_OPS * NR_SLOTS];

	for_each_op(op, point->ops) {
		struct spread spread = {};

		spread_add_op(&spread, &sample->op[op], unlimited_hist(sample, op));
		for (unsigned int slot = 0; slot < NR_SLOTS; slot++) {
			union float_bits number = { (float)spread.slot[slot] };

			if (number.bits)
				cells[point->nr_cells++] =
					(struct cell){ op, slot, (number.bits + 0x8000) >> 16 };
		}
	}
	point->cells = must(calloc(point->nr_cells + 1, sizeof(*cells)));
	memcpy(point->cells, cells, point->nr_cells * sizeof(*cells));
}

static void unpack(struct spread *sum, const struct point *point, unsigned int ops)
{
	for (size_t i = 0; (point->ops & ops) && i < point->nr_cells; i++) {
		union float_bits number = { .bits = (uint32_t)point->cells[i].value << 16 };

		if (ops & BIT(point->cells[i].op))
			spread_add_slot(sum, point->cells[i].slot, number.value);
	}
}

static struct point point_of(const struct sample *sample)
{
	struct point point = { sample->disk, .waiting_ns = (float)fmax(waiting_ns(sample),
								       (double)sample->state.ns) };

	if ((double)sample->state.ns >= HANG_NS)
		point.symptoms |= BIT(SYMPTOM_STOPPED);
	for_each_op(op, sample_ops(sample)) {
		const struct op_stats *stats = &sample->op[op];

		if (stats->time[IOLAT_PHASE_TOTAL].count)
			point.ops |= BIT(op);
		if (stats->errors && op != IOLAT_OP_FSYNC) {
			point.failed |= BIT(op);
			point.symptoms |= BIT(SYMPTOM_FAILED);
		}
		if (!stats->waits.limited_count)
			continue;
		if (judge_waits(sample, op) == WAIT_LIMITED)
			point.symptoms |= BIT(SYMPTOM_LIMITED);
		point.held_ns = fmaxf(point.held_ns, (float)stats->full_max_ns);
	}
	pack(&point, sample);
	return point;
}

static uint32_t add_to_hash(uint32_t hash, const char *name)
{
	return crc32(hash, (const Bytef *)(name ?: ""), strlen(name ?: "") + 1);
}

static void add_blocked(struct column *column, const struct interval *interval,
			const struct disk *host)
{
	const struct who_set *set = &interval->who;

	column->sampled_ns = (double)who_span_ns(set, WHO_BLOCKED, host_prefix(host));
	for_each_item(who, set->list, set->count) {
		const struct who refaults = { WHO_REFAULTS, who->host, .cgroup = who->cgroup };

		/* Without refaults, a wait for reads is the block layer's or a new reader's. */
		if (who->kind != WHO_BLOCKED || !wait_rules[who->wait].cause ||
		    !are_same(who->host, host_prefix(host)) ||
		    (who->wait == WAIT_READ && !who_find(set, &refaults)))
			continue;
		*APPEND(column->blocked, column->nr_blocked) = (struct blocked_cell){
			add_to_hash(add_to_hash(0, who->cgroup), who->comm), who->wait,
			.ns = { (float)who->value[WHO_BLOCKED_NS], (float)who->value[WHO_HUNG_NS] }
		};
	}
}

/* The point whose I/O of one op took the most time, or NULL if there was none. */
static struct point *busiest_point(const struct column *column, const struct interval *interval,
				   enum iolat_op op)
{
	struct point *busiest = NULL;
	double most_ns = 0;

	for_each_item(point, column->points, column->nr_points) {
		double ns = work_of(interval, point->disk, BIT(op)).felt_ns;

		if (ns > most_ns) {
			most_ns = ns;
			busiest = point;
		}
	}
	return busiest;
}

/* The kernel's pressure leaves out swapped pages that were not in use lately, and can be switched off. */
static bool lacks_memory(const struct interval *interval, const struct disk *host)
{
	size_t count = swap_rate(interval, host) > 0 ? interval->who.count : 0;
	double blocked_ns = 0;

	for_each_item(who, interval->who.list, count)
		if (who->kind == WHO_BLOCKED && who->wait == WAIT_MEMORY &&
		    are_same(who->host, host_prefix(host)))
			blocked_ns += (double)who->value[WHO_BLOCKED_NS];
	return fmax(host_rate(interval, host, MEMORY_SERIES),
		    ratio(blocked_ns, 1e9 * seconds_of(interval, WHO_BLOCKED, host))) >=
	       MEMORY_PRESSURE;
}

static void add_column(const struct interval *interval, void *data)
{
	struct timeline *timeline = data;
	struct column *column = APPEND(timeline->columns, timeline->count);
	struct point *paging;

	*column = (struct column){ interval->start_ns, interval->end_ns, .nr_samples = 1,
				   .cumulative = interval->kind == INTERVAL_CUMULATIVE };
	for_each_item(sample, interval->samples, interval->nr_samples) {
		if (sample->disk->host_index != timeline->host->host_index)
			continue;
		column->nr_samples++;
		if (!sample_is_idle(sample, ANY_ACTIVITY))
			*APPEND(column->points, column->nr_points) = point_of(sample);
	}
	add_blocked(column, interval, timeline->host);
	/* Paging at the usual speed slows no I/O, but applications wait all the same. */
	if (!lacks_memory(interval, timeline->host))
		return;
	paging = busiest_point(column, interval, IOLAT_OP_READ);
	/* Tasks can wait for seconds while pages only go out, and none comes back yet. */
	if (!paging && swap_rate(interval, timeline->host) > 0)
		paging = busiest_point(column, interval, IOLAT_OP_WRITE);
	if (paging)
		paging->symptoms |= BIT(SYMPTOM_PAGING);
}

static void add_columns(struct timeline *timeline, uint64_t from_ns, uint64_t to_ns,
			uint64_t step_ns)
{
	struct visit visit = { from_ns,	       to_ns,	   step_ns,	    true,
			       timeline->host, add_column, .data = timeline };

	timeline->source->ops->revisit(timeline->source, &visit);
}

static void column_free(struct column *column)
{
	for (size_t i = 0; i < column->nr_points; i++)
		free(column->points[i].cells);
	free(column->points);
	free(column->blocked);
}

static int compare_with_point(const void *disk, const void *point)
{
	return COMPARE(((const struct disk *)disk)->index,
		       ((const struct point *)point)->disk->index);
}

const struct point *point_at(const struct column *column, const struct disk *disk)
{
	static const struct point idle;

	return SEARCH(disk, column->points, column->nr_points, compare_with_point) ?: &idle;
}

struct point stretch_any(struct stretch stretch, const struct disk *disk)
{
	struct point any = { disk };

	for_each_column(column, stretch) {
		const struct point *point = point_at(column, disk);

		any.symptoms |= point->symptoms;
		any.failed |= point->failed;
		any.waiting_ns = fmaxf(any.waiting_ns, point->waiting_ns);
	}
	return any;
}

struct spread stretch_sum(struct stretch stretch, const struct disk *disk, unsigned int ops)
{
	struct spread sum = {};

	for_each_column(column, stretch)
		unpack(&sum, point_at(column, disk), ops);
	return sum;
}

double stretch_quantile(struct stretch stretch, const struct disk *disk, unsigned int ops,
			enum gauge gauge, double share)
{
	__autofree double *all = NULL;
	size_t count = 0;

	for_each_column(column, stretch) {
		struct spread sum = stretch_sum(only(column), disk, ops);
		double ns = stretch_ns(only(column));
		double gauges[] = { sum.count / ns, sum.slot[SLOT_BYTES] / ns,
				    sum.slot[SLOT_LIMITED_NS] / ns, spread_mean(&sum),
				    spread_quantile(&sum, 0.5) };

		if (!isnan(gauges[gauge]))
			*APPEND(all, count) = gauges[gauge];
	}
	sort_down(all, count, sizeof(*all), 0);
	return count ? all[count - 1 - (size_t)(share * (double)count)] : NAN;
}

double stretch_ns(struct stretch stretch)
{
	if (stretch.first >= stretch.end)
		return 0;
	return (double)stretch.end[-1].end_ns - (double)stretch.first->start_ns;
}

/* How many doublings lie between two points of a disk. A change of symptoms outweighs any. */
static double difference(const struct point *a, const struct point *b)
{
	double most =
		16 * (a->symptoms != b->symptoms) + 2 * log2(fmax(a->waiting_ns / HANG_NS, 1));

	for_each_op(op, a->ops & b->ops) {
		struct spread one = {}, other = {};

		unpack(&one, a, BIT(op));
		unpack(&other, b, BIT(op));
		most = fmax(most, fabs(log2(fmax(one.slot[SLOT_WORST_NS], NOTICEABLE_NS / 2) /
					    fmax(other.slot[SLOT_WORST_NS], NOTICEABLE_NS / 2))));
		if (fmin(one.count, other.count) < MIN_IOS)
			continue;
		most = fmax(most, 2 * fabs(log2(spread_mean(&one) / spread_mean(&other))));
		most = fmax(most, fabs(log2(spread_quantile(&one, 0.99) /
					    spread_quantile(&other, 0.99))));
	}
	return most;
}

/* The same for the blocked time of two columns. */
static double blocked_difference(const struct column *a, const struct column *b)
{
	double shorter_ns = fmin(a->sampled_ns, b->sampled_ns), most = 0;
	double ns[2][NR_WAITS] = {};

	for (int i = 0; i < 2; i++) {
		const struct column *column = i ? b : a;

		for_each_item(cell, column->blocked, shorter_ns ? column->nr_blocked : 0)
			ns[i][cell->wait] += (cell->ns[ALL_SLEEPS] + cell->ns[HUNG_SLEEPS]) *
					     shorter_ns / column->sampled_ns;
	}
	for_each_wait(wait, ~0U)
		most = fmax(most, fabs(log2((ns[0][wait] + HANG_NS) / (ns[1][wait] + HANG_NS))));
	return most;
}

static void find_interest(struct timeline *timeline)
{
	__autofree struct sighting {
		struct point point;
		size_t column;
	} *last = must(calloc(timeline->topology->nr_nodes + 1, sizeof(*last)));
	struct column *columns = timeline->columns;

	for (size_t i = 0; i < timeline->count; i++) {
		columns[i].interest = i ? blocked_difference(&columns[i], &columns[i - 1]) : 0;
		if (i)
			columns[i - 1].interest =
				fmax(columns[i - 1].interest, columns[i].interest);
		for_each_item(point, columns[i].points, columns[i].nr_points) {
			struct sighting *seen = &last[point->disk->index];
			double interest = difference(point, &seen->point);

			columns[i].interest = fmax(columns[i].interest, interest);
			columns[seen->column].interest =
				fmax(columns[seen->column].interest, interest);
			*seen = (struct sighting){ *point, i };
		}
	}
}

static bool is_asked(const struct timeline *timeline, const struct column *column)
{
	return !column->cumulative && column->start_ns < timeline->source->end_ns &&
	       column->end_ns > timeline->source->start_ns;
}

static int compare_columns(const void *a, const void *b)
{
	return COMPARE(((const struct column *)a)->end_ns, ((const struct column *)b)->end_ns);
}

/*
 * Read again in steps of @step_ns as many columns as the budget allows, by their interest. Hosts
 * share the budget for steady columns, but each has all of it for those that differ.
 */
static void refine(struct timeline *timeline, uint64_t step_ns, size_t nr_hosts)
{
	__autofree struct column *old = timeline->columns;
	size_t count = timeline->count, spent = 0;

	find_interest(timeline);
	SORT_DOWN(old, count, interest);
	*timeline = (struct timeline){ timeline->source, timeline->topology, timeline->host };
	for_each_item(column, old, count) {
		uint64_t length_ns = column->end_ns - column->start_ns;
		bool asked = is_asked(timeline, column), steady = column->interest < 0.5;

		if ((asked || !(steady || column->cumulative)) && length_ns < 100 * step_ns &&
		    spent < FINE_SAMPLES / (steady ? nr_hosts : 1)) {
			spent += column->nr_samples * (length_ns / step_ns + 1);
			column_free(column);
			add_columns(timeline, column->start_ns, column->end_ns, step_ns);
		} else {
			timeline->coarse_ns += asked * length_ns;
			*APPEND(timeline->columns, timeline->count) = *column;
		}
	}
	SORT(timeline->columns, timeline->count, compare_columns);
}

/* The I/O in flight includes what io.max holds. That shows when the wait ends, or others did. */
static bool is_held(struct column *column, const struct disk *disk)
{
	double wait_ns = point_at(column, disk)->waiting_ns, held_ns = 0;
	struct spread around = {};

	for (int step = -1; step <= 1; step += 2) {
		for (int i = step; abs(i) <= 60 && column[i].end_ns; i += step) {
			const struct point *point = point_at(&column[i], disk);

			held_ns = fmax(held_ns, point->held_ns);
			unpack(&around, point, BLOCK_OPS);
			if (point->ops && point->waiting_ns < HANG_NS / 2)
				break;
		}
	}
	return held_ns >= wait_ns / 4 && around.slot[SLOT_WORST_NS] < wait_ns / 2;
}

/* Did the disk itself hold an I/O for far longer than those that it completed? */
static bool is_stuck(const struct topology *topology, struct column *column,
		     const struct point *point)
{
	const struct disk *disk = point->disk;
	struct spread before = {};

	if (point->waiting_ns < HANG_NS)
		return false;
	/* A layer that waits for the disks beneath it holds nothing by itself. */
	for_each_disk(lower, &node_of(topology, disk)->beneath)
		if (point_at(column, lower)->waiting_ns >= point->waiting_ns / 4 &&
		    is_beneath(topology, lower, disk))
			return false;
	/* A disk whose every I/O takes seconds has gaps between its completions. */
	for (struct column *last = column; last->end_ns && !before.count; last--)
		before = stretch_sum(only(last), disk, BLOCK_OPS);
	return !(spread_mean(&before) >= point->waiting_ns / 4) && !is_held(column, disk);
}

void timeline_read(struct timeline *timeline, const struct disk *host, size_t nr_hosts)
{
	static const struct column zeroed;
	const struct source *source = timeline->source;
	uint64_t from_ns = source->start_ns - MIN(source->start_ns, CONTEXT_NS);
	uint64_t to_ns = source->end_ns + CONTEXT_NS;
	size_t level = ARRAY_SIZE(steps_ns) - 2, nr_samples = 1;

	*timeline = (struct timeline){ timeline->source, timeline->topology, host };
	for_each_disk(disk, &timeline->topology->all)
		nr_samples += disk->host_index == host->host_index;
	while (level && (to_ns - from_ns) / steps_ns[level] * nr_samples > COARSE_SAMPLES)
		level--;
	add_columns(timeline, from_ns, to_ns, steps_ns[level]);
	while (++level < ARRAY_SIZE(steps_ns))
		refine(timeline, steps_ns[level], nr_hosts);
	/* A zeroed column belongs before all others. */
	SEARCH_OR_ADD(&zeroed, timeline->columns, timeline->count, compare_columns);
	timeline->all.end = APPEND(timeline->columns, timeline->count);
	timeline->all.first = &timeline->columns[1];
	for_each_column(column, timeline->all) {
		/* A stuck disk is slow, and has also stopped if it completed nothing. */
		for_each_item(point, column->points, column->nr_points)
			if (is_stuck(timeline->topology, column, point))
				point->symptoms |=
					BIT(SYMPTOM_SLOW) |
					(point->ops & BLOCK_OPS ? 0 : BIT(SYMPTOM_STOPPED));
		if (is_asked(timeline, column))
			extend(&timeline->asked, only(column));
	}
}

void timeline_free(struct timeline *timeline)
{
	for_each_column(column, timeline->all)
		column_free(column);
	free(timeline->columns);
}

void clear_marks(const struct timeline *timeline, struct stretch scope)
{
	for_each_column(column, timeline->all)
		column->mark = (struct column_mark){ .in_scope = overlaps(only(column), scope) };
}

bool asks_for(const struct timeline *timeline, const struct disk *disk)
{
	for_each_disk(other, node_of(timeline->topology, disk)->stack)
		if (source_selects(timeline->source, other) &&
		    (other == disk || is_beneath(timeline->topology, disk, other)))
			return true;
	return false;
}
