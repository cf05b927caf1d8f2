// SPDX-License-Identifier: GPL-2.0
#include "model/io.h"

struct io io_unknown(void)
{
	return (struct io){
		.sector = IO_UNKNOWN,
		.disk_ns = IO_UNKNOWN,
		.error = IO_UNKNOWN,
		.cpu = IO_UNKNOWN,
		.cgroup_id = IO_UNKNOWN,
		.admit_ns = IO_UNKNOWN,
		.pid = IO_UNKNOWN,
		.uid = IO_UNKNOWN,
		.inode = IO_UNKNOWN,
	};
}

struct io io_copy(const struct io *io)
{
	struct io copy = *io;

	copy.cgroup = xstrdup(io->cgroup);
	copy.comm = xstrdup(io->comm);
	copy.file = xstrdup(io->file);
	return copy;
}

void io_free(struct io *io)
{
	free(io->cgroup);
	free(io->comm);
	free(io->file);
}

uint64_t io_full_ns(const struct io *io)
{
	return io->admit_ns == IO_UNKNOWN ? IO_UNKNOWN : io->admit_ns + io->total_ns;
}

void io_list_free(struct io_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		io_free(&list->ios[i]);
	free(list->ios);
	free(list->unknown);
}

static uint64_t time_in_ring(const struct io *io)
{
	return io->ring == IOLAT_RING_FULL && io->admit_ns != IO_UNKNOWN ? io_full_ns(io) :
									   io->total_ns;
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(time_in_ring(right), time_in_ring(left));
}

void io_list_sort_by_time(struct io_list *list)
{
	SORT(list->ios, list->count, compare_times);
}
