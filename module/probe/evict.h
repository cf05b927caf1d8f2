/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_EVICT_H
#define _IOLAT_EVICT_H

#include <linux/types.h>

/* In the tables of held.h and pending.h, a bio can take one of this many entries. */
#define IOLAT_WAYS 8

struct iolat_occupant {
	const void *bio; /* it may have ended; NULL if the entry cannot be taken */
	u32 dev_serial;
};

/*
 * For the I/O path. @all has the bios in a full set of entries, and then a new one. Returns the
 * index of the one that must do without an entry.
 */
unsigned int iolat_choose_victim(const struct iolat_occupant all[IOLAT_WAYS + 1]);

#endif /* _IOLAT_EVICT_H */
