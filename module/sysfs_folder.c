// SPDX-License-Identifier: GPL-2.0
/*
 * The life of /sys/block/<disk>/iolat/.
 *
 * Removing a file waits for whoever is reading it, and a disk's removal is heard of
 * under a mutex that every other disk needs. So the folder is a kobject of its own,
 * which a work item removes, unless the disk's own folder has taken it along by then.
 */
#include <linux/llist.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "sysfs.h"

struct iolat_folder {
	struct kobject kobj;
	u32 dev_id;
	u32 dev_serial;
	struct llist_node node;
};

#define to_folder(k) container_of(k, struct iolat_folder, kobj)

static LLIST_HEAD(leaving);

static void folder_free(struct kobject *kobj)
{
	kfree(to_folder(kobj));
}

static const struct kobj_type folder_type = { .release = folder_free,
					      .sysfs_ops = &iolat_sysfs_ops };

static void remove_leaving(struct work_struct *work)
{
	struct iolat_folder *folder, *next;

	llist_for_each_entry_safe(folder, next, llist_del_all(&leaving), node) {
		kobject_del(&folder->kobj);
		kobject_put(&folder->kobj);
		cond_resched();
	}
}

static DECLARE_WORK(remove_work, remove_leaving);

struct iolat_dev *iolat_folder_get_dev(struct kobject *kobj)
{
	return iolat_dev_get_by_serial(to_folder(kobj)->dev_id, to_folder(kobj)->dev_serial);
}

int iolat_folder_add(struct iolat_dev *dev, struct gendisk *disk)
{
	struct iolat_folder *folder = kzalloc(sizeof(*folder), GFP_KERNEL | __GFP_NOWARN);
	int err;

	if (!folder)
		return -ENOMEM;

	folder->dev_id = dev->id;
	folder->dev_serial = dev->serial;
	iolat_kobject_init(&folder->kobj, &folder_type);
	err = kobject_add(&folder->kobj, &disk_to_dev(disk)->kobj, "iolat");
	if (!err)
		err = sysfs_create_group(&folder->kobj, iolat_sysfs_files(dev));
	if (err) {
		kobject_put(&folder->kobj);
		return err;
	}
	dev->sysfs = folder;
	return 0;
}

void iolat_folder_remove(struct iolat_dev *dev)
{
	struct iolat_folder *folder = dev->sysfs;

	/* A disk must not outlive its driver, which its release calls. So let go of it now. */
	kobject_put(folder->kobj.parent);
	folder->kobj.parent = NULL;

	llist_add(&folder->node, &leaving);
	queue_work(system_long_wq, &remove_work);
}

void iolat_folder_flush(void)
{
	flush_work(&remove_work);
}
