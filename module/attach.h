/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_ATTACH_H
#define _IOLAT_ATTACH_H

#include "device.h"

/* Under iolat_lock. */
int iolat_attach(struct iolat_dev *dev);
void iolat_detach(struct iolat_dev *dev);

#endif /* _IOLAT_ATTACH_H */
