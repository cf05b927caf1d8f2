/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_SYSFS_H
#define _IOLAT_SYSFS_H

#include "device.h"

/* sysfs.c */
extern const struct sysfs_ops iolat_sysfs_ops;
void iolat_sysfs_init(void);
const struct attribute_group *iolat_sysfs_files(const struct iolat_dev *dev);

/* sysfs_folder.c */
int iolat_folder_add(struct iolat_dev *dev, struct gendisk *disk);
/* While the disk is still there. Does not wait: the files go soon afterwards. */
void iolat_folder_remove(struct iolat_dev *dev);
/* Wait until those are gone, and nobody is in them. */
void iolat_folder_flush(void);
/* A reference, or NULL if the device has gone. */
struct iolat_dev *iolat_folder_get_dev(struct kobject *kobj);

#endif /* _IOLAT_SYSFS_H */
