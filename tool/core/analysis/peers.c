// SPDX-License-Identifier: GPL-2.0
/*
 * Healthy disks that do the same job at the same load differ by tens of percent, so a disk is
 * slower than its peers if it takes over twice the time that a healthy one could take at its load.
 *
 * Say that the disk has k times its peers' I/Os, bytes or size of I/O, whichever is the most, and
 * that each peer has N I/Os in flight on average. A load that comes in bursts which are k times as
 * long takes k times as long. A steady load comes nearer to saturation, and the worst case for that
 * is a single server, where the time grows by 1 / (1 - (k - 1) N). The rule allows for both. Once
 * (k - 1) N reaches 1, the load might saturate a healthy disk, and no time is too long.
 *
 * IolatSlowerThanPeers in deploy/prometheus/iolat.rules.yml is the same rule in PromQL.
 */
#include "analysis/topology.h"

#define SLOWER_RATIO 2
/* The mean of n times is uncertain by about 1 / sqrt(n) of itself. The rule allows for twice that. */
#define STANDARD_ERRORS 2
#define MIN_IOS 20
/* Disks that report no model may be of any class, so it takes more of them to make a norm. */
#define MIN_TWINS 2
#define MIN_TWINS_WITHOUT_MODEL 3
/* The members of a stripe have equal numbers of I/Os, to within this factor. */
#define EVEN_SPREAD 2

/* The first two figures are of one op, and the others of all ops, since those share the disk. */
enum { MEAN_NS, SIZE, IOS_PER_NS, BYTES_PER_NS, IN_FLIGHT, NR_FIGURES };

struct figures {
	double of[NR_FIGURES];
};

/* What is usual in a group of disks. */
struct norm {
	struct figures usual;
	size_t nr_peers; /* of each disk that takes part; 0 if they are too few */
	const struct disk *parent;
};

/* How many twins of @disk it takes to make a norm. */
static size_t twins_needed(const struct disk *disk)
{
	return disk->identity.model ? MIN_TWINS : MIN_TWINS_WITHOUT_MODEL;
}

static bool takes_part(const struct sample *sample, enum iolat_op op)
{
	return sample && sample->span_ns && sample->op[op].time[IOLAT_PHASE_TOTAL].count >= MIN_IOS;
}

static struct figures figures_of(const struct sample *sample, enum iolat_op op)
{
	const struct hist *total = &sample->op[op].time[IOLAT_PHASE_TOTAL];
	double span_ns = (double)sample->span_ns;
	struct figures own = { {
		[MEAN_NS] = (double)total->sum_ns / (double)total->count,
		[SIZE] = (double)sample->op[op].bytes / (double)total->count,
	} };

	for_each_op(any, BLOCK_OPS) {
		total = &sample->op[any].time[IOLAT_PHASE_TOTAL];
		own.of[IOS_PER_NS] += (double)total->count / span_ns;
		if (counts_as_bandwidth(BIT(any), BLOCK_OPS))
			own.of[BYTES_PER_NS] += (double)sample->op[any].bytes / span_ns;
		own.of[IN_FLIGHT] += (double)total->sum_ns / span_ns;
	}
	return own;
}

static int compare_figure(const void *left, const void *right, void *figure)
{
	return COMPARE(((const struct figures *)left)->of[*(int *)figure],
		       ((const struct figures *)right)->of[*(int *)figure]);
}

/* Each median leaves out the highest value. For a disk above it, that is the others' median. */
static struct norm norm_of(const struct disk_list *group, const struct disk *parent,
			   const struct interval *interval, enum iolat_op op)
{
	__autofree struct figures *all = NULL;
	struct norm norm = { .parent = parent };
	size_t count = 0;

	for_each_disk(disk, group) {
		const struct sample *sample = interval_find(interval, disk);

		if (takes_part(sample, op))
			*APPEND(all, count) = figures_of(sample, op);
	}
	if (!count || count <= (parent ? 1 : twins_needed(group->disks[0])))
		return norm;
	norm.nr_peers = count - 1;
	for (int i = 0; i < NR_FIGURES; i++) {
		qsort_r(all, count, sizeof(*all), compare_figure, &i);
		norm.usual.of[i] = (all[(count - 2) / 2].of[i] + all[(count - 1) / 2].of[i]) / 2;
	}
	return norm;
}

static struct peer_verdict judge(const struct sample *sample, enum iolat_op op,
				 const struct norm *norm)
{
	const double *usual = norm->usual.of;
	double k = 1, count, headroom, allowed_ns, others_ns;
	struct figures own;

	if (!takes_part(sample, op) || !norm->nr_peers || usual[MEAN_NS] < 1)
		return (struct peer_verdict){};
	own = figures_of(sample, op);
	/* A flush has no size. fmax() ignores the NaN that comes of that. */
	for (int i = SIZE; i <= BYTES_PER_NS; i++)
		k = fmax(k, own.of[i] / usual[i]);
	count = (double)sample->op[op].time[IOLAT_PHASE_TOTAL].count;
	headroom = 1 - (k - 1) * usual[IN_FLIGHT];
	allowed_ns = SLOWER_RATIO * (1 + STANDARD_ERRORS / sqrt(count)) * k * usual[MEAN_NS];
	/* One slow I/O does not make a slow disk. The alert waits for a second window instead. */
	others_ns = (own.of[MEAN_NS] * count - (double)sample->op[op].max_ns) / (count - 1);
	return (struct peer_verdict){
		.parent = norm->parent,
		.nr_peers = norm->nr_peers,
		.mean_ns = (uint64_t)own.of[MEAN_NS],
		.peers_ns = (uint64_t)usual[MEAN_NS],
		.slower = headroom > 0 && fmin(own.of[MEAN_NS], others_ns) > allowed_ns / headroom,
	};
}

/* Does the type of this device say that all its members do the same job? */
static bool has_alike_members(const struct disk *parent)
{
	const char *type = parent->identity.type ?: "";

	return starts_with(type, "raid") || !strcmp(type, "multipath") || !strcmp(type, "nvme");
}

/*
 * The target of a device-mapper device is not known. The members of a cache or a thin pool are
 * meant to differ, and their loads do. Those of a stripe have even loads, or are of one model.
 */
static bool seem_alike(const struct disk_list *members, const struct interval *interval)
{
	double least = INFINITY, most = 0;
	bool one_model = true;

	for_each_disk(member, members) {
		const struct sample *sample = interval_find(interval, member);
		double ios = 0;

		for_each_op(op, sample ? BLOCK_OPS : 0)
			ios += (double)op_completions(&sample->op[op]);
		least = fmin(least, ios);
		most = fmax(most, ios);
		one_model &= member->identity.model && are_twins(member, members->disks[0]);
	}
	return one_model || (most > 0 && most <= EVEN_SPREAD * least);
}

struct disk_list alike_members(const struct topology *topology, const struct interval *interval,
			       const struct disk *parent)
{
	const struct disk_list *members = &node_of(topology, parent)->lower;
	struct disk_list alike = {};
	bool all;

	if (members->count < 2 || disk_is_sum(parent) || starts_with(parent->name, "bcache") ||
	    !strcmp(parent->identity.type ?: "", "bcache"))
		return alike;
	all = has_alike_members(parent) || seem_alike(members, interval);
	/* LVM names the legs of a RAID so, and puts a small device for metadata beside each. */
	for_each_disk(member, members)
		if (all || strstr(member->label, "_rimage_"))
			*APPEND(alike.disks, alike.count) = member;
	return alike;
}

/* A disk that is a member of several devices is slower if it is so in any of them. */
static void judge_group(const struct disk_list *group, const struct disk *parent,
			const struct interval *interval, enum iolat_op op,
			struct peer_verdict *verdicts)
{
	struct norm norm = norm_of(group, parent, interval, op);

	for_each_disk(disk, group) {
		struct peer_verdict verdict = judge(interval_find(interval, disk), op, &norm);
		struct peer_verdict *kept = &verdicts[disk->index];

		if (!kept->nr_peers || (parent && verdict.slower && !kept->slower))
			*kept = verdict;
	}
}

struct peer_verdict *compare_with_peers(const struct topology *topology,
					const struct interval *interval, const struct disk *only,
					enum iolat_op op)
{
	struct peer_verdict *verdicts = must(calloc(topology->nr_nodes + 1, sizeof(*verdicts)));

	for_each_disk(parent, only ? &node_of(topology, only)->upper : &topology->all) {
		__autofree struct disk_list members = alike_members(topology, interval, parent);

		judge_group(&members, parent, interval, op, verdicts);
	}
	for_each_disk(disk, &topology->all) {
		const struct disk_list *kind = &node_of(topology, disk)->kind;

		if (kind->count && disk == (only ?: kind->disks[0]))
			judge_group(kind, NULL, interval, op, verdicts);
	}
	return verdicts;
}
