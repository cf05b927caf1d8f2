// SPDX-License-Identifier: GPL-2.0
/* The reports with a row for each bucket: -w, -w --bars and -r. */
#include "view/report.h"
#include "view/table.h"

#define LABEL_WIDTH 10
#define CELL_WIDTH 5
#define BAR_WIDTH 40
#define MAX_GRID_COLUMNS (IOLAT_NR_ALL_PHASES * IOLAT_NR_ALL_OPS)

enum scale { SCALE_LOG2, SCALE_FINE, SCALE_SIZE };

/* One column of counts. */
struct grid_column {
	const char *group;
	const char *title;
	bool absent;
	uint64_t counts[IOLAT_TIME_BUCKETS];
};

struct grid {
	enum scale scale;
	struct grid_column columns[MAX_GRID_COLUMNS];
	size_t nr_columns;
	bool marked[IOLAT_TIME_BUCKETS];
};

static unsigned int nr_rows(enum scale scale)
{
	if (scale == SCALE_SIZE)
		return IOLAT_SIZE_BUCKETS;
	return scale == SCALE_FINE ? IOLAT_TIME_BUCKETS : IOLAT_LOG2_BUCKETS;
}

static uint64_t row_last_ns(enum scale scale, unsigned int row)
{
	return scale == SCALE_FINE ? iolat_bucket_last_ns(row) : log2_last_ns(row);
}

static struct number row_label(enum scale scale, unsigned int row, const struct view *view)
{
	bool exact = view->style.exact || view->style.scripted;

	if (scale == SCALE_SIZE)
		return format_bytes(UINT64_C(1) << (IOLAT_SIZE_SHIFT + row), exact);
	if (scale == SCALE_FINE)
		return format_time(row_last_ns(scale, row), exact);
	return format_bucket_end(row_last_ns(scale, row), exact);
}

static void count_rows(enum scale scale, const struct hist *hist, uint64_t *counts)
{
	for_each_item(bucket, hist->buckets, hist->nr_buckets)
		counts[scale == SCALE_LOG2 ? iolat_bucket_log2(bucket->index) : bucket->index] +=
			bucket->count;
}

static struct grid_column *add_counts(struct grid *grid, const char *group, const char *title,
				      const struct hist *hist)
{
	struct grid_column *column = &grid->columns[grid->nr_columns++];

	column->group = group;
	column->title = title;
	count_rows(grid->scale, hist, column->counts);
	return column;
}

/*
 * Mark the rows that hold I/O past the threshold. For the row that the
 * threshold lies in, the outlier counter tells.
 */
static void mark_rows(struct grid *grid, const struct op_stats *stats, enum iolat_phase phase)
{
	uint64_t counts[IOLAT_TIME_BUCKETS] = {}, above = 0;
	unsigned int row = nr_rows(grid->scale);

	/* The threshold applies to these two times only. */
	if (phase != IOLAT_PHASE_TOTAL && phase != IOLAT_PHASE_FULL)
		return;
	count_rows(grid->scale, &stats->time[phase], counts);
	while (row--) {
		bool straddles = !row || row_last_ns(grid->scale, row - 1) < stats->threshold_ns;

		grid->marked[row] |= counts[row] &&
				     (!straddles || op_outliers(stats, phase) > above);
		if (straddles)
			break;
		above += counts[row];
	}
}

static bool row_is_empty(const struct grid *grid, unsigned int row)
{
	for (size_t i = 0; i < grid->nr_columns; i++)
		if (grid->columns[i].counts[row])
			return false;
	return true;
}

/* Puts the cells of @row that follow its label. */
typedef void cells_fn(struct table *table, const struct grid *grid, unsigned int row);

/*
 * Without -H, empty rows at both ends are left out, and a run of them shares one line.
 * Like any other line, a run is labelled by where its times end, or where its sizes start.
 */
static void print_grid(struct view *view, const struct grid *grid, const struct entry *entry,
		       cells_fn *put_cells)
{
	__autofree char *name = view_name(view, entry);
	struct table_cell label = { grid->scale == SCALE_SIZE ? "req_size" : "latency", LABEL_WIDTH,
				    .group = name };
	unsigned int end = nr_rows(grid->scale);
	struct table table = { view };

	table_put(&table, &label);
	put_cells(&table, grid, 0);
	for (unsigned int row = 0, last = 0; row < end; row = ++last) {
		bool empty = !view->style.scripted && row_is_empty(grid, row);
		__autofree char *text = NULL;

		while (empty && last + 1 < end && row_is_empty(grid, last + 1))
			last++;
		if (empty && (!row || last + 1 == end))
			continue;
		if (last == row)
			text = xstrdup(row_label(grid->scale, row, view).text);
		else if (grid->scale == SCALE_SIZE)
			text = xformat("%s ...", row_label(grid->scale, row, view).text);
		else
			text = xformat("... %s", row_label(grid->scale, last, view).text);
		label.value = TEXT(text);
		table_row(&table, grid->marked[row]);
		table_put(&table, &label);
		put_cells(&table, grid, row);
	}
	table_print(&table);
}

static void put_counts(struct table *table, const struct grid *grid, unsigned int row)
{
	for (size_t i = 0; i < grid->nr_columns; i++) {
		const struct grid_column *column = &grid->columns[i];

		TABLE_PUT(table, column->title, CELL_WIDTH,
			  VALUE_IF(!column->absent, AS_COUNT, column->counts[row]),
			  .group = column->group);
	}
}

static void add_phase(struct grid *grid, const struct sample *sample, enum iolat_phase phase,
		      unsigned int ops)
{
	for_each_op(op, ops)
		add_counts(grid, phase_table[phase].column, op_table[op].name,
			   &sample->op[op].time[phase])
			->absent = !(sample_phases(sample, op) & BIT(phase));
}

/* Scripts rely on the places of the fields, so any phase but a request's comes after them all. */
static void add_usual_phases(struct grid *grid, const struct sample *sample,
			     const struct report_format *format)
{
	unsigned int by_phase = format->ops_chosen ? format->ops & BLOCK_OPS : PRIMARY_OPS;

	for_each_phase(phase, REQUEST_PHASES)
		add_phase(grid, sample, phase, by_phase);
	add_phase(grid, sample, IOLAT_PHASE_TOTAL, format->ops & ~by_phase);
	for_each_phase(phase, ~REQUEST_PHASES)
		add_phase(grid, sample, phase, phase_table[phase].in_histograms ? by_phase : 0);
}

void view_latency(struct view *view, const struct entry *entry, const struct report_format *format)
{
	struct grid grid = { format->fine ? SCALE_FINE : SCALE_LOG2 };

	if (format->phase == IOLAT_PHASE_TOTAL)
		add_usual_phases(&grid, entry->sample, format);
	else
		add_phase(&grid, entry->sample, format->phase, format->ops);
	for_each_op(op, format->ops)
		mark_rows(&grid, &entry->sample->op[op], format->phase);
	print_grid(view, &grid, entry, put_counts);
}

void view_sizes(struct view *view, const struct entry *entry, const struct report_format *format)
{
	struct grid grid = { SCALE_SIZE };

	for_each_op(op, format->ops)
		if (format->ops_chosen || op_table[op].has_size)
			add_counts(&grid, NULL, op_table[op].name, &entry->sample->op[op].size);
	print_grid(view, &grid, entry, put_counts);
}

/* Rounding must not turn a small share into 0%, or a large one into 100%. */
static void put_percent(struct table *table, const char *title, uint64_t part, uint64_t whole)
{
	double percent = whole ? 100.0 * (double)part / (double)whole : 0;
	__autofree char *text = NULL;

	if (table->view->style.scripted)
		text = xformat("%.6f", percent);
	else if (part && percent < 0.005)
		text = xstrdup("<0.01%");
	else if (part < whole && percent >= 99.995)
		text = xstrdup(">99.99%");
	else
		text = xformat("%.2f%%", percent);
	TABLE_PUT(table, title, 0, NUMERAL(text));
}

static void put_bar(struct table *table, const struct grid *grid, unsigned int row)
{
	const uint64_t *counts = grid->columns->counts;
	uint64_t whole = 0, peak = 1, so_far = 0;
	char bar[BAR_WIDTH + 1] = {};

	for (unsigned int i = 0; i < nr_rows(grid->scale); i++) {
		whole += counts[i];
		so_far += i <= row ? counts[i] : 0;
		peak = MAX(peak, counts[i]);
	}
	memset(bar, '@', (size_t)((double)counts[row] / (double)peak * BAR_WIDTH + 0.5));
	TABLE_PUT(table, "count", CELL_WIDTH, VALUE(AS_COUNT, counts[row]));
	put_percent(table, "percent", counts[row], whole);
	put_percent(table, "cumulative", so_far, whole);
	/* A lone outlier among millions still gets a mark. */
	if (!table->view->style.scripted)
		TABLE_PUT(table, grid->columns->title, BAR_WIDTH,
			  TEXT(counts[row] && !*bar ? "." : bar));
}

void view_bars(struct view *view, const struct entry *entry, const struct report_format *format)
{
	struct grid grid = { format->fine ? SCALE_FINE : SCALE_LOG2 };
	__autofree char *title = xstrdup(phase_table[format->phase].column);
	struct hist all = {};

	for_each_op(op, format->ops) {
		const struct hist *hist = &entry->sample->op[op].time[format->phase];

		mark_rows(&grid, &entry->sample->op[op], format->phase);
		if (!hist->count)
			continue;
		text_append(&title, "%s%s", all.count ? "+" : " of ", op_table[op].name);
		hist_add(&all, hist);
	}
	if (!(sample_phases(entry->sample, __builtin_ctz(format->ops)) & BIT(format->phase)))
		text_append(&title, ": this device has none");

	add_counts(&grid, NULL, title, &all);
	print_grid(view, &grid, entry, put_bar);
	hist_free(&all);
}
