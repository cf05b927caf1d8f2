/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_DISCOVER_H
#define _IOLAT_DISCOVER_H

int iolat_discover_init(void);
void iolat_discover_start(void);
void iolat_discover_stop(void);
unsigned int iolat_untracked_disks(void);

#endif /* _IOLAT_DISCOVER_H */
