// SPDX-License-Identifier: GPL-2.0
/* Two reports side by side: iolat diff. */
#include "base/extras.h"
#include "view/results.h"

static const char *const side_names[] = { "before", "after" };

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

/* The disks of @before, each with its like in @after, and then the others of @after. */
static struct pair *match(const struct report *before, const struct report *after, size_t *count)
{
	__autofree bool *taken = must(calloc(after->count + 1, sizeof(*taken)));
	struct pair *pairs = NULL;

	for_each_entry(entry, before)
		*APPEND(pairs, *count) = (struct pair){ entry->sample, { entry->sample } };
	for (int likeness = 0; likeness < NR_LIKENESSES; likeness++) {
		for_each_item(pair, pairs, *count) {
			for (size_t n = 0; n < after->count && !pair->side[1]; n++) {
				if (taken[n] || !are_alike(pair->side[0]->disk,
							   after->entries[n].disk, likeness))
					continue;
				pair->side[1] = after->entries[n].sample;
				taken[n] = true;
			}
		}
	}
	for_each_entry(entry, after)
		if (!taken[entry - after->entries])
			*APPEND(pairs, *count) =
				(struct pair){ entry->sample, { NULL, entry->sample } };
	return pairs;
}

/* One statistic of one op of a pair. */
struct comparison {
	const char *device, *op;
	struct statistic statistic;
	struct value value[2];
	double change; /* in percent, or NAN */
};

/* A side that lacks the disk had no I/O on it. A count has no change, as sides differ in length. */
static void measure(struct comparison *row, const struct pair *pair, enum iolat_op op)
{
	static const struct disk any = { .phases = ALL_PHASES };
	static const struct sample none = { &any, 1, .figures = ALL_FIGURES, .fsync_span_ns = 1 };
	struct value *value = row->value;

	for (int side = 0; side < 2; side++)
		value[side] = statistic_value(row->statistic, pair->side[side] ?: &none, BIT(op));
	row->change = value->kind == AS_COUNT || !value->amount ?
			      NAN :
			      100 * (value_number(value[1]) / value_number(value[0]) - 1);
}

static void put_cells(struct table *table, const struct comparison *row)
{
	bool scripted = table->view->style.scripted;
	bool named = scripted || row->statistic.kind == STAT_COUNT;
	__autofree char *change =
		isnan(row->change) ? NULL : xformat("%+.1f%s", row->change, scripted ? "" : "%");

	TABLE_PUT(table, "device", 0, TEXT(named ? row->device : ""));
	TABLE_PUT(table, "op", 0, TEXT(named ? row->op : ""));
	TABLE_PUT(table, "", 0, TEXT(statistic_name(row->statistic).text));
	for (int side = 0; side < 2; side++)
		TABLE_PUT(table, side_names[side], 0, row->value[side]);
	TABLE_PUT(table, "change", 0,
		  NUMERAL(row->value->kind != AS_COUNT || scripted ? change : ""));
}

static void add_row(struct table *table, const struct comparison *row)
{
	const struct value *value = row->value;
	bool is_rate = value->kind >= AS_RATE;
	bool tells = row->statistic.kind == STAT_COUNT || value->kind == AS_TIME ||
		     value_number(value[0]) > 0 || value_number(value[1]) > 0;

	/* A script may judge every line's change as one of latency, so it gets no rates. */
	if (table->view->style.scripted ? is_rate : !tells)
		return;
	/* A smaller change can be just the width of one bucket, so it is not marked. */
	table_row(table, (is_rate ? -1 : 1) * row->change > 10);
	put_cells(table, row);
}

static void add_json(json_object *of_op, const struct comparison *row)
{
	json_object *object =
		json_add(of_op, statistic_name(row->statistic).text, json_object_new_object());

	for (int side = 0; side < 2; side++) {
		struct value value = row->value[side];
		double number = value_number(value);

		if (value.kind >= AS_RATE && !isnan(number))
			json_add(object, side_names[side], json_object_new_double(number));
		else
			json_add_if_known(object, side_names[side], !isnan(number), value.amount);
	}
	if (!isnan(row->change))
		json_add(object, "change_percent", json_object_new_double(row->change));
}

static void add_pair(struct table *table, json_object *devices, const struct pair *pair,
		     const struct report_format *format)
{
	const struct sample *first = pair->first, *last = pair->side[1] ?: first;
	bool renamed = strcmp(first->disk->label, last->disk->label) &&
		       !table->view->style.scripted;
	__autofree char *both = xformat("%s > %s", first->disk->label, last->disk->label);
	json_object *object = json_add(devices, NULL, json_object_new_object());

	json_add_text(object, "name", last->disk->label);
	json_add_text(object, "name_before", pair->side[0] ? first->disk->label : NULL);
	json_add_text(object, "wwid", last->disk->wwid);
	for_each_op(op, format->ops & (sample_ops(first) | sample_ops(last))) {
		struct comparison row = { renamed ? both : last->disk->label, op_table[op].name };
		json_object *of_op = json_add(object, row.op, json_object_new_object());
		bool idle = sample_is_idle(first, BIT(op)) && sample_is_idle(last, BIT(op));

		for (enum statistic_kind kind = 0; kind < NR_OP_STATISTICS; kind++) {
			for_each_item(percentile, &format->percentiles.value[0],
				      kind == STAT_PERCENTILE ? format->percentiles.count : 1) {
				row.statistic =
					(struct statistic){ kind, format->phase, *percentile };
				measure(&row, pair, op);
				if (table->view->style.json)
					add_json(of_op, &row);
				else if (!idle)
					add_row(table, &row);
			}
		}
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

void view_diff(struct view *view, struct report *const sides[2], const struct report_format *format)
{
	json_object *root = must(json_object_new_object()), *devices;
	struct table table = { view };
	size_t count = 0;
	__autofree struct pair *pairs = match(sides[0], sides[1], &count);

	for (int side = 0; side < 2; side++) {
		const struct interval *interval = sides[side]->interval;

		json_add_range(json_add(root, side_names[side], json_object_new_object()), interval,
			       interval->span_ns);
		if (!view->style.json && !view->style.scripted)
			view_range(view, side ? "After: " : "Before:", interval);
	}
	devices = json_add(root, "devices", json_object_new_array());
	for_each_item(pair, pairs, count)
		add_pair(&table, devices, pair, format);

	if (view->style.json) {
		json_print(root, view->out);
	} else {
		table_unprinted_row(&table);
		put_cells(&table,
			  &(struct comparison){ .value = { NUMERAL(NULL), NUMERAL(NULL) } });
		table_print(&table);
		json_object_put(root);
	}
	for (int side = 0; side < 2; side++)
		remark_on_side(view, sides[side], side, format->ops);
}
