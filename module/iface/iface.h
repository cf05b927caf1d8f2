/* SPDX-License-Identifier: GPL-2.0 */
/* The interfaces that are made of files. netlink.h has the rest. */
#ifndef _IOLAT_IFACE_H
#define _IOLAT_IFACE_H

#include "control/control.h"

/* debugfs.c */
void iolat_debugfs_init(void);
void iolat_debugfs_exit(void);
void iolat_debugfs_add(struct iolat_dev *dev);
void iolat_debugfs_remove(struct iolat_dev *dev);

/* params.c */
int iolat_parse_switch(const char *text, bool *on);

/* sysfs.c */
void iolat_sysfs_init(void);
int iolat_sysfs_add(struct iolat_dev *dev, struct gendisk *disk);

/* sysfs_folder.c */

/* The release function of @type must be iolat_folder_free(). */
int iolat_folder_add(struct iolat_dev *dev, struct gendisk *disk, const struct kobj_type *type,
		     const struct attribute_group *files);
void iolat_folder_free(struct kobject *kobj);
/* Call this while the disk is still there. The files go soon afterwards. */
void iolat_folder_remove(struct iolat_dev *dev);
/* Wait until the files of all removed devices are gone, and no reader is in them. */
void iolat_folder_flush(void);
/* Returns a reference to the folder's device, or NULL if the device has gone. */
struct iolat_dev *iolat_folder_get_dev(struct kobject *kobj);

#endif /* _IOLAT_IFACE_H */
