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

	for_each_entry(entry, selection) {
		json_object *object, *thresholds;

		if (!entry->selected)
			continue;
		object = json_add_device(devices, selection->interval, entry->sample);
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

/*
 * Begins the row of the first selected disk after @entry, and returns that disk, or NULL. With no
 * @entry it returns a blank disk, whose row gives the table its header.
 */
static const struct entry *next_row(struct table *table, const struct selection *selection,
				    const struct entry *entry)
{
	static const struct disk disk = { .label = "" };
	static const struct sample sample = { &disk };
	static const struct entry blank = { &disk, &sample };

	if (!entry) {
		table_unprinted_row(table);
		return &blank;
	}
	for (entry = entry == &blank ? selection->entries : entry + 1;
	     entry < selection->entries + selection->count; entry++) {
		if (entry->selected) {
			table_row(table, false);
			return entry;
		}
	}
	return NULL;
}

void view_thresholds(struct view *view, const struct selection *selection, unsigned int ops,
		     bool stuck)
{
	const struct entry *entry = NULL;
	struct table table = { view };

	if (view->style.json) {
		print_json(view, selection, ops ?: ALL_OPS, false);
		return;
	}

	while ((entry = next_row(&table, selection, entry))) {
		TABLE_PUT(&table, "device", 0, TEXT(entry->disk->label));
		/* Scripts rely on the places of the fields, so fsync comes last. */
		put_thresholds(&table, entry->sample, ops & BLOCK_OPS);
		if (stuck)
			put_threshold(&table, "threshold", "stuck", true,
				      entry->disk->stuck_threshold_ns);
		put_thresholds(&table, entry->sample, ops & FSYNC_OP);
	}
	table_print(&table);
}

static bool thresholds_differ(const struct selection *selection)
{
	for_each_entry(entry, selection) {
		const struct op_stats *stats = entry->sample->op;

		for_each_op(op, BLOCK_OPS)
			if (entry->selected && stats[op].threshold_ns != stats[0].threshold_ns)
				return true;
	}
	return false;
}

/* Scripts rely on the two words "on" and "off". */
static const char *switch_of(const struct view *view, const struct sample *sample)
{
	if (sample->off)
		return "off";
	return sample->shared_ops && !view->style.scripted ? "on, shared" : "on";
}

/* Without -H, empty columns are left out, and a threshold that all ops share is shown once. */
void view_list(struct view *view, const struct selection *selection)
{
	bool per_op = view->style.scripted || thresholds_differ(selection);
	const struct entry *entry = NULL;
	struct table table = { view };

	if (view->style.json) {
		print_json(view, selection, ALL_OPS, true);
		return;
	}

	while ((entry = next_row(&table, selection, entry))) {
		__autofree char *mounts = mounts_in_words(
			entry->disk, selection->interval->start_ns, selection->interval->end_ns);
		const struct disk *disk = entry->disk;

		TABLE_PUT(&table, "device", 0, TEXT(disk->label));
		TABLE_PUT(&table, "number", 0, TEXT(NUMBER_OF(disk)));
		TABLE_PUT(&table, "state", 0, TEXT(switch_of(view, entry->sample)));
		if (per_op)
			put_thresholds(&table, entry->sample, BLOCK_OPS);
		else
			put_threshold(&table, NULL, "threshold", true,
				      entry->sample->op->threshold_ns);
		put_identity(&disk->identity, &table, NULL);
		TABLE_PUT(&table, "wwid", 0, TEXT(disk->wwid));
		if (!view->style.scripted)
			TABLE_PUT(&table, "mounts", 0, TEXT(mounts), .hidden = !mounts);
	}
	table_print(&table);
}
