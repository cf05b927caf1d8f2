// SPDX-License-Identifier: GPL-2.0
/*
 * Timing fsync. Compilers inline vfs_fsync_range() into the system calls, so the probes are on
 * the ->fsync of each filesystem, which the system calls, io_uring and AIO all reach.
 *
 * An ->fsync can lack a probe: its filesystem is not listed here, the function has been renamed,
 * or its module has only just been loaded. But it has to report errors of writeback, through one
 * of two helpers. Probes on those notice such a call, and make fsync unknown on its disk.
 */
#include <linux/ctype.h>
#include <linux/fs.h>
#include <linux/hash.h>

#include "probe/kprobe.h"

#define HINT_BITS 6

/* Tells whether @name is that of the disk, or of one of its partitions. */
static bool is_named(const struct iolat_dev *dev, const char *name)
{
	size_t length = strlen(dev->name);

	if (strncmp(name, dev->name, length))
		return false;
	name += length;
	if (*name && isdigit(dev->name[length - 1]) && *name++ != 'p')
		return false;
	return !name[strspn(name, "0123456789")];
}

/*
 * btrfs has no s_bdev. It is named after the member that had the latest superblock when it was
 * mounted, whichever member was given to mount. Its messages in the kernel's log have that name.
 */
static struct iolat_dev *dev_of_name(const struct super_block *sb)
{
	/* Each filesystem remembers where it last found its device. */
	static unsigned int hints[BIT(HINT_BITS)];
	unsigned int id, *hint = &hints[hash_ptr(sb, HINT_BITS)];
	struct iolat_dev *dev = iolat_dev_by_id(READ_ONCE(*hint));

	if (dev && is_named(dev, sb->s_id))
		return dev;
	iolat_for_each_dev(dev, id) {
		if (is_named(dev, sb->s_id)) {
			WRITE_ONCE(*hint, id);
			break;
		}
	}
	return dev;
}

static struct iolat_dev *dev_of_file(const struct file *file)
{
	struct inode *inode = file->f_mapping->host;
	struct block_device *bdev = S_ISBLK(inode->i_mode) ? I_BDEV(inode) : inode->i_sb->s_bdev;
	struct iolat_dev *dev;

	if (!bdev)
		return inode->i_sb->s_type->fs_flags & FS_REQUIRES_DEV ? dev_of_name(inode->i_sb) :
									 NULL;
	dev = iolat_dev_by_id(bdev->bd_disk->queue->id);
	return dev && READ_ONCE(dev->disk) == bdev->bd_disk ? dev : NULL;
}

/* Returns NULL if there is no device, or if fsync is not counted on it. */
static struct iolat_fsync_counters *counters_of(struct iolat_dev *dev)
{
	struct iolat_counters *counters = dev ? rcu_dereference_sched(dev->live) : NULL;

	return counters ? READ_ONCE(counters->fsync) : NULL;
}

static noinline void record_outlier(struct iolat_outlier_ring *ring, const struct file *file,
				    u64 ns, int error)
{
	struct iolat_io io = {
		.time_ns = ktime_get_real_ns(),
		.total_ns = ns,
		.disk_ns = IOLAT_NONE,
		.admit_ns = IOLAT_NONE,
		.error = error,
		.op = IOLAT_OP_FSYNC,
	};
	struct iolat_caller caller = { .inode = file_inode(file)->i_ino };

	/* AIO and loop devices hand the call to a worker, which does not know whom it serves. */
	if (!(current->flags & PF_WQ_WORKER) && !iolat_is_io_uring_kthread()) {
		io.cgroup = iolat_task_cgroup_id(current);
		iolat_current_process(&caller.process);
	}
	iolat_name_file(file->f_path.dentry, &caller);
	iolat_outliers_add(ring, &io, &caller);
}

/* @start_ns is 0 for a call that could not be timed. */
static void account(struct iolat_dev *dev, const struct file *file, u64 start_ns, int error)
{
	struct iolat_sample io = { .start_ns = start_ns,
				   .end_ns = iolat_kprobe_now_ns(),
				   .failed = error };
	struct iolat_fsync_counters *fsync = counters_of(dev);
	u64 threshold_ns, ns = iolat_elapsed(start_ns, io.end_ns);

	if (!fsync)
		return;
	iolat_note_sight(&fsync->blind_until_ns, true);
	threshold_ns = READ_ONCE(dev->threshold_ns[IOLAT_OP_FSYNC]);
	iolat_tally_io(&fsync->op, &io, threshold_ns);
	if (start_ns && ns > threshold_ns)
		record_outlier(&fsync->ring, file, ns, error);
}

static bool fsync_entered(void *file, void *unused, struct iolat_call *call)
{
	struct iolat_dev *dev = dev_of_file(file);

	if (!dev)
		return false;
	if (!iolat_call_take_slot(call, dev)) {
		account(dev, file, 0, 0);
		return false;
	}
	call->dev_id = dev->id;
	call->dev_serial = dev->serial;
	call->object = file;
	call->start_ns = iolat_kprobe_now_ns();
	return true;
}

/* The caller still holds the file. */
static void fsync_returned(struct iolat_call *call, unsigned long result)
{
	account(iolat_dev_by_serial(call->dev_id, call->dev_serial), call->object, call->start_ns,
		max(-(int)result, 0));
}

static bool helper_entered(void *file, void *unused, struct iolat_call *call)
{
	const void *function = ((struct file *)file)->f_op->fsync;
	struct iolat_fsync_counters *fsync;

	if (!function || !iolat_kprobes_lack(&iolat_fsync_kprobes, function))
		return false;
	fsync = counters_of(dev_of_file(file));
	if (fsync)
		iolat_note_sight(&fsync->blind_until_ns, false);
	return false;
}

#define FSYNC_PROBE(function, ...)                                                                \
	{                                                                                         \
		.symbol = #function, .enter = fsync_entered, .leave = fsync_returned, __VA_ARGS__ \
	}

static struct iolat_kprobe fsync_kprobes[] = {
	FSYNC_PROBE(blkdev_fsync, .required = true),
	FSYNC_PROBE(ext4_sync_file, .module = "ext4"),
	FSYNC_PROBE(xfs_file_fsync, .module = "xfs"),
	FSYNC_PROBE(xfs_dir_fsync, .module = "xfs"),
	FSYNC_PROBE(btrfs_sync_file, .module = "btrfs"),
	{ .symbol = "file_write_and_wait_range", .enter = helper_entered, .required = true },
	{ .symbol = "file_check_and_advance_wb_err", .enter = helper_entered, .required = true },
};

IOLAT_DEFINE_KPROBE_SET(iolat_fsync_kprobes, fsync_kprobes);
