/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The roles of processes that set their titles, as in "postgres: checkpointer".
 *
 * A title is read from the process's memory, which waits for its mmap_lock and may fault. So only
 * threads of this file read titles, and a caller gets what they have found so far. A process thus
 * has no role in the reading or the sample that first sees it.
 */
#ifndef IOLAT_TOOL_SOURCE_TITLES_H
#define IOLAT_TOOL_SOURCE_TITLES_H

#include "base/util.h"

/* While this many processes hang with their titles, no further role is found. */
#define TITLE_READERS 8

struct titles;

struct titles *titles_open(const char *proc);
/* Returns @titles for one more user, who may be another thread. */
struct titles *titles_share(struct titles *titles);
/* Each user calls this. The last one leaves behind a reader that hangs. */
void titles_close(struct titles *titles);

/*
 * Have the title read, if that is due. What is known of the pid from before @born_ns belongs to
 * another process. These two never wait for a reader, and take NULL for @titles that has no roles.
 */
void titles_want(struct titles *titles, uint32_t pid, uint64_t born_ns, uint64_t now_ns);
/* Returns a constant, or NULL. A process that has changed its name, as by execve(), has lost its role. */
const char *titles_role(struct titles *titles, uint32_t pid, uint64_t born_ns, const char *comm);

/* The role in an argv[0], as a constant, or NULL. */
const char *role_in(const char *title);

#endif
