/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_INFLIGHT_H
#define _IOLAT_INFLIGHT_H

#include "device.h"

/* What is in flight on @dev, from a scan at most 100 ms old if one can be had soon. May sleep. */
void iolat_inflight_read(struct iolat_dev *dev, struct iolat_inflight *out);
/* Once nothing can read any more. */
void iolat_inflight_exit(void);

/* For the scan: note one I/O, whose @io->total_ns is its age. */
void iolat_inflight_add(struct iolat_dev *dev, const struct iolat_io *io);
/* inflight_requests.c. Under iolat_lock. */
void iolat_scan_requests(struct iolat_dev *dev);

#endif /* _IOLAT_INFLIGHT_H */
