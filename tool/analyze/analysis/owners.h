/* SPDX-License-Identifier: GPL-2.0 */
/* The names by which people know cgroups and users. */
#ifndef IOLAT_TOOL_ANALYSIS_OWNERS_H
#define IOLAT_TOOL_ANALYSIS_OWNERS_H

#include "base/util.h"

/*
 * An allocated name for a cgroup: that of its pod or container, or else a short form for those of
 * Kubernetes, Docker, Podman and systemd, or else its path.
 */
char *cgroup_short_name(const char *path);
/* An allocated name, or else the number. Only the users of this host can be looked up. */
char *user_name(uint64_t uid, const char *host);

#endif
