// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/blame.h"

/* The parts that any I/O passes through. */
#define STAGES (BIT(PART_ADMISSION) | BIT(PART_QUEUE) | BIT(PART_SERVICE))

/* The time that a disk's I/O took beyond what its baseline predicts. */
struct growth {
	double part_ns[NR_PARTS];
	double all_ns;
	double limited_ns; /* the waits for io.max, which the others leave out */
	double per_io_ns; /* for the op that grew most */
};

static struct growth growth_of(const struct inquiry *inquiry, const struct disk *disk)
{
	__autofree struct senders senders = cgroups_on(inquiry, disk, WHO_LIMITED_NS);
	struct growth growth = { .part_ns[PART_SERVICE] = stuck_ns(inquiry, disk) };

	for_each_op(op, BLOCK_OPS) {
		struct work now = work_in(inquiry, DURING, disk, BIT(op));
		struct work usual = work_in(inquiry, BASELINE, disk, BIT(op));
		double scale = usual.count >= MIN_IOS ? now.count / usual.count : 0;
		double service_ns = now.service_ns - scale * usual.service_ns;
		double total_ns = now.total_ns - scale * usual.total_ns;
		double full_ns =
			now.felt_ns - now.limited_ns - scale * (usual.felt_ns - usual.limited_ns);

		growth.part_ns[PART_SERVICE] += fmax(service_ns, 0);
		growth.part_ns[PART_QUEUE] += fmax(total_ns - service_ns, 0);
		growth.part_ns[PART_ADMISSION] += fmax(full_ns - total_ns, 0);
		growth.per_io_ns = fmax(growth.per_io_ns, scale ? full_ns / now.count : 0);
	}
	for_each_member(enum part, part, STAGES, NR_PARTS)
		growth.all_ns += growth.part_ns[part];
	/* The waits for io.max count against a running workload. A newcomer's own hurt nobody. */
	for_each_sender(sender, &senders)
		if (was_running(inquiry, disk, sender->cgroup))
			growth.limited_ns +=
				sender->added * work_in(inquiry, DURING, disk, 0).seconds;
	return growth;
}

static double count_beyond(const struct hist *hist, double ns)
{
	return (double)(hist->count - hist_count_within(hist, integer_of(ns)));
}

/*
 * A stop can be too short to leave an empty column. Within a second, it can be told from one slow
 * I/O only by its state, or by waits at a closed queue. Within a minute, it shows as one set of slow
 * I/Os: as many as are usually in flight, and no more than can have arrived meanwhile.
 */
static bool has_paused(const struct inquiry *inquiry, const struct disk *disk)
{
	const struct sample *sample = sample_in(&inquiry->in[DURING], disk);
	struct work usual = work_in(inquiry, BASELINE, disk, BLOCK_OPS);
	double pause_ns = longest_ns(inquiry, disk, BLOCK_OPS), in_requests = 0;
	double in_flight = usual.total_ns / NSEC_PER_SEC / usual.seconds;
	double caught = stuck_ns(inquiry, disk) ? sample->inflight.count : 0;

	for_each_op(op, BLOCK_OPS) {
		caught += count_beyond(unlimited_hist(sample, op), pause_ns / 2);
		in_requests += count_beyond(&sample->op[op].time[IOLAT_PHASE_TOTAL], pause_ns / 2);
	}
	if (!inquiry->coarse)
		return pause_ns >= NOTICEABLE_NS &&
		       window_ns(inquiry, DURING) < fmin(pause_ns + 3 * HANG_NS, BURST_NS) &&
		       (sample->state.kind || (caught && !in_requests) ||
			(pause_ns >= HANG_NS && pause_ns < 2 * HANG_NS &&
			 caught >= fmax(in_flight / DRIFT, 2)));
	return pause_ns >= HANG_NS && caught >= in_flight / DRIFT &&
	       caught <= usual.iops * pause_ns / NSEC_PER_SEC * DRIFT + 2 * in_flight + MIN_IOS;
}

/* Work that the disk was busy with explains a gap between completions. Otherwise it stopped. */
static void divide_stop(const struct inquiry *inquiry, struct share share)
{
	__autofree struct layer layer = layer_of(inquiry, share.disk);
	unsigned int state = sample_in(&inquiry->in[DURING], share.disk)->state.kind;
	struct share load = share;

	load.share *= state ? 0 : ramp(added_by(&layer.senders) / layer.in[DURING].busy, 0.5, 0.8);
	if (state == STATE_POOL_FULL || state == STATE_POOL_METADATA_FULL)
		share.mechanism = MECHANISM_POOL_FULL;
	load.part = PART_SERVICE;
	/* A minute does not tell whether that work came during the gap. */
	if (inquiry->coarse)
		add_share(inquiry, load);
	else if (load.share)
		blame_load(inquiry, load);
	share.part = PART_STOPPED;
	share.cause = CAUSE_OUTAGE;
	share.subject = share.disk->label;
	share.share -= load.share;
	add_share(inquiry, share);
}

/* Divide the time that a layer added by itself between that layer and its load. */
static void divide_own(const struct inquiry *inquiry, const struct growth *growth,
		       struct share share)
{
	__autofree struct layer layer = layer_of(inquiry, share.disk);
	struct group suspect = take_group(inquiry, &layer.senders, added_by(&layer.senders));
	struct work now = layer.in[DURING].all, usual = layer.in[BASELINE].all;
	/* The waits for tags, for writeback throttling and for zones all need a fuller device. */
	bool had_room = layer.in[DURING].busy < 0.5 &&
			!(now.total_ns / now.seconds > DRIFT * usual.total_ns / usual.seconds);

	for_each_member(enum part, part, STAGES, NR_PARTS) {
		struct share one = { part, share.disk }, device = one, load = one;
		struct split split = split_part(&layer, part == PART_SERVICE);

		one.share = share.share * growth->part_ns[part] / growth->all_ns;
		if (!one.share)
			continue;
		if (part == PART_ADMISSION && had_room) {
			blame_limit(inquiry, WHO_ADMIT_NS, one);
			continue;
		}
		device.share = one.share * split.device;
		load.share = one.share * split.load;
		one.share -= device.share + load.share;
		if (device.share)
			blame_device(&layer, device);
		if (load.share)
			blame_load(inquiry, load);
		if (one.share > load.share && split.doubt) {
			inquiry->finding->doubt = split.doubt;
			inquiry->finding->suspect = suspect.share > 0.5 ? suspect.cgroup : NULL;
		}
		add_share(inquiry, one);
	}
}

static void divide(const struct inquiry *inquiry, struct share share)
{
	const struct disk_list *lowers = &node_of(inquiry->topology, share.disk)->lower;
	__autofree double *lower_ns = must(calloc(lowers->count + 1, sizeof(*lower_ns)));
	struct growth own = growth_of(inquiry, share.disk);
	double below_ns = 0, per_io_ns = 0, spent_ns = 0, passed;
	struct share limit = share;

	if (own.limited_ns) {
		limit.share *= own.limited_ns / (own.limited_ns + own.all_ns);
		share.share -= limit.share;
		blame_limit(inquiry, WHO_LIMITED_NS, limit);
	}
	for (size_t i = 0; i < lowers->count; i++) {
		struct growth growth = growth_of(inquiry, lowers->disks[i]);

		if (!is_beneath(inquiry->topology, lowers->disks[i], share.disk))
			continue;
		lower_ns[i] = growth.all_ns + growth.limited_ns;
		below_ns += lower_ns[i];
		per_io_ns = fmax(per_io_ns, growth.per_io_ns);
		spent_ns += work_in(inquiry, DURING, lowers->disks[i], BLOCK_OPS).felt_ns;
	}
	/* Many bios can merge into one request, and one bio can take several requests in turn. */
	passed = ramp(fmax(below_ns / own.all_ns, ratio(per_io_ns, own.per_io_ns)), 0.1, 0.5);
	for (size_t i = 0; i < lowers->count; i++)
		if (passed && lower_ns[i])
			divide(inquiry, (struct share){ .disk = lowers->disks[i],
							.share = share.share * passed *
								 lower_ns[i] / below_ns });
	share.share *= 1 - passed;
	share.part = PART_SERVICE;
	if (!share.share)
		return;
	if (has_paused(inquiry, share.disk)) {
		divide_stop(inquiry, share);
	} else if ((lowers->count && find_kernel_job(inquiry, &share)) || !own.all_ns) {
		add_share(inquiry, share);
	} else if (lowers->count > 1 && spent_ns > own.all_ns / 2) {
		inquiry->finding->doubt =
			"No device beneath it became slower, but more of its I/O may have gone to the slower of them, as when a cache misses.";
		add_share(inquiry, share);
	} else {
		divide_own(inquiry, &own, share);
	}
}

/*
 * An fsync waits for a few block I/Os in turn. If those were not slow enough, it may have waited
 * for the journal, which in turn waits for the pages of a cgroup that io.max holds. But a new writer's
 * own calls can be so long that no block I/O seems slow enough. Samples then tell the others' apart.
 */
static void divide_fsync(const struct inquiry *inquiry, struct share share)
{
	const struct excess *excess = &inquiry->felt->excess;
	struct work usual = work_in(inquiry, BASELINE, share.disk, BIT(IOLAT_OP_WRITE));
	struct work calls = work_in(inquiry, BASELINE, share.disk, FSYNC_OP);
	double in_turn = fmax(calls.felt_ns / calls.count / (usual.felt_ns / usual.count), 2);
	struct growth block = growth_of(inquiry, share.disk);
	double added_ns = excess->mean_ns * (1 - 1 / excess->mean_ratio);
	struct share rest = share;
	double in_block;

	rest.disk = NULL;
	for_each_disk(disk, inquiry->episode->stack)
		if (work_in(inquiry, DURING, disk, BLOCK_OPS).limited_ns > excess->worst_ns / 2)
			rest.disk = disk;
	share.share *= ramp(in_turn * longest_ns(inquiry, share.disk, BLOCK_OPS) / excess->worst_ns,
			    0.1, 0.5);
	if (!excess->tail_ns)
		share.share *= ramp(fmax(in_turn * block.per_io_ns, block.all_ns / excess->count) /
					    added_ns,
				    0.1, 0.5);
	rest.share -= share.share;
	in_block = rest.disk ? 0 : divide_by_samples(inquiry, share.disk, &rest);
	rest.share -= in_block;
	share.share += in_block;
	if (share.share)
		divide(inquiry, share);
	if (rest.disk) {
		blame_limit(inquiry, WHO_LIMITED_NS, rest);
		return;
	}
	if (rest.share > share.share)
		inquiry->finding->doubt =
			"No block I/O was slow enough, so the time went to the filesystem, or to flushing more data.";
	add_share(inquiry, rest);
}

static bool is_at_fault(const struct inquiry *inquiry, const struct disk *disk)
{
	if (inquiry->episode->symptom == SYMPTOM_FAILED)
		return work_in(inquiry, DURING, disk, BLOCK_OPS).errors > 0;
	return stretch_any(inquiry->episode->window[DURING], disk).symptoms & BIT(SYMPTOM_STOPPED);
}

/* The lowest disk from @disk down that stopped or failed. Of several, the layer that has them all. */
static const struct disk *lowest_fault(const struct inquiry *inquiry, const struct disk *disk)
{
	const struct disk *found = NULL;

	for_each_disk(lower, &node_of(inquiry->topology, disk)->lower) {
		const struct disk *fault = is_beneath(inquiry->topology, lower, disk) ?
						   lowest_fault(inquiry, lower) :
						   NULL;

		if (fault && found && fault != found)
			return disk;
		found = fault ?: found;
	}
	return found || !is_at_fault(inquiry, disk) ? found : disk;
}

/* A wrong culprit is far worse than none, so one needs most of the time. */
static void find_culprit(struct finding *finding)
{
	SORT_DOWN(finding->shares, finding->nr_shares, share);
	for_each_item(share, finding->shares, finding->nr_shares) {
		double sum = 0;

		for_each_item(other, finding->shares, finding->nr_shares)
			if (other->cause == share->cause &&
			    are_same(other->subject, share->subject))
				sum += other->share;
		if (share->cause && sum > 0.5 && !finding->culprit.cause)
			finding->culprit = *share;
	}
}

void divide_time(const struct inquiry *inquiry)
{
	/* These symptoms are their own explanation. */
	static const struct share plain[NR_SYMPTOMS] = {
		[SYMPTOM_FAILED] = { PART_ERRORS, NULL, CAUSE_ERRORS },
		[SYMPTOM_PAGING] = { PART_MEMORY, NULL, CAUSE_HOST },
		[SYMPTOM_UNLIKE] = { PART_SERVICE, NULL, CAUSE_MEMBER, MECHANISM_SERVICE_TIME },
	};
	enum symptom symptom = inquiry->episode->symptom;
	struct share all = plain[symptom];

	all.share = 1;
	all.disk = inquiry->felt->disk;
	if (symptom == SYMPTOM_STOPPED || symptom == SYMPTOM_FAILED)
		all.disk = lowest_fault(inquiry, all.disk) ?: all.disk;
	if (all.cause && all.cause != CAUSE_HOST)
		all.subject = all.disk->label;
	if (symptom == SYMPTOM_STOPPED)
		divide_stop(inquiry, all);
	else if (symptom == SYMPTOM_LIMITED)
		blame_limit(inquiry, WHO_LIMITED_NS, all);
	else if (symptom == SYMPTOM_SLOW)
		(inquiry->felt->op == IOLAT_OP_FSYNC ? divide_fsync : divide)(inquiry, all);
	if (!inquiry->finding->nr_shares)
		add_share(inquiry, all);
	find_culprit(inquiry->finding);
}
