// SPDX-License-Identifier: GPL-2.0
#include "analysis/selection.h"

static const struct disk_list *beneath_of(const struct selection *selection,
					  const struct entry *entry)
{
	return &node_of(&selection->topology, entry->disk)->beneath;
}

static bool is_active(const struct entry *entry)
{
	return !sample_is_idle(entry->sample, ANY_ACTIVITY);
}

/* Only block I/O goes on to the disks beneath. An fsync or a state is never counted twice. */
static bool has_block_io(const struct entry *entry)
{
	return !sample_is_idle(entry->sample, BLOCK_OPS | STUCK_BIT | INFLIGHT_BIT);
}

static bool *beneath_selected(const struct selection *selection, bool only_active)
{
	bool *beneath = must(calloc(selection->count + 1, sizeof(bool)));

	for_each_selected(entry, selection)
		if (!only_active || has_block_io(entry))
			for_each_disk(lower, beneath_of(selection, entry))
				beneath[selection_find(selection, lower->name) -
					selection->entries] = true;
	return beneath;
}

bool *stack_reached(const struct selection *selection)
{
	bool *reached = beneath_selected(selection, false);

	for (size_t i = 0; i < selection->count; i++)
		reached[i] |= selection->entries[i].selected;
	return reached;
}

size_t stack_select_tops(struct selection *selection, bool only_active)
{
	__autofree bool *beneath = beneath_selected(selection, only_active);
	size_t count = 0;

	for_each_selected(entry, selection) {
		if (beneath[entry - selection->entries]) {
			entry->selected = false;
			count += is_active(entry);
		}
	}
	return count;
}

static void add_member(struct disk *disk, struct sample *sum, const struct sample *member)
{
	sum->span_ns = MAX(sum->span_ns, member->span_ns);
	sum->fsync_span_ns = MAX(sum->fsync_span_ns, member->fsync_span_ns);
	sum->off &= member->off;
	sum->disabled &= member->disabled;
	sum->restarted |= member->restarted;
	sum->inflight.known &= member->inflight.known;
	sum->inflight.count += member->inflight.count;
	sum->inflight.stuck += member->inflight.stuck;
	sum->inflight.oldest_ns = MAX(sum->inflight.oldest_ns, member->inflight.oldest_ns);
	/* Phases that only some members have would not add up to the total. */
	disk->phases &= member->disk->phases;
	for_each_op(op, ALL_OPS) {
		if (!disk->nr_lower)
			sum->op[op].threshold_ns = member->op[op].threshold_ns;
		op_add(&sum->op[op], &member->op[op]);
		for_each_phase(phase, ~(disk->phases | WAIT_PHASES))
			hist_free(&sum->op[op].time[phase]);
	}
	sample_merge_figures(sum, member);
	disk_add_lower(disk, member->disk->name);
}

void stack_sum(struct selection *selection, struct disk *disk, struct sample *sample)
{
	struct entry sum = { disk, sample, .selected = true };
	struct inflight worst = {}, *inflight = &sample->inflight;

	/* The empty name sorts first, and no real disk has it. */
	*disk = (struct disk){ .name = xstrdup(""),
			       .label = xstrdup("sum"),
			       .phases = ALL_PHASES & ~WAIT_PHASES };
	*sample = (struct sample){ disk, .off = true, .inflight.known = true, .disabled = true };
	for_each_selected(entry, selection)
		if (entry->sample->inflight.stuck > worst.stuck)
			worst = entry->sample->inflight;

	sum.left_out = stack_select_tops(selection, true);
	for_each_selected(entry, selection) {
		/* Idle disks count here: a hung disk whose I/O in flight is unknown seems idle. */
		if (!entry->sample->placeholder) {
			inflight->known &= entry->sample->inflight.known;
			inflight->stale |= entry->sample->inflight.stale;
		}
		if (entry->named || is_active(entry)) {
			add_member(disk, sample, entry->sample);
			sum.named |= entry->named;
		}
		entry->selected = false;
	}
	if (!disk->nr_lower)
		return;

	/* I/O that is stuck beneath the members, and in none of them, cannot count twice. */
	if (!inflight->stuck) {
		inflight->count += worst.stuck;
		inflight->stuck = worst.stuck;
		inflight->oldest_ns = MAX(inflight->oldest_ns, worst.oldest_ns);
	}
	selection_add_sum(selection, disk, sum);
}

bool stack_is_idle(const struct selection *selection, const struct entry *entry, unsigned int ops)
{
	for_each_disk(lower, beneath_of(selection, entry))
		if (!sample_is_idle(interval_find(selection->interval, lower), ops))
			return false;
	return sample_is_idle(entry->sample, ops);
}

void stack_find_slow_peers(struct selection *selection)
{
	for_each_op(op, BLOCK_OPS) {
		__autofree struct peer_verdict *verdicts =
			compare_with_peers(&selection->topology, selection->interval, NULL, op);

		for_each_entry(entry, selection) {
			const struct peer_verdict *verdict = &verdicts[entry->disk->index];

			if (!verdict->slower)
				continue;
			entry->slower_than_peers[op] = verdict->mean_ns / verdict->peers_ns;
			entry->among_twins |= verdict->parent ? 0 : BIT(op);
		}
	}
}
