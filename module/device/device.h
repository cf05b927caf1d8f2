/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tracked devices, and the rules that keep them alive.
 *
 * Locks, outermost first:
 *
 *   the block class mutex	held by the driver core around the callbacks in main.c
 *   iolat_features_lock		the global switch and the kprobes; see control.h. It is never
 *				taken under the class mutex, so disks do not wait for it
 *   iolat_lock			the table, the tracepoints and every other setting
 *   or states_lock		one update of the states at a time; see state.c
 *   iolat_dev.mutex		keeps one device's disk in place for a work item
 *   page_lock			the buffer for a driver's attribute; see state.c
 *
 * or else plan_lock alone, which only two work items take (see promote.c),
 * and then any one of these spinlocks, which only tasks take:
 *
 *   iolat_dev.lock		which counters a device has, since when, and their thresholds
 *   iolat_op_counters.lock	an op's blocks, while one is replaced or folded; see counters.h
 *   iolat_breakdown.lock	a row, while it is read or folded away; see rows.h
 *   holders_lock		the sockets that hold leases; see netlink_lease.c
 *
 * Adding or removing any disk in the system waits for iolat_lock, so nothing
 * done under it waits for I/O: allocations are NOIO and user memory is not
 * touched. Three waits are the kernel's own, and only root can cause them.
 * Attaching a hook waits for a CPU that is going offline, and for the kprobe
 * optimizer. Creating a folder in debugfs waits for a listing of its parent, and
 * removing it waits for its readers.
 *
 * Any user can start the scan in inflight.c by reading, and the sweep in reuse.c by doing I/O.
 * The scan never takes iolat_lock, and the sweep takes it once a second however often it runs.
 * The scan locks one device at a time, so a disk that is being removed waits only for the work on
 * that disk. The sweep locks none. A user can make the module attach hooks in one way, by having a
 * bio held back. They then stay for ten minutes; see watch.c. Nothing else that a user can start
 * patches code, expedites RCU or runs a function on other CPUs, except that freeing memory can
 * lead to a TLB flush.
 *
 * Readers may be unprivileged and starved of CPU time. So they take only
 * the spinlocks, and nothing under a mutex waits for them to leave a sysfs file,
 * unless its folder cannot be moved away; see sysfs_folder.c.
 * The spinlocks are raw, so that PREEMPT_RT cannot preempt a reader that holds
 * one, and the work under each is bounded. Taking a lease on a breakdown counts
 * as a change: it needs the same privilege, and takes iolat_lock.
 *
 * The I/O path takes no lock. It runs with preemption off, which makes it an RCU
 * reader, and all that it reaches is freed through RCU, and no disk waits for that:
 *
 *   iolat_dev			when its last reference goes; the table holds one
 *   iolat_counters		likewise; its device holds one until the next generation
 *   iolat_block		when its last reference goes; its op holds one until the fold. A block is
 *				taken out of iolat_dev.fast before the grace period that precedes its
 *				fold, or the freeing of its counters
 *   iolat_breakdown		likewise; its device holds one until a reset, or its last user goes
 *   the table of devices	when it is outgrown
 *   the table of bios		when the last bio-based device stops
 *   the table of submitters	when the last device that needs it stops needing it
 *
 * Code that sleeps holds references to the iolat_dev, its counters and its breakdowns.
 * They pin neither the disk nor its driver, so they reach the disk only under iolat_lock
 * or the device's mutex.
 * An open sysfs file or an unfinished dump, which a user can keep for long, holds
 * no reference: only the device's id and serial, or a snapshot.
 *
 * Unloading stops each source of work before the work, and then waits once for
 * all that is left to RCU; see iolat_exit().
 */
#ifndef _IOLAT_DEVICE_H
#define _IOLAT_DEVICE_H

#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat/stamps.h"
#include "stats/budget.h"
#include "stats/counters.h"

/* The values of the module parameters. The last two are fixed once the module is loaded. */
struct iolat_params {
	bool default_enabled;
	unsigned long long default_threshold_ns;
	unsigned int max_memory_mb;
	unsigned int max_bios;
	bool plain;
};

extern struct iolat_params iolat_params;

#define IOLAT_PLAIN_BUILD __is_defined(IOLAT_PLAIN)

/*
 * Plain mode sets no kprobe, writes to neither a plug nor a queue's flag for bio stamps, and calls
 * no other driver's sysfs code. In a plain build, the compiler drops the calls that this guards.
 */
static __always_inline bool iolat_is_plain(void)
{
	return IOLAT_PLAIN_BUILD || iolat_params.plain;
}

/* Without issue_time.c, a cached clock would turn queue time into disk time. */
static inline bool iolat_knows_disk_time(void)
{
	return !IOLAT_PLUG_CACHES_CLOCK || !iolat_is_plain();
}

enum iolat_kind {
	IOLAT_KIND_REQUEST, /* request.c */
	IOLAT_KIND_BIO, /* bio.c; it has a total time only */
	IOLAT_KIND_HEAD, /* multipath.c */
};

/* What is known beforehand of a bio-based driver; see pass_down.c. */
enum iolat_bio_driver {
	IOLAT_DRIVER_UNKNOWN, /* it may pass a bio down to any disk, or end it unseen */
	IOLAT_DRIVER_REMAPS, /* it fires block_bio_remap for each bio that it passes down */
	IOLAT_DRIVER_KEEPS, /* it ends every bio itself, with bio_endio() */
};

/*
 * The fast path of request.c tests a request's op, its flags and those of its device at once. It
 * makes one word of the request's two fields, keeps the bits of iolat_dev.rq_mask, and flips those
 * of iolat_dev.flags. That leaves just the op, unless something is out of the ordinary.
 */
#define IOLAT_RQ_WORD(cmd_flags, rq_flags) \
	((u64)(__force u32)(rq_flags) << 32 | (__force u32)(cmd_flags))
#define IOLAT_RQ_MASK IOLAT_RQ_WORD(REQ_OP_MASK, RQF_FLUSH_SEQ | IOLAT_RQF_OWN_START)
/* Every device has these in its flags, as the fast path needs them in a request. */
#define IOLAT_RQ_NEEDED IOLAT_RQ_WORD(0, IOLAT_RQF_OWN_START)

/* The other bits of iolat_dev.flags, which lie outside the mask. Each takes a disk off that path. */
enum {
	IOLAT_IS_OFF = REQ_OP_BITS, /* it is not being counted, so the clock need not be read */
	IOLAT_FEEDS_HEAD, /* it is an NVMe path whose namespace is being counted */
	IOLAT_TAKES_BIOS, /* a driver above has remapped its own bios to it; see pass_down.c */
	IOLAT_MAY_TAKE_BIOS, /* a device with an unknown driver is being counted */
	IOLAT_HAS_BREAKDOWN, /* a breakdown is on that counts all of its I/O */
	IOLAT_HAS_HELD, /* some of its bios are in the table of held.h */
};

/* A device has an outlier threshold for each op, and then the age past which an I/O is stuck. */
enum { IOLAT_THRESHOLD_STUCK = IOLAT_NR_ALL_OPS, IOLAT_NR_THRESHOLDS };

#define IOLAT_STUCK_LISTED 16U

/* What one scan found in flight; see inflight.c. */
struct iolat_inflight {
	u64 time_ns;
	bool known;
	bool stale;
	bool incomplete; /* some I/O may be waiting out of sight, or for an unknown time */
	unsigned int count;
	unsigned int stuck;
	u64 oldest_ns;
	bool has_state;
	enum iolat_state state;
	u64 state_ns;
	struct iolat_io listed[IOLAT_STUCK_LISTED];
};

struct iolat_attribute {
	struct kobject *kobj;
	struct attribute *attr;
};

/**
 * struct iolat_dev - a tracked disk
 * @fast: the block of each op in @live, or else iolat_no_block; written under @lock
 * @flags: the bits that take its requests off the fast path
 * @rq_mask: always IOLAT_RQ_MASK, which is too wide to be an operand of an instruction
 * @live: @counters while I/O is being counted, otherwise NULL
 * @id: its place in the table
 * @serial: a number that, unlike @id, is never reused
 * @kind: which probes see its I/O
 * @bio_driver: for IOLAT_KIND_BIO, what its driver does with bios
 * @loses_bios: one of its bios has ended with no completion event
 * @lacks_bios: it may have bios in flight that are not in the table of pending.h
 * @parks_pieces: io.max has been given the remainder of a bio that is in that table
 * @threshold_ns: its thresholds; written under @lock
 * @parked: the bios that io.max is known to have been given since the scan began; see scan.c
 * @held_at: the jiffy at which IOLAT_HAS_HELD was last needed
 * @state: what it was last seen to be doing; written by state.c, like the next four
 * @state_since_ns: when it was first seen not to be running
 * @stopped_at_ns: when it was last seen not to be running
 * @missed_waits_at_ns: the last look at a freeze whose waits cannot be seen, or the first one after
 * @was_frozen: its queue was in such a freeze at the last look
 * @has_usable_path: for an NVMe namespace, a note that state.c makes while it runs
 * @dm: for a device-mapper device, the sysfs attribute that tells whether it is suspended
 * @breakdown: the table of each breakdown that is on; written under iolat_lock
 * @tables: a bit for each of those; written under iolat_lock
 * @uses_submitters: it is a user of the table in submitters.c; under iolat_lock
 * @head: for an NVMe path, its namespace while that is being counted
 * @head_name: for an NVMe path, the name of its namespace; else empty
 * @name: the disk's name
 * @devt: its number, or 0 if it is hidden
 * @disk: the disk, or NULL once it is gone; written under iolat_lock and @mutex
 * @enabled: its own switch; written under iolat_lock
 * @was_timed: an I/O was timed in an earlier generation; written under iolat_lock
 * @own_thresholds: a bit for each threshold that a user has set; under iolat_lock
 * @breakdowns: a bit for each breakdown that is persistently on; written under iolat_lock
 * @leases: see control.h
 * @next_counters: the counters of a generation that has been prepared; see tracking.c
 * @next_breakdown: the breakdowns of that generation
 * @scan: the scan under way, which only that work item touches
 * @mutex: is held to change @disk, and to start counting
 * @lock: guards the next four fields, and the setting of @live
 * @counters: the current generation, which stays readable while switched off
 * @since_ns: when it began counting
 * @until_ns: when it stopped, unless it is live
 * @inflight: the last scan
 * @sysfs: its sysfs folder
 * @debugfs: its debugfs folder
 * @refs: one for the table, and one for each user that sleeps
 * @rcu: for freeing
 */
struct iolat_dev {
	struct iolat_block __rcu *fast[IOLAT_NR_OPS];
	unsigned long flags;
	u64 rq_mask;
	struct iolat_counters __rcu *live;
	u32 id;
	u32 serial;
	enum iolat_kind kind;
	enum iolat_bio_driver bio_driver;
	bool loses_bios;
	bool lacks_bios;
	bool parks_pieces;
	u64 threshold_ns[IOLAT_NR_THRESHOLDS];

	atomic_t parked;
	unsigned long held_at;
	enum iolat_state state;
	u64 state_since_ns;
	u64 stopped_at_ns;
	u64 missed_waits_at_ns;
	bool was_frozen;
	bool has_usable_path;
	struct iolat_attribute dm;

	struct iolat_breakdown __rcu *breakdown[IOLAT_NR_BY];
	unsigned long tables;
	bool uses_submitters;
	struct iolat_dev __rcu *head;
	char head_name[DISK_NAME_LEN];
	char name[DISK_NAME_LEN];
	dev_t devt;

	struct gendisk *disk;
	bool enabled;
	bool was_timed;
	unsigned int own_thresholds;
	unsigned int breakdowns;
	struct list_head leases;
	struct iolat_counters *next_counters;
	struct iolat_breakdown *next_breakdown[IOLAT_NR_BY];
	struct iolat_inflight scan;
	struct mutex mutex;

	/* Readers write to the fields from here on, so these avoid the I/O path's cache lines. */
	raw_spinlock_t lock ____cacheline_aligned;
	struct iolat_counters *counters;
	u64 since_ns;
	u64 until_ns;
	struct iolat_inflight inflight;

	struct iolat_folder *sysfs;
	struct dentry *debugfs;
	refcount_t refs;
	struct rcu_head rcu;
};

/* The table is indexed by queue id. Ids are dense, so any number of disks costs one lookup. */
struct iolat_dev_table {
	struct rcu_head rcu;
	unsigned long size;
	struct iolat_dev __rcu *slot[];
};

/* What is measured for all devices at once; see control.h. */
enum iolat_feature {
	IOLAT_FEATURE_WAITS, /* states, frozen queues and NVMe failover */
	IOLAT_FEATURE_LIMITS,
	IOLAT_FEATURE_FSYNC,

	IOLAT_NR_FEATURES
};

extern struct mutex iolat_features_lock, iolat_lock;
extern struct iolat_dev_table __rcu *iolat_devs;

/* For holders of iolat_lock and for the I/O path. */
#define iolat_dereference(p) rcu_dereference_sched_check(p, lockdep_is_held(&iolat_lock))

/* This device is always off. It fills the empty slots, which spares the fast path a test. */
extern struct iolat_dev iolat_no_dev;

/* This copy of the first slots never moves, so most hosts find a device with a single load. */
#define IOLAT_FIRST_IDS 256
extern struct iolat_dev __rcu *iolat_first_devs[IOLAT_FIRST_IDS];

static __always_inline struct iolat_dev *iolat_dev_or_no_dev(unsigned long id)
{
	struct iolat_dev_table *table;

	if (likely(id < IOLAT_FIRST_IDS))
		return iolat_dereference(iolat_at(iolat_first_devs, id));
	table = iolat_dereference(iolat_devs);
	return id < table->size ? iolat_dereference(iolat_at(table->slot, id)) : &iolat_no_dev;
}

static __always_inline struct iolat_dev *iolat_dev_by_id(unsigned long id)
{
	struct iolat_dev *dev = iolat_dev_or_no_dev(id);

	return likely(dev != &iolat_no_dev) ? dev : NULL;
}

static __always_inline struct iolat_block *iolat_fast_block(struct iolat_dev *dev, size_t op)
{
	return rcu_dereference_sched(iolat_at(dev->fast, op));
}

/*
 * Call this after a change to dev->live, to a block or to a threshold. Hold dev->lock, unless the
 * device is not in the table yet.
 */
void iolat_update_fast_path(struct iolat_dev *dev);

/* Returns NULL if that device has gone. */
static __always_inline struct iolat_dev *iolat_dev_by_serial(u32 id, u32 serial)
{
	struct iolat_dev *dev = iolat_dev_by_id(id);

	return likely(dev && dev->serial == serial) ? dev : NULL;
}

static __always_inline bool iolat_dev_is_live(const struct iolat_dev *dev)
{
	return rcu_access_pointer(dev->live);
}

static inline bool iolat_dev_is_dm(const struct iolat_dev *dev)
{
	return str_has_prefix(dev->name, "dm-");
}

/* For the scan: note one I/O, whose @io->total_ns is its age. */
void iolat_inflight_add(struct iolat_dev *dev, const struct iolat_io *io);

struct iolat_dev *iolat_dev_next(unsigned int *id);

#define iolat_for_each_dev(dev, id) for ((id) = 0; ((dev) = iolat_dev_next(&(id))); (id)++)

struct iolat_dev *iolat_dev_lock_next(struct iolat_dev *previous, unsigned int *id);

/* Without iolat_lock, visit each device that has a disk, under its mutex. Do not break out. */
#define iolat_for_each_locked_dev(dev, id) \
	for ((id) = 0, (dev) = NULL; ((dev) = iolat_dev_lock_next(dev, &(id))); (id)++)

/* These return a reference, or NULL. */
struct iolat_dev *iolat_dev_get_next(unsigned int *id);
struct iolat_dev *iolat_dev_get_by_name(const char *name);
struct iolat_dev *iolat_dev_get_by_serial(u32 id, u32 serial);
struct iolat_dev *iolat_dev_get_by_disk(struct gendisk *disk);
struct iolat_counters *iolat_dev_get_counters(struct iolat_dev *dev);
void iolat_dev_put(struct iolat_dev *dev);

/* Whether fsync is being timed, so that new counters need room for it. Under iolat_lock. */
extern bool iolat_times_fsync;

struct iolat_counters *iolat_dev_alloc_counters(void);
struct iolat_dev *iolat_dev_create(struct gendisk *disk, void (*identify)(struct iolat_dev *dev));
void iolat_dev_destroy(struct iolat_dev *dev);
void iolat_dev_table_free(void);

#endif /* _IOLAT_DEVICE_H */
