/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who did the I/O of an interval, in order. The module's breakdowns tell that with latency, but
 * only while they are on. The kernel's own counts, which every recording has, stand in for them.
 */
#ifndef IOLAT_TOOL_ANALYSIS_RANKING_H
#define IOLAT_TOOL_ANALYSIS_RANKING_H

#include "analysis/report.h"
#include "model/who.h"

/* Each number can be IO_UNKNOWN. A rank borrows from its ranking and from the interval. */
struct rank {
	struct breakdown_row *row; /* NULL if the counts are the kernel's own */
	struct who who; /* its names and its other figures; with no disk, it is for all disks */
	const char *title; /* NULL for a user, who is known only by @uid */
	uint64_t processes; /* @who has the pid only if this is 1 */
	uint64_t uid;
	uint64_t span_ns;
	uint64_t count;
	uint64_t bytes;
	uint64_t net_dirtied; /* see who_net_dirtied(); the order goes by this */
};

struct ranking {
	enum iolat_by by;
	struct rank *ranks;
	size_t count;
	struct rows rows;
	bool has_kernel_counts; /* some ranks have no row */
	bool mixes_ops; /* some rows were left out, as they do not tell the chosen ops apart */
};

/* The kernel's counts stand in only where there is no row at all, so that a script gets one kind. */
#define RANK_ROWS_FIRST BIT(0)
/* The module's rows for the processes of one name and role are not added up. */
#define RANK_EACH_PID BIT(1)

/* These rank the selected disks' I/O of @ops, or all of it if that is 0. */
struct ranking ranking_of(const struct selection *selection, enum iolat_by by, unsigned int ops,
			  const struct statistic *sort, unsigned int flags);
/*
 * The processes that @ranking does not show, by the kernel's counts: those that dirtied the pages
 * which kernel threads write back, or all beside cgroups that were not timed or a full table.
 */
struct ranking ranking_beside(const struct ranking *ranking, const struct selection *selection,
			      unsigned int ops);
void ranking_free(struct ranking *ranking);

/* The end of the log2 bucket that holds the percentile, if that is known. */
bool row_percentile_bound(const struct hist *time, uint64_t percentile, uint64_t *ns);

/* The names by which people know cgroups and users. */

/*
 * An allocated name for a cgroup: that of its pod or container, or else a short form for those of
 * Kubernetes, Docker, Podman and systemd, or else its path.
 */
char *cgroup_short_name(const char *path);
/* An allocated name, or else the number. Only the users of this host can be looked up. */
char *user_name(uint64_t uid, const char *host);

#endif
