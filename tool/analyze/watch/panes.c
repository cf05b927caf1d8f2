// SPDX-License-Identifier: GPL-2.0
/* The text of every pane but the list. The views of the other commands print it. */
#include "view/blocked.h"
#include "view/findings.h"
#include "view/heatmap.h"
#include "view/lists.h"
#include "view/report.h"
#include "watch/screen.h"
#include "watch/watch.h"

/* The title, the legend, the date and the axis. */
#define HEAT_HEADER_LINES 5

const char *const pane_names[NR_PANES] = {
	[PANE_LIST] = "list",	  [PANE_HISTOGRAM] = "histogram",
	[PANE_HEAT] = "heat map", [PANE_STACK] = "stack",
	[PANE_WHO] = "who",	  [PANE_OUTLIERS] = "outliers",
	[PANE_WHY] = "why",	  [PANE_BLOCKED] = "blocked",
	[PANE_HELP] = "help",
};

/* A screen narrower than this leaves columns out of wide tables, to have room for the names. */
#define WIDE_SCREEN 120

static const char *const *omitted_columns(enum pane pane)
{
	static const char *const of_who[] = { "device", "count", "admit", "full", NULL };
	static const char *const of_outliers[] = { "device", "flags", "cpu", "uid", NULL };

	if (COLS >= WIDE_SCREEN)
		return NULL;
	return pane == PANE_WHO ? of_who : pane == PANE_OUTLIERS ? of_outliers : NULL;
}

struct page {
	struct watch *watch;
	struct view view;
	int height;
	struct heat heat;
};

/* The disks of an interval, with the chosen one selected alone. */
static struct selection select_chosen(const struct page *page, const struct interval *interval)
{
	struct selection disks = selection_of(interval, page->watch->player.source);
	const struct entry *chosen = selection_find(&disks, page->watch->chosen->name);

	for_each_entry(entry, &disks)
		entry->named = entry->selected = entry == chosen;
	return disks;
}

static void print_report(struct page *page, bool tree)
{
	const struct lens *lens = &page->watch->lens;
	struct report_format format = { .histograms = !tree,
					.bars = !tree,
					.tree = tree,
					.ops = lens->ops,
					.ops_chosen = lens->ops != BLOCK_OPS,
					.phase = lens->phase,
					.percentiles = { { 50 * PERCENT, 99 * PERCENT }, 2 } };
	struct selection disks = select_chosen(page, &page->watch->player.frame);
	struct report *report;

	if (tree)
		stack_select_above(&disks);
	for_each_entry(entry, &disks)
		entry->named = entry->selected;
	report = report_arrange(&disks, &(struct report_plan){ lens->ops, .tree = tree });
	view_report(&page->view, report, &format);
	report_free(report);
	selection_free(&disks);
}

static void add_column(const struct interval *interval, void *data)
{
	struct page *page = data;
	struct selection disks = select_chosen(page, interval);

	if (interval->kind != INTERVAL_CUMULATIVE)
		heat_add(&page->heat, interval, &disks);
	selection_free(&disks);
}

static void print_heat(struct page *page)
{
	struct watch *watch = page->watch;
	struct heat *heat = &page->heat;

	heat_start(heat, &(struct heat_plan){}, watch->lens.ops, watch->lens.phase);
	player_history(&watch->player, MAX(page->height - HEAT_HEADER_LINES - 1, 0), add_column,
		       page);
	heat->step_ns = watch->player.step_ns;
	heat_fit(heat, waterfall_slots(), false);
	waterfall_print(&(struct waterfall){ &page->view, heat });
	heat_clear(heat);
}

/* Returns whether the close-up can have anything to show, and says why not. */
static bool check_closeup(const struct page *page, const char *refusal)
{
	const struct closeup *closeup = &page->watch->closeup;

	if (closeup->messages.error)
		print_safely(page->view.out, "%s", closeup->messages.error);
	else if (!closeup->source && player_is_live(&page->watch->player))
		print_safely(page->view.out, "%s", refusal);
	else
		return true;
	return false;
}

static void print_ranking(struct page *page, const struct interval *interval, enum iolat_by by,
			  bool with_processes)
{
	const struct lens *lens = &page->watch->lens;
	unsigned int ops = lens->ops == BLOCK_OPS ? 0 : lens->ops & BLOCK_OPS;
	struct top_format format = { { SORT_IOPS,
				       .phase = BIT(lens->phase) & ROW_PHASES ? lens->phase : 0 } };
	struct view view = page->view;
	struct selection disks = select_chosen(page, interval);
	struct ranking ranking = ranking_of(&disks, by, ops, &format.sort, 0);
	struct ranking beside = with_processes ? ranking_beside(&ranking, &disks, ops) :
						 (struct ranking){};

	if (ranking.count || beside.count)
		view_top(&view, &disks, &ranking, &beside, &format);
	else
		fprintf(view.out, "%sNo I/O by %s is known in this interval.\n",
			view.printed ? "\n" : "", breakdown_table[by].name);
	page->view.printed = true;
	ranking_free(&beside);
	ranking_free(&ranking);
	selection_free(&disks);
}

static void print_who(struct page *page)
{
	const struct interval *frame = &page->watch->player.frame;
	const struct interval *timed = &page->watch->closeup.interval;
	bool has_processes = timed->span_ns && frame->kind == INTERVAL_LATEST;

	if (check_closeup(page, "Only root can see which processes use this device.") &&
	    has_processes)
		print_ranking(page, timed, IOLAT_BY_PROCESS, false);
	if (frame->kind == INTERVAL_CUMULATIVE)
		print_safely(page->view.out, "The first interval has not ended yet.");
	else
		print_ranking(page, frame, IOLAT_BY_CGROUP, !has_processes);
}

static void print_blocked(struct page *page)
{
	const struct player *player = &page->watch->player;
	struct selection disks = selection_of(&player->frame, player->source);

	for (unsigned int by = BY_WAIT; by <= BY_FILE; by++) {
		struct view view = page->view;

		view.printed = by != BY_WAIT;
		view_blocked(&view, &disks, by, player->source->named, &(struct top_format){});
	}
	selection_free(&disks);
}

/* The latest comes first, so that it needs no scrolling. */
static void print_outliers(struct page *page)
{
	const struct watch *watch = page->watch;
	const struct io_list *all = &watch->closeup.ios;
	struct io_list list = {};

	if (!check_closeup(page, "Only root can see single I/Os."))
		return;
	for (size_t i = all->count; i--;)
		if (watch->lens.ops & BIT(all->ios[i].op))
			*APPEND(list.ios, list.count) = all->ios[i];
	if (list.count)
		view_ios(&page->view, &list, LIST_OUTLIERS, watch_ring(watch));
	else if (watch->closeup.source)
		print_safely(page->view.out,
			     "No such I/O is known to have passed 'iolat threshold'.");
	else
		print_safely(page->view.out,
			     "No single outlier was recorded in the hour before this.");
	free(list.ios);
}

static void print_why(struct page *page)
{
	const struct watch *watch = page->watch;

	if (watch->player.findings.end_ns)
		view_findings(&page->view, &watch->player.findings);
	if (watch->notices[0])
		fputs("\nThe latest notices:\n", page->view.out);
	for (size_t i = 0; i < MAX_NOTICES && watch->notices[i]; i++)
		print_safely(page->view.out, "%s", watch->notices[i]);
}

char *pane_text(struct watch *watch, int height)
{
	struct page page = { watch, { .omitted = omitted_columns(watch->pane) }, height };
	char *text = NULL;
	size_t size;

	page.view.out = must(open_memstream(&text, &size));
	if (watch->pane == PANE_HELP)
		fputs(keys_help, page.view.out);
	else if (watch->pane == PANE_WHY)
		print_why(&page);
	else if (watch->pane == PANE_BLOCKED)
		print_blocked(&page);
	else if (watch->pane == PANE_HEAT)
		print_heat(&page);
	else if (!watch_entry(watch))
		print_safely(page.view.out, "Nothing is known of the device in this interval.");
	else if (watch->pane == PANE_WHO)
		print_who(&page);
	else if (watch->pane == PANE_OUTLIERS)
		print_outliers(&page);
	else
		print_report(&page, watch->pane == PANE_STACK);
	fclose(page.view.out);
	return must(text);
}
