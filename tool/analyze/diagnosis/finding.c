// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/findings.h"

const struct cause_info cause_table[NR_CAUSES] = {
	[CAUSE_UNKNOWN] = { "unknown", "unknown", "iolat -v",
			    "Run iolat-record as root with the io controller on, and lower 'iolat threshold' so that 'iolat slow' keeps these I/Os." },
	[CAUSE_MEMBER] = { "member", "one slow device", "iolat -v",
			   "Check that device's SMART data, firmware and link, and replace it if it stays slow." },
	[CAUSE_DEVICE] = { "device", "the device", "iolat -v",
			   "Check the device's SMART data and the kernel log, or the health of the storage behind it." },
	[CAUSE_OUTAGE] = { "outage", "an outage", "iolat -v",
			   "Look in the kernel log for resets and lost paths, and for whatever suspended the device." },
	[CAUSE_ERRORS] = { "errors", "errors", "iolat -v",
			   "Look in the kernel log for the failed sectors, and check the device and its paths." },
	[CAUSE_LIMIT] = { "limit", "a limit", "iolat top",
			  "Raise that cgroup's limit, or move it to a filesystem of its own if others wait for it." },
	[CAUSE_NEIGHBOUR] = { "neighbour", "a neighbour", "iolat top",
			      "Slow that workload down, protect the victims with io.latency or io.weight, or give it a device of its own." },
	[CAUSE_OVERLOAD] = { "overload", "overload", "iolat top",
			     "Spread that workload's I/O over more time, or give it a faster device." },
	[CAUSE_REBUILD] = { "rebuild", "a rebuild", "iolat -v",
			    "Lower the array's minimum and maximum speed of resync, or run checks at a quieter time." },
	[CAUSE_HOST] = { "host", "the host", "iolat top --by process",
			 "Give the workloads more memory or CPU time; the device is not at fault." },
	[CAUSE_FILESYSTEM] = { "filesystem", "the filesystem" },
	[CAUSE_CACHE] = { "cache", "a lost cache" },
	[CAUSE_REMOTE] = { "remote", "a remote filesystem", NULL,
			   "Check that mount's server, and the network to it." },
};

#define CEILING_ADVICE "Check the volume's provisioned rate and its burst credits."

const struct mechanism_info mechanism_table[NR_MECHANISMS] = {
	[MECHANISM_UNKNOWN] = { NULL, "became slower" },
	[MECHANISM_QUEUEING] = { "queueing" },
	[MECHANISM_SERVICE_TIME] = { "service_time", "took longer for each I/O" },
	[MECHANISM_TAIL] = { "tail",
			     "served most I/O as fast as before, and a few far more slowly" },
	[MECHANISM_IOPS_CEILING] = { "iops_ceiling", "was pinned at a ceiling of IOPS",
				     CEILING_ADVICE },
	[MECHANISM_THROUGHPUT_CEILING] = { "throughput_ceiling",
					   "was pinned at a ceiling of throughput",
					   CEILING_ADVICE },
	[MECHANISM_FLUSH] = { "flush", "became slow at flushing its cache",
			      "Check the device's write cache, and the battery or capacitor behind it." },
	[MECHANISM_DISCARD] = { "discard", NULL,
				"Run fstrim at a quieter time, or lower the queue's discard_max_bytes." },
	[MECHANISM_COPY_ON_WRITE] = { "copy_on_write", NULL,
				      "Remove the snapshot once it has served its purpose." },
	[MECHANISM_POOL_FULL] = { "pool_full", NULL,
				  "Extend the thin pool, and have it extended automatically before it fills." },
	[MECHANISM_DIRTY_THROTTLE] = { "dirty_throttle", NULL,
				       "Give the heavy writer a memory limit of its own, or have it write directly, and check vm.dirty_bytes." },
	[MECHANISM_JOURNAL] = { "journal", NULL,
				"Give workloads that commit often a filesystem of their own, or have heavy writers sync in small steps." },
	[MECHANISM_FROZEN] = { "frozen", NULL,
			       "Find what ran fsfreeze, such as a snapshot or a guest agent, and have it thaw sooner." },
	[MECHANISM_LOCK] = { "lock", NULL,
			     "Find the other writer of that file or folder, and give it its own, or have it write in smaller pieces." },
	[MECHANISM_CACHE_MISS] = { "cache_miss", NULL,
				   "Raise that cgroup's memory limit, or protect its cache with memory.low; the device is not at fault." },
};

const char *part_name(enum part part)
{
	static const char *const names[NR_PARTS] = {
		[PART_UNEXPLAINED] = "unexplained",
		[PART_ADMISSION] = "admission",
		[PART_QUEUE] = "queue",
		[PART_SERVICE] = "service",
		[PART_LIMIT] = "limit",
		[PART_STOPPED] = "stopped",
		[PART_ERRORS] = "errors",
	};

	return names[part] ?: wait_table[part].name;
}

#define DEVICE_FAULTS                                                                    \
	(BIT(CAUSE_MEMBER) | BIT(CAUSE_DEVICE) | BIT(CAUSE_OUTAGE) | BIT(CAUSE_ERRORS) | \
	 BIT(CAUSE_LIMIT) | BIT(CAUSE_REBUILD))
#define OWN_LOAD (BIT(CAUSE_UNKNOWN) | BIT(CAUSE_OVERLOAD))
#define ANY_LOAD (BIT(CAUSE_NEIGHBOUR) | BIT(CAUSE_OVERLOAD))

/* Suspending a volume freezes its filesystem. A slow disk causes no refaults. */
const struct wait_rule wait_rules[NR_WAITS] = {
	[WAIT_FROZEN] = { CAUSE_FILESYSTEM, MECHANISM_FROZEN, false, BIT(CAUSE_OUTAGE), OWN_LOAD,
			  "was frozen" },
	[WAIT_LOCK] = { CAUSE_FILESYSTEM, MECHANISM_LOCK, false,
			DEVICE_FAULTS | BIT(CAUSE_OVERLOAD),
			BIT(CAUSE_UNKNOWN) | BIT(CAUSE_NEIGHBOUR),
			"made tasks wait for a lock that another held" },
	[WAIT_JOURNAL] = { CAUSE_FILESYSTEM, MECHANISM_JOURNAL, true, DEVICE_FAULTS | ANY_LOAD,
			   BIT(CAUSE_UNKNOWN), "was slow to commit its journal" },
	[WAIT_DIRTY_THROTTLE] = { CAUSE_FILESYSTEM, MECHANISM_DIRTY_THROTTLE, true,
				  DEVICE_FAULTS | ANY_LOAD, BIT(CAUSE_UNKNOWN),
				  "had its writers paused at the limit on dirty pages" },
	[WAIT_READ] = { CAUSE_CACHE, MECHANISM_CACHE_MISS, false, 0, OWN_LOAD | BIT(CAUSE_HOST),
			"lost its page cache" },
	[WAIT_REMOTE] = { CAUSE_REMOTE, MECHANISM_UNKNOWN, false, 0, 0,
			  "kept tasks waiting for its server" },
};

const char *const unit_names[NR_UNITS] = {
	[UNIT_NS] = "ns",	[UNIT_IOPS] = "iops",	[UNIT_BYTES_PER_S] = "bytes_per_s",
	[UNIT_SHARE] = "share", [UNIT_COUNT] = "count", [UNIT_NS_PER_S] = "ns_per_s",
};

static struct number in_words(enum unit unit, double value)
{
	/* A damaged or forged recording can give any number. */
	double sane = fmin(fmax(value, 0), 1e15);

	switch (unit) {
	case UNIT_NS:
	case UNIT_NS_PER_S:
		return format_span((uint64_t)llround(sane));
	case UNIT_IOPS:
		return format_per_second(sane, false);
	case UNIT_BYTES_PER_S:
		return format_bandwidth(sane, false);
	case UNIT_SHARE:
		return format_percent(llround(100 * fmin(sane, 1)));
	default:
		return format_integer(llround(sane));
	}
}

const char *keep(struct finding *finding, char *text)
{
	*APPEND(finding->kept.list, finding->kept.count) = text;
	return text;
}

static void add_figure(struct finding *finding, struct figure figure)
{
	figure.subject = figure.subject ?: figure.disk ? figure.disk->label : NULL;
	for_each_item(other, finding->evidence, finding->nr_evidence)
		if (are_same(other->name, figure.name) && are_same(other->subject, figure.subject))
			return;
	*APPEND(finding->evidence, finding->nr_evidence) = figure;
}

const char *cite(struct finding *finding, struct figure figure)
{
	const char *per_s = figure.unit == UNIT_BYTES_PER_S ? "/s" : "";
	const char *change = figure.value > figure.baseline ? "up from" : "down from";
	struct number now = in_words(figure.unit, figure.value);
	struct number usual = in_words(figure.unit, figure.baseline);
	bool before = finding->baseline_start_ns < finding->start_ns;
	char *text;

	if (!isfinite(figure.value))
		return "an unknown amount";
	add_figure(finding, figure);
	text = xformat("%s%s", now.text,
		       figure.unit == UNIT_IOPS	    ? " IOPS" :
		       figure.unit == UNIT_NS_PER_S ? " in each second" :
						      per_s);
	if (isfinite(figure.baseline) && !strcmp(now.text, usual.text))
		text_append(&text, ", as %s", before ? "before" : "afterwards");
	else if (isfinite(figure.baseline))
		text_append(&text, ", %s %s%s%s", before ? change : "against",
			    figure.baseline ? usual.text : "none", figure.baseline ? per_s : "",
			    before ? "" : " afterwards");
	return keep(finding, text);
}

char **say(struct sentences *sentences, const char *format, ...)
{
	char **text = APPEND(sentences->list, sentences->count);

	*text = FORMATTED(format);
	return text;
}

void finding_free(struct finding *finding)
{
	free(finding->evidence);
	free(finding->messages.list);
	free(finding->shares);
	free(finding->victims);
	free(finding->touched.disks);
	free_strings(finding->details.list, finding->details.count);
	free_strings(finding->kept.list, finding->kept.count);
}
