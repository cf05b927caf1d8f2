// SPDX-License-Identifier: GPL-2.0
/*
 * A bio-based disk, rig0, whose driver iolat does not know. The parameter "mode" chooses what
 * the driver does with a bio. Those that pass it down send it to the disks in "lower".
 */
#include <linux/blkdev.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "rig.h"

#define SECTORS (24 << 11)

/* The flag was renamed in 5.17. */
#ifdef GENHD_FL_NO_PART_SCAN
#define GENHD_FL_NO_PART GENHD_FL_NO_PART_SCAN
#endif

static struct gendisk *disk;
static struct block_device *lower[2];
static struct bio_set pieces;
static struct bio_list held;
static DEFINE_SPINLOCK(held_lock);

static void end_unseen(struct bio *bio)
{
	bio_clear_flag(bio, BIO_TRACE_COMPLETION);
	bio_endio(bio);
}

/* The bio stays in flight, and the driver accounts it, until the mode changes. */
static void hold(struct bio *bio)
{
	bio_start_io_acct(bio);
	spin_lock(&held_lock);
	bio_list_add(&held, bio);
	spin_unlock(&held_lock);
}

static void release_held(void)
{
	struct bio_list list;
	struct bio *bio;

	spin_lock(&held_lock);
	list = held;
	bio_list_init(&held);
	spin_unlock(&held_lock);
	while ((bio = bio_list_pop(&list))) {
		bio_end_io_acct(bio, jiffies);
		bio_endio(bio);
	}
}

static void pass_to(struct bio *bio, struct block_device *bdev)
{
	bio_set_dev(bio, bdev);
	submit_bio_noacct(bio);
}

static void pass(struct bio *bio)
{
	pass_to(bio, lower[0]);
}

struct sender {
	bio_end_io_t *end_io;
	void *private;
};

static void give_back(struct bio *bio)
{
	struct sender *sender = bio->bi_private;

	bio->bi_end_io = sender->end_io;
	bio->bi_private = sender->private;
	kfree(sender);
	bio_endio(bio);
}

/* The bio goes down with this driver's own bi_end_io in it. */
static void borrow(struct bio *bio)
{
	struct sender *sender = kmalloc(sizeof(*sender), GFP_NOIO | __GFP_NOFAIL);

	*sender = (struct sender){ bio->bi_end_io, bio->bi_private };
	bio->bi_end_io = give_back;
	bio->bi_private = sender;
	pass(bio);
}

/* The first half goes to the second disk as a piece, and the bio itself to the first disk. */
static void split(struct bio *bio)
{
	struct bio *piece = bio_split(bio, bio_sectors(bio) / 2, GFP_NOIO, &pieces);

	bio_chain(piece, bio);
	pass_to(piece, lower[1]);
	pass(bio);
}

/* The driver serves the first half itself. */
static void pass_the_rest(struct bio *bio)
{
	bio_advance(bio, bio->bi_iter.bi_size / 2);
	pass(bio);
}

/* It reports a completion with no bio, as older NVMe drivers do for a flush. */
static void report_no_bio(struct bio *bio)
{
	struct tracepoint *event = rig_tracepoint("block_bio_complete");
	void (*probe)(void *data, struct request_queue *q, struct bio *bio);

	rcu_read_lock_sched();
	probe = rcu_dereference_sched(event->funcs)->func;
	probe(NULL, disk->queue, NULL);
	rcu_read_unlock_sched();
	bio_endio(bio);
}

static void swallow_end(struct bio *bio)
{
}

/* The block layer reports two completions, and the sender hears of the second. */
static void end_twice(struct bio *bio)
{
	bio_end_io_t *end_io = bio->bi_end_io;

	bio->bi_end_io = swallow_end;
	bio_endio(bio);
	bio->bi_end_io = end_io;
	bio_set_flag(bio, BIO_TRACE_COMPLETION);
	bio_endio(bio);
}

/* The driver sends a bio of its own to itself, and frees that bio while it is in flight. */
static void free_early(struct bio *bio)
{
	struct bio *own;

	if (bio->bi_end_io == swallow_end) {
		bio_put(bio);
		return;
	}
	own = bio_split(bio, bio_sectors(bio) / 2, GFP_NOIO, &pieces);
	own->bi_end_io = swallow_end;
	bio_clear_flag(own, BIO_TRACE_COMPLETION);
	submit_bio_noacct(own);
	bio_endio(bio);
}

static const struct mode {
	const char *name;
	void (*submit)(struct bio *bio);
} modes[] = {
	{ "end", bio_endio },
	{ "lose", end_unseen },
	{ "hold", hold },
	{ "pass", pass },
	{ "borrow", borrow },
	{ "split", split },
	{ "pass_the_rest", pass_the_rest },
	{ "report_no_bio", report_no_bio },
	{ "end_twice", end_twice },
	{ "free_early", free_early },
}, *mode = modes;

static int mode_set(const char *text, const struct kernel_param *param)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(modes); i++) {
		if (sysfs_streq(text, modes[i].name)) {
			WRITE_ONCE(mode, &modes[i]);
			release_held();
			return 0;
		}
	}
	return -EINVAL;
}
module_param_call(mode, mode_set, NULL, NULL, 0200);

/* The writer has the lower disks open as these descriptors, and keeps them open. */
static int lower_set(const char *text, const struct kernel_param *param)
{
	unsigned int fd[2], i;

	if (sscanf(text, "%u %u", &fd[0], &fd[1]) != 2)
		return -EINVAL;
	for (i = 0; i < 2; i++) {
		struct file *file = fget(fd[i]);

		lower[i] = I_BDEV(file->f_mapping->host);
		fput(file);
	}
	return 0;
}
module_param_call(lower, lower_set, NULL, NULL, 0200);

/* Before 5.16, when the tags became public, a driver returned a cookie for polling. */
#ifdef IOLAT_HAVE_PUBLIC_TAGS
static void rig_submit(struct bio *bio)
{
	READ_ONCE(mode)->submit(bio);
}
#else
static blk_qc_t rig_submit(struct bio *bio)
{
	READ_ONCE(mode)->submit(bio);
	return BLK_QC_T_NONE;
}
#endif

static const struct block_device_operations operations = {
	.owner = THIS_MODULE,
	.submit_bio = rig_submit,
};

static int __init rig_init(void)
{
	disk = iolat_alloc_disk();
	disk->fops = &operations;
	disk->flags = GENHD_FL_NO_PART;
	strscpy(disk->disk_name, "rig0", sizeof(disk->disk_name));
	set_capacity(disk, SECTORS);
	return bioset_init(&pieces, BIO_POOL_SIZE, 0, 0) ?: add_disk(disk);
}
module_init(rig_init);

static void __exit rig_exit(void)
{
	del_gendisk(disk);
	iolat_free_disk(disk);
	bioset_exit(&pieces);
}
module_exit(rig_exit);

MODULE_DESCRIPTION("iolat tests: a disk that passes its bios down, or mistreats them");
MODULE_LICENSE("GPL");
