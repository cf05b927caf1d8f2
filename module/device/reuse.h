/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_REUSE_H
#define _IOLAT_REUSE_H

void iolat_reuse_init(void);
/* Call this once there is no device left. */
void iolat_reuse_exit(void);

#endif /* _IOLAT_REUSE_H */
