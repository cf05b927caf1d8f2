/* SPDX-License-Identifier: GPL-2.0 */
/* Single I/Os: outliers, and those that are stuck. */
#ifndef IOLAT_TOOL_MODEL_IO_H
#define IOLAT_TOOL_MODEL_IO_H

#include "model/tables.h"

#define IO_UNKNOWN UINT64_MAX

struct io {
	/* The name and the label of its disk, which are not owned. */
	const char *disk;
	const char *label;

	uint64_t seq;
	enum iolat_ring ring; /* that it was read from; an I/O can be in two */
	uint64_t dropped; /* how many of the disk's outliers were lost just before this one */
	uint64_t time_ns; /* wall clock */
	enum iolat_op op;
	unsigned int flags;
	uint32_t bytes;
	uint64_t total_ns;
	/* Each of the numbers from here on can be IO_UNKNOWN, and each text NULL. */
	uint64_t sector;
	uint64_t disk_ns;
	uint64_t error;
	uint64_t cpu;
	uint64_t cgroup_id;
	char *cgroup; /* its path, if it still exists */
	uint64_t admit_ns;
	uint64_t pid;
	uint64_t uid;
	uint64_t inode;
	char *comm; /* this and the file's name can hold any bytes */
	char *file;
};

struct io_list {
	struct io *ios;
	size_t count;
	/* In a list of stuck I/O, the labels of disks whose I/O may be missing. Not owned. */
	const char **unknown;
	size_t nr_unknown;
};

#define for_each_ring(ring, rings) for_each_member(enum iolat_ring, ring, rings, IOLAT_NR_RINGS)
#define ALL_RINGS (BIT(IOLAT_NR_RINGS) - 1)

/* An I/O in which all that can be unknown is. */
struct io io_unknown(void);
/* The copy has texts of its own, which io_free() frees. */
struct io io_copy(const struct io *io);
void io_free(struct io *io);
/* What the submitter felt, or IO_UNKNOWN. */
uint64_t io_full_ns(const struct io *io);

void io_list_free(struct io_list *list);
/* Sort by the time that counts in their ring, slowest first. */
void io_list_sort_by_time(struct io_list *list);

#endif
