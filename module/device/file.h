/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_FILE_H
#define _IOLAT_FILE_H

#include "device/device.h"

/* Both are for the I/O path. Each leaves alone what it cannot tell of @caller. */

/* Fill in the file of a read or write that is completing on @dev, and whose first bio is @bio. */
void iolat_find_file(const struct iolat_dev *dev, struct bio *bio, struct iolat_caller *caller);
/* Fill in the name. Hold a reference to @dentry, or have reached it under RCU. */
void iolat_name_file(const struct dentry *dentry, struct iolat_caller *caller);

#endif /* _IOLAT_FILE_H */
