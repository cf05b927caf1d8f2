/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which file a direct I/O is for. Its pages do not tell, and only the filesystem knows what its
 * bi_private is. So the file has to be noted at submission. That costs every direct I/O, so it is
 * done only while the table of submitters exists, and that table keeps the result.
 *
 * iomap reports each extent that it has mapped, just before the same task submits the bios for it.
 * Each CPU remembers the last such extent. A bio is the file's if that task sends it to those
 * sectors of that disk. A task that has lost its CPU in between may have lost the extent too.
 */
#ifndef _IOLAT_DIRECT_H
#define _IOLAT_DIRECT_H

#include <linux/percpu.h>

#include "compat/compat.h"

/* No reference is held, so the inode may be gone. @number tells that inode from a later one. */
struct iolat_direct_file {
	struct inode *inode;
	u32 number; /* the low bits of i_ino */
} __packed __aligned(4);

/* @task and @queue are only compared. */
struct iolat_extent {
	const struct task_struct *task;
	const struct request_queue *queue;
	sector_t start;
	sector_t sectors;
	struct iolat_direct_file file;
};

DECLARE_PER_CPU(struct iolat_extent, iolat_last_extent);

#endif /* _IOLAT_DIRECT_H */
