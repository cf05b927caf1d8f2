/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The disks of an interval in order of name, with what a command has decided about each. These
 * decisions belong to one report, so they are kept here and the interval is never changed.
 */
#ifndef IOLAT_TOOL_ANALYSIS_SELECTION_H
#define IOLAT_TOOL_ANALYSIS_SELECTION_H

#include "analysis/topology.h"
#include "source/source.h"

struct entry {
	const struct disk *disk;
	const struct sample *sample;
	bool selected; /* otherwise it is only here for what it tells about the others */
	bool named; /* the user asked for it, so it is shown even if it is idle */
	unsigned int depth; /* in a tree */
	size_t left_out; /* for a sum: how many active disks lie beneath its members */
	uint64_t slower_than_peers[IOLAT_NR_ALL_OPS]; /* by what factor, if it stands out; else 0 */
	unsigned int among_twins; /* the ops at which those peers are twins, and not members */
};

struct selection {
	const struct interval *interval;
	struct entry *entries;
	size_t count;
	struct topology topology; /* of the entries */
};

#define for_each_entry(pos, list)                    \
	for (struct entry * (pos) = (list)->entries; \
	     (size_t)((pos) - (list)->entries) < (list)->count; (pos)++)
#define for_each_selected(pos, list) \
	for (struct entry * (pos) = NULL; ((pos) = next_selected(list, pos));)

/* The first selected entry after @entry, or with no @entry the first of all; or NULL. */
struct entry *next_selected(const struct selection *selection, const struct entry *entry);

/* The disks that @source selects start out selected. @interval must outlive the result. */
struct selection selection_of(const struct interval *interval, const struct source *source);
/* Put an entry for a sum first. This gives its @disk an index, and a place in the topology. */
void selection_add_sum(struct selection *selection, struct disk *disk, struct entry sum);
void selection_free(struct selection *selection);
/* By the kernel's name. Returns NULL if there is no such disk. */
struct entry *selection_find(const struct selection *selection, const char *name);
bool selection_has(const struct selection *selection, const struct disk *disk);
/*
 * The selected disks' rows of one breakdown, each with its disk and its span, and added up over
 * @ops. With no @ops, that is all of them, even in rows that do not tell ops apart.
 * @spell returns an allocated title, and the rows that it spells alike become one.
 */
struct rows selection_rows(const struct selection *selection, enum iolat_by by, unsigned int ops,
			   char *(*spell)(const char *title));

/* Stacked devices: finding upper and lower layers, and counting each I/O only once. */

/* An allocated flag for each entry: is it selected, or beneath one that is? */
bool *stack_reached(const struct selection *selection);
/*
 * Leave selected only the disks that have no selected disk above them, or with @only_active none
 * that has I/O. Returns how many active disks it deselects.
 */
size_t stack_select_tops(struct selection *selection, bool only_active);
/*
 * Add up the highest active layer into @disk and @sample, which are zeroed. Then add an entry
 * for them, and select it alone. If the layer is empty, nothing is left selected.
 */
void stack_sum(struct selection *selection, struct disk *disk, struct sample *sample);
/* Are the disk and all devices beneath it idle in @ops? */
bool stack_is_idle(const struct selection *selection, const struct entry *entry, unsigned int ops);
/* Set slower_than_peers in each entry, by the rule in peers.c. */
void stack_find_slow_peers(struct selection *selection);

#endif
