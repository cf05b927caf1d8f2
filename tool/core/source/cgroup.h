/* SPDX-License-Identifier: GPL-2.0 */
/* Cgroups, by the ids that the module reports. */
#ifndef IOLAT_TOOL_SOURCE_CGROUP_H
#define IOLAT_TOOL_SOURCE_CGROUP_H

#include "base/messages.h"

/* Where cgroup v2 is mounted, or NULL. The text lasts until the program ends. */
const char *cgroup_mount(void);
/* Does a list of controllers, which may be NULL, name io? This cuts the list into words. */
bool cgroup_lists_io(char *controllers);
/* An allocated path from the root, or NULL if the cgroup is deleted or cannot be looked up. */
char *cgroup_path(uint64_t id, struct messages *messages);
/* Can ids be turned into paths? The first call adds a notice if some or all cannot. */
bool cgroup_check_hierarchy(struct messages *messages);
/* Add a notice, once, if the io controller is off below @path, so that I/O is charged to it. */
void cgroup_check_controller(const char *path, struct messages *messages);

#endif
