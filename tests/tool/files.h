/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up files, in a temporary folder. */
#ifndef IOLAT_TEST_FILES_H
#define IOLAT_TEST_FILES_H

#include "test.h"

/* The system_root of a test that makes up no system. It must not see this machine's. */
#define NO_SYSTEM "/nonexistent"

/* The folder, which the first put() makes. */
extern char *root;

/* Write a file below the root, and any folders that it needs. An open descriptor sees the change. */
PRINTF(2, 3) void put(const char *name, const char *format, ...);
/* A reader of the host is never closed. Keep what it holds, so that only a true leak is reported. */
void keep_until_exit(const void *reader, size_t size);
/* Let the root stand for /proc, and start the readers of titles. */
void open_proc(void);
/* Give a process of a made-up /proc its name and its argv[0]. */
void put_title(uint32_t pid, const char *comm, const char *title);
/* The readers of titles must come to find that role, which may be NULL. */
void await_role(uint32_t pid, uint64_t born_ns, const char *comm, const char *role);
/* The empty name removes the root itself. */
void remove_tree(const char *name);

#endif
