// SPDX-License-Identifier: GPL-2.0
/* What a source did not measure, so that a lack of findings is not taken for health. */
#include "diagnosis/inquiry.h"

/* The first few concern single disks. The others name them only if some disk has the figure. */
#define NR_SPOTS_OF_DISKS 3

static const char *const spots[] = {
	"the time in which tracking was off; 'iolat enable' turns it on",
	"the latency of most I/O; it was counted, but could not be timed",
	"I/O that never completed; the I/O in flight was unknown",
	"limits, other waits before a request, and stopped devices; those need this release's module and recorder, and on dm or md Linux 5.16",
	"io.max; that needs the module's parameter time_limits, and kprobes that work",
	"fsync; it is timed for a recorder or a reader that runs as root, if kprobes work",
	"who did the I/O; this release's recorder keeps that",
	"pressure on memory and CPUs; this release's recorder keeps that if the kernel has /proc/pressure",
	"waits for the page cache, a filesystem's locks, a freeze or NFS; this release's recorder and module sample those, as root",
};

static bool has_spot(const struct interval *whole, const struct sample *sample, size_t spot)
{
	const struct disk *disk = sample->disk;
	const bool has[ARRAY_SIZE(spots)] = {
		sample->off,
		statistic_of((struct statistic){ STAT_IOPS }, sample, BLOCK_OPS) >
			2 * work_of(whole, disk, BLOCK_OPS).iops,
		!sample->placeholder && !sample->off && !sample->inflight.known,
		!(sample->figures & HAS_WAITS),
		(sample->figures & (HAS_WAITS | HAS_LIMITS)) == HAS_WAITS,
		!(sample->figures & HAS_FSYNC),
		!who_span_ns(&whole->who, WHO_CGROUP_DISK, host_prefix(disk)) &&
			!who_span_ns(&whole->who, WHO_PROCESS, host_prefix(disk)),
		isnan(host_rate(whole, disk, MEMORY_SERIES)),
		!who_span_ns(&whole->who, WHO_BLOCKED, host_prefix(disk)),
	};

	return has[spot];
}

void tell_blind_spots(struct findings *findings, const struct timeline *timeline,
		      const struct interval *whole)
{
	for_each_item(sample, whole->samples, whole->nr_samples)
		findings->nr_disks += !sample_is_idle(sample, ANY_ACTIVITY) &&
				      asks_for(timeline, sample->disk);
	findings->sampled = has_blocked(&whole->who, WHO_BLOCKED);
	if (has_gap(whole->start_ns, whole->end_ns, whole->span_ns))
		say(&findings->remarks, "Not checked: %s of the range, which was not recorded.",
		    format_span(whole->end_ns - whole->start_ns - whole->span_ns).text);
	for (size_t spot = 0; spot < ARRAY_SIZE(spots); spot++) {
		__autofree const char **labels = NULL;
		__autofree char *names = NULL;
		bool by_name = spot < NR_SPOTS_OF_DISKS;
		size_t count = 0;

		for_each_item(sample, whole->samples, whole->nr_samples) {
			if (!asks_for(timeline, sample->disk) ||
			    (spot >= NR_SPOTS_OF_DISKS && sample_is_idle(sample, BLOCK_OPS)))
				continue;
			if (has_spot(whole, sample, spot))
				*APPEND(labels, count) = sample->disk->label;
			else
				by_name = true;
		}
		names = few_names(labels, count, FEW_NAMES);
		if (count)
			say(&findings->remarks, "Not checked%s%s: %s.", by_name ? " on " : "",
			    by_name ? names : "", spots[spot]);
	}
}
