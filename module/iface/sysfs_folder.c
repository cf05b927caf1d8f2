// SPDX-License-Identifier: GPL-2.0
/*
 * The life of /sys/block/<disk>/iolat/.
 *
 * Removing a sysfs file waits for its readers, and iolat hears of a disk's removal under a
 * mutex that every other disk needs. So the folder is a kobject of its own. When its disk
 * goes, the folder is moved under /sys/module/iolat/, and a work item removes it from there.
 * The move waits for no reader. It also drops the folder's reference on the disk. A disk's
 * release calls its driver, so a late reference could outlive that driver.
 */
#include <linux/llist.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include "iface/iface.h"

struct iolat_folder {
	struct kobject kobj;
	u32 dev_id;
	u32 dev_serial;
	struct llist_node node;
};

#define to_folder(k) container_of(k, struct iolat_folder, kobj)

static LLIST_HEAD(leaving);

void iolat_folder_free(struct kobject *kobj)
{
	kfree(to_folder(kobj));
}

static void destroy(struct iolat_folder *folder)
{
	kobject_del(&folder->kobj);
	kobject_put(&folder->kobj);
}

static void remove_leaving(struct work_struct *work)
{
	struct iolat_folder *folder, *next;

	llist_for_each_entry_safe(folder, next, llist_del_all(&leaving), node) {
		destroy(folder);
		cond_resched();
	}
}

static DECLARE_WORK(remove_work, remove_leaving);

struct iolat_dev *iolat_folder_get_dev(struct kobject *kobj)
{
	return iolat_dev_get_by_serial(to_folder(kobj)->dev_id, to_folder(kobj)->dev_serial);
}

int iolat_folder_add(struct iolat_dev *dev, struct gendisk *disk, const struct kobj_type *type,
		     const struct attribute_group *files)
{
	struct iolat_folder *folder = kzalloc(sizeof(*folder), GFP_KERNEL | __GFP_NOWARN);
	int err;

	if (!folder)
		return -ENOMEM;

	folder->dev_id = dev->id;
	folder->dev_serial = dev->serial;
	iolat_kobject_init(&folder->kobj, type);
	err = kobject_add(&folder->kobj, &disk_to_dev(disk)->kobj, "iolat");
	if (!err)
		err = sysfs_create_group(&folder->kobj, files);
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
	char name[24];

	/* Many folders can be leaving at once, so each needs its own name. */
	snprintf(name, sizeof(name), "leaving-%u", folder->dev_serial);
	/*
	 * A step fails without memory, or if a folder above the disk is already being removed.
	 * The folder then goes at once, which may wait for a reader. Neither step sends a uevent,
	 * as the ksets of devices and of modules filter out foreign kobjects.
	 */
	if (kobject_rename(&folder->kobj, name) ||
	    kobject_move(&folder->kobj, &THIS_MODULE->mkobj.kobj)) {
		destroy(folder);
		return;
	}
	llist_add(&folder->node, &leaving);
	queue_work(iolat_wq, &remove_work);
}

void iolat_folder_flush(void)
{
	flush_work(&remove_work);
}
