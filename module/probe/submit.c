// SPDX-License-Identifier: GPL-2.0
/*
 * The probe that notes which process submits each bio. It takes the bios of all devices, as one
 * for any layer of a stack can reach a disk that has the breakdown. A bio that io.max parks comes
 * here only when a kernel thread releases it, so waits.c notes such a bio beforehand.
 *
 * A second probe comes and goes with it, and tells the file of a direct I/O; see device/account.h.
 */
#include <linux/iomap.h>
#include <trace/events/block.h>

#include "compat/files.h"
#include "probe/probe.h"

static void bio_submitted(IOLAT_BIO_PROBE_ARGS(data, bio))
{
	rcu_read_lock_sched();
	iolat_submitter_note(bio, false);
	rcu_read_unlock_sched();
}

IOLAT_DEFINE_HOOK(iolat_submit_hook, block_bio_queue, bio_submitted);

/*
 * No installed header declares this tracepoint, so its arguments are read without faulting. Buffered
 * I/O comes here too. So does btrfs, whose extents are not sectors of a disk; it has no s_bdev.
 */
static void extent_mapped(void *data, struct inode *inode, struct iomap *iomap)
{
	struct block_device *bdev, *own_bdev;
	struct super_block *sb;
	u64 address, length;
	int direct_ios;

	if (get_kernel_nofault(direct_ios, &inode->i_dio_count.counter) || direct_ios <= 0 ||
	    get_kernel_nofault(sb, &inode->i_sb) || get_kernel_nofault(own_bdev, &sb->s_bdev) ||
	    get_kernel_nofault(bdev, &iomap->bdev) || !bdev || bdev != own_bdev)
		return;
	/* The two agree, so they are what they should be. */
	address = iomap->addr;
	length = iomap->length;
	if (address == IOMAP_NULL_ADDR)
		return;

	*get_cpu_ptr(&iolat_last_extent) = (struct iolat_extent){
		.task = current,
		.queue = bdev_get_queue(bdev),
		/* A bio has been remapped to the whole disk by the time that it is reported. */
		.start = get_start_sect(bdev) + (address >> SECTOR_SHIFT),
		.sectors = length >> SECTOR_SHIFT,
		.file = { inode, inode->i_ino },
	};
	put_cpu_ptr(&iolat_last_extent);
}

static struct iolat_hook extent_hook = { .name = IOLAT_EXTENT_EVENT, .probe = extent_mapped };

static int start(void)
{
	struct iolat_submitters *table = iolat_submitters_alloc();
	/* The hook comes first. A bio that it missed could be matched with an earlier entry. */
	int err = table ? iolat_hook_get(&iolat_submit_hook) : -ENOMEM;

	if (!err && IOLAT_CAN_HOOK_UNDECLARED) {
		err = iolat_hook_get(&extent_hook);
		/* On a kernel that lacks the tracepoint, direct I/O has no file. */
		if (err == -EOPNOTSUPP)
			err = 0;
		else if (err)
			iolat_hook_put(&iolat_submit_hook);
	}
	if (err)
		vfree(table);
	else
		iolat_submitters_replace(table);
	return err;
}

static void stop(void)
{
	iolat_submitters_replace(NULL);
	if (extent_hook.users)
		iolat_hook_put(&extent_hook);
	iolat_hook_put(&iolat_submit_hook);
}

int iolat_submitters_update(struct iolat_dev *dev)
{
	bool needed = iolat_dev_is_live(dev) && dev->tables & IOLAT_BY_SUBMITTER;
	static unsigned int users;
	int err;

	if (needed == dev->uses_submitters)
		return 0;
	if (needed) {
		err = users ? 0 : start();
		if (err)
			return err;
		users++;
	} else if (!--users) {
		stop();
	}
	dev->uses_submitters = needed;
	return 0;
}
