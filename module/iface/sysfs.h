/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_SYSFS_H
#define _IOLAT_SYSFS_H

#include "device/device.h"

void iolat_sysfs_init(void);
int iolat_sysfs_add(struct iolat_dev *dev, struct gendisk *disk);

#endif /* _IOLAT_SYSFS_H */
