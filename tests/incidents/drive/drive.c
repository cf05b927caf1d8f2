// SPDX-License-Identifier: GPL-2.0
/*
 * Disks in memory with the timing of a drive or a cloud volume, for Linux 6.12. Unlike null_blk and
 * scsi_debug, they can change their speed while I/O is in flight. The settings of each are in
 * /sys/kernel/debug/driveN/.
 *
 * Requests are served in order of arrival. A request passes a gate that admits iops of them in a
 * second, occupies one of the channels for about latency_ns, and then crosses a shared link.
 */
#include <linux/blk-mq.h>
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/vmalloc.h>

#define MAX_CHANNELS 8
#define BYTES (400 << 20)

static unsigned int count = 1, depth = 32, channels = 1;
module_param(count, uint, 0);
module_param(depth, uint, 0);
module_param(channels, uint, 0);

static struct drive {
	struct blk_mq_tag_set tags;
	struct gendisk *disk;
	struct dentry *settings;
	char *data;
	u64 latency_ns, flush_ns, tail_ns, tail_permille, discard_ns_per_mb, iops, bytes_per_s;
	/* When each is next free. The guest has one CPU, so they need no lock. */
	u64 gate, link, channel[MAX_CHANNELS];
} drives[2];

/* Returns when a resource that is asked for at start has done ns of work. */
static u64 occupy(u64 *free_at, u64 start, u64 ns)
{
	return *free_at = max(*free_at, start) + ns;
}

static u64 roughly(u64 ns)
{
	return ns * (60 + get_random_u32_below(41) + get_random_u32_below(41)) / 100;
}

static u64 completion_time(struct drive *drive, struct request *rq)
{
	u64 time = ktime_get_ns(), *first = drive->channel, ns = drive->latency_ns;

	/* A discard holds up the whole drive. */
	if (req_op(rq) == REQ_OP_DISCARD) {
		ns += drive->discard_ns_per_mb * blk_rq_bytes(rq) >> 20;
		for (int i = 0; i < channels; i++)
			time = occupy(&drive->channel[i], time, 0);
		for (int i = 0; i < channels; i++)
			drive->channel[i] = time + ns;
		return time + ns;
	}

	if (req_op(rq) == REQ_OP_FLUSH)
		return time + roughly(drive->flush_ns);
	if (get_random_u32_below(1000) < drive->tail_permille)
		ns = drive->tail_ns;
	if (drive->iops)
		time = occupy(&drive->gate, time, NSEC_PER_SEC / drive->iops);
	for (int i = 1; i < channels; i++)
		if (drive->channel[i] < *first)
			first = &drive->channel[i];
	time = occupy(first, time, roughly(ns));
	ns = drive->bytes_per_s ? blk_rq_bytes(rq) * NSEC_PER_SEC / drive->bytes_per_s : 0;
	/* The link is booked from now, so that one slow request does not delay those after it. */
	return max(time + ns, occupy(&drive->link, ktime_get_ns(), ns));
}

static enum hrtimer_restart complete_request(struct hrtimer *timer)
{
	blk_mq_end_request(blk_mq_rq_from_pdu(timer), BLK_STS_OK);
	return HRTIMER_NORESTART;
}

static blk_status_t queue_rq(struct blk_mq_hw_ctx *hctx, const struct blk_mq_queue_data *queued)
{
	struct drive *drive = hctx->queue->queuedata;
	struct request *rq = queued->rq;
	struct hrtimer *timer = blk_mq_rq_to_pdu(rq);
	struct req_iterator iter;
	struct bio_vec vec;

	blk_mq_start_request(rq);
	if (req_op(rq) == REQ_OP_READ || req_op(rq) == REQ_OP_WRITE) {
		rq_for_each_segment(vec, rq, iter) {
			char *data = drive->data + (iter.iter.bi_sector << SECTOR_SHIFT);

			if (req_op(rq) == REQ_OP_READ)
				memcpy_to_bvec(&vec, data);
			else
				memcpy_from_bvec(data, &vec);
		}
	}
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	timer->function = complete_request;
	hrtimer_start(timer, completion_time(drive, rq), HRTIMER_MODE_ABS);
	return BLK_STS_OK;
}

static enum blk_eh_timer_return keep_waiting(struct request *rq)
{
	return BLK_EH_RESET_TIMER;
}

static const struct blk_mq_ops queue_ops = { .queue_rq = queue_rq, .timeout = keep_waiting };
static const struct block_device_operations disk_ops = { .owner = THIS_MODULE };

#define SETTING(name) debugfs_create_u64(#name, 0600, drive->settings, &drive->name)

static int add_drive(struct drive *drive)
{
	struct queue_limits limits = {
		.features = BLK_FEAT_WRITE_CACHE,
		.max_hw_sectors = 512,
		.max_hw_discard_sectors = 16384,
		.discard_granularity = 4096,
	};

	drive->data = vmalloc(BYTES);
	drive->tags = (struct blk_mq_tag_set){
		.ops = &queue_ops,
		.nr_hw_queues = 1,
		.queue_depth = depth,
		.numa_node = NUMA_NO_NODE,
		.cmd_size = sizeof(struct hrtimer),
		.flags = BLK_MQ_F_SHOULD_MERGE,
	};
	if (!drive->data || blk_mq_alloc_tag_set(&drive->tags))
		return -ENOMEM;
	/* The pages may hold the labels of an earlier drive. */
	memset(drive->data, 0, SZ_1M);
	drive->disk = blk_mq_alloc_disk(&drive->tags, &limits, drive);
	if (IS_ERR(drive->disk))
		return PTR_ERR(drive->disk);
	drive->disk->fops = &disk_ops;
	snprintf(drive->disk->disk_name, DISK_NAME_LEN, "drive%td", drive - drives);
	set_capacity(drive->disk, BYTES >> SECTOR_SHIFT);

	drive->settings = debugfs_create_dir(drive->disk->disk_name, NULL);
	SETTING(latency_ns);
	SETTING(flush_ns);
	SETTING(tail_ns);
	SETTING(tail_permille);
	SETTING(discard_ns_per_mb);
	SETTING(iops);
	SETTING(bytes_per_s);
	return add_disk(drive->disk);
}

static int __init drive_init(void)
{
	if (count > ARRAY_SIZE(drives) || !channels || channels > MAX_CHANNELS)
		return -EINVAL;
	/* This runs only in a throwaway guest, whose end is simpler than undoing half a drive. */
	for (int i = 0; i < count; i++)
		if (add_drive(&drives[i]))
			panic("drive%d could not be added", i);
	return 0;
}

static void __exit drive_exit(void)
{
	for (struct drive *drive = drives; drive < drives + count; drive++) {
		debugfs_remove(drive->settings);
		del_gendisk(drive->disk);
		put_disk(drive->disk);
		blk_mq_free_tag_set(&drive->tags);
		vfree(drive->data);
	}
}

module_init(drive_init);
module_exit(drive_exit);
MODULE_DESCRIPTION("Disks whose speed can change under load");
MODULE_LICENSE("GPL");
