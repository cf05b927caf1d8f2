/* SPDX-License-Identifier: GPL-2.0 */
/* What each cgroup itself has sent to each disk, from the io.stat files of cgroup v2. */
#ifndef IOLAT_TOOL_SOURCE_IO_STAT_H
#define IOLAT_TOOL_SOURCE_IO_STAT_H

#include "model/who.h"
#include "source/procfile.h"

/* An entry whose disk is known only by its number so far. It owns the path of its cgroup. */
struct cgroup_io {
	dev_t devt;
	struct who who;
};

struct cgroup_ios {
	struct cgroup_io *list;
	size_t count;
};

struct io_stat {
	struct procfiles files;
	struct cgroup *root;
	bool partial; /* the root is that of a cgroup namespace */
	uint64_t round; /* the number of readings that have begun */
	uint64_t read_ns; /* when the last reading began, or 0 if it found no io controller */
};

/* Take the first reading of the hierarchy at @folder, which may be NULL. */
void io_stat_open(struct io_stat *io_stat, const char *folder);
/* Append what was sent since the last reading, and return what that covers. */
struct who_cover io_stat_read(struct io_stat *io_stat, struct cgroup_ios *ios);
void io_stat_close(struct io_stat *io_stat);
void cgroup_ios_free(struct cgroup_ios *ios);

#endif
