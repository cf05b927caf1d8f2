// SPDX-License-Identifier: GPL-2.0
/* A bio-based disk, lossy0, that hides its completions while "lose" is set. */
#include <linux/blkdev.h>
#include <linux/module.h>

static bool lose;
module_param(lose, bool, 0644);

static struct gendisk *disk;

static void lossy_submit(struct bio *bio)
{
	if (lose)
		bio_clear_flag(bio, BIO_TRACE_COMPLETION);
	bio_endio(bio);
}

static const struct block_device_operations operations = {
	.owner = THIS_MODULE,
	.submit_bio = lossy_submit,
};

static int __init lossy_init(void)
{
	disk = blk_alloc_disk(NULL, NUMA_NO_NODE);
	disk->fops = &operations;
	disk->flags = GENHD_FL_NO_PART;
	strscpy(disk->disk_name, "lossy0");
	set_capacity(disk, 1 << 20);
	return add_disk(disk);
}
module_init(lossy_init);

static void __exit lossy_exit(void)
{
	del_gendisk(disk);
	put_disk(disk);
}
module_exit(lossy_exit);

MODULE_DESCRIPTION("iolat tests: a disk that reports no completions");
MODULE_LICENSE("GPL");
