// SPDX-License-Identifier: GPL-2.0
/*
 * Never linked. detect.sh compiles each TRY_ part alone to learn what the
 * target kernel has, since vendor backports make version numbers useless.
 */
#include <linux/blk-cgroup.h>
#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/device.h>
#include <linux/iomap.h>
#include <linux/kprobes.h>
#include <linux/pagemap.h>
#include <linux/workqueue.h>
#include <trace/events/block.h>

static void __maybe_unused try_feature(struct request *rq, struct bio *bio,
				       struct class_interface *interface)
{
#ifdef TRY_REQUEST_TIMES
	rq->start_time_ns = rq->io_start_time_ns + blk_rq_stats_sectors(rq);
#endif
#ifdef TRY_PASSTHROUGH_STATS
	rq->tag = blk_queue_passthrough_stat(rq->q);
#endif
#ifdef TRY_RQ_COMPLETE_STATUS
	void (*probe)(void *data, struct request *rq, blk_status_t status, unsigned int n) = NULL;

	check_trace_callback_type_block_rq_complete(probe);
#endif
#ifdef TRY_PLAIN_BIO_PROBES
	void (*probe)(void *data, struct bio *bio) = NULL;

	check_trace_callback_type_block_bio_queue(probe);
#endif
#ifdef TRY_BIO_BDEV
	rq->q = bdev_get_queue(bio->bi_bdev);
#endif
#ifdef TRY_BDEV_PARTNO
	rq->tag = bdev_partno(bio->bi_bdev);
#endif
#ifdef TRY_BIO_BLKCG_CSS
	bio->bi_private = bio_blkcg_css(bio);
#endif
#ifdef TRY_PUBLIC_TAGS
	rq->tag = rq->mq_hctx->tags->static_rqs[0]->tag + rq->mq_hctx->tags->bitmap_tags.sb.depth;
#endif
#ifdef TRY_ATOMIC_REQUEST_REF
	rq->tag = atomic_read(&rq->ref);
#endif
#ifdef TRY_BIO_ISSUE
	rq->start_time_ns = bio->bi_issue.value;
#endif
#ifdef TRY_BIO_ISSUE_TIME
	rq->start_time_ns = bio->issue_time_ns;
#endif
#ifdef TRY_ISSUE_TIME_FLAG
	blk_queue_flag_set(QUEUE_FLAG_BIO_ISSUE_TIME, rq->q);
#endif
#ifdef TRY_BPS_THROTTLED
	bio_set_flag(bio, BIO_BPS_THROTTLED);
#endif
#ifdef TRY_HYBRID_POLL
	rq->tag = rq->q->poll_nsec;
#endif
#ifdef TRY_GET_KRETPROBE
	bio->bi_private = get_kretprobe(NULL);
#endif
#ifdef TRY_PLUG_CLOCK
	rq->start_time_ns = current->plug->cur_ktime;
#endif
#ifdef TRY_ZONE_PLUGS
	rq->tag = blk_zone_plug_bio(bio, 0);
#endif
#ifdef TRY_ZONE_PLUG_TEST
	rq->tag = bio_needs_zone_write_plugging(bio);
#endif
#ifdef TRY_STRUCT_RQ_LIST
	rq->rq_next = current->plug->mq_list.head;
#endif
#ifdef TRY_PART0_BDEV
	rq->tag = ((struct gendisk *)bio->bi_private)->part0->bd_dev;
#endif
#ifdef TRY_FOLIOS
	bio->bi_private = folio_mapping(page_folio(bio->bi_io_vec->bv_page));
#endif
#ifdef TRY_PLAIN_D_ALIAS
	rq->tag = offsetof(struct dentry, d_alias);
#endif
#ifdef TRY_IOMAP_ITER
	rq->tag = sizeof(struct iomap_iter);
#endif
#ifdef TRY_DFL_WQ
	bio->bi_private = system_dfl_wq;
#endif
#ifdef TRY_BLK_CLEANUP_DISK
	blk_cleanup_disk(NULL);
#endif
#ifdef TRY_PLAIN_CLASS_INTERFACE
	interface->add_dev(NULL);
#endif
#ifdef TRY_BLK_ALLOC_DISK
	put_disk(blk_alloc_disk(NUMA_NO_NODE));
#endif
#ifdef TRY_BLK_ALLOC_DISK_LIMITS
	put_disk(blk_alloc_disk(NULL, NUMA_NO_NODE));
#endif
}
