/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels. Release numbers are upstream's. */
#ifndef _IOLAT_COMPAT_H
#define _IOLAT_COMPAT_H

#include <linux/blk-cgroup.h>
#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/cgroup.h>
#include <linux/device.h>
#include <linux/major.h>
#include <linux/srcu.h>
#include <linux/uaccess.h>
#include <linux/version.h>
#include <linux/workqueue.h>

#include "compat/rhel.h"
#include "detected.h"

#ifndef CONFIG_64BIT
#error "iolat needs a 64-bit kernel, where a counter can be read while it is being written."
#endif
#ifndef CONFIG_TRACEPOINTS
#error "iolat needs a kernel with tracepoints (CONFIG_TRACEPOINTS) to see I/O complete."
#endif
#if !defined(CONFIG_SYSFS) || !defined(CONFIG_NET)
#error "iolat needs a kernel with sysfs and netlink (CONFIG_SYSFS, CONFIG_NET) to report."
#endif
#ifdef CONFIG_DEBUG_KOBJECT_RELEASE
#error "iolat could not be unloaded safely from a kernel with CONFIG_DEBUG_KOBJECT_RELEASE."
#endif
#ifndef IOLAT_HAVE_REQUEST_TIMES
#error "iolat needs a block layer whose requests carry their start times and issued size."
#endif

/* block_rq_complete passed an errno before 5.16. Either way, 0 is success. */
#ifdef IOLAT_HAVE_RQ_COMPLETE_STATUS
#define iolat_rq_status_t blk_status_t
#define iolat_rq_errno(status) (-blk_status_to_errno(status))
#else
#define iolat_rq_status_t int
#define iolat_rq_errno(status) (-(status))
#endif

/* The field that blk_rq_stats_sectors() returns. RHEL 8 keeps it beside the request. */
#if IOLAT_RHEL / 100 == 8
#define iolat_rq_stats_sectors(rq) (blk_rq_aux(rq)->stats_sectors)
#else
#define iolat_rq_stats_sectors(rq) ((rq)->stats_sectors)
#endif

/*
 * Up to 6.12, a tracepoint calls its probes with preemption off. The newest kernels use SRCU
 * instead, and a backport of that would bring its fast flavor along.
 */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0) || defined(SRCU_READ_FLAVOR_FAST)
#define IOLAT_PROBES_ARE_PREEMPTIBLE 1
#else
#define IOLAT_PROBES_ARE_PREEMPTIBLE 0
#endif

/*
 * All work is unbound, so that a real-time task that takes over a CPU cannot hold it up. That
 * queue has a new name since 6.17.
 */
#ifdef IOLAT_HAVE_DFL_WQ
#define iolat_wq system_dfl_wq
#else
#define iolat_wq system_unbound_wq
#endif

/* Before 5.11, the tracepoints of a bio also passed its queue, and block_getrq its direction. */
#ifdef IOLAT_HAVE_PLAIN_BIO_PROBES
#define IOLAT_BIO_PROBE_ARGS(data, b) void *data, struct bio *b
#define IOLAT_GETRQ_PROBE_ARGS(data, b) IOLAT_BIO_PROBE_ARGS(data, b)
#else
#define IOLAT_BIO_PROBE_ARGS(data, b) void *data, struct request_queue *unused, struct bio *b
#define IOLAT_GETRQ_PROBE_ARGS(data, b) IOLAT_BIO_PROBE_ARGS(data, b), int rw
#endif

/* Before 5.12, a bio pointed to its disk. */
static inline struct request_queue *iolat_bio_queue(struct bio *bio)
{
#ifdef IOLAT_HAVE_BIO_BDEV
	return bdev_get_queue(bio->bi_bdev);
#else
	return bio->bi_disk->queue;
#endif
}

/*
 * The same, for the argument of a kernel function that no installed header declares. Returns NULL
 * instead of faulting if a future kernel passes something else there.
 */
static inline struct request_queue *iolat_supposed_bio_queue(struct bio *bio)
{
	struct request_queue *q;
	struct gendisk *disk;
#ifdef IOLAT_HAVE_BIO_BDEV
	struct block_device *bdev;

	if (get_kernel_nofault(bdev, &bio->bi_bdev) || get_kernel_nofault(disk, &bdev->bd_disk))
		return NULL;
#else
	if (get_kernel_nofault(disk, &bio->bi_disk))
		return NULL;
#endif
	return get_kernel_nofault(q, &disk->queue) ? NULL : q;
}

/* The device is read once, as a driver that completes a bio twice may be resetting the bio. */
static inline bool iolat_bio_points_to(struct bio *bio, struct request_queue *q)
{
#ifdef IOLAT_HAVE_BIO_BDEV
	struct block_device *bdev = READ_ONCE(bio->bi_bdev);

	return bdev && bdev_get_queue(bdev) == q;
#else
	struct gendisk *disk = READ_ONCE(bio->bi_disk);

	return disk && disk->queue == q;
#endif
}

/*
 * Since 6.6, md always clones a bio before it passes it on. No header shows that, so all of
 * RHEL 9 counts as older. A backport can only make pass_down.c idle, never wrong.
 */
#define IOLAT_MD_PASSES_BIOS_DOWN (LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0))

/*
 * Before 5.14, a bio chained to another ended with no completion event. Again
 * no header shows it, and a backport only costs such bios their time.
 */
#define IOLAT_CHAINED_BIOS_END_UNSEEN (LINUX_VERSION_CODE < KERNEL_VERSION(5, 14, 0))

/* Before 5.16, the requests of a queue could only be reached in a way that is not safe. */
#define IOLAT_CAN_SCAN_REQUESTS __is_defined(IOLAT_HAVE_PUBLIC_TAGS)

/* Tells whether a preallocated request is in use. Its count was a refcount_t before 5.17. */
static inline bool iolat_rq_is_allocated(struct request *rq)
{
#ifdef IOLAT_HAVE_ATOMIC_REQUEST_REF
	return atomic_read(&rq->ref);
#else
	return refcount_read(&rq->ref);
#endif
}

/*
 * No header shows the two fixes below, and RHEL 9 calls itself 5.14 whatever its block layer is.
 * Both fixes are in 6.4, which also dropped hybrid polling. So a kernel that still has hybrid
 * polling is taken to lack a fix, unless its number proves that it has the fix.
 */
#define IOLAT_OLDER_THAN_6_4 __is_defined(IOLAT_HAVE_HYBRID_POLL)
#define IOLAT_IS_6_1_SINCE(patch)                             \
	(LINUX_VERSION_CODE >= KERNEL_VERSION(6, 1, patch) && \
	 LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0))

/*
 * From 5.18 until 6.1.16 and 6.2.3, a bio that io.max had parked was released with no
 * block_bio_queue. On a bio-based device it would seem to stay parked for ever. The tags became
 * public in 5.16, which is the nearest earlier sign in a header. RHEL has the fault in 9.1 and 9.2.
 */
#define IOLAT_PARKED_BIOS_LEAVE_UNSEEN                                              \
	(__is_defined(IOLAT_HAVE_PUBLIC_TAGS) && IOLAT_OLDER_THAN_6_4 &&            \
	 !IOLAT_IS_6_1_SINCE(16) && LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 3) && \
	 IOLAT_RHEL != 900 && IOLAT_RHEL != 903)

/* io.max flags a bio that has passed its last limit. Before 6.1, it flagged every bio. */
#ifdef IOLAT_HAVE_BPS_THROTTLED
#define IOLAT_BIO_PAST_LIMITS BIO_BPS_THROTTLED
#else
#define IOLAT_BIO_PAST_LIMITS BIO_THROTTLED
#endif

/*
 * Returns how many bios io.max holds for a queue, or -1 if that cannot be told. Only the private
 * struct throtl_data has the count. On every supported kernel, its two counters follow a pointer
 * back to the queue. The struct is freed only after the disk has been removed.
 */
static inline int iolat_queue_parked_bios(struct request_queue *q)
{
#ifdef CONFIG_BLK_DEV_THROTTLING
	struct {
		struct request_queue *queue;
		int nr_queued[2];
	} part;
	void **td = (void **)READ_ONCE(q->td);
	unsigned int i;

	for (i = 0; td && i < 40 && !copy_from_kernel_nofault(&part, td + i, sizeof(part)); i++)
		if (part.queue == q)
			return part.nr_queued[READ] + part.nr_queued[WRITE];
	return td ? -1 : 0;
#else
	return 0;
#endif
}

/*
 * From 5.17 until 6.1.28 and 6.4, the last blk_stat_disable_accounting() on a queue switched its
 * statistics off even while writeback throttling needed them. Where io.max is built in, those
 * kernels keep a count of their own on each queue, so iolat's call is never the last.
 */
#define IOLAT_STAT_DISABLE_BLINDS_WBT \
	(IOLAT_OLDER_THAN_6_4 && !IOLAT_IS_6_1_SINCE(28) && !IS_ENABLED(CONFIG_BLK_DEV_THROTTLING))

#if defined(CONFIG_KRETPROBES) && \
	(defined(CONFIG_HAVE_FUNCTION_ARG_ACCESS_API) || defined(regs_get_kernel_argument))
#define IOLAT_HAVE_KPROBES 1
#endif

/* __bio_queue_enter() came in 5.16, when the tags became public. */
#define IOLAT_HAS_BIO_QUEUE_ENTER __is_defined(IOLAT_HAVE_PUBLIC_TAGS)

/* 5.15 waits at a frozen queue before it stamps a bio, but has no such function to probe. */
#define IOLAT_FROZEN_WAITS_ARE_UNSEEN \
	(!IOLAT_HAS_BIO_QUEUE_ENTER && LINUX_VERSION_CODE >= KERNEL_VERSION(5, 15, 0))

/* Before 5.11, an instance pointed straight to its probe. */
#ifdef IOLAT_HAVE_GET_KRETPROBE
#define iolat_kretprobe_of(instance) get_kretprobe(instance)
#else
#define iolat_kretprobe_of(instance) ((instance)->rp)
#endif

/* Before 5.12 and its backport to 5.10, the workers of io_uring were kernel threads. */
static inline bool iolat_is_io_uring_kthread(void)
{
	return current->flags & PF_KTHREAD && current->flags & PF_IO_WORKER;
}

/* State D, apart from tasks that the freezer holds. Those had a flag and no state before 6.1. */
static inline bool iolat_task_is_blocked(struct task_struct *task)
{
#ifdef TASK_FROZEN
	return task_state_to_char(task) == 'D' && !(READ_ONCE(task->__state) & TASK_FROZEN);
#else
	return task_state_to_char(task) == 'D' && !(READ_ONCE(task->flags) & PF_FROZEN);
#endif
}

/* The cgroup v2 of a task, or 0. */
static inline u64 iolat_task_cgroup_id(struct task_struct *task)
{
	u64 id = 0;

#ifdef CONFIG_CGROUPS
	rcu_read_lock();
	id = cgroup_id(task_dfl_cgroup(task));
	rcu_read_unlock();
#endif
	return id;
}

/* Before 5.11, a partition was not a block_device. */
#ifdef IOLAT_HAVE_PART0_BDEV
#define iolat_part_t struct block_device
#define iolat_whole_disk(disk) ((disk)->part0)
#else
#define iolat_part_t struct hd_struct
#define iolat_whole_disk(disk) (&(disk)->part0)
#endif

static inline long iolat_part_in_flight(iolat_part_t *part)
{
	long count = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		count += part_stat_local_read_cpu(part, in_flight[READ], cpu) +
			 part_stat_local_read_cpu(part, in_flight[WRITE], cpu);
	return count;
}

/*
 * The I/O in flight on a bio-based disk, by its driver's own accounting. Before 5.12, the
 * I/O of its partitions is left out.
 */
static inline long iolat_disk_in_flight(struct gendisk *disk)
{
	long count = iolat_part_in_flight(iolat_whole_disk(disk));
#ifdef IOLAT_HAVE_BIO_BDEV
	struct block_device *part;
	unsigned long partno;

	rcu_read_lock();
	xa_for_each_start(&disk->part_tbl, partno, part, 1)
		count += iolat_part_in_flight(part);
	rcu_read_unlock();
#endif
	return count;
}

#ifdef CONFIG_BLK_CGROUP
/* The cgroup that io.stat charges @bio to, or NULL. Only those of cgroup v2 have usable ids. */
static inline struct cgroup_subsys_state *iolat_bio_css(struct bio *bio)
{
	/* The bio is read once, as a driver that completes it twice may be clearing it. */
#ifdef IOLAT_HAVE_BIO_BLKCG_CSS
	struct cgroup_subsys_state *css = bio_blkcg_css(bio);
#else
	struct blkcg *blkcg = bio_blkcg(bio);
	struct cgroup_subsys_state *css = blkcg ? &blkcg->css : NULL;
#endif

	return cgroup_subsys_on_dfl(io_cgrp_subsys) ? css : NULL;
}

#define iolat_css_id(css) cgroup_id((css)->cgroup)
#define iolat_css_is_online(css) (READ_ONCE((css)->flags) & CSS_ONLINE)
#define iolat_css_tryget css_tryget
#define iolat_css_put css_put

/* A value that the bios of one cgroup on one disk have in common. The bio may have been freed. */
static inline const void *iolat_bio_group(const struct bio *bio)
{
	struct blkcg_gq *blkg;

	return get_kernel_nofault(blkg, &bio->bi_blkg) ? NULL : blkg;
}
#else
#define iolat_bio_css(bio) ((void)(bio), NULL)
#define iolat_css_id(css) ((void)(css), 0)
#define iolat_css_is_online(css) ((void)(css), false)
#define iolat_css_tryget(css) ((void)(css), false)
#define iolat_css_put(css) ((void)(css))
#define iolat_bio_group(bio) ((void)(bio), NULL)
#endif

static inline u64 iolat_bio_cgroup_id(struct bio *bio)
{
	struct cgroup_subsys_state *css = iolat_bio_css(bio);

	return css ? iolat_css_id(css) : 0;
}

/* Before 5.12, a bio forgot its partition when it was submitted. */
#define IOLAT_BIOS_KNOW_PARTITION __is_defined(IOLAT_HAVE_BIO_BDEV)

#ifdef IOLAT_HAVE_BIO_BDEV
static inline unsigned int iolat_bdev_partno(struct block_device *bdev)
{
#ifdef IOLAT_HAVE_BDEV_PARTNO
	return bdev_partno(bdev);
#else
	return bdev->bd_partno;
#endif
}

/* The partition of @disk that @bio was sent to, or 0 for the whole disk. */
static inline unsigned int iolat_partno(struct gendisk *disk, struct bio *bio, sector_t sector)
{
	struct block_device *part;
	unsigned long partno, found = 0;

	if (bio->bi_bdev->bd_disk == disk)
		return iolat_bdev_partno(bio->bi_bdev);

	/* It has been passed down, as to an NVMe path, so go by where it started. */
	rcu_read_lock();
	xa_for_each_start(&disk->part_tbl, partno, part, 1)
		if (sector - part->bd_start_sect < bdev_nr_sectors(part))
			found = partno;
	rcu_read_unlock();
	return found;
}
#else
static inline unsigned int iolat_partno(struct gendisk *disk, struct bio *bio, sector_t sector)
{
	return 0;
}
#endif

/* Before 6.4, a class_interface callback was also passed its interface. */
#ifdef IOLAT_HAVE_PLAIN_CLASS_INTERFACE
#define IOLAT_CLASS_ARGS(device) struct device *device
#else
#define IOLAT_CLASS_ARGS(device) struct device *device, struct class_interface *interface
#endif

/* Before 5.17, the type was not declared const. */
static inline void iolat_kobject_init(struct kobject *kobj, const struct kobj_type *type)
{
	kobject_init(kobj, (void *)type);
}

/* A disk that is never added. Returns NULL or an error pointer on failure. */
static inline struct gendisk *iolat_alloc_disk(void)
{
#if defined(IOLAT_HAVE_BLK_ALLOC_DISK_LIMITS)
	return blk_alloc_disk(NULL, NUMA_NO_NODE);
#elif defined(IOLAT_HAVE_BLK_ALLOC_DISK)
	return blk_alloc_disk(NUMA_NO_NODE);
#else
	return alloc_disk(1);
#endif
}

/* From 5.14 to 5.19, such a disk has a queue that put_disk() alone would leak. */
static inline void iolat_free_disk(struct gendisk *disk)
{
#ifdef IOLAT_HAVE_BLK_CLEANUP_DISK
	blk_cleanup_disk(disk);
#else
	put_disk(disk);
#endif
}

/*
 * Requests get an issue time only while their queue has statistics on. The
 * kernel counts these calls, so other users of the flag are not disturbed.
 * Before 5.17 there was no way back. Where there is no safe one, iolat leaves the queue alone.
 */
#if defined(IOLAT_HAVE_STAT_DISABLE) && !IOLAT_STAT_DISABLE_BLINDS_WBT
void blk_stat_enable_accounting(struct request_queue *q);
void blk_stat_disable_accounting(struct request_queue *q);

static inline void iolat_queue_stamp_issue(struct request_queue *q, bool on)
{
	if (on)
		blk_stat_enable_accounting(q);
	else
		blk_stat_disable_accounting(q);
}
#else
static inline void iolat_queue_stamp_issue(struct request_queue *q, bool on)
{
}
#endif

#endif /* _IOLAT_COMPAT_H */
