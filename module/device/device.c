// SPDX-License-Identifier: GPL-2.0
/* The table of tracked devices. */
#include <linux/log2.h>
#include <linux/sizes.h>

#include "device/device.h"

#define MIN_TABLE_SIZE 64U

DEFINE_MUTEX(iolat_features_lock);
DEFINE_MUTEX(iolat_lock);
struct iolat_params iolat_params = {
	.default_enabled = true,
	.default_threshold_ns = 500 * NSEC_PER_MSEC,
	.max_memory_mb = 256,
	.max_bios = SZ_64K,
	.plain = IOLAT_PLAIN_BUILD,
};

bool iolat_times_fsync;

struct iolat_dev iolat_no_dev = { .flags = BIT(IOLAT_IS_OFF) };

struct iolat_dev __rcu *iolat_first_devs[IOLAT_FIRST_IDS] = {
	[0 ... IOLAT_FIRST_IDS - 1] = RCU_INITIALIZER(&iolat_no_dev),
};

static u32 last_serial;
static struct iolat_dev_table empty_table;
struct iolat_dev_table __rcu *iolat_devs = RCU_INITIALIZER(&empty_table);

/* Returns the first device whose id is at least *@id, and sets *@id to that id. */
struct iolat_dev *iolat_dev_next(unsigned int *id)
{
	struct iolat_dev *dev;

	for (; *id < iolat_dereference(iolat_devs)->size; (*id)++) {
		dev = iolat_dev_by_id(*id);
		if (dev)
			return dev;
	}
	return NULL;
}

struct iolat_dev *iolat_dev_get_next(unsigned int *id)
{
	struct iolat_dev *dev;

	rcu_read_lock_sched();
	while ((dev = iolat_dev_next(id)) && !refcount_inc_not_zero(&dev->refs))
		(*id)++;
	rcu_read_unlock_sched();
	return dev;
}

struct iolat_dev *iolat_dev_lock_next(struct iolat_dev *dev, unsigned int *id)
{
	do {
		if (dev) {
			mutex_unlock(&dev->mutex);
			iolat_dev_put(dev);
			cond_resched();
		}
		/* A device leaves the table before it loses its disk, so none is found twice. */
		dev = iolat_dev_get_next(id);
		if (dev)
			mutex_lock(&dev->mutex);
	} while (dev && !dev->disk);
	return dev;
}

struct iolat_dev *iolat_dev_get_by_name(const char *name)
{
	struct iolat_dev *dev;
	unsigned int id;

	for (id = 0; (dev = iolat_dev_get_next(&id)); id++) {
		if (!strcmp(dev->name, name))
			break;
		iolat_dev_put(dev);
	}
	return dev;
}

struct iolat_dev *iolat_dev_get_by_serial(u32 id, u32 serial)
{
	struct iolat_dev *dev;

	rcu_read_lock_sched();
	dev = iolat_dev_by_serial(id, serial);
	if (dev && !refcount_inc_not_zero(&dev->refs))
		dev = NULL;
	rcu_read_unlock_sched();
	return dev;
}

struct iolat_dev *iolat_dev_get_by_disk(struct gendisk *disk)
{
	struct iolat_dev *dev;

	rcu_read_lock_sched();
	dev = iolat_dev_by_id(disk->queue->id);
	if (dev && (READ_ONCE(dev->disk) != disk || !refcount_inc_not_zero(&dev->refs)))
		dev = NULL;
	rcu_read_unlock_sched();
	return dev;
}

struct iolat_counters *iolat_dev_get_counters(struct iolat_dev *dev)
{
	struct iolat_counters *counters;

	raw_spin_lock(&dev->lock);
	counters = dev->counters;
	refcount_inc(&counters->refs);
	raw_spin_unlock(&dev->lock);
	return counters;
}

/*
 * The fast path takes only I/O that is no outlier, no new maximum, and within the buckets. One
 * limit stands for all three. It may lag behind the maximum, as the slow path can count any I/O.
 */
void iolat_update_fast_path(struct iolat_dev *dev)
{
	struct iolat_op_counters *op = dev->counters->op;
	bool is_off = !iolat_dev_is_live(dev);
	struct iolat_block *block;
	unsigned int i;
	u64 most_ns;

	for (i = 0; i < IOLAT_NR_OPS; i++) {
		block = is_off ? NULL : rcu_dereference_sched(op[i].block);
		most_ns = min3(dev->threshold_ns[i], (u64)atomic64_read(&op[i].max_ns),
			       IOLAT_LAST_NS);
		/* Other CPUs keep their cache lines unless something changes. */
		if (block && block->fast_limit_ns != most_ns + 1)
			WRITE_ONCE(block->fast_limit_ns, most_ns + 1);
		block = block ?: &iolat_no_block;
		if (rcu_access_pointer(dev->fast[i]) != block)
			rcu_assign_pointer(dev->fast[i], block);
	}
	if (test_bit(IOLAT_IS_OFF, &dev->flags) != is_off)
		assign_bit(IOLAT_IS_OFF, &dev->flags, is_off);
}

/* The scan lists the oldest stuck I/Os, in falling order of age. */
void iolat_inflight_add(struct iolat_dev *dev, const struct iolat_io *io)
{
	struct iolat_inflight *scan = &dev->scan;
	unsigned int at = min(scan->stuck, IOLAT_STUCK_LISTED);

	scan->count++;
	scan->oldest_ns = max(scan->oldest_ns, io->total_ns);
	if (io->total_ns <= READ_ONCE(dev->threshold_ns[IOLAT_THRESHOLD_STUCK]))
		return;

	scan->stuck++;
	for (; at && scan->listed[at - 1].total_ns < io->total_ns; at--)
		if (at < IOLAT_STUCK_LISTED)
			scan->listed[at] = scan->listed[at - 1];
	if (at < IOLAT_STUCK_LISTED)
		scan->listed[at] = *io;
}

void iolat_dev_put(struct iolat_dev *dev)
{
	if (!refcount_dec_and_test(&dev->refs))
		return;
	iolat_counters_put(dev->counters);
	kfree_rcu(dev, rcu);
}

static void table_free(struct rcu_head *rcu)
{
	kvfree(container_of(rcu, struct iolat_dev_table, rcu));
}

static void table_replace(struct iolat_dev_table *table)
{
	struct iolat_dev_table *old = iolat_dereference(iolat_devs);

	rcu_assign_pointer(iolat_devs, table);
	if (old != &empty_table)
		call_rcu(&old->rcu, table_free);
}

static int table_reserve(unsigned int id)
{
	unsigned int i, size = roundup_pow_of_two(max(id + 1, MIN_TABLE_SIZE));
	struct iolat_dev_table *table;

	if (id < iolat_dereference(iolat_devs)->size)
		return iolat_dev_by_id(id) ? -EEXIST : 0;

	table = kvzalloc(struct_size(table, slot, size), GFP_KERNEL | __GFP_NOWARN);
	if (!table)
		return -ENOMEM;

	table->size = size;
	for (i = 0; i < size; i++)
		RCU_INIT_POINTER(table->slot[i], iolat_dev_or_no_dev(i));
	table_replace(table);
	return 0;
}

static void table_set(unsigned int id, struct iolat_dev *dev)
{
	rcu_assign_pointer(iolat_dereference(iolat_devs)->slot[id], dev);
	if (id < IOLAT_FIRST_IDS)
		rcu_assign_pointer(iolat_first_devs[id], dev);
}

struct iolat_counters *iolat_dev_alloc_counters(void)
{
	struct iolat_counters *counters = iolat_counters_alloc();

	if (counters && iolat_times_fsync && iolat_counters_add_fsync(counters)) {
		iolat_counters_put(counters);
		return NULL;
	}
	return counters;
}

/* Have @identify look at a disk, and enter it, switched off. Under iolat_lock, in a NOIO scope. */
struct iolat_dev *iolat_dev_create(struct gendisk *disk, void (*identify)(struct iolat_dev *dev))
{
	unsigned int id = disk->queue->id;
	struct iolat_dev *dev;
	int err;

	err = table_reserve(id);
	if (err)
		return ERR_PTR(err);

	dev = kzalloc(sizeof(*dev), GFP_KERNEL | __GFP_NOWARN);
	if (!dev)
		return ERR_PTR(-ENOMEM);

	dev->counters = iolat_dev_alloc_counters();
	if (!dev->counters) {
		kfree(dev);
		return ERR_PTR(-ENOMEM);
	}

	strscpy(dev->name, disk->disk_name, sizeof(dev->name));
	dev->devt = disk_to_dev(disk)->devt;
	dev->flags = IOLAT_RQ_NEEDED;
	dev->rq_mask = IOLAT_RQ_MASK;
	dev->id = id;
	dev->serial = ++last_serial;
	/* On 5.10, a dm device may become request-based later, and then has only a total time. */
	dev->kind = queue_is_mq(disk->queue) ? IOLAT_KIND_REQUEST : IOLAT_KIND_BIO;
	dev->disk = disk;
	identify(dev);
	INIT_LIST_HEAD(&dev->leases);
	mutex_init(&dev->mutex);
	raw_spin_lock_init(&dev->lock);
	refcount_set(&dev->refs, 1);
	iolat_update_fast_path(dev);

	table_set(id, dev);
	return dev;
}

/* Under iolat_lock, once the device has stopped counting. */
void iolat_dev_destroy(struct iolat_dev *dev)
{
	table_set(dev->id, &iolat_no_dev);
	mutex_lock(&dev->mutex);
	WRITE_ONCE(dev->disk, NULL);
	mutex_unlock(&dev->mutex);
	iolat_dev_put(dev);
}

void iolat_dev_table_free(void)
{
	mutex_lock(&iolat_lock);
	table_replace(&empty_table);
	mutex_unlock(&iolat_lock);
}
