/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between kernels in how bios and requests get their time stamps. */
#ifndef _IOLAT_COMPAT_STAMPS_H
#define _IOLAT_COMPAT_STAMPS_H

#include "compat/compat.h"

/*
 * The flag that a request needs for its start time to be its own. Since 6.13, a request that is not
 * accounted keeps the start time of the last user of its tag, which may have been another disk.
 * Passthrough statistics came in the same series of patches, and so are the sign of a backport.
 */
#if defined(IOLAT_HAVE_PASSTHROUGH_STATS) || LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
#define IOLAT_RQF_OWN_START RQF_IO_STAT
#else
#define IOLAT_RQF_OWN_START ((__force req_flags_t)0)
#endif

/* When the request was created, or 0. A flush sequence stamps its own flush. */
static inline u64 iolat_rq_start_ns(const struct request *rq)
{
	if (unlikely(~rq->rq_flags & IOLAT_RQF_OWN_START) &&
	    !(req_op(rq) == REQ_OP_FLUSH && rq->rq_flags & RQF_FLUSH_SEQ))
		return 0;
	return rq->start_time_ns;
}

/*
 * When the request was issued, or 0. 5.16, early 5.17 and RHEL 9.0 copy that time from the stamp of
 * the bio, which would show all queueing as time on the disk.
 */
#define IOLAT_ISSUE_TIME_IS_FALSE                                                \
	(IOLAT_RHEL == 900 || (LINUX_VERSION_CODE >= KERNEL_VERSION(5, 16, 0) && \
			       LINUX_VERSION_CODE < KERNEL_VERSION(5, 18, 0)))

static __always_inline u64 iolat_rq_issue_ns(const struct request *rq)
{
	return IOLAT_ISSUE_TIME_IS_FALSE ? 0 : rq->io_start_time_ns;
}

/* Since 6.9, a task's plug caches one reading of the clock; see issue_time.c. */
#define IOLAT_PLUG_CACHES_CLOCK __is_defined(IOLAT_HAVE_PLUG_CLOCK)

/*
 * In 7.3, preemption empties that cache at any instruction, and blk_time_get_ns() reads it only
 * once. Older kernels could read it again and return 0. No header shows a backport of that fix.
 */
#define IOLAT_PLUG_CLOCK_IS_READ_ONCE (LINUX_VERSION_CODE >= KERNEL_VERSION(7, 3, 0))

#if IOLAT_PLUG_CACHES_CLOCK
/* The list was a plain pointer until 6.13, and in the first releases of 6.12. */
static inline struct request *iolat_plug_first_request(const struct blk_plug *plug)
{
#ifdef IOLAT_HAVE_STRUCT_RQ_LIST
	return plug->mq_list.head;
#else
	return plug->mq_list;
#endif
}
#endif

/*
 * The block layer stamps a bio when it is submitted, for io.latency. Before 6.18 the stamp has
 * 51 bits, beside other fields. A bio that was never submitted, such as a clone that dm-multipath
 * puts straight into a request, has 0.
 */
#if defined(IOLAT_HAVE_BIO_ISSUE_TIME)
#define IOLAT_STAMP_BITS 64
#define iolat_bio_stamp(bio) ((bio)->issue_time_ns)
#elif defined(IOLAT_HAVE_BIO_ISSUE)
#define IOLAT_STAMP_BITS 51
#define iolat_bio_stamp(bio) ((bio)->bi_issue.value)
#else
#define IOLAT_STAMP_BITS 64
#define iolat_bio_stamp(bio) ((void)(bio), 0ULL)
#endif
#define IOLAT_BIOS_ARE_STAMPED \
	(__is_defined(IOLAT_HAVE_BIO_ISSUE_TIME) || __is_defined(IOLAT_HAVE_BIO_ISSUE))

/*
 * From 6.10 until a fix of 2025, and in RHEL 9.6, a bio is stamped again when it leaves a zone's
 * write plug. bio_needs_zone_write_plugging() is the nearest later sign in a header. A kernel that
 * has only the fix pays for a probe that it does not need, and gets the same times.
 */
#define IOLAT_ZONE_PLUGS_STAMP_AGAIN                                                \
	(IS_ENABLED(CONFIG_BLK_DEV_ZONED) && __is_defined(IOLAT_HAVE_ZONE_PLUGS) && \
	 !__is_defined(IOLAT_HAVE_ZONE_PLUG_TEST))

/*
 * Since 6.18, bios are stamped only under a flag of their queue, whose users the kernel does not
 * count. The other user is io.latency, which clears the flag when its last target goes. So this is
 * called from time to time.
 *
 * Before io.latency sets the flag, it adds an rq_qos and a cgroup policy to the queue, under
 * rq_qos_mutex. Neither can be told from another's, so the flag stays on a queue that has both.
 * The holder of that mutex may be waiting for I/O.
 */
static inline void iolat_queue_stamp_bios(struct request_queue *q, bool on)
{
#if defined(IOLAT_HAVE_ISSUE_TIME_FLAG) && defined(CONFIG_BLK_CGROUP)
	if (on == test_bit(QUEUE_FLAG_BIO_ISSUE_TIME, &q->queue_flags))
		return;
	if (on) {
		blk_queue_flag_set(QUEUE_FLAG_BIO_ISSUE_TIME, q);
	} else if (mutex_trylock(&q->rq_qos_mutex)) {
		if (!q->rq_qos || bitmap_empty(q->blkcg_pols, BLKCG_MAX_POLS))
			blk_queue_flag_clear(QUEUE_FLAG_BIO_ISSUE_TIME, q);
		mutex_unlock(&q->rq_qos_mutex);
	}
#endif
}

#endif /* _IOLAT_COMPAT_STAMPS_H */
