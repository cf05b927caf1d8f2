// SPDX-License-Identifier: GPL-2.0
/* Choosing the cgroups and processes that keep an entry of their own. */
#include "model/who.h"

/* The number of waits says less than their time, so it earns no place. Nor does youth. */
#define RANKED_FIGURES (~(BIT(WHO_LIMITED_COUNT) | BIT(WHO_SAMPLES) | BIT(WHO_YOUNG_NS)))

/* How many entries of each kind are kept for every two of processes. */
static const size_t places[NR_WHO_KINDS] = {
	[WHO_CGROUP_DISK] = 4, [WHO_CGROUP] = 2, [WHO_PROCESS] = 2,
	[WHO_BLOCKED] = 2,     [WHO_FILE] = 1,	 [WHO_REFAULTS] = 1,
};

/*
 * A score is the entry's figure over the square root of its disk's sum. By the figure alone, fast
 * disks would crowd out whoever saturates a slow one. By the share alone, the only user of an idle
 * disk would beat the second user of a busy one.
 */
static double *scores_of(const struct who *list, size_t count, enum who_figure figure)
{
	double *scores = must(calloc(count + 1, sizeof(*scores)));

	for (size_t first = 0, end; first < count; first = end) {
		double sum = 1;

		for (end = first; end < count && list[end].disk == list[first].disk; end++)
			sum += (double)list[end].value[figure];
		for (size_t i = first; i < end; i++)
			scores[i] = (double)list[i].value[figure] / sqrt(sum);
	}
	return scores;
}

/* Returns false if every entry with a score has already been chosen. */
static bool choose_best(const double *scores, size_t count, bool *chosen)
{
	size_t best = count;

	for (size_t i = 0; i < count; i++)
		if (!chosen[i] && scores[i] > scores[best])
			best = i;
	chosen[best] = true;
	return best < count;
}

/*
 * Returns an allocated flag for each entry of one kind, set for the remainders and @limit others.
 * They are picked round-robin from each figure's top list, so a throttled cgroup stays for its waits.
 */
static bool *choose(const struct who *list, size_t count, size_t limit)
{
	bool *chosen = must(calloc(count + 1, sizeof(*chosen)));
	double *scores[NR_WHO_FIGURES] = {};
	unsigned int open = 0;

	for (size_t i = 0; i < count; i++)
		chosen[i] = count <= limit || who_is_rest(&list[i]);
	if (count <= limit)
		return chosen;

	for_each_who_figure(figure, who_figures(list->kind) & RANKED_FIGURES) {
		scores[figure] = scores_of(list, count, figure);
		open |= BIT(figure);
	}
	for (size_t figure = 0; open && limit; figure = (figure + 1) % NR_WHO_FIGURES) {
		if (open & BIT(figure) && choose_best(scores[figure], count, chosen))
			limit--;
		else
			open &= ~BIT(figure);
	}
	for_each_who_figure(figure, ~0U)
		free(scores[figure]);
	return chosen;
}

struct who_set busiest_of(const struct who_set *set, size_t processes)
{
	struct who_set busiest = {};

	for (size_t first = 0, count; first < set->count; first += count) {
		__autofree bool *chosen = NULL;
		const struct who *list = &set->list[first];

		for (count = 0; first + count < set->count && list[count].kind == list->kind;)
			count++;
		chosen = choose(list, count, processes * places[list->kind] / 2);
		for (size_t i = 0; i < count; i++) {
			struct who who = chosen[i] ? list[i] : who_as_rest(&list[i]);

			who_add(&busiest, &who);
		}
	}
	for (size_t i = 0; i < set->nr_covers; i++)
		who_add_cover(&busiest, &set->covers[i]);
	return busiest;
}

void who_set_bound(struct who_set *set, size_t limit)
{
	struct who_set all = *set;

	if (all.count <= limit)
		return;
	*set = busiest_of(&all, limit / 16);
	who_set_free(&all);
}
