/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the modules that rig a guest for the scenarios. */
#ifndef _IOLAT_RIG_H
#define _IOLAT_RIG_H

#include <linux/module.h>
#include <linux/tracepoint.h>

struct rig_search {
	const char *name;
	struct tracepoint *found;
};

static inline void rig_match(struct tracepoint *tracepoint, void *data)
{
	struct rig_search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static inline struct tracepoint *rig_tracepoint(const char *name)
{
	struct rig_search search = { .name = name };

	for_each_kernel_tracepoint(rig_match, &search);
	return search.found;
}

/* Run before and after the other probes of a tracepoint. */
static inline int rig_surround(const char *name, void *before, void *after)
{
	struct tracepoint *event = rig_tracepoint(name);

	return tracepoint_probe_register_prio(event, before, NULL, TRACEPOINT_DEFAULT_PRIO + 1) ?:
		       tracepoint_probe_register_prio(event, after, NULL,
						      TRACEPOINT_DEFAULT_PRIO - 1);
}

static inline void rig_withdraw(const char *name, void *before, void *after)
{
	tracepoint_probe_unregister(rig_tracepoint(name), after, NULL);
	tracepoint_probe_unregister(rig_tracepoint(name), before, NULL);
	tracepoint_synchronize_unregister();
}

#endif
