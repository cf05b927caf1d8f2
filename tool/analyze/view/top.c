// SPDX-License-Identifier: GPL-2.0
/* Who did the I/O: iolat top. */
#include <sys/ioctl.h>

#include "view/json.h"
#include "view/top.h"

#define CLEAR_SCREEN "\033[H\033[J"
/* The title, the header, the note on what is left out, and the cursor. */
#define LINES_AROUND 5
/* Unless the user sets a limit, people get this many of the processes beside a ranking. */
#define ROWS_BESIDE 5

struct top {
	struct view *view;
	const struct selection *selection;
	const struct top_format *format;
};

static char *user_of(const struct top *top, const struct rank *rank)
{
	const struct disk *disk = top->selection->count ? top->selection->entries->disk : NULL;
	const char *host = rank->who.disk ? rank->who.disk->host : disk ? disk->host : NULL;

	return rank->uid == IO_UNKNOWN ? NULL : user_name(rank->uid, rank->who.host ?: host);
}

size_t view_top_rows(const struct view *view, const struct top_format *format, size_t count,
		     size_t other_lines)
{
	size_t wanted = MIN(count, format->limit ?: SIZE_MAX);
	size_t around = LINES_AROUND + format->remarks + other_lines;
	struct winsize screen;

	if (!view->redraw || view->style.json || ioctl(fileno(view->out), TIOCGWINSZ, &screen) ||
	    screen.ws_row <= LINES_AROUND)
		return wanted;
	return MIN(wanted, screen.ws_row > around ? screen.ws_row - around : 1);
}

void view_top_rest(const struct view *view, const struct top_format *format, size_t count,
		   size_t shown)
{
	if (shown < count && !view->style.scripted)
		fprintf(view->out, "%zu more rows %s.\n", count - shown,
			shown == format->limit ? "are past the limit" : "do not fit");
}

static size_t rows_wanted(const struct top *top, const struct ranking *ranking)
{
	return view_top_rows(top->view, top->format, ranking->count, 0);
}

/* The columns by the titles in put_rank(). People get only those that some row can fill. */
static const char layout[] =
	"device count iops bw mean p99<= outliers admit full wait held limited dirtied cancelled discarded procs pid user title role ppid parent cgroup";
/* Scripts rely on the places of the fields, so they get them all, and new ones go last. */
static const char scripted_layout[] =
	"device count iops bw mean p99<= outliers title admit full wait held limited dirtied pid user cgroup cancelled discarded procs ppid parent role";

static const char *path_of(const struct ranking *ranking, size_t i)
{
	return ranking->by == IOLAT_BY_CGROUP ? ranking->ranks[i].title :
						ranking->ranks[i].who.cgroup;
}

/* Of the short @names of the first @count ranks, two that would look alike give way to paths. */
static const char *cgroup_of(const struct ranking *ranking, size_t i, char **names, size_t count)
{
	const char *path = path_of(ranking, i);

	for (size_t n = 0; names[i] && n < count; n++)
		if (names[n] && !strcmp(names[n], names[i]) && strcmp(path_of(ranking, n), path))
			return path;
	return names[i] ?: path;
}

static struct value mean_of(const struct hist *time)
{
	return VALUE_IF(time->count, AS_TIME, hist_mean(time));
}

/* A figure of the kernel's, as an amount over the rank's time. */
static struct value figure_of(const struct rank *rank, enum value_kind kind, enum who_figure figure)
{
	return VALUE(kind, rank->who.known & BIT(figure) ? rank->who.value[figure] : IO_UNKNOWN,
		     rank->span_ns);
}

static bool is_none(struct value value)
{
	return !value.amount || value.amount == IO_UNKNOWN;
}

/*
 * Put the rank into a row of @table, or if that is NULL into @object. @cgroup is the name to show
 * for its cgroup.
 */
static void put_rank(const struct top *top, const struct rank *rank, enum iolat_by by,
		     const char *cgroup, struct table *table, json_object *object)
{
	__autofree char *user = !table || table->row ? user_of(top, rank) : NULL;
	const struct breakdown_row *row = rank->row;
	const struct who *who = &rank->who;
	const struct disk *disk = who->disk;
	const char *what = breakdown_table[by].name;
	const char *title = by == IOLAT_BY_CGROUP ? cgroup : rank->title;
	bool process = by == IOLAT_BY_PROCESS;
	bool single = rank->processes == 1 || rank->processes == IO_UNKNOWN;
	bool unheld = row || !(who->known & BIT(WHO_ADMIT_NS));
	struct value discarded = figure_of(rank, AS_BANDWIDTH, WHO_DISCARD_BYTES);
	struct value cancelled = figure_of(rank, AS_BANDWIDTH, WHO_CANCELLED_BYTES);
	const struct op_stats none = {}, *stats = row ? &row->stats : &none;
	enum iolat_phase phase = top->format->sort.phase;
	bool timed = row && (phase == IOLAT_PHASE_TOTAL || row->figures & HAS_WAITS);
	uint64_t span_ns = rank->span_ns, p99_ns = 0;
	bool has_p99 = row_percentile_bound(&stats->time[phase], 99 * PERCENT, &p99_ns);
	/* clang-format off */
	const struct table_cell cells[] = {
		{ NULL, 0, TEXT(disk ? disk->name : NULL), "device" },
		{ NULL, 0, TEXT(disk ? disk->label : NULL), "name" },
		{ "device", 7, TEXT(disk ? disk->label : who->host),
		  .hidden = !row && !disk && !who->host },
		{ what, 0, TEXT(title ?: user), what, .name = "title" },
		{ "pid", 7, VALUE_IF(rank->processes == 1, AS_INTEGER, who->pid),
		  process ? "pid" : NULL, !process },
		{ NULL, 0, TEXT(rank->uid == IO_UNKNOWN ? NULL : title), process ? "comm" : NULL },
		{ "role", 0, TEXT(who->role), process ? "role" : NULL, !who->role },
		{ "user", 4, TEXT(user), process ? "user" : NULL, !process },
		{ "cgroup", 0, TEXT(by == IOLAT_BY_CGROUP ? NULL : cgroup),
		  process ? "cgroup" : NULL, !who->cgroup },
		{ "procs", 0, VALUE(AS_INTEGER, rank->processes), process ? "processes" : NULL,
		  single },
		{ "ppid", 0, VALUE_IF(who->ppid, AS_INTEGER, who->ppid), process ? "ppid" : NULL,
		  single },
		{ "parent", 0, TEXT(who->parent), process ? "parent" : NULL, single },
		{ NULL, 0, VALUE(AS_INTEGER, rank->uid),
		  breakdown_table[by].by_submitter ? "uid" : NULL },
		{ NULL, 0, VALUE_IF(row && row->kind == ROW_KEYED, AS_INTEGER, row->key), "key" },
		{ NULL, 0, VALUE_IF(row, AS_INTEGER, row->sectors),
		  row && breakdown_table[by].has_sectors ? "sectors" : NULL },
		{ NULL, 0, VALUE(AS_TIME, span_ns), "span_ns" },
		/* As in every JSON report, the count leaves out the I/Os that were not timed. */
		{ NULL, 0, VALUE(AS_COUNT, rank->count - stats->untimed), "count" },
		{ "count", 5, VALUE(AS_COUNT, rank->count), .hidden = rank->count == IO_UNKNOWN },
		{ "iops", 5, VALUE(AS_RATE, rank->count, span_ns),
		  .hidden = rank->count == IO_UNKNOWN },
		{ "bw", 5, VALUE(AS_BANDWIDTH, rank->bytes, span_ns), "bytes",
		  rank->bytes == IO_UNKNOWN },
		{ "discarded", 0, discarded, "discarded_bytes", is_none(discarded) },
		/* The kernel's counts lack these four, and add_json_latency() fills in a row's. */
		{ .key = "untimed" }, { .key = "outliers" }, { .key = "sum_ns" }, { .key = "buckets" },
		{ "dirtied", 0, figure_of(rank, AS_BANDWIDTH, WHO_DIRTIED_BYTES),
		  row ? NULL : "dirtied_bytes", !(who->known & BIT(WHO_DIRTIED_BYTES)) },
		{ "cancelled", 0, cancelled, row ? NULL : "cancelled_bytes", is_none(cancelled) },
		{ NULL, 0, figure_of(rank, AS_COUNT, WHO_DISCARDS), row ? NULL : "discards" },
		{ "held", 6, figure_of(rank, AS_TIME, WHO_ADMIT_NS), row ? NULL : "admit_ns", unheld },
		{ "limited", 0, figure_of(rank, AS_TIME, WHO_LIMITED_NS),
		  row ? NULL : "limited_ns", unheld },
		{ NULL, 0, TEXT(who->host), who->host ? "host" : NULL },
		/* Only the module's rows have the rest. */
		{ "mean", 6, mean_of(&stats->time[phase]), .hidden = !row },
		{ "p99<=", 6, VALUE_IF(has_p99, AS_TIME, p99_ns), .hidden = !row },
		{ "outliers", 0, VALUE_IF(timed, AS_COUNT, op_outliers(stats, phase)),
		  .hidden = !row },
		{ "admit", 6, mean_of(&stats->time[IOLAT_PHASE_ADMIT]), .hidden = !row },
		{ "full", 6, mean_of(&stats->time[IOLAT_PHASE_FULL]), .hidden = !row },
		{ "wait", 6, VALUE_IF(timed, AS_TIME, sort_waited_ns(stats->time, phase)),
		  .hidden = !row || top->format->sort.kind != STAT_WAIT },
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
		table ? table_put(table, &cells[i]) : json_add_cell(object, &cells[i]);
}

static void add_json_times(struct json_object *object, const struct hist *time)
{
	struct json_object *buckets;

	json_add_number(object, "sum_ns", time->sum_ns);
	buckets = json_add(object, "buckets", json_object_new_array());
	for (size_t i = 0; i < time->nr_buckets; i++) {
		unsigned int index = time->buckets[i].index;

		json_add_bucket(buckets, index ? log2_last_ns(index - 1) + 1 : 0,
				log2_last_ns(index), time->buckets[i].count);
	}
}

static void add_json_latency(struct json_object *object, const struct breakdown_row *row)
{
	json_add_counters(object, &row->stats, COUNTED_ROW, 0);
	add_json_times(object, &row->stats.time[IOLAT_PHASE_TOTAL]);
	for_each_phase(phase, row->figures & HAS_WAITS ? WAIT_PHASES : 0) {
		struct json_object *times =
			json_add(object, phase_table[phase].name, json_object_new_object());

		json_add_number(times, "count", row->stats.time[phase].count);
		add_json_times(times, &row->stats.time[phase]);
	}
	json_add_counters(object, &row->stats, COUNTED_ROW, row->figures);
}

static void add_json_ranking(const struct top *top, struct json_object *root, const char *key,
			     const struct ranking *ranking)
{
	struct json_object *array = json_add(root, key, json_object_new_array());

	for (size_t i = 0; i < rows_wanted(top, ranking); i++) {
		struct json_object *object = json_add(array, NULL, json_object_new_object());

		put_rank(top, &ranking->ranks[i], ranking->by, path_of(ranking, i), NULL, object);
		if (ranking->ranks[i].row)
			add_json_latency(object, ranking->ranks[i].row);
		if (ranking->by == IOLAT_BY_CGROUP || ranking->by == IOLAT_BY_PROCESS)
			json_add_container(object, path_of(ranking, i));
	}
}

static void print_json(const struct top *top, const struct ranking *ranking,
		       const struct ranking *beside)
{
	const struct interval *interval = top->selection->interval;
	struct json_object *root = must(json_object_new_object());

	json_add_range(root, interval, interval->span_ns);
	json_add_text(root, "by", breakdown_table[ranking->by].name);
	add_json_ranking(top, root, "rows", ranking);
	if (beside->count)
		add_json_ranking(top, root, "processes", beside);
	json_print(root, top->view->out);
}

/* The ranks after the first @count are not printed, but have a say in which columns there are. */
static void print_table(const struct top *top, struct view *view, const struct ranking *ranking,
			size_t count)
{
	const struct rank blank = { &(struct breakdown_row){}, .processes = 1 };
	struct table table = { view, .repeats = true,
			       view->style.scripted ? scripted_layout : layout };
	char **names = must(calloc(count ?: 1, sizeof(*names)));

	for (size_t i = 0; !top->format->verbose && !view->style.scripted && i < count; i++)
		names[i] = path_of(ranking, i) ? cgroup_short_name(path_of(ranking, i)) : NULL;
	for (size_t i = 0; i < MAX(ranking->count, 1); i++) {
		const struct rank *rank = ranking->count ? &ranking->ranks[i] : &blank;

		if (i < count)
			table_row(&table, rank->row && (rank->row->stats.outliers ||
							rank->row->stats.waits.full_outliers));
		else
			table_unprinted_row(&table);
		put_rank(top, rank, ranking->by,
			 i < count ? cgroup_of(ranking, i, names, count) : NULL, &table, NULL);
	}
	table_print(&table);
	free_strings(names, count);
}

void view_top_title(const struct view *view, const struct interval *interval, const char *what,
		    const char *by)
{
	__autofree char *lead = xformat("%s from", what);

	if (view->redraw || view->printed)
		fputs(view->redraw ? CLEAR_SCREEN : "\n", view->out);
	if (interval->kind == INTERVAL_PAST)
		view_range(view, lead, interval);
	else
		fprintf(view->out, "%s by %s over the last %s\n", what, by,
			format_span(interval->span_ns).text);
}

static void print_for_people(const struct top *top, const struct ranking *ranking,
			     const struct ranking *beside)
{
	size_t nr_beside = MIN(beside->count, top->format->limit ?: ROWS_BESIDE);
	size_t left_out = top->format->left_out;
	size_t shown = view_top_rows(top->view, top->format, ranking->count,
				     !!left_out + (nr_beside ? nr_beside + 4 : 0));
	struct view *view = top->view, second = { view->style, view->out, view->colour };
	const struct interval *interval = top->selection->interval;
	enum iolat_phase phase = interval->kind == INTERVAL_PAST ? 0 : top->format->sort.phase;

	view_top_title(view, interval, phase ? phase_table[phase].heading : "I/O",
		       breakdown_table[ranking->by].name);
	print_table(top, view, ranking, shown);
	view_top_rest(view, top->format, ranking->count, shown);
	if (left_out)
		fprintf(view->out, "The same I/O is on %zu lower %s too; -v shows every layer.\n",
			left_out, left_out == 1 ? "device" : "devices");
	if (nr_beside) {
		fprintf(view->out, "\nThe processes that %s the most, on all disks together\n",
			beside->ranks->bytes != IO_UNKNOWN ? "read and dirtied" : "dirtied");
		print_table(top, &second, beside, nr_beside);
	}
}

void view_top(struct view *view, const struct selection *selection, const struct ranking *ranking,
	      const struct ranking *beside, const struct top_format *format)
{
	const struct top top = { view, selection, format };

	if (view->style.json) {
		print_json(&top, ranking, beside);
	} else if (!view->style.scripted) {
		print_for_people(&top, ranking, beside);
	} else {
		print_table(&top, view, ranking, rows_wanted(&top, ranking));
		/* Every line must be of the kind that the script asked for. */
		if (ranking->by == beside->by)
			print_table(&top, view, beside, rows_wanted(&top, beside));
	}
}
