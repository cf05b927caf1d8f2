// SPDX-License-Identifier: GPL-2.0
/*
 * The processes or the outliers of one disk. They need root and cost the disk's I/O a little, so a
 * second source reads them, for that disk alone and only while they are on the screen.
 */
#include "view/report.h"
#include "view/top.h"
#include "watch/watch.h"

#define MAX_IOS 100
/* How far back from the frame a recording is searched for outliers. */
#define LOOK_BACK_NS NSEC_PER_HOUR

static void add_ios(struct io_list *list, void *data)
{
	struct closeup *closeup = data;
	struct io_list *kept = &closeup->ios;

	for_each_item(io, list->ios, list->count) {
		if (!(closeup->query.rings & BIT(io->ring)) ||
		    strcmp(io->disk, closeup->disk->name))
			continue;
		if (kept->count == MAX_IOS) {
			io_free(kept->ios);
			memmove(kept->ios, kept->ios + 1, --kept->count * sizeof(*kept->ios));
		}
		*APPEND(kept->ios, kept->count) = io_copy(io);
	}
}

static enum iolat_ring ring_of(const struct watch *watch)
{
	if (watch->ops == FSYNC_OP)
		return IOLAT_RING_FSYNC;
	return BIT(watch->phase) & WAIT_PHASES ? IOLAT_RING_FULL : IOLAT_RING_TOTAL;
}

void closeup_follow(struct watch *watch)
{
	struct closeup *closeup = &watch->closeup;
	struct source *source = closeup->source;

	if (!source || closeup->messages.error)
		return;
	/* The main source has the same notices. */
	messages_free(&closeup->messages);
	interval_free(&closeup->interval);
	if (closeup->query.rings)
		source->ops->outliers(source, add_ios, closeup);
	else if (watch->frame.kind == INTERVAL_LATEST)
		source->ops->next(source, &closeup->interval);
}

void closeup_close(struct closeup *closeup)
{
	interval_free(&closeup->interval);
	io_list_free(&closeup->ios);
	if (closeup->source)
		closeup->source->ops->close(closeup->source);
	messages_free(&closeup->messages);
	*closeup = (struct closeup){};
}

void closeup_aim(struct watch *watch)
{
	unsigned int rings = watch->pane == PANE_OUTLIERS ? BIT(ring_of(watch)) : 0;
	struct closeup *closeup = &watch->closeup;

	if (!watch->entry || !(rings || watch->pane == PANE_WHO))
		return closeup_close(closeup);
	if (watch_is_live(watch) && watch->entry->disk == closeup->disk &&
	    rings == closeup->query.rings)
		return;

	closeup_close(closeup);
	closeup->disk = watch->entry->disk;
	closeup->query = (struct query){ .names = (char **)&closeup->disk->name,
					 .nr_names = 1,
					 .breakdowns = rings ? 0 : BIT(IOLAT_BY_PROCESS),
					 .lease = rings ? LEASE_NONE : LEASE_SELECTED,
					 .rings = rings };
	if (watch_is_live(watch) && watch->source->privileged)
		closeup->source = open_source(&closeup->query, &closeup->messages);
	if (closeup->source)
		closeup->source->ops->start(closeup->source, &(struct pace){ watch->step_ns });
	if (rings)
		closeup_follow(watch);
}

struct selection select_chosen(const struct watch *watch, const struct interval *interval)
{
	struct selection disks = selection_of(interval, watch->source);
	const struct entry *chosen = selection_find(&disks, watch->chosen->name);

	for_each_entry(entry, &disks)
		entry->named = entry->selected = entry == chosen;
	return disks;
}

/* Returns whether the close-up can have anything to show, and says why not. */
static bool can_show(const struct watch *watch, FILE *out, const char *refusal)
{
	if (!watch->closeup.messages.error && (watch->closeup.source || !watch_is_live(watch)))
		return true;
	print_safely(out, "%s", watch->closeup.messages.error ?: refusal);
	return false;
}

static void print_ranking(const struct watch *watch, struct view view,
			  const struct interval *interval, enum iolat_by by, bool with_processes)
{
	unsigned int ops = watch->ops == BLOCK_OPS ? 0 : watch->ops & BLOCK_OPS;
	struct top_format format = {
		{ STAT_IOPS, .phase = BIT(watch->phase) & ROW_PHASES ? watch->phase : 0 }
	};
	struct selection disks = select_chosen(watch, interval);
	struct ranking ranking = ranking_of(&disks, by, ops, &format.sort, 0);
	struct ranking beside = with_processes ? ranking_beside(&ranking, &disks, ops) :
						 (struct ranking){};

	if (ranking.count || beside.count)
		view_top(&view, &disks, &ranking, &beside, &format);
	else
		fprintf(view.out, "%sNo I/O by %s is known in this interval.\n",
			view.printed ? "\n" : "", breakdown_table[by].name);
	ranking_free(&beside);
	ranking_free(&ranking);
	selection_free(&disks);
}

void closeup_print_who(struct watch *watch, struct view *view)
{
	const struct interval *timed = &watch->closeup.interval;
	bool has_processes = timed->span_ns && watch->frame.kind == INTERVAL_LATEST;

	if (can_show(watch, view->out, "Only root can see which processes use this device.") &&
	    has_processes) {
		print_ranking(watch, *view, timed, IOLAT_BY_PROCESS, false);
		view->printed = true;
	}
	if (watch->frame.kind == INTERVAL_CUMULATIVE)
		fputs("The first interval has not ended yet.\n", view->out);
	else
		print_ranking(watch, *view, &watch->frame, IOLAT_BY_CGROUP, !has_processes);
}

/* The latest comes first, so that it needs no scrolling. */
void closeup_print_outliers(struct watch *watch, struct view *view)
{
	struct closeup *closeup = &watch->closeup;
	uint64_t to_ns = watch->frame.end_ns;
	struct io_list list = {};

	if (!can_show(watch, view->out, "Only root can see single I/Os."))
		return;
	if (!watch_is_live(watch))
		player_visit(watch, (struct visit){ to_ns - MIN(to_ns, LOOK_BACK_NS), to_ns,
						    .on_ios = add_ios, .data = closeup });
	for (size_t i = closeup->ios.count; i--;) {
		struct io io = closeup->ios.ios[i];

		io.disk = closeup->disk->name;
		io.label = closeup->disk->label;
		if (watch->ops & BIT(io.op))
			*APPEND(list.ios, list.count) = io;
	}
	if (list.count)
		view_ios(view, &list, LIST_OUTLIERS, ring_of(watch));
	else if (closeup->source)
		fputs("No such I/O is known to have passed 'iolat threshold'.\n", view->out);
	else
		fputs("No single outlier was recorded in the hour before this.\n", view->out);
	free(list.ios);
}
