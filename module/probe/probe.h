/* SPDX-License-Identifier: GPL-2.0 */
/* What the probes share. The two tables of bios and the kprobes have headers of their own. */
#ifndef _IOLAT_PROBE_H
#define _IOLAT_PROBE_H

#include <linux/pm_runtime.h>

#include "device/account.h"

/* probes.c */

/* Hold iolat_lock for these four. The first works out what kind of device a new one is. */
void iolat_probes_identify(struct iolat_dev *dev);
/* Prepare all that counting the device needs from the kernel. */
int iolat_probes_attach(struct iolat_dev *dev);
void iolat_probes_detach(struct iolat_dev *dev);
/* The device is new, or has started or stopped being counted. A start holds its mutex. */
void iolat_probes_update(struct iolat_dev *dev);

/* Hold iolat_features_lock for these two. */
int iolat_probes_start_feature(enum iolat_feature feature);
void iolat_probes_stop_feature(enum iolat_feature feature);
/* Tell whether each feature sees the device; see iolat_note_sight(). This takes no lock. */
void iolat_probes_blind_until(const struct iolat_dev *dev, u64 ns[IOLAT_NR_FEATURES]);

void iolat_probes_init(void);
/* Call this once no device is being counted. No probe is running when it returns. */
void iolat_probes_exit(void);

/* hook.c */

/* A probe on a tracepoint, attached for as long as it has users. */
struct iolat_hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
	unsigned int users;
};

/* Registration is untyped, so have the compiler check the probe's signature. */
#define IOLAT_DEFINE_HOOK(var, event, function)              \
	static void __maybe_unused check_##var(void)         \
	{                                                    \
		check_trace_callback_type_##event(function); \
	}                                                    \
	struct iolat_hook var = { .name = #event, .probe = function }

/* Hold iolat_lock. A probe can still be running after the last put. */
int iolat_hook_get(struct iolat_hook *hook);
void iolat_hook_put(struct iolat_hook *hook);

extern struct iolat_hook iolat_request_hook, iolat_plain_request_hook, iolat_submit_hook;
extern struct iolat_hook iolat_bio_queue_hook, iolat_bio_complete_hook, iolat_remap_hook;
/* This hook exists only if IOLAT_PLUG_CACHES_CLOCK, and not in a plain build. */
extern struct iolat_hook iolat_issue_hook;
/* This one is needed only while bios are held. */
extern struct iolat_hook iolat_getrq_hook;

/* Ops are grouped as in /proc/diskstats. Returns false for a passthrough command. */
static __always_inline bool iolat_request_op(struct request *rq, enum iolat_op *op)
{
	*op = op_is_write(req_op(rq)) ? IOLAT_OP_WRITE : IOLAT_OP_READ;
	if (likely(req_op(rq) == REQ_OP_READ || req_op(rq) == REQ_OP_WRITE))
		return true;

	if (req_op(rq) == REQ_OP_FLUSH)
		*op = IOLAT_OP_FLUSH;
	else if (req_op(rq) == REQ_OP_DISCARD)
		*op = IOLAT_OP_DISCARD;
	return !blk_rq_is_passthrough(rq);
}

/*
 * The wait between the submission of a bio and the creation of its request: for io.cost,
 * io.latency, writeback throttling, a zone's write plug or a tag. The block layer stamps both
 * ends, so this wait needs no probe of its own. held.h has the waits that the stamp misses.
 */

/* With iostats off, a request may have only its issue time. */
static __always_inline u64 iolat_request_start_ns(const struct request *rq)
{
	u64 ns = iolat_rq_start_ns(rq);

	return likely(ns) ? ns : iolat_rq_issue_ns(rq);
}

/* Tells whether @start_ns follows the stamp of a bio too closely for a wait. */
static __always_inline bool iolat_follows_stamp(const struct bio *bio, u64 start_ns)
{
	const unsigned int spare_bits = 64 - IOLAT_STAMP_BITS;
	u64 gap = (start_ns - iolat_bio_stamp(bio)) << spare_bits;

	/* Under a plug the two times are usually equal, which the subtraction has already told. */
	if (IOLAT_PLUG_CACHES_CLOCK && !gap)
		return true;
	OPTIMIZER_HIDE_VAR(gap);
	return likely(gap < (u64)IOLAT_MIN_WAIT_NS << spare_bits);
}

/* For the fast path. A bio that joined its request later may pass this test too. */
static __always_inline bool iolat_may_have_waited(const struct bio *bio, u64 start_ns)
{
	return !iolat_follows_stamp(bio, start_ns) && iolat_bio_stamp(bio);
}

/* The time of a bio's stamp, or @now if it has none. */
static inline u64 iolat_stamp_ns(const struct bio *bio, u64 now)
{
	s64 age = sign_extend64(now - iolat_bio_stamp(bio), IOLAT_STAMP_BITS - 1);

	return iolat_bio_stamp(bio) && age > 0 ? now - age : now;
}

/* The bio that the request was created for is its first, unless others were merged in front. */
static inline u64 iolat_request_wait_ns(const struct request *rq, u64 start_ns)
{
	const struct bio *bio;
	s64 ns;

	for (bio = rq->bio; bio && start_ns && iolat_bio_stamp(bio); bio = bio->bi_next) {
		ns = sign_extend64(start_ns - iolat_bio_stamp(bio), IOLAT_STAMP_BITS - 1);
		if (ns >= 0)
			return ns < IOLAT_MIN_WAIT_NS ? 0 : ns;
	}
	return 0;
}

/* A bio as it was when it entered the table of held.h or of pending.h. */
struct iolat_noted_bio {
	u64 start_ns;
	void *end_io; /* with @private, this tells the bio from a later one at its address */
	void *private;
	u64 sector;
	u32 dev_id;
	u32 dev_serial;
	u32 size;
	u32 opf;
};

/* Fill in all but the time. */
static __always_inline void iolat_note_bio(struct iolat_noted_bio *noted,
					   const struct iolat_dev *dev, const struct bio *bio)
{
	noted->end_io = bio->bi_end_io;
	noted->private = bio->bi_private;
	noted->sector = bio->bi_iter.bi_sector;
	noted->dev_id = dev->id;
	noted->dev_serial = dev->serial;
	noted->size = bio->bi_iter.bi_size;
	noted->opf = (__force u32)bio->bi_opf;
}

static __always_inline bool iolat_noted_is(const struct iolat_noted_bio *noted,
					   const struct bio *bio)
{
	return noted->end_io == bio->bi_end_io && noted->private == bio->bi_private;
}

/* Returns NULL if the device has gone. */
static __always_inline struct iolat_dev *iolat_noted_dev(const struct iolat_noted_bio *noted)
{
	return iolat_dev_by_serial(noted->dev_id, noted->dev_serial);
}

static __always_inline enum iolat_op iolat_noted_op(const struct iolat_noted_bio *noted)
{
	return iolat_bio_op(noted->opf, noted->size);
}

/* For the scan: the bio is still in flight. */
static inline void iolat_noted_in_flight(const struct iolat_noted_bio *noted, u64 now, u8 flags)
{
	struct iolat_dev *dev = iolat_noted_dev(noted);
	struct iolat_io io = {
		.time_ns = ktime_get_real_ns(),
		.sector = noted->sector,
		.total_ns = iolat_elapsed(noted->start_ns, now),
		.disk_ns = IOLAT_NONE,
		.bytes = noted->size,
		.op = iolat_noted_op(noted),
		.flags = iolat_io_flags(noted->opf) | flags,
	};

	if (dev)
		iolat_inflight_add(dev, &io);
}

/* evict.c */

/* In the tables of held.h and pending.h, a bio can take one of this many entries. */
#define IOLAT_WAYS 8

struct iolat_occupant {
	const void *bio; /* it may have ended; NULL if the entry cannot be taken */
	u32 dev_serial;
};

/*
 * For the I/O path. @all has the bios in a full set of entries, and then a new one. Returns the
 * index of the one that must do without an entry.
 */
unsigned int iolat_choose_victim(const struct iolat_occupant all[IOLAT_WAYS + 1]);

/* multipath.c */

/* Hold iolat_lock for all of these. */
void iolat_multipath_identify(struct iolat_dev *dev);
/* Call @visit for each path of @dev if that is a head, and for its head if it is a path. */
void iolat_multipath_visit(struct iolat_dev *dev,
			   void (*visit)(struct iolat_dev *path, struct iolat_dev *head));
void iolat_multipath_update(struct iolat_dev *dev);
void iolat_multipath_leave(struct iolat_dev *dev);

/* scan.c and scan_requests.c */

/* Both fill in iolat_dev.scan. The second needs the device's mutex. */
void iolat_scan(void);
void iolat_scan_requests(struct iolat_dev *dev);

/* state.c */

/* Bring the state of every device up to date. */
void iolat_states_update(void);
/* Hold the device's mutex. */
bool iolat_dev_is_suspended(struct iolat_dev *dev);

/* Tells whether new bios must wait outside the queue. A disk that saves power wakes up for them. */
static inline bool iolat_disk_is_frozen(struct gendisk *disk)
{
	struct device *parent = disk_to_dev(disk)->parent;

	if (percpu_ref_is_dying(&disk->queue->q_usage_counter))
		return true;
	return blk_queue_pm_only(disk->queue) && !(parent && pm_runtime_suspended(parent));
}

/* submit.c */

/*
 * Call this under iolat_lock when a device starts or stops, and when its breakdowns change.
 * It can fail only if the device comes to need the table.
 */
int iolat_submitters_update(struct iolat_dev *dev);

/* watch.c */

/* Hold iolat_features_lock, but not iolat_lock. */
void iolat_watch_start(void);
void iolat_watch_stop(void);

void iolat_watch_init(void);

#endif /* _IOLAT_PROBE_H */
