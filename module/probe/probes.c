// SPDX-License-Identifier: GPL-2.0
/* What each kind of device needs from the kernel while it is being counted. */
#include <linux/tracepoint.h>

#include "probe/held.h"
#include "probe/kprobe.h"
#include "probe/pending.h"

/* Completions are hooked before submissions, so that no bio enters the table and is then missed. */
enum { HOOK_REQUEST, HOOK_ISSUE, HOOK_BIO_COMPLETE, HOOK_BIO_QUEUE, HOOK_REMAP, NR_HOOKS };

static struct iolat_hook *hooks[NR_HOOKS] __ro_after_init = {
	[HOOK_REQUEST] = &iolat_request_hook,
#if IOLAT_PLUG_CACHES_CLOCK && !IOLAT_PLAIN_BUILD
	[HOOK_ISSUE] = &iolat_issue_hook,
#endif
	[HOOK_BIO_COMPLETE] = &iolat_bio_complete_hook,
	[HOOK_BIO_QUEUE] = &iolat_bio_queue_hook,
	[HOOK_REMAP] = &iolat_remap_hook,
};

static bool needs_hook(const struct iolat_dev *dev, unsigned int hook)
{
	switch (hook) {
	case HOOK_REQUEST:
		return true;
	case HOOK_ISSUE:
		return IOLAT_PLUG_CACHES_CLOCK && !iolat_is_plain() && dev->kind != IOLAT_KIND_BIO;
	case HOOK_BIO_QUEUE:
		/* A namespace can lose its last path faster than a hook can be attached. */
		return dev->kind != IOLAT_KIND_REQUEST;
	case HOOK_REMAP:
		return dev->kind == IOLAT_KIND_BIO && dev->bio_driver == IOLAT_DRIVER_REMAPS;
	default:
		return dev->kind == IOLAT_KIND_BIO;
	}
}

/* Release those of the first @count hooks that @dev needs. */
static void put_hooks(const struct iolat_dev *dev, unsigned int count)
{
	while (count--)
		if (needs_hook(dev, count))
			iolat_hook_put(hooks[count]);
}

int iolat_probes_attach(struct iolat_dev *dev)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < NR_HOOKS; i++) {
		err = needs_hook(dev, i) ? iolat_hook_get(hooks[i]) : 0;
		if (err)
			break;
	}
	if (!err && dev->kind == IOLAT_KIND_BIO)
		err = iolat_pending_get();

	if (err) {
		put_hooks(dev, i);
	} else if (dev->kind == IOLAT_KIND_REQUEST) {
		iolat_queue_stamp_issue(dev->disk->queue, true);
		if (!iolat_is_plain())
			iolat_queue_stamp_bios(dev->disk->queue, true);
	} else if (dev->kind == IOLAT_KIND_BIO) {
		iolat_pass_down_count(dev, 1);
	}
	return err;
}

void iolat_probes_detach(struct iolat_dev *dev)
{
	if (dev->kind == IOLAT_KIND_REQUEST)
		iolat_queue_stamp_issue(dev->disk->queue, false);
	if (dev->kind == IOLAT_KIND_BIO) {
		iolat_pass_down_count(dev, -1);
		iolat_pending_put();
	}
	put_hooks(dev, NR_HOOKS);
}

void iolat_probes_identify(struct iolat_dev *dev)
{
	iolat_multipath_identify(dev);
	iolat_pass_down_identify(dev);
}

void iolat_probes_update(struct iolat_dev *dev)
{
	iolat_multipath_update(dev);
	/* A suspended volume may already hold bios, which not even its driver counts. */
	if (dev->kind == IOLAT_KIND_BIO && iolat_dev_is_live(dev))
		WRITE_ONCE(dev->lacks_bios,
			   iolat_is_plain() ? iolat_dev_is_dm(dev) : iolat_dev_is_suspended(dev));
}

static struct iolat_kprobe_set *const feature_kprobes[IOLAT_NR_FEATURES] = {
	[IOLAT_FEATURE_WAITS] = &iolat_wait_kprobes,
	[IOLAT_FEATURE_LIMITS] = &iolat_limit_kprobes,
	[IOLAT_FEATURE_FSYNC] = &iolat_fsync_kprobes,
};

/* waits.c has not been tried on the throttle of kernels before 5.16. */
#define CAN_TIME_LIMITS                                                   \
	(__is_defined(IOLAT_HAVE_KPROBES) && IOLAT_HAS_BIO_QUEUE_ENTER && \
	 !IOLAT_PARKED_BIOS_LEAVE_UNSEEN)

int iolat_probes_start_feature(enum iolat_feature feature)
{
	if (iolat_is_plain() || (feature == IOLAT_FEATURE_LIMITS && !CAN_TIME_LIMITS))
		return -EOPNOTSUPP;
	/* This feature requires none of its kprobes, so it cannot fail. */
	if (feature == IOLAT_FEATURE_WAITS) {
		iolat_kprobes_attach(&iolat_canary_kprobes);
		iolat_watch_start();
	}
	return iolat_kprobes_attach(feature_kprobes[feature]);
}

void iolat_probes_stop_feature(enum iolat_feature feature)
{
	if (IOLAT_PLAIN_BUILD)
		return;
	iolat_kprobes_detach(feature_kprobes[feature]);
	if (feature == IOLAT_FEATURE_WAITS) {
		iolat_watch_stop();
		iolat_kprobes_detach(&iolat_canary_kprobes);
	}
}

void iolat_probes_blind_until(const struct iolat_dev *dev, u64 ns[IOLAT_NR_FEATURES])
{
	u64 of_all;
	int i;

	memset(ns, 0, IOLAT_NR_FEATURES * sizeof(*ns));
	if (iolat_is_plain())
		return;
	of_all = iolat_kprobes_blind_until();
	for (i = 0; i < IOLAT_NR_FEATURES; i++)
		ns[i] = max(of_all, iolat_kprobe_set_blind_until(feature_kprobes[i], dev->kind));
	/* A wait that io.max caused unseen is missing from the waits as a whole. */
	ns[IOLAT_FEATURE_WAITS] = max(ns[IOLAT_FEATURE_WAITS], ns[IOLAT_FEATURE_LIMITS]);
	ns[IOLAT_FEATURE_WAITS] = max(ns[IOLAT_FEATURE_WAITS], READ_ONCE(dev->missed_waits_at_ns));
}

void __init iolat_probes_init(void)
{
	iolat_chain_init();
	if (iolat_is_plain()) {
		hooks[HOOK_REQUEST] = &iolat_plain_request_hook;
		return;
	}
	iolat_watch_init();
	iolat_kprobes_init(feature_kprobes, ARRAY_SIZE(feature_kprobes));
}

void iolat_probes_exit(void)
{
	tracepoint_synchronize_unregister();
	if (!iolat_is_plain()) {
		iolat_kprobes_exit();
		iolat_kick_exit(&iolat_held_kick);
	}
	iolat_pending_exit();
}
