/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_GROW_H
#define _IOLAT_GROW_H

void iolat_grow_init(void);
void iolat_grow_exit(void);
void iolat_grow_soon(void);

#endif /* _IOLAT_GROW_H */
