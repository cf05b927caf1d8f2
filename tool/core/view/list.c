// SPDX-License-Identifier: GPL-2.0
/* What a device is and how it is set: iolat list and iolat threshold. */
#include <sys/sysmacros.h>

#include "view/json.h"
#include "view/report.h"

/* Put the facts into a row of @table, or if that is NULL into @object. */
static void put_identity(const struct identity *identity, struct table *table, json_object *object)
{
	const char *const facts[][2] = {
		{ "model", identity->model },	    { "serial", identity->serial },
		{ "firmware", identity->firmware }, { "enclosure", identity->enclosure },
		{ "slot", identity->slot },
	};

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		if (table)
			TABLE_PUT(table, facts[i][0], 0, TEXT(facts[i][1]), .hidden = !facts[i][1]);
		else
			json_add_text(object, facts[i][0], facts[i][1]);
}

#define NUMBER_OF(disk)                                                                         \
	((disk)->devt ? format_number("%u:%u", major((disk)->devt), minor((disk)->devt)).text : \
			NULL)

static void add_shared_ops(json_object *object, const struct sample *sample)
{
	json_object *ops;

	if (!sample->knows_shared_ops) {
		json_add_text(object, "shared_ops", NULL);
		return;
	}
	ops = json_add(object, "shared_ops", json_object_new_array());
	for_each_op(op, sample->shared_ops)
		json_add_text(ops, NULL, op_table[op].name);
}

static void print_json(struct view *view, const struct selection *selection, unsigned int ops,
		       bool with_identity)
{
	json_object *root = must(json_object_new_object());
	json_object *devices = json_add(root, "devices", json_object_new_array());

	for_each_selected(entry, selection) {
		json_object *object = json_add_device(devices, selection->interval, entry->sample);
		json_object *thresholds;

		json_add_text(object, "number", NUMBER_OF(entry->disk));
		if (with_identity)
			put_identity(&entry->disk->identity, NULL, object);
		thresholds = json_add(object, "thresholds_ns", json_object_new_object());
		for_each_op(op, ops)
			if (op != IOLAT_OP_FSYNC ||
			    entry->sample->op[op].threshold_ns != NO_THRESHOLD)
				json_add_number(thresholds, op_table[op].name,
						entry->sample->op[op].threshold_ns);
		json_add_number(object, "stuck_threshold_ns", entry->disk->stuck_threshold_ns);
		json_add_bool(object, "waits_timed", entry->sample->figures & HAS_WAITS);
		json_add_bool(object, "limits_timed", entry->sample->figures & HAS_LIMITS);
		if (with_identity)
			add_shared_ops(object, entry->sample);
	}
	json_print(root, view->out);
}

static void put_threshold(struct table *table, const char *group, const char *title, bool known,
			  uint64_t ns)
{
	TABLE_PUT(table, title, 0,
		  NUMERAL(known ? format_setting(ns, table->view->style.exact).text : NULL),
		  .group = group);
}

static void put_thresholds(struct table *table, const struct sample *sample, unsigned int ops)
{
	for_each_op(op, ops)
		put_threshold(table, "threshold", op_table[op].name,
			      op != IOLAT_OP_FSYNC || sample->op[op].threshold_ns != NO_THRESHOLD,
			      sample->op[op].threshold_ns);
}

/* The row of this disk is not printed. It gives a table its header, even if there is no disk. */
static const struct sample blank = { &(const struct disk){ .label = "" } };

/* Scripts rely on the places of the fields, so fsync comes last. */
static void put_settings(struct table *table, const struct sample *sample, unsigned int ops,
			 bool stuck)
{
	TABLE_PUT(table, "device", 0, TEXT(sample->disk->label));
	put_thresholds(table, sample, ops & BLOCK_OPS);
	if (stuck)
		put_threshold(table, "threshold", "stuck", true, sample->disk->stuck_threshold_ns);
	put_thresholds(table, sample, ops & FSYNC_OP);
}

void view_thresholds(struct view *view, const struct selection *selection, unsigned int ops,
		     bool stuck)
{
	struct table table = { view };

	if (view->style.json) {
		print_json(view, selection, ops ?: ALL_OPS, false);
		return;
	}
	put_settings(&table, &blank, ops, stuck);
	for_each_selected(entry, selection) {
		table_row(&table, false);
		put_settings(&table, entry->sample, ops, stuck);
	}
	table_print(&table);
}

/* Without -H, empty columns are left out. Scripts rely on the two words "on" and "off". */
static void put_device(struct table *table, const struct sample *sample,
		       const struct interval *interval, bool per_op)
{
	__autofree char *mounts =
		mounts_in_words(sample->disk, interval->start_ns, interval->end_ns);
	const struct disk *disk = sample->disk;
	bool scripted = table->view->style.scripted;
	const char *on = sample->shared_ops && !scripted ? "on, shared" : "on";

	TABLE_PUT(table, "device", 0, TEXT(disk->label));
	TABLE_PUT(table, "number", 0, TEXT(NUMBER_OF(disk)));
	TABLE_PUT(table, "state", 0, TEXT(sample->off ? "off" : on));
	if (per_op)
		put_thresholds(table, sample, BLOCK_OPS);
	else
		put_threshold(table, NULL, "threshold", true, sample->op->threshold_ns);
	put_identity(&disk->identity, table, NULL);
	TABLE_PUT(table, "wwid", 0, TEXT(disk->wwid));
	if (!scripted)
		TABLE_PUT(table, "mounts", 0, TEXT(mounts), .hidden = !mounts);
}

void view_list(struct view *view, const struct selection *selection)
{
	struct table table = { view };
	bool per_op = view->style.scripted;

	if (view->style.json) {
		print_json(view, selection, ALL_OPS, true);
		return;
	}
	/* For people, a threshold that all ops share is shown once. */
	for_each_selected(entry, selection)
		for_each_op(op, BLOCK_OPS)
			per_op |= entry->sample->op[op].threshold_ns !=
				  entry->sample->op->threshold_ns;
	put_device(&table, &blank, selection->interval, per_op);
	for_each_selected(entry, selection) {
		table_row(&table, false);
		put_device(&table, entry->sample, selection->interval, per_op);
	}
	table_print(&table);
}
