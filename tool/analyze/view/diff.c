// SPDX-License-Identifier: GPL-2.0
/* Two reports side by side: iolat diff. */
#include "base/when.h"
#include "view/json.h"
#include "view/results.h"

struct pair {
	const struct sample *first; /* the first of the sides that is not NULL */
	const struct sample *side[2];
};

/* Signs that two disks are the same, from the strongest to the weakest. */
enum likeness { SAME_WWID_AND_NAME, SAME_WWID, SAME_NAME, NR_LIKENESSES };

static bool are_alike(const struct disk *a, const struct disk *b, enum likeness likeness)
{
	bool wwid = a->wwid && b->wwid && !strcmp(a->wwid, b->wwid),
	     name = !strcmp(a->label, b->label);

	return (wwid || likeness == SAME_NAME) && (name || likeness == SAME_WWID);
}

static struct pair *match(const struct report *before, const struct report *after, size_t *count)
{
	__autofree bool *taken = must(calloc(after->count + 1, sizeof(*taken)));
	struct pair *pairs = must(calloc(before->count + after->count + 1, sizeof(*pairs)));

	for (*count = 0; *count < before->count; ++*count)
		pairs[*count] = (struct pair){ before->entries[*count].sample,
					       { before->entries[*count].sample } };
	for (int likeness = 0; likeness < NR_LIKENESSES; likeness++) {
		for (size_t i = 0; i < before->count; i++) {
			for (size_t n = 0; n < after->count && !pairs[i].side[1]; n++) {
				if (taken[n] || !are_alike(before->entries[i].disk,
							   after->entries[n].disk, likeness))
					continue;
				pairs[i].side[1] = after->entries[n].sample;
				taken[n] = true;
			}
		}
	}
	for (size_t n = 0; n < after->count; n++)
		if (!taken[n])
			pairs[(*count)++] = (struct pair){ after->entries[n].sample,
							   { NULL, after->entries[n].sample } };
	return pairs;
}

struct figure {
	struct statistic statistic;
	struct value value[2];
};

#define MAX_FIGURES (MAX_PERCENTILES + NR_OP_STATISTICS)

/* A side that lacks the disk had no I/O on it. Returns the number of figures. */
static size_t set_figures(struct figure *figures, const struct pair *pair, enum iolat_op op,
			  const struct diff_format *format)
{
	static const struct disk any = { .phases = ALL_PHASES };
	static const struct sample none = { &any, 1, .figures = ALL_FIGURES, .fsync_span_ns = 1 };
	struct figure *next = figures;

	for (enum statistic_kind kind = 0; kind < NR_OP_STATISTICS; kind++) {
		for (size_t i = 0; i < (kind == STAT_PERCENTILE ? format->percentiles.count : 1);
		     i++, next++) {
			next->statistic = (struct statistic){ kind, format->phase,
							      format->percentiles.value[i] };
			for (int side = 0; side < 2; side++)
				next->value[side] = statistic_value(
					next->statistic, pair->side[side] ?: &none, BIT(op));
		}
	}
	return next - figures;
}

/* In percent. A count has none, as the two sides may differ in length. */
static double change_of(const struct figure *figure)
{
	if (figure->value->kind == AS_COUNT || !figure->value->amount)
		return NAN;
	return 100 * (value_number(figure->value[1]) / value_number(figure->value[0]) - 1);
}

static const char *const side_names[] = { "before", "after" };

static void put_figure(struct table *table, const char *name, const char *op,
		       const struct figure *figure)
{
	bool scripted = table->view->style.scripted;
	double percent = change_of(figure);
	__autofree char *change = isnan(percent) ? NULL :
						   xformat("%+.1f%s", percent, scripted ? "" : "%");

	TABLE_PUT(table, "device", 0, TEXT(name));
	TABLE_PUT(table, "op", 0, TEXT(op));
	TABLE_PUT(table, "", 0, TEXT(statistic_name(figure->statistic).text));
	for (int side = 0; side < 2; side++)
		TABLE_PUT(table, side_names[side], 0, figure->value[side]);
	TABLE_PUT(table, "change", 0,
		  NUMERAL(figure->value->kind != AS_COUNT || scripted ? change : ""));
}

static void add_rows(struct table *table, const char *name, enum iolat_op op,
		     const struct figure *figures, size_t count, const struct view *view)
{
	for (const struct figure *figure = figures; figure < figures + count; figure++) {
		bool first = figure == figures || view->style.scripted;
		bool is_rate = figure->value->kind >= AS_RATE;

		/* A script may judge every line's change as one of latency, so it gets no rates. */
		if (is_rate && view->style.scripted)
			continue;
		if (!first && figure->value->kind != AS_TIME &&
		    !(value_number(figure->value[0]) > 0) && !(value_number(figure->value[1]) > 0))
			continue;
		/* A smaller change can be just the width of one bucket, so it is not marked. */
		table_row(table, (is_rate ? -1 : 1) * change_of(figure) > 10);
		put_figure(table, first ? name : "", first ? op_table[op].name : "", figure);
	}
}

static void add_json(json_object *parent, enum iolat_op op, const struct figure *figures,
		     size_t count)
{
	json_object *of_op = json_add(parent, op_table[op].name, json_object_new_object());

	for (const struct figure *figure = figures; figure < figures + count; figure++) {
		json_object *object = json_add(of_op, statistic_name(figure->statistic).text,
					       json_object_new_object());

		for (int side = 0; side < 2; side++) {
			struct value value = figure->value[side];
			double number = value_number(value);

			if (value.kind >= AS_RATE && !isnan(number))
				json_add(object, side_names[side], json_object_new_double(number));
			else
				json_add_if_known(object, side_names[side], !isnan(number),
						  value.amount);
		}
		if (!isnan(change_of(figure)))
			json_add(object, "change_percent",
				 json_object_new_double(change_of(figure)));
	}
}

static void add_pair(struct table *table, json_object *devices, const struct pair *pair,
		     const struct view *view, const struct diff_format *format)
{
	const struct sample *first = pair->first, *last = pair->side[1] ?: first;
	__autofree char *name = strcmp(first->disk->label, last->disk->label) &&
						!view->style.scripted ?
					xformat("%s > %s", first->disk->label, last->disk->label) :
					xstrdup(last->disk->label);
	json_object *object = json_add(devices, NULL, json_object_new_object());
	struct figure figures[MAX_FIGURES];

	json_add_text(object, "name", last->disk->label);
	json_add_text(object, "name_before", pair->side[0] ? first->disk->label : NULL);
	json_add_text(object, "wwid", last->disk->wwid);
	for_each_op(op, format->ops & (sample_ops(first) | sample_ops(last))) {
		size_t count = set_figures(figures, pair, op, format);

		add_json(object, op, figures, count);
		if (!view->style.json &&
		    (!sample_is_idle(first, BIT(op)) || !sample_is_idle(last, BIT(op))))
			add_rows(table, name, op, figures, count, view);
	}
}

/* The figures of one phase can look healthy on a side where I/O waited, or where a disk stopped. */
static void remark_on_side(const struct view *view, const struct report *report, int side,
			   unsigned int ops)
{
	for_each_entry(entry, report) {
		__autofree char *label = xformat("%s, %s", entry->disk->label, side_names[side]);

		view_waits(view, label, entry->sample, ops);
	}
	for (size_t i = 0; i < report->nr_stopped; i++) {
		__autofree char *label =
			xformat("%s, %s", report->stopped[i]->disk->label, side_names[side]);

		view_state(view, report->interval, label, report->stopped[i]);
	}
}

void view_diff(struct view *view, const struct report *before, const struct report *after,
	       const struct diff_format *format)
{
	json_object *root = must(json_object_new_object()), *devices;
	struct table table = { view };
	size_t count;
	__autofree struct pair *pairs = match(before, after, &count);

	for (int side = 0; side < 2; side++) {
		const struct interval *interval = (side ? after : before)->interval;

		json_add_range(json_add(root, side_names[side], json_object_new_object()), interval,
			       interval->span_ns);
		if (!view->style.json && !view->style.scripted)
			view_range(view, side ? "After: " : "Before:", interval);
	}
	devices = json_add(root, "devices", json_object_new_array());
	if (!view->style.json) {
		table_unprinted_row(&table);
		put_figure(&table, "", "",
			   &(struct figure){ .value = { NUMERAL(NULL), NUMERAL(NULL) } });
	}
	for (size_t i = 0; i < count; i++)
		add_pair(&table, devices, &pairs[i], view, format);

	if (view->style.json)
		json_print(json_object_get(root), view->out);
	else
		table_print(&table);
	json_object_put(root);
	for (int side = 0; side < 2; side++)
		remark_on_side(view, side ? after : before, side, format->ops);
}
