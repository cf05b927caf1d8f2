/* SPDX-License-Identifier: GPL-2.0 */
/* What tasks do with devices: switching them, changing their settings, and reading them. */
#ifndef _IOLAT_CONTROL_H
#define _IOLAT_CONTROL_H

#include "probe/probe.h"
#include "stats/read.h"
#include "stats/tables.h"

/* tracking.c */
void iolat_tracking_init(void);
void iolat_tracking_exit(void);

struct iolat_dev *iolat_adopt(struct gendisk *disk);
void iolat_release(struct iolat_dev *dev);

/* The number of disks that are present but could not be tracked, usually for lack of memory. */
extern atomic_t iolat_untracked_disks;

bool iolat_module_enabled(void);

/* When one of these fails, the switch and the counts stay as they were. */
int iolat_set_module_enabled(bool on);
int iolat_set_enabled(struct iolat_dev *dev, bool on);
int iolat_reset(struct iolat_dev *dev);

/* Call this whenever the timing of fsync may have started or stopped. Hold both locks. */
static inline void iolat_update_fsync_span(struct iolat_dev *dev, u64 now)
{
	struct iolat_fsync_counters *fsync = dev->counters->fsync;

	if (!fsync)
		return;
	if (fsync->since_ns)
		fsync->span_ns += now - fsync->since_ns;
	fsync->since_ns = iolat_times_fsync && iolat_dev_is_live(dev) ? now : 0;
}

/* settings.c */

/* @which is an op, or IOLAT_THRESHOLD_STUCK. */
void iolat_set_threshold(struct iolat_dev *dev, unsigned int which, u64 ns);

/* Under iolat_lock: give a new device its defaults. */
void iolat_settings_init(struct iolat_dev *dev);

/* features.c */

/*
 * Features are what iolat measures for all devices at once, mostly with kprobes. A feature runs
 * while it has users and the global switch is on. Its parameter is one user, and so is each lease.
 *
 * Attaching a kprobe can take a good part of a second, so features have a mutex of their own.
 */

/* Hold iolat_features_lock for these three. A failure changes nothing. */
int iolat_feature_get(enum iolat_feature feature);
void iolat_feature_put(enum iolat_feature feature);
/* Follow the global switch. A feature that cannot start is refused, and the log says so. */
void iolat_features_run(bool on);

/* The parameter of a feature. It reads as off while the feature is refused. */
int iolat_feature_set_param(enum iolat_feature feature, bool on);
bool iolat_feature_param(enum iolat_feature feature);

/* Tells whether the kernel refused the feature at its last start. Plain mode refuses them all. */
bool iolat_feature_is_refused(enum iolat_feature feature);

/* breakdowns.c */

/* Switch the breakdowns in @mask to their state in @on. A failure changes none of them. */
int iolat_set_breakdowns(struct iolat_dev *dev, unsigned int mask, unsigned int on);
/* Under iolat_lock: make a table to go with @counters, and put it or NULL in place. */
struct iolat_breakdown *iolat_breakdown_alloc(struct iolat_dev *dev, enum iolat_by by,
					      struct iolat_counters *counters);
void iolat_breakdown_replace(struct iolat_dev *dev, enum iolat_by by,
			     struct iolat_breakdown *table);

struct iolat_breakdown *iolat_next_owner_table(struct iolat_breakdown *previous,
					       unsigned int *place);

/* Visit each table of cgroups, processes or users, with a reference and no lock. Do not break out. */
#define iolat_for_each_owner_table(table, place) \
	for ((place) = 0, (table) = NULL; ((table) = iolat_next_owner_table(table, &(place)));)

/*
 * A lease keeps a breakdown on for as long as its owner exists, so that a reader leaves
 * nothing switched on, however it ends. The owner is only compared. Hold iolat_lock.
 */

/* Taking the same lease again changes nothing. */
int iolat_lease_take(struct iolat_dev *dev, enum iolat_by by, const void *owner);
/* End the leases of @owner on a device, or if that is NULL, all of its leases and breakdowns. */
void iolat_leases_end(struct iolat_dev *dev, const void *owner);

/* promote.c */

/* For the sweep of reuse.c, once a second. This may wait for I/O. */
void iolat_promote_with_cells(void);

void iolat_promote_init(void);

/* reuse.c */
void iolat_reuse_init(void);

/* inflight.c */

/* Copy the last scan of @dev. If that is over 100 ms old, first wait briefly for a new scan. */
void iolat_inflight_read(struct iolat_dev *dev, struct iolat_inflight *out);
/* Call this once no reader is left. */
void iolat_inflight_exit(void);

/* snapshot.c */

/* Only the figures and phases that exist under @known are filled in. */
struct iolat_op_snapshot {
	enum iolat_op op;
	unsigned int known; /* IOLAT_NEEDS_* */
	u64 figure[IOLAT_NR_FIGURES];
	struct iolat_totals totals;
};

/* A copy of a device's state, all of one generation. Every interface reads such a copy. */
struct iolat_snapshot {
	char name[DISK_NAME_LEN];
	char head_name[DISK_NAME_LEN];
	dev_t devt;
	bool enabled;
	bool tracking;
	u64 generation;
	u64 timestamp_ns;
	u64 span_ns;
	u64 waits_blind_until_ns; /* see iolat_note_sight(); 0 if that was before this generation */
	u64 fsync_blind_until_ns;
	u64 stuck_threshold_ns;
	unsigned int breakdowns;
	unsigned int shared_ops; /* a bit for each of its busy ops that has no per-CPU counters */
	struct iolat_inflight inflight; /* only if it was asked for */
	struct iolat_op_snapshot op[];
};

/* Returns what is known of a device's block I/O now, as IOLAT_NEEDS_*, and fills in the array. */
unsigned int iolat_dev_knows(const struct iolat_dev *dev, u64 blind_until_ns[IOLAT_NR_FEATURES]);
/* Returns what can be known of an op at best. */
unsigned int iolat_dev_can_know(const struct iolat_dev *dev, enum iolat_op op);

/* Returns NULL without memory. Free it with kvfree(). */
struct iolat_snapshot *iolat_snapshot(struct iolat_dev *dev, enum iolat_op first,
				      unsigned int nr_ops, bool with_inflight);

#endif /* _IOLAT_CONTROL_H */
