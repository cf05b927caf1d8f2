/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_SETTINGS_H
#define _IOLAT_SETTINGS_H

#include "device/device.h"

/* @which is an op, or IOLAT_THRESHOLD_STUCK. */
void iolat_set_threshold(struct iolat_dev *dev, unsigned int which, u64 ns);
/* Switch the breakdowns in @mask to their state in @on. A failure changes none of them. */
int iolat_set_breakdowns(struct iolat_dev *dev, unsigned int mask, unsigned int on);

/* Under iolat_lock: give a new device its defaults, and undo the settings of one that leaves. */
void iolat_settings_init(struct iolat_dev *dev);
void iolat_settings_exit(struct iolat_dev *dev);

#endif /* _IOLAT_SETTINGS_H */
