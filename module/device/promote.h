/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_PROMOTE_H
#define _IOLAT_PROMOTE_H

/* For the sweep of reuse.c, once a second. This may wait for I/O. */
void iolat_promote_with_cells(void);

void iolat_promote_init(void);
/* Call this once the sweep has stopped. */
void iolat_promote_exit(void);

#endif /* _IOLAT_PROMOTE_H */
