// SPDX-License-Identifier: GPL-2.0
/* The queue of the disk at "path" is frozen for as long as this module is loaded. */
#include <linux/blk-mq.h>
#include <linux/file.h>
#include <linux/module.h>

static char *path;
module_param(path, charp, 0);

#ifdef FREEZE_HAS_FLAGS
#define blk_mq_freeze_queue blk_mq_freeze_queue_nomemsave
#define blk_mq_unfreeze_queue blk_mq_unfreeze_queue_nomemrestore
#endif

static struct file *file;

static struct request_queue *queue(void)
{
	return bdev_get_queue(I_BDEV(file->f_mapping->host));
}

static int __init freeze_init(void)
{
	file = filp_open(path, O_RDONLY, 0);
	if (IS_ERR(file))
		return PTR_ERR(file);
	blk_mq_freeze_queue(queue());
	return 0;
}
module_init(freeze_init);

static void __exit freeze_exit(void)
{
	blk_mq_unfreeze_queue(queue());
	fput(file);
}
module_exit(freeze_exit);

MODULE_DESCRIPTION("iolat tests: freeze the queue of a disk");
MODULE_LICENSE("GPL");
