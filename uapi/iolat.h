/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink family "iolat". iolat.yaml is the contract, and gives
 * each attribute's type and meaning. This header has the same numbers for C,
 * and a test keeps the two equal.
 *
 * Reading needs no privilege and works from any network namespace. Commands
 * that change something, or that show single I/Os, cgroups, processes or users,
 * need CAP_SYS_ADMIN in the initial user namespace.
 *
 * DEV_GET answers with this tree, for one NAME or as a dump of all devices:
 *
 *	NAME, MAJOR, MINOR, GENERATION, ...	the device
 *	STATS					once for each op
 *		OP, COUNT, BYTES, ...
 *		TOTAL, DISK, QUEUE		histograms of time
 *			SUM_NS
 *			BUCKET			once for each bucket that is not empty
 *		SIZE				the same for request sizes, without SUM_NS
 *	TIMES					once for each op and each later phase
 *		OP, PHASE
 *		HIST				a histogram of time, like TOTAL
 *	FSYNC					like STATS, if fsync has been timed
 *
 * Read dumps with a buffer of 32 KiB. A device whose STATS and TIMES do not fit
 * in one is spread over consecutive messages. They repeat the device's
 * attributes, come from one snapshot, and all but the last carry MORE.
 *
 * Counters only grow while GENERATION stays the same. Never subtract across a
 * change of it. Nor subtract waits or fsync across a change of their BLIND_UNTIL_NS.
 *
 * To follow outliers, join the multicast group, which is in the initial network
 * namespace and carries only an empty wake-up. Then dump OUTLIER_GET to learn
 * each device's GENERATION and last SEQ, and where those have changed, call it
 * with the NAME and the pair that you had. The reply has an IO for each later
 * outlier that is still in the ring. Any number up to the reply's SEQ that has no
 * IO belongs to an outlier that was dropped. A device has a ring for each kind of
 * outlier, with numbers of its own; RING chooses one in either request.
 *
 * A refusal comes with an extended-ack message and changes nothing:
 *
 *	EPERM	the caller lacks CAP_SYS_ADMIN
 *	ENODEV	no tracked device has that name, or what was being dumped has gone
 *	EINVAL	an attribute is missing, unknown or of the wrong length
 *	ERANGE	an attribute is out of range
 *	EOPNOTSUPP	this kernel cannot give that breakdown or a stack, or cannot time fsync
 *	ENOMEM	no memory for the reply, or for new counters
 *	EUSERS	too many sockets hold leases
 *	EAGAIN	a thread exited at the place where BLOCKED_GET had paused; ask again
 *
 * Older kernels, such as 6.1, drop the message of a dump that is refused at its start.
 * While the module is being unloaded, netlink itself fails a dump with EPROTONOSUPPORT.
 *
 * Attributes are only ever added, so ignore those you do not know.
 */
#ifndef _UAPI_IOLAT_H
#define _UAPI_IOLAT_H

#include <linux/types.h>

#define IOLAT_FAMILY_NAME "iolat"
#define IOLAT_FAMILY_VERSION 1
#define IOLAT_MCGRP_OUTLIERS "outliers"

/* The value of a BLIND_UNTIL_NS while its figures are absent. */
#define IOLAT_STILL_BLIND (~0ULL)

enum iolat_op {
	IOLAT_OP_READ,
	IOLAT_OP_WRITE,
	IOLAT_OP_FLUSH,
	IOLAT_OP_DISCARD,

	/* The ops above are block I/O, and only they come in IOLAT_A_DEV_STATS. */
	IOLAT_NR_OPS,

	IOLAT_OP_FSYNC = IOLAT_NR_OPS,

	IOLAT_NR_ALL_OPS
};

enum iolat_phase {
	IOLAT_PHASE_TOTAL,
	IOLAT_PHASE_DISK,
	IOLAT_PHASE_QUEUE,

	/* The phases above have IOLAT_A_STATS_* attributes, in the same order. */
	IOLAT_NR_PHASES,

	IOLAT_PHASE_ADMIT = IOLAT_NR_PHASES,
	IOLAT_PHASE_FULL,

	IOLAT_NR_ALL_PHASES
};

enum iolat_state {
	IOLAT_STATE_RUNNING,
	IOLAT_STATE_FROZEN,
	IOLAT_STATE_QUIESCED,
	IOLAT_STATE_SUSPENDED,
	IOLAT_STATE_BLOCKED,
	IOLAT_STATE_OFFLINE,
	IOLAT_STATE_NO_PATH,

	IOLAT_NR_STATES
};

enum iolat_ring {
	IOLAT_RING_TOTAL,
	IOLAT_RING_FULL,
	IOLAT_RING_FSYNC,

	IOLAT_NR_RINGS
};

enum iolat_io_flags {
	IOLAT_IO_SYNC = 1,
	IOLAT_IO_META = 2,
	IOLAT_IO_FUA = 4,
	IOLAT_IO_READAHEAD = 8,
	IOLAT_IO_LIMITED = 16,
};

/* The breakdowns. BREAKDOWNS has bit 1 << by for each. */
enum iolat_by {
	IOLAT_BY_CGROUP,
	IOLAT_BY_PARTITION,
	IOLAT_BY_CLASS,
	IOLAT_BY_OFFSET,
	IOLAT_BY_PROCESS,
	IOLAT_BY_USER,
	IOLAT_BY_WAITER,

	IOLAT_NR_BY
};

/* The keys of the breakdown by class. */
enum iolat_class {
	IOLAT_CLASS_SYNC,
	IOLAT_CLASS_BACKGROUND,
	IOLAT_CLASS_READAHEAD,

	IOLAT_NR_CLASSES
};

/* iolat_buckets.h turns an index into a range. */
struct iolat_bucket {
	__u32 index;
	__u64 count;
} __attribute__((packed));

enum {
	IOLAT_CMD_MODULE_GET = 1,
	IOLAT_CMD_MODULE_SET,
	IOLAT_CMD_DEV_GET,
	IOLAT_CMD_DEV_SET,
	IOLAT_CMD_DEV_RESET,
	IOLAT_CMD_OUTLIER_GET,
	IOLAT_CMD_OUTLIER_NTF,
	IOLAT_CMD_STUCK_GET,
	IOLAT_CMD_BREAKDOWN_HOLD,
	IOLAT_CMD_BREAKDOWN_GET,
	IOLAT_CMD_FSYNC_HOLD,
	IOLAT_CMD_BLOCKED_GET,
	IOLAT_CMD_STACK_GET,
};

enum {
	IOLAT_A_MODULE_PAD = 1,
	IOLAT_A_MODULE_VERSION,
	IOLAT_A_MODULE_ENABLED,
	IOLAT_A_MODULE_UNTRACKED,
	IOLAT_A_MODULE_PERCPU_BYTES,

	__IOLAT_A_MODULE_MAX,
	IOLAT_A_MODULE_MAX = __IOLAT_A_MODULE_MAX - 1
};

enum {
	IOLAT_A_DEV_PAD = 1,
	IOLAT_A_DEV_NAME,
	IOLAT_A_DEV_MAJOR,
	IOLAT_A_DEV_MINOR,
	IOLAT_A_DEV_ENABLED,
	IOLAT_A_DEV_TRACKING,
	IOLAT_A_DEV_GENERATION,
	IOLAT_A_DEV_TIMESTAMP_NS,
	IOLAT_A_DEV_SPAN_NS,
	IOLAT_A_DEV_STEP_BITS,
	IOLAT_A_DEV_TIME_BUCKETS,
	IOLAT_A_DEV_STATS,
	IOLAT_A_DEV_MORE,
	IOLAT_A_DEV_OP,
	IOLAT_A_DEV_THRESHOLD_NS,
	IOLAT_A_DEV_HEAD,
	IOLAT_A_DEV_INFLIGHT,
	IOLAT_A_DEV_STUCK,
	IOLAT_A_DEV_OLDEST_NS,
	IOLAT_A_DEV_STALE,
	IOLAT_A_DEV_STUCK_THRESHOLD_NS,
	IOLAT_A_DEV_SEQ,
	IOLAT_A_DEV_IO,
	IOLAT_A_DEV_BREAKDOWNS,
	IOLAT_A_DEV_BY,
	IOLAT_A_DEV_ROW,
	IOLAT_A_DEV_TIMES,
	IOLAT_A_DEV_STATE,
	IOLAT_A_DEV_STATE_NS,
	IOLAT_A_DEV_RING,
	IOLAT_A_DEV_FSYNC,
	IOLAT_A_DEV_FSYNC_THRESHOLD_NS,
	IOLAT_A_DEV_DETAILED,
	IOLAT_A_DEV_RETIRED,
	IOLAT_A_DEV_SHARED_OPS,
	IOLAT_A_DEV_WAITS_BLIND_UNTIL_NS,
	IOLAT_A_DEV_FSYNC_BLIND_UNTIL_NS,

	__IOLAT_A_DEV_MAX,
	IOLAT_A_DEV_MAX = __IOLAT_A_DEV_MAX - 1
};

enum {
	IOLAT_A_STATS_PAD = 1,
	IOLAT_A_STATS_OP,
	IOLAT_A_STATS_COUNT,
	IOLAT_A_STATS_BYTES,
	IOLAT_A_STATS_ERRORS,
	IOLAT_A_STATS_UNTIMED,
	IOLAT_A_STATS_OUTLIERS,
	IOLAT_A_STATS_THRESHOLD_NS,
	IOLAT_A_STATS_MAX_NS,
	IOLAT_A_STATS_TOTAL,
	IOLAT_A_STATS_DISK,
	IOLAT_A_STATS_QUEUE,
	IOLAT_A_STATS_SIZE,
	IOLAT_A_STATS_FULL_OUTLIERS,
	IOLAT_A_STATS_FULL_MAX_NS,
	IOLAT_A_STATS_ADMIT_UNTIMED,
	IOLAT_A_STATS_LIMITED_COUNT,
	IOLAT_A_STATS_LIMITED_SUM_NS,
	IOLAT_A_STATS_SPAN_NS,

	__IOLAT_A_STATS_MAX,
	IOLAT_A_STATS_MAX = __IOLAT_A_STATS_MAX - 1
};

enum {
	IOLAT_A_TIMES_OP = 1,
	IOLAT_A_TIMES_PHASE,
	IOLAT_A_TIMES_HIST,

	__IOLAT_A_TIMES_MAX,
	IOLAT_A_TIMES_MAX = __IOLAT_A_TIMES_MAX - 1
};

enum {
	IOLAT_A_HIST_PAD = 1,
	IOLAT_A_HIST_SUM_NS,
	IOLAT_A_HIST_BUCKET,

	__IOLAT_A_HIST_MAX,
	IOLAT_A_HIST_MAX = __IOLAT_A_HIST_MAX - 1
};

enum {
	IOLAT_A_IO_PAD = 1,
	IOLAT_A_IO_SEQ,
	IOLAT_A_IO_TIME_NS,
	IOLAT_A_IO_OP,
	IOLAT_A_IO_FLAGS,
	IOLAT_A_IO_SECTOR,
	IOLAT_A_IO_BYTES,
	IOLAT_A_IO_TOTAL_NS,
	IOLAT_A_IO_DISK_NS,
	IOLAT_A_IO_ERROR,
	IOLAT_A_IO_CPU,
	IOLAT_A_IO_CGROUP,
	IOLAT_A_IO_ADMIT_NS,
	IOLAT_A_IO_PID,
	IOLAT_A_IO_UID,
	IOLAT_A_IO_COMM,
	IOLAT_A_IO_FILE,
	IOLAT_A_IO_INODE,

	__IOLAT_A_IO_MAX,
	IOLAT_A_IO_MAX = __IOLAT_A_IO_MAX - 1
};

enum {
	IOLAT_A_ROW_PAD = 1,
	IOLAT_A_ROW_KEY,
	IOLAT_A_ROW_OTHER,
	IOLAT_A_ROW_SECTORS,
	IOLAT_A_ROW_BYTES,
	IOLAT_A_ROW_UNTIMED,
	IOLAT_A_ROW_OUTLIERS,
	IOLAT_A_ROW_TOTAL,
	IOLAT_A_ROW_TIMES,
	IOLAT_A_ROW_FULL_OUTLIERS,
	IOLAT_A_ROW_LIMITED_COUNT,
	IOLAT_A_ROW_LIMITED_SUM_NS,
	IOLAT_A_ROW_OP,
	IOLAT_A_ROW_SERIAL,
	IOLAT_A_ROW_GONE,
	IOLAT_A_ROW_PID,
	IOLAT_A_ROW_UID,
	IOLAT_A_ROW_COMM,

	__IOLAT_A_ROW_MAX,
	IOLAT_A_ROW_MAX = __IOLAT_A_ROW_MAX - 1
};

enum {
	IOLAT_A_BLOCKED_THREADS = 1,
	IOLAT_A_BLOCKED_COUNT,
	IOLAT_A_BLOCKED_TASK,

	__IOLAT_A_BLOCKED_MAX,
	IOLAT_A_BLOCKED_MAX = __IOLAT_A_BLOCKED_MAX - 1
};

enum {
	IOLAT_A_TASK_PAD = 1,
	IOLAT_A_TASK_TID,
	IOLAT_A_TASK_PID,
	IOLAT_A_TASK_COMM,
	IOLAT_A_TASK_CGROUP,
	IOLAT_A_TASK_AGE_NS,
	IOLAT_A_TASK_SWITCHES,
	IOLAT_A_TASK_IN_EXEC,
	IOLAT_A_TASK_UNSAFE_STACK,
	IOLAT_A_TASK_FRAME,

	__IOLAT_A_TASK_MAX,
	IOLAT_A_TASK_MAX = __IOLAT_A_TASK_MAX - 1
};

#endif /* _UAPI_IOLAT_H */
