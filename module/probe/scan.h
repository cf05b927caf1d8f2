/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_SCAN_H
#define _IOLAT_SCAN_H

#include "device/device.h"

/* Both fill in iolat_dev.scan. The second needs the device's mutex. */
void iolat_scan(void);
void iolat_scan_requests(struct iolat_dev *dev);

#endif /* _IOLAT_SCAN_H */
