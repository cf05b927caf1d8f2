// SPDX-License-Identifier: GPL-2.0
/* The reports with a line for each device and op: the default one and -l. Also -q. */
#include "view/report.h"
#include "view/table.h"

#define NAME_WIDTH 7
/* The longest name that leaves room for full titles in 80 columns. */
#define ROOMY_NAME_WIDTH 9
#define OP_WIDTH 5

struct line {
	const struct entry *entry;
	enum iolat_op op;
	double sort_value;
};

/* An idle disk is here because it is named, stuck or in a tree, so it still gets lines. */
static unsigned int ops_to_show(const struct sample *sample, const struct report_format *format)
{
	unsigned int ops = 0;

	for_each_op(op, format->ops)
		if (!sample_is_idle(sample, BIT(op)))
			ops |= BIT(op);
	if (ops)
		return ops;
	return format->ops_chosen ? format->ops : PRIMARY_OPS;
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;
	int order = COMPARE(b->sort_value, a->sort_value) ?: COMPARE(a->entry, b->entry);

	return order ?: COMPARE(a->op, b->op);
}

static struct line *sorted_lines(const struct report *report, const struct report_format *format,
				 size_t *count)
{
	struct line *lines = NULL;

	*count = 0;
	for_each_entry(entry, report) {
		for_each_op(op, ops_to_show(entry->sample, format))
			*APPEND(lines, *count) =
				(struct line){ entry, op,
					       sort_value(format->sort, entry->sample, BIT(op)) };
	}
	if (lines && !format->tree)
		qsort(lines, *count, sizeof(*lines), compare_lines);
	return lines;
}

/* A statistic's column has the name of the statistic, unless it is given a @title. */
static void put_statistic(struct table *table, const struct line *line, const char *group,
			  const char *title, struct statistic statistic)
{
	TABLE_PUT(table, title ?: statistic_name(statistic).text,
		  statistic_table[statistic.kind].width,
		  statistic_value(statistic, line->entry->sample, BIT(line->op)), .group = group);
}

static void put_plain(struct table *table, const struct line *line, enum statistic_kind kind)
{
	put_statistic(table, line, NULL, NULL, (struct statistic){ kind });
}

static void put_queues(struct table *table, const struct line *line)
{
	put_plain(table, line, STAT_INFLIGHT);
	put_plain(table, line, STAT_STUCK);
	put_plain(table, line, STAT_OLDEST);
}

static void put_state(struct table *table, const struct sample *sample)
{
	TABLE_PUT(table, "state", 0, TEXT(sample_state(sample)));
	TABLE_PUT(table, "for", 0, VALUE_IF(sample->state.kind, AS_TIME, sample->state.ns));
}

static void put_means(struct table *table, const struct line *line, unsigned int phases, bool brief)
{
	for_each_phase(phase, phases)
		if (phase_table[phase].in_means)
			put_statistic(table, line, NULL,
				      brief ? phase_table[phase].name : phase_table[phase].column,
				      (struct statistic){ STAT_MEAN, phase });
}

static void put_summary(struct table *table, const struct line *line,
			const struct report_format *format, bool brief)
{
	const struct sample *sample = line->entry->sample;
	enum iolat_phase phase = format->phase;
	const char *group = phase ? phase_table[phase].column : NULL;

	put_statistic(table, line, group, NULL, (struct statistic){ STAT_MEAN, phase });
	for (size_t i = 0; i < format->percentiles.count; i++)
		put_statistic(table, line, group, NULL,
			      (struct statistic){ STAT_PERCENTILE, phase,
						  format->percentiles.value[i] });
	put_statistic(table, line, group, NULL, (struct statistic){ STAT_MAX, phase });
	TABLE_PUT(table, brief ? "outl" : "outliers", 0,
		  VALUE_IF(sample_phases(sample, line->op) & BIT(phase), AS_COUNT,
			   op_outliers(&sample->op[line->op], phase)));
	put_statistic(table, line, NULL, brief ? "errs" : NULL, (struct statistic){ STAT_ERRORS });
}

/* Returns whether @entry is in a subtree that has been shown, and so gets no cells. */
static bool add_fold(struct table *table, const struct report *report, const struct entry *entry)
{
	__autofree char *line = NULL;
	bool folds = view_folds(table->view, report, entry, &line);

	if (line)
		table_line(table, line);
	return folds;
}

static void begin_row(struct table *table, const struct entry *entry, bool marked)
{
	__autofree char *name = view_name(table->view, entry);

	table_row(table, marked || entry->sample->inflight.stuck || entry->sample->state.kind);
	TABLE_PUT(table, "device", NAME_WIDTH, TEXT(name));
}

/* Scripts rely on the places of the fields, so any phase but a request's comes after them all. */
static void put_line(struct table *table, const struct line *line,
		     const struct report_format *format, bool brief)
{
	const struct entry *entry = line->entry;
	const struct sample *sample = entry->sample;
	const struct op_stats *stats = &sample->op[line->op];
	bool scripted = table->view->style.scripted, known = sample_ops(sample) & BIT(line->op);

	begin_row(table, entry,
		  op_outliers(stats, format->phase) || entry->slower_than_peers[line->op]);
	TABLE_PUT(table, "op", OP_WIDTH, TEXT(op_table[line->op].name));
	put_plain(table, line, STAT_IOPS);
	put_plain(table, line, STAT_BANDWIDTH);
	if (format->means) {
		put_plain(table, line, STAT_COUNT);
		put_means(table, line, REQUEST_PHASES, format->queues);
	} else {
		put_summary(table, line, format, brief);
	}
	if (format->queues)
		put_queues(table, line);
	/* With -H, these fields replace the remarks and the indentation. */
	if (scripted) {
		TABLE_PUT(table, "untimed", 0, VALUE_IF(known, AS_COUNT, stats->untimed));
		TABLE_PUT(table, "span", 0,
			  VALUE_IF(known, AS_TIME, sample_span_ns(sample, line->op)));
		TABLE_PUT(table, "depth", 0, VALUE(AS_INTEGER, entry->depth));
	}
	put_means(table, line, format->means ? ~REQUEST_PHASES : 0, format->queues);
	/* For people, a remark takes the place of these. */
	if (scripted && format->queues)
		put_state(table, sample);
}

static bool has_long_names(const struct view *view, const struct report *report)
{
	bool found = view->widths[0] > ROOMY_NAME_WIDTH;

	for_each_entry(entry, report) {
		__autofree char *name = view_name(view, entry);

		found |= strlen(name) > ROOMY_NAME_WIDTH;
	}
	return found;
}

void view_lines(struct view *view, const struct report *report, const struct report_format *format)
{
	size_t count;
	__autofree struct line *lines = sorted_lines(report, format, &count);
	bool brief = has_long_names(view, report), folded = false;
	struct table table = { view, .repeats = true };

	for (size_t i = 0; i < count; i++) {
		if (!i || lines[i].entry != lines[i - 1].entry)
			folded = add_fold(&table, report, lines[i].entry);
		if (!folded)
			put_line(&table, &lines[i], format, brief);
	}
	table_print(&table);
}

void view_queues(struct view *view, const struct report *report)
{
	struct table table = { view, .repeats = true };

	for_each_entry(entry, report) {
		if (add_fold(&table, report, entry))
			continue;
		begin_row(&table, entry, false);
		put_queues(&table, &(struct line){ entry });
		put_state(&table, entry->sample);
	}
	table_print(&table);
}
