/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_IO_H
#define _IOLAT_IO_H

#include <linux/blk_types.h>

#include "iolat.h"

/* A sector that is unknown or does not apply, or a time that was not measured. */
#define IOLAT_NONE U64_MAX

/**
 * struct iolat_io - one I/O, as the privileged may see it
 * @time_ns: the wall clock when it completed, or when it was seen in flight
 * @sector: its start
 * @total_ns: its total time, or its age
 * @disk_ns: its time on the disk, or IOLAT_NONE
 * @cgroup: the id of the cgroup it is charged to, or 0
 * @bytes: its size
 * @error: the positive errno that it failed with, or 0
 * @op: its op
 * @flags: IOLAT_IO_*
 */
struct iolat_io {
	u64 time_ns;
	u64 sector;
	u64 total_ns;
	u64 disk_ns;
	u64 cgroup;
	u32 bytes;
	u16 error;
	u8 op;
	u8 flags;
};

static inline u8 iolat_io_flags(unsigned int opf)
{
	return (opf & (__force unsigned int)REQ_SYNC ? IOLAT_IO_SYNC : 0) |
	       (opf & (__force unsigned int)REQ_META ? IOLAT_IO_META : 0) |
	       (opf & (__force unsigned int)REQ_FUA ? IOLAT_IO_FUA : 0) |
	       (opf & (__force unsigned int)REQ_RAHEAD ? IOLAT_IO_READAHEAD : 0);
}

#endif /* _IOLAT_IO_H */
