/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who owns a share of the added time. senders.c finds the workloads that added load, capacity.c
 * weighs that load against the device, and blame.c names the owner.
 */
#ifndef IOLAT_TOOL_DIAGNOSIS_BLAME_H
#define IOLAT_TOOL_DIAGNOSIS_BLAME_H

#include "diagnosis/inquiry.h"

/* A cgroup, or the processes of one name in a cgroup. Its texts belong to the inquiry. */
struct sender {
	const char *cgroup; /* NULL in the remainder */
	const struct who *process; /* or NULL; its first entry */
	unsigned int windows; /* those in which it did any I/O */
	double amount[NR_WINDOWS]; /* per second */
	double discards[NR_WINDOWS]; /* their part of the amount */
	double added;
};

struct senders {
	struct sender *list; /* this comes first, so that __autofree frees it */
	size_t count;
	bool known; /* the source says whose I/O it was */
};

#define for_each_sender(pos, all) for_each_item(pos, (all)->list, (all)->count)

/* A subtree of cgroups that accounts for a share of what was added. */
struct group {
	const char *cgroup; /* the finding keeps this; NULL if no named sender is left */
	double share;
	double share_before; /* of the baseline's amount, apart from the root cgroup's */
	bool discards; /* most of its cost is that of discards */
};

/* One disk of a stack, in the windows of an inquiry. __autofree frees it. */
struct layer {
	struct senders senders; /* by the cost of their I/O */
	double added; /* the share of that cost which is new */
	double newcomers; /* the part of that which comes from workloads that were idle before */
	const struct inquiry *inquiry;
	const struct disk *disk;
	/* What one I/O of each op took while the device was healthy, its size, and when that was. */
	double cost_ns[IOLAT_NR_OPS];
	double cost_bytes[IOLAT_NR_OPS];
	enum window healthy;
	struct usage {
		struct work all, data; /* of all block ops, and of reads and writes */
		double load; /* the cost of all its I/O, in seconds for each second */
		double depth; /* by Little's law, the mean number of I/Os at the device */
		double busy; /* the share of the time in which it had I/O in flight */
	} in[NR_WINDOWS];
};

/* The seconds that I/O takes a healthy device at most. */
double cost_of(const struct layer *layer, enum iolat_op op, double count, double bytes);
/* Fill in the senders of a layer whose costs are known. */
void find_senders(struct layer *layer);
/* The cgroups of a disk, by one of their figures. */
struct senders cgroups_on(const struct inquiry *inquiry, const struct disk *disk,
			  enum who_figure figure);
/*
 * The programs in a subtree of cgroups, or in all for NULL, by the bytes that they read or dirtied.
 * With a @program, the senders are its roles instead.
 */
struct senders processes_in(const struct inquiry *inquiry, const char *cgroup, bool writes,
			    const struct who *program);
double added_by(const struct senders *senders);
/* Find the group that added most of @whole, and clear what its members added. */
struct group take_group(const struct inquiry *inquiry, struct senders *senders, double whole);
/* Did the cgroup use the disk in the baseline? The root cgroup is no workload. */
bool was_running(const struct inquiry *inquiry, const struct disk *disk, const char *cgroup);
bool is_root_cgroup(const char *cgroup);
bool is_within(const char *cgroup, const char *ancestor);
/* The amount per second of some figures of a subtree of cgroups, on a disk. */
double cgroup_rate(const struct interval *interval, const struct disk *disk, const char *cgroup,
		   unsigned int figures);

/* How a part of the added time divides. What the two shares leave is unexplained. */
struct split {
	double device;
	double load;
	const char *doubt; /* why some is unexplained, or NULL */
};

struct layer layer_of(const struct inquiry *inquiry, const struct disk *disk);
/* The part is @at_device, or else a wait on the way there. */
struct split split_part(const struct layer *layer, bool at_device);
/* In what way the device itself was slow. */
enum mechanism device_mechanism(const struct layer *layer);

/* The next four add shares to the finding that are like @share, and together have its size. */
void add_share(const struct inquiry *inquiry, struct share share);
/* Blame the workloads that added to the load of the share's disk. */
void blame_load(const struct inquiry *inquiry, struct share share);
/* Blame the cgroups whose limits held I/O back, by their @figure of waits. */
void blame_limit(const struct inquiry *inquiry, enum who_figure figure, struct share share);
/* Blame the layer's disk, or what it has in common with its peers, or a host short of CPU time. */
void blame_device(const struct layer *layer, struct share share);

/* Put the blame for @share on the workload that added most of the dirty pages, if one did. */
void blame_writer(const struct inquiry *inquiry, struct share *share);
/* Put the blame for @share on a rebuild or a snapshot that is new in its stack, if there is one. */
bool find_kernel_job(const struct inquiry *inquiry, struct share *share);
/* The action with which an array spent most of a window, in words, and the share of the time. */
const char *sync_action(const struct interval *interval, const struct disk *array, double *share);
/* The verdict on the disk, or on the layer above it that is a member of something. */
struct peer_verdict peers_of(const struct inquiry *inquiry, enum window window,
			     const struct disk *disk, enum iolat_op op);

#endif
