// SPDX-License-Identifier: GPL-2.0
/*
 * Sharing a full table fairly. The disk that has most entries in a set gives one up, and among
 * its bios those of the cgroup that has most. So one disk or cgroup may use a whole table, but
 * only for as long as no other needs room.
 */
#include "probe/probe.h"

unsigned int iolat_choose_victim(const struct iolat_occupant all[IOLAT_WAYS + 1])
{
	unsigned int i, j, of_disk, of_group, share, most = 0, victim = IOLAT_WAYS;
	const void *group[IOLAT_WAYS + 1];

	for (i = 0; i <= IOLAT_WAYS; i++)
		group[i] = all[i].bio ? iolat_bio_group(all[i].bio) : NULL;

	for (i = 0; i <= IOLAT_WAYS; i++) {
		for (of_disk = 0, of_group = 0, j = 0; j <= IOLAT_WAYS; j++) {
			of_disk += all[j].dev_serial == all[i].dev_serial;
			of_group += all[j].dev_serial == all[i].dev_serial && group[j] == group[i];
		}
		share = of_disk * (IOLAT_WAYS + 1) + of_group;
		/*
		 * The new bio comes last and loses a tie, so the oldest bios stay in sight. But a
		 * cgroup's first bio always gets in, or a user with many cgroups could keep it out.
		 */
		if (all[i].bio && share >= most && (i < IOLAT_WAYS || of_group > 1)) {
			most = share;
			victim = i;
		}
	}
	return victim;
}
