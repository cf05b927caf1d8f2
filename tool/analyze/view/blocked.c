// SPDX-License-Identifier: GPL-2.0
/* iolat top --by wait and --by file. */
#include "view/top.h"
#include "view/json.h"

/* Scripts get the same fields for both kinds of row. */
static const char wait_layout[] =
	"wait blocked tasks hung samples call comm role cgroup mount function";
static const char file_layout[] = "blocked tasks hung samples wait call comm role cgroup file";
static const char scripted_layout[] =
	"wait blocked tasks hung samples call comm cgroup mount function file device host role";

static bool is_on_selected(const struct who *who, const void *selection)
{
	return who->disk && selection_has(selection, who->disk);
}

/* Put the sum into a row of @table, or if that is NULL into @object. */
static void put_sum(const struct who_set *set, const struct blocked_sum *sum, bool whole_paths,
		    struct table *table, json_object *object)
{
	const struct who *who = sum->most;
	uint64_t span_ns = who_span_ns(set, who->kind, who->host);
	bool of_file = who->kind == WHO_FILE;

	__autofree char *tasks = xformat("%.2f", sum->ns / (double)MAX(span_ns, 1));
	__autofree char *cgroup =
		who->cgroup ? (whole_paths ? xstrdup : cgroup_short_name)(who->cgroup) : NULL;
	/* clang-format off */
	const struct table_cell cells[] = {
		{ "wait", 0, TEXT(wait_table[who->wait].name), "wait" },
		{ "file", 0, TEXT(of_file && who_is_rest(who) ? "other" : who->file),
		  of_file ? "file" : NULL },
		{ "mount", 0, TEXT(who->mount), "mount" },
		{ "blocked", 0, VALUE(AS_TIME, integer_of(sum->ns)), "blocked_ns" },
		{ "tasks", 0, NUMERAL(tasks) },
		{ "hung", 6, VALUE(AS_TIME, integer_of(sum->hung_ns)), "hung_ns", !sum->hung_ns },
		{ "samples", 0, VALUE(AS_COUNT, integer_of(sum->samples)), "samples" },
		{ NULL, 0, VALUE(AS_TIME, span_ns), "span_ns" },
		{ "call", 0, TEXT(who->call), "call" },
		{ "function", 0, TEXT(who->function), "function", !who->function },
		{ "comm", 0, TEXT(who->comm), "comm" },
		{ "role", 0, TEXT(who->role), "role", !who->role },
		{ "cgroup", 0, TEXT(cgroup), "cgroup" },
		{ NULL, 0, TEXT(who->disk ? who->disk->name : NULL), "device" },
		{ "device", 0, TEXT(who->disk ? who->disk->label : NULL), "name" },
		{ "host", 0, TEXT(who->host), who->host ? "host" : NULL, !who->host },
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		table ? table_put(table, &cells[i]) : json_add_cell(object, &cells[i]);
	if (!table)
		json_add_container(object, who->cgroup);
}

void view_blocked(struct view *view, const struct selection *selection, unsigned int by,
		  bool of_disks, const struct top_format *format)
{
	const struct interval *interval = selection->interval;
	const struct who_set *set = &interval->who;
	struct blocked_filter filter = { by == BY_FILE ? WHO_FILE : WHO_BLOCKED, ~0U,
					 of_disks ? is_on_selected : NULL, selection };
	__autofree struct blocked_sums sums =
		blocked_sums(set, filter, by | (format->verbose ? BY_WORKLOAD : 0));
	__autofree char *layout = xformat("host %s", by == BY_FILE ? file_layout : wait_layout);
	struct table table = { view, .repeats = true,
			       view->style.scripted ? scripted_layout : layout };
	size_t count = view_top_rows(view, format, sums.count, 0);
	const char *name = by == BY_FILE ? "file" : "wait";
	bool known = has_blocked(set, filter.kind);

	if (view->style.json) {
		json_object *root = must(json_object_new_object()), *rows;

		json_add_range(root, interval, interval->span_ns);
		json_add_text(root, "by", name);
		json_add_text(root, "rows", NULL);
		rows = known ? json_add(root, "rows", json_object_new_array()) : NULL;
		for_each_item(sum, sums.list, known ? count : 0)
			put_sum(set, sum, true, NULL,
				json_add(rows, NULL, json_object_new_object()));
		json_print(root, view->out);
		return;
	}
	if (!view->style.scripted)
		view_top_title(view, interval, "Blocked time", name);
	for_each_item(sum, sums.list, count) {
		table_row(&table, sum->hung_ns > 0);
		put_sum(set, sum, format->verbose || view->style.scripted, &table, NULL);
	}
	if (count)
		table_print(&table);
	else if (!view->style.scripted)
		fputs(known ? "No task was seen blocked.\n" : "That is unknown.\n", view->out);
	view_top_rest(view, format, sums.count, count);
}
