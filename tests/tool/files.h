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
/* The empty name removes the root itself. */
void remove_tree(const char *name);

#endif
