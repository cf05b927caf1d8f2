/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_IO_H
#define _IOLAT_IO_H

#include <linux/blk_types.h>

#include "compat/rhel.h"
#include "iolat.h"

/* A sector that is unknown or does not apply, or a time that was not measured. */
#define IOLAT_NONE U64_MAX

/**
 * struct iolat_io - one I/O, as a privileged reader sees it
 * @time_ns: the wall clock when it completed, or when it was seen in flight
 * @sector: its start
 * @total_ns: its total time, or its age
 * @disk_ns: its time on the disk, or IOLAT_NONE
 * @admit_ns: its wait before @total_ns began, or IOLAT_NONE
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
	u64 admit_ns;
	u64 cgroup;
	u32 bytes;
	u16 error;
	u8 op;
	u8 flags;
};

/* A process. The ids are those of the initial namespaces. */
struct iolat_process {
	u64 key; /* never 0; see device/submitters.c */
	u32 pid;
	u32 uid;
	union {
		char comm[16];
		u64 comm_words[2];
	};
};

/* The I/O path cannot afford a call to memcmp(). */
static __always_inline bool iolat_process_equal(const struct iolat_process *a,
						const struct iolat_process *b)
{
	/* Either process may be changing. */
	return data_race(a->key == b->key && a->uid == b->uid &&
			 a->comm_words[0] == b->comm_words[0] &&
			 a->comm_words[1] == b->comm_words[1]);
}

/* The process and the file of an outlier. What is unknown is 0 or empty. */
struct iolat_caller {
	struct iolat_process process;
	u64 inode;
	char file[112];
};

/**
 * struct iolat_origin - where a completed I/O came from
 * @bio: its first bio, which has not ended yet; or NULL
 * @sector: its start, or IOLAT_NONE
 * @opf: its REQ_* flags
 * @op: its op
 * @error: a positive errno, or 0
 */
struct iolat_origin {
	struct bio *bio;
	u64 sector;
	u32 opf;
	enum iolat_op op;
	int error;
};

/* An empty write with a flush before it is how fsync() asks for a flush. */
static __always_inline enum iolat_op iolat_bio_op(u32 opf, u32 size)
{
	/* Odd ops change the disk: see op_is_write(). */
	if (!(opf & 1))
		return IOLAT_OP_READ;
	if ((opf & (__force u32)REQ_OP_MASK) == (__force u32)REQ_OP_DISCARD)
		return IOLAT_OP_DISCARD;
	return !size && opf & (__force u32)REQ_PREFLUSH ? IOLAT_OP_FLUSH : IOLAT_OP_WRITE;
}

static inline enum iolat_op iolat_op_of(const struct bio *bio)
{
	return iolat_bio_op((__force u32)bio->bi_opf, bio->bi_iter.bi_size);
}

static inline u8 iolat_io_flags(unsigned int opf)
{
	return (opf & (__force unsigned int)REQ_SYNC ? IOLAT_IO_SYNC : 0) |
	       (opf & (__force unsigned int)REQ_META ? IOLAT_IO_META : 0) |
	       (opf & (__force unsigned int)REQ_FUA ? IOLAT_IO_FUA : 0) |
	       (opf & (__force unsigned int)REQ_RAHEAD ? IOLAT_IO_READAHEAD : 0);
}

#endif /* _IOLAT_IO_H */
