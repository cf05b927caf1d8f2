// SPDX-License-Identifier: GPL-2.0
/* Attaching probes to the block tracepoints, which are not exported. */
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "probe/probe.h"

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct iolat_hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

int iolat_hook_get(struct iolat_hook *hook)
{
	unsigned int noio;
	int err;

	if (!hook->tracepoint)
		for_each_kernel_tracepoint(match_tracepoint, hook);
	if (!hook->tracepoint)
		return -EOPNOTSUPP;

	if (!hook->users) {
		noio = memalloc_noio_save();
		err = tracepoint_probe_register(hook->tracepoint, hook->probe, NULL);
		memalloc_noio_restore(noio);
		if (err)
			return err;
	}
	hook->users++;
	return 0;
}

void iolat_hook_put(struct iolat_hook *hook)
{
	unsigned int noio;

	if (--hook->users)
		return;

	noio = memalloc_noio_save();
	tracepoint_probe_unregister(hook->tracepoint, hook->probe, NULL);
	memalloc_noio_restore(noio);
}
