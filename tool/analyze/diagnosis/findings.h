/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What went wrong in a source's range, and why. The terminal, JSON and the page all show this.
 * model.h has the steps.
 */
#ifndef IOLAT_TOOL_DIAGNOSIS_FINDINGS_H
#define IOLAT_TOOL_DIAGNOSIS_FINDINGS_H

#include "analysis/layers.h"
#include "analysis/statistic.h"
#include "model/blocked.h"

enum symptom {
	SYMPTOM_STOPPED, /* the disk is not running, or completes nothing while I/O waits */
	SYMPTOM_FAILED,
	SYMPTOM_LIMITED, /* by io.max */
	SYMPTOM_SLOW,
	SYMPTOM_PAGING, /* tasks wait for memory, and this is the disk that is read most */
	SYMPTOM_UNLIKE, /* the disk is slower than its peers */
	SYMPTOM_BLOCKED, /* a workload waited for something above the block layer */
	NR_SYMPTOMS
};

enum cause {
	CAUSE_UNKNOWN,
	CAUSE_MEMBER,
	CAUSE_DEVICE,
	CAUSE_OUTAGE,
	CAUSE_ERRORS,
	CAUSE_LIMIT,
	CAUSE_NEIGHBOUR,
	CAUSE_OVERLOAD,
	CAUSE_REBUILD,
	CAUSE_HOST,
	CAUSE_FILESYSTEM,
	CAUSE_CACHE,
	CAUSE_REMOTE,
	NR_CAUSES
};

struct cause_info {
	const char *name; /* in JSON */
	const char *words; /* after "Cause:" */
	const char *command; /* what to look at next; the range and the device follow it */
	const char *advice; /* unless the mechanism has its own */
};

extern const struct cause_info cause_table[NR_CAUSES];

/* How a cause did its harm. */
enum mechanism {
	MECHANISM_UNKNOWN,
	MECHANISM_QUEUEING,
	MECHANISM_SERVICE_TIME,
	MECHANISM_TAIL,
	MECHANISM_IOPS_CEILING,
	MECHANISM_THROUGHPUT_CEILING,
	MECHANISM_FLUSH,
	MECHANISM_DISCARD,
	MECHANISM_COPY_ON_WRITE,
	MECHANISM_POOL_FULL,
	MECHANISM_DIRTY_THROTTLE,
	MECHANISM_JOURNAL,
	MECHANISM_FROZEN,
	MECHANISM_LOCK,
	MECHANISM_CACHE_MISS,
	NR_MECHANISMS
};

struct mechanism_info {
	const char *name; /* in JSON; NULL if it is unknown */
	const char *words; /* after the name of a device that is to blame */
	const char *advice;
};

extern const struct mechanism_info mechanism_table[NR_MECHANISMS];

/* What a wait means when it is most of a workload's blocked time. */
struct wait_rule {
	enum cause cause; /* none for the waits that only mirror the block layer */
	enum mechanism mechanism;
	bool by_writers; /* whoever added dirty pages is to blame, if anyone did */
	unsigned int yields_to; /* the causes beneath it of which it is only an effect */
	unsigned int explains; /* the causes beneath it that are only its effects */
	const char *sentence; /* on the mount, or else on the cgroup */
};

extern const struct wait_rule wait_rules[NR_WAITS];

/* Where time was spent; docs/why.md explains the parts. Each kind of wait is one too, by its number. */
enum part {
	PART_UNEXPLAINED = WAIT_OTHER,
	PART_ADMISSION = WAIT_ADMIT,
	PART_MEMORY = WAIT_MEMORY,
	PART_QUEUE = NR_WAITS,
	PART_SERVICE,
	PART_LIMIT,
	PART_STOPPED,
	PART_ERRORS,
	NR_PARTS
};

const char *part_name(enum part part);

/* A share of the added time, and who is to blame for it. */
struct share {
	enum part part;
	const struct disk *disk; /* the layer at which the time was spent */
	enum cause cause;
	enum mechanism mechanism;
	const char *subject; /* a device, a cgroup's path or a process; or NULL */
	const char *cgroup; /* of a subject that is a workload */
	const char *process; /* likewise its main process in words, if that is known */
	const struct disk *job; /* the array or the snapshot, if one of those is to blame */
	double share;
	const char *comm; /* the name of that process */
	const char *role; /* likewise, or NULL */
	const char *parent; /* the name of its parent, where that tells who ran it */
};

/* The times are those of all of a workload's tasks, for each second. */
struct blocked_time {
	double ns;
	double baseline_ns; /* NAN if there is none */
	double samples; /* 0 if the rest is unknown */
	enum wait wait; /* the one that grew most */
	double added_ns; /* in that wait */
	const char *comm;
	const char *role; /* or NULL */
	const char *file; /* on which it spent most of that wait, or NULL */
};

struct victim {
	const char *workload; /* a cgroup's path, or NULL if that is not recorded */
	const struct disk *disk; /* it may be NULL if the figure is blocked */
	enum iolat_op op;
	const char *figure; /* mean, p99, max or blocked */
	bool own; /* the times are of the workload's own I/O, and not of all the disk's */
	double ns;
	double baseline_ns; /* NAN if there is none */
	double loss; /* orders the victims */
	struct blocked_time blocked;
};

enum unit {
	UNIT_NS = 1,
	UNIT_IOPS,
	UNIT_BYTES_PER_S,
	UNIT_SHARE,
	UNIT_COUNT,
	UNIT_NS_PER_S,
	NR_UNITS
};
extern const char *const unit_names[NR_UNITS];

struct figure {
	const char *name;
	enum unit unit;
	double value;
	double baseline; /* NAN if there is none */
	const struct disk *disk; /* on which it was measured, or NULL */
	const char *subject; /* a device, a cgroup or a process; NULL for the host */
};

struct sentences {
	char **list;
	size_t count;
};

/* It owns its arrays. Its disks are those of the source's catalog. */
struct finding {
	enum symptom symptom;
	bool notice; /* it hurt nobody but its own sender, so it is no incident */
	struct share culprit; /* its largest share; zeroed if the cause is unknown */
	struct share *shares; /* largest first */
	size_t nr_shares;
	const char *doubt; /* a sentence on why some of the time is unexplained, or NULL */
	const char *suspect; /* the cgroup that added most load in that time, or NULL */
	struct victim *victims; /* worst first */
	size_t nr_victims;
	struct victim felt; /* of a holdup, the workload that was held up most */
	const char *culprit_file; /* on which the culprit waited most, or NULL */
	const char *mount; /* on which a holdup was, or NULL */
	const struct disk *host; /* any disk of its host */
	const struct disk *disk; /* where applications felt it; a holdup may have none */
	struct disk_list touched; /* that one first */
	enum iolat_op op;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t worst_at_ns;
	uint64_t figures_start_ns; /* the range of its command, which its figures are of */
	uint64_t figures_end_ns;
	uint64_t baseline_start_ns; /* both are 0 if it has no baseline */
	uint64_t baseline_end_ns;
	bool all_along;
	double harm; /* orders the findings */
	size_t times; /* how often it happened; the figures are those of the worst time */

	const char *summary;
	struct sentences details;
	const char *advice; /* or NULL */
	const char *command;
	struct facts messages; /* the kernel's, about its disks and at its time; oldest first */
	bool log_was_read;
	struct figure *evidence;
	size_t nr_evidence;
	struct sentences kept; /* the allocated texts that the other fields point to */
};

/* Add a text, and return its place, to which text_append() can add until the next is said. */
PRINTF(2, 3) char **say(struct sentences *sentences, const char *format, ...);
/* Take over an allocated text, which may be NULL, and return it. */
const char *keep(struct finding *finding, char *text);
/*
 * Add a figure to the evidence, and return it in words: "38ms, up from 1.2ms". Sentences get their
 * numbers from here, so none can claim what the evidence lacks. An unknown value adds nothing. A
 * figure with a disk and no subject is the disk's own.
 */
const char *cite(struct finding *finding, struct figure figure);
#define CITE(finding, ...) cite(finding, (struct figure){ __VA_ARGS__ })
void finding_free(struct finding *finding);

struct findings {
	struct finding *list; /* the incidents, worst first, and then the notices */
	size_t count;
	size_t nr_incidents;
	struct sentences remarks; /* what was not checked, or was left out */
	uint64_t start_ns; /* the range */
	uint64_t end_ns;
	bool sampled; /* blocked tasks were */
	size_t nr_disks; /* that were asked about and had I/O */
};

/* What a live source has to read for a diagnosis. */
extern const struct query diagnosis_query;

/* @source must be able to revisit, and must outlive the result. Errors are left in its messages. */
struct findings diagnose(struct source *source);
/* Was an incident going on in an interval? One that reaches the end of the range still is. */
bool findings_cover(const struct findings *findings, const struct finding *finding,
		    const struct interval *interval);
void findings_free(struct findings *findings);

#endif
