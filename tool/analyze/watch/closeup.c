// SPDX-License-Identifier: GPL-2.0
#include "watch/closeup.h"

#define MAX_IOS 100
/* How far back from the frame a recording is searched for outliers. */
#define LOOK_BACK_NS NSEC_PER_HOUR

static void add_ios(struct io_list *list, void *data)
{
	struct closeup *closeup = data;
	struct io_list *kept = &closeup->ios;

	for (size_t i = 0; i < list->count; i++) {
		struct io *io;

		if (!(closeup->rings & BIT(list->ios[i].ring)) ||
		    strcmp(list->ios[i].disk, closeup->disk->name))
			continue;
		if (kept->count == MAX_IOS) {
			io_free(kept->ios);
			memmove(kept->ios, kept->ios + 1, --kept->count * sizeof(*kept->ios));
		}
		io = APPEND(kept->ios, kept->count);
		*io = io_copy(&list->ios[i]);
		io->disk = closeup->disk->name;
		io->label = closeup->disk->label;
	}
}

static void recall_ios(struct closeup *closeup, struct player *player)
{
	uint64_t to_ns = player->frame.end_ns;
	struct source *source = player->source;

	io_list_free(&closeup->ios);
	closeup->ios = (struct io_list){};
	source->ops->revisit(source, &(struct visit){ to_ns - MIN(to_ns, LOOK_BACK_NS), to_ns,
						      .on_ios = add_ios, .data = closeup });
	if (source->ops->unlock)
		source->ops->unlock(source);
}

void closeup_follow(struct closeup *closeup, struct player *player)
{
	struct source *source = closeup->source;

	if (closeup->rings && !player_is_live(player))
		recall_ios(closeup, player);
	if (!source || closeup->messages.error)
		return;
	/* The main source has the same notices. */
	messages_free(&closeup->messages);
	interval_free(&closeup->interval);
	if (closeup->rings)
		source->ops->outliers(source, add_ios, closeup);
	else if (player->frame.kind == INTERVAL_LATEST)
		source->ops->next(source, &closeup->interval);
}

void closeup_aim(struct closeup *closeup, struct player *player, const struct disk *disk,
		 unsigned int rings)
{
	struct query query = { .names = closeup->names, .nr_names = 1, .rings = rings };

	if (disk == closeup->disk && rings == closeup->rings)
		return;
	interval_free(&closeup->interval);
	io_list_free(&closeup->ios);
	if (closeup->source)
		closeup->source->ops->close(closeup->source);
	messages_free(&closeup->messages);
	*closeup = (struct closeup){ disk, { disk ? disk->name : NULL }, disk ? rings : 0 };
	if (!disk)
		return;

	query.breakdowns = rings ? 0 : BIT(IOLAT_BY_PROCESS);
	query.lease = rings ? LEASE_NONE : LEASE_SELECTED;
	if (player_is_live(player) && player->source->privileged)
		closeup->source = open_source(&query, &closeup->messages);
	if (closeup->source)
		closeup->source->ops->start(closeup->source, &(struct pace){ player->step_ns });
	if (rings)
		closeup_follow(closeup, player);
}
