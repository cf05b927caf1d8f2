/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_STATE_H
#define _IOLAT_STATE_H

#include <linux/pm_runtime.h>

#include "device/device.h"

/* Bring the state of every device up to date. */
void iolat_states_update(void);
/* Hold the device's mutex. */
bool iolat_dev_is_suspended(struct iolat_dev *dev);

/* Tells whether new bios must wait outside the queue. A disk that saves power wakes up for them. */
static inline bool iolat_disk_is_frozen(struct gendisk *disk)
{
	struct device *parent = disk_to_dev(disk)->parent;

	if (percpu_ref_is_dying(&disk->queue->q_usage_counter))
		return true;
	return blk_queue_pm_only(disk->queue) && !(parent && pm_runtime_suspended(parent));
}

#endif /* _IOLAT_STATE_H */
