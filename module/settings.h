/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_SETTINGS_H
#define _IOLAT_SETTINGS_H

#include "device.h"

void iolat_settings_init(void);
void iolat_settings_exit(void);

struct iolat_dev *iolat_adopt(struct gendisk *disk);
void iolat_release(struct iolat_dev *dev);

bool iolat_module_enabled(void);

/* A setter that fails leaves the setting, and the counts, as they were. */
int iolat_set_module_enabled(bool on);
int iolat_set_enabled(struct iolat_dev *dev, bool on);
void iolat_set_threshold(struct iolat_dev *dev, enum iolat_op op, u64 ns);
void iolat_set_stuck_threshold(struct iolat_dev *dev, u64 ns);
/* Switch the breakdowns in @mask to what they are in @on. */
int iolat_set_breakdowns(struct iolat_dev *dev, unsigned int mask, unsigned int on);
int iolat_reset(struct iolat_dev *dev);

#endif /* _IOLAT_SETTINGS_H */
