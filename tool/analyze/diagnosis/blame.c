// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/blame.h"

/* Further groups of workloads are too small to name. */
#define MAX_GROUPS 3
/* The shares of the time from which on a lack of CPU time holds I/O up. */
#define CPU_PRESSURE 0.5
#define STOLEN 0.2

#define WHO_BYTES (BIT(WHO_READ_BYTES) | BIT(WHO_WRITE_BYTES))

void add_share(const struct inquiry *inquiry, struct share share)
{
	struct finding *finding = inquiry->finding;

	/* Samples tell the kind of a wait even if it has no owner. */
	if (!share.cause && inquiry->episode->symptom != SYMPTOM_BLOCKED)
		share = (struct share){ PART_UNEXPLAINED, share.disk, .share = share.share };
	for_each_item(other, finding->shares, finding->nr_shares) {
		if (other->part == share.part && other->cause == share.cause &&
		    are_same(other->subject, share.subject)) {
			other->disk = share.share > other->share ? share.disk : other->disk;
			other->share += share.share;
			return;
		}
	}
	if (share.share > 0)
		*APPEND(finding->shares, finding->nr_shares) = share;
}

const char *sync_action(const struct interval *interval, const struct disk *array, double *share)
{
	static const char *const actions[][2] = {
		{ "resync_ns", "resynchronizing" }, { "recover_ns", "recovering a member" },
		{ "check_ns", "being checked" },    { "repair_ns", "being repaired" },
		{ "reshape_ns", "being reshaped" },
	};
	const char *words = NULL;

	*share = 0;
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		double part = disk_rate(interval, array, "md", actions[i][0]);

		if (part > *share) {
			*share = part;
			words = actions[i][1];
		}
	}
	return words;
}

/* The snapshot whose copied chunks a disk holds, or NULL. LVM gives such a disk a suffix. */
static const char *snapshot_on(const struct inquiry *inquiry, const struct disk *disk)
{
	const struct disk_list *upper = &node_of(inquiry->topology, disk)->upper;
	const char *suffix = strrchr(disk->label, '-');

	if (suffix && !strcmp(suffix, "-cow"))
		return keep(inquiry->finding,
			    xformat("%.*s", (int)(suffix - disk->label), disk->label));
	if (upper->count == 1 && disk_rate(&inquiry->in[DURING], upper->disks[0], "dm", "snapshot"))
		return upper->disks[0]->label;
	return NULL;
}

bool find_kernel_job(const struct inquiry *inquiry, struct share *share)
{
	for_each_disk(disk, inquiry->episode->stack) {
		const char *snapshot = snapshot_on(inquiry, disk);
		double level[NR_WINDOWS];

		for_each_window(window) {
			struct work written = work_in(inquiry, window, disk, BIT(IOLAT_OP_WRITE));

			sync_action(&inquiry->in[window], disk, &level[window]);
			if (snapshot)
				level[window] = fmax(written.bandwidth, 0);
		}
		if (level[DURING] <= 2 * level[BASELINE])
			continue;
		share->cause = snapshot ? CAUSE_NEIGHBOUR : CAUSE_REBUILD;
		share->mechanism = snapshot ? MECHANISM_COPY_ON_WRITE : MECHANISM_QUEUEING;
		share->subject = snapshot ?: disk->label;
		share->cgroup = NULL;
		share->job = disk;
		return true;
	}
	return false;
}

static char *describe_process(const struct who *process)
{
	char *text = process_title(process->comm, process->role);

	text_append(&text, " (");
	if (process->pid)
		text_append(&text, "pid %u", process->pid);
	else if (who_processes(process))
		text_append(&text, "%.0f processes", (double)who_processes(process));
	else
		text_append(&text, "several processes");
	if (!process->pid && process->parent)
		text_append(&text, " of %s", process->parent);
	text_append(&text, ")");
	return text;
}

/* The program or the role that added more than half, or NULL. */
static const struct sender *leader_of(const struct senders *processes)
{
	double half = added_by(processes) / 2;

	for_each_sender(sender, processes)
		if (sender->process && sender->added > half)
			return sender;
	return NULL;
}

/* A program is one workload, whichever of its processes do the I/O. Its roles only refine its name. */
static void name_program(const struct inquiry *inquiry, const struct who *program, bool writes,
			 const char *cgroup, struct share *share)
{
	__autofree struct senders roles = processes_in(inquiry, cgroup, writes, program);
	const struct sender *role = leader_of(&roles);
	const struct who *process = role ? role->process : &(struct who){ .comm = program->comm };
	struct finding *finding = inquiry->finding;

	share->process = keep(finding, describe_process(process));
	share->comm = keep(finding, xstrdup(process->comm));
	share->role = keep(finding, xstrdup(process->role));
	/* The parent of a single process tells who ran it, unless that is init or the same program. */
	if (process->pid && process->ppid > 1 && !are_same(process->parent, process->comm))
		share->parent = keep(finding, xstrdup(process->parent));
}

/* Did the process come and go, in a cgroup where another did I/O before and after the episode? */
static bool is_guest(const struct inquiry *inquiry, const struct senders *processes,
		     const struct sender *sender)
{
	unsigned int around = BIT(BASELINE) |
			      (inquiry->in[JUST_AFTER].span_ns ? BIT(JUST_AFTER) : 0);

	for_each_sender(other, processes)
		if (other->process && !(around & ~other->windows) &&
		    are_same(other->cgroup, sender->cgroup))
			return around & ~sender->windows;
	return false;
}

static double added_bytes(const struct inquiry *inquiry, const struct disk *disk,
			  const char *cgroup, unsigned int figures)
{
	return cgroup_rate(&inquiry->in[DURING], disk, cgroup, figures) -
	       fmax(cgroup_rate(&inquiry->in[BASELINE], disk, cgroup, figures), 0);
}

/*
 * A cgroup can hold several workloads, above all without the io controller, so its processes may
 * tell more. The kernel counts their I/O on all disks together, so they must match this disk's.
 */
static void name_workload(const struct inquiry *inquiry, struct group group, struct share *share)
{
	double read = added_bytes(inquiry, share->disk, group.cgroup, BIT(WHO_READ_BYTES));
	double written = added_bytes(inquiry, share->disk, group.cgroup, BIT(WHO_WRITE_BYTES));
	__autofree struct senders processes =
		processes_in(inquiry, group.cgroup, written > read, NULL);
	double added = added_by(&processes);
	bool match = !group.discards && added < 4 * fmax(read, written);
	const struct sender *leader = match ? leader_of(&processes) : NULL;
	bool newcomer = leader && is_guest(inquiry, &processes, leader);
	struct group inner;

	if (leader)
		name_program(inquiry, leader->process, written > read, group.cgroup, share);
	inner = take_group(inquiry, &processes, added);
	if (match && inner.cgroup && !is_root_cgroup(inner.cgroup) && inner.share > 0.8 &&
	    strlen(inner.cgroup) > strlen(group.cgroup))
		group = inner;
	share->mechanism = group.discards ? MECHANISM_DISCARD : MECHANISM_QUEUEING;
	share->cause = newcomer || group.share_before < 2.0 / 3 ? CAUSE_NEIGHBOUR : CAUSE_OVERLOAD;
	share->cgroup = group.cgroup;
	/* A cgroup names nobody if it is the root, or if its resident is the victim. */
	if (is_root_cgroup(group.cgroup) || (newcomer && group.share_before > 0.1))
		share->subject = share->process;
	else
		share->subject = group.cgroup;
	if (!share->subject && !group.discards)
		share->cause = CAUSE_UNKNOWN;
}

void blame_writer(const struct inquiry *inquiry, struct share *share)
{
	__autofree struct senders processes = processes_in(inquiry, NULL, true, NULL);
	const struct sender *leader = leader_of(&processes);
	double added = added_by(&processes), usual = 0;
	struct group group = take_group(inquiry, &processes, added);
	struct share writer = { share->part, share->disk, CAUSE_NEIGHBOUR, share->mechanism };

	for_each_sender(sender, &processes)
		usual += sender->amount[BASELINE];
	if (leader)
		name_program(inquiry, leader->process, true, NULL, &writer);
	writer.cgroup = group.cgroup;
	writer.subject = is_root_cgroup(group.cgroup) ? writer.process : group.cgroup;
	if (writer.subject && group.share > 0.5 && added > usual / 2)
		*share = writer;
}

/*
 * The layer above that says whom the disk worked for, or NULL. A layer's own threads belong to the
 * root cgroup, and a recording of format 1 may have cgroups only at the top.
 */
static const struct disk *layer_with_owners(const struct inquiry *inquiry, const struct disk *disk)
{
	double most = fmax(added_bytes(inquiry, disk, "/", WHO_BYTES) / 4, 0);
	const struct disk *best = NULL;

	for_each_disk(upper, inquiry->episode->stack) {
		__autofree struct layer layer = layer_of(inquiry, upper);
		const char *cgroup = take_group(inquiry, &layer.senders, 1).cgroup;
		double bytes = added_bytes(inquiry, upper, cgroup, WHO_BYTES);

		if (is_beneath(inquiry->topology, disk, upper) && !is_root_cgroup(cgroup) &&
		    bytes > most) {
			most = bytes;
			best = upper;
		}
	}
	return best;
}

/* Blame a group's cgroup, or for the root cgroup or an unknown one, whatever is behind it. */
static void blame_group(const struct inquiry *inquiry, struct group group, struct share share)
{
	bool hidden = !group.cgroup || is_root_cgroup(group.cgroup);
	const struct disk *upper = hidden ? layer_with_owners(inquiry, share.disk) : NULL;

	if (hidden && find_kernel_job(inquiry, &share)) {
		add_share(inquiry, share);
	} else if (upper) {
		blame_load(inquiry, (struct share){ share.part, upper, .share = share.share });
	} else {
		if (group.cgroup)
			name_workload(inquiry, group, &share);
		add_share(inquiry, share);
	}
}

/* Divide a share among the groups of senders, and return the part that is left. */
static double blame_groups(const struct inquiry *inquiry, struct senders *senders,
			   struct share share)
{
	double whole = added_by(senders), rest = share.share;

	for (int i = 0; i < MAX_GROUPS; i++) {
		struct group group = take_group(inquiry, senders, whole);
		struct share one = share;

		if (!group.cgroup || (share.cause == CAUSE_LIMIT && is_root_cgroup(group.cgroup)))
			continue;
		one.share *= group.share;
		rest -= one.share;
		one.cgroup = group.cgroup;
		one.subject = group.cgroup;
		if (share.cause == CAUSE_LIMIT)
			add_share(inquiry, one);
		else
			blame_group(inquiry, group, one);
	}
	return rest;
}

void blame_load(const struct inquiry *inquiry, struct share share)
{
	__autofree struct layer layer = layer_of(inquiry, share.disk);

	/* Swapping is charged to whoever allocates, who need not be at fault. */
	if (swap_rate(&inquiry->in[DURING], share.disk) -
		    fmax(swap_rate(&inquiry->in[BASELINE], share.disk), 0) >
	    layer.in[DURING].data.bandwidth / 2) {
		share.cause = CAUSE_HOST;
		add_share(inquiry, share);
		return;
	}
	/* A full device does no more when its workloads deepen their queues. */
	for_each_sender(sender, &layer.senders)
		if (!layer.added && layer.in[DURING].busy > 0.9)
			sender->added = sender->amount[DURING];
	share.share = blame_groups(inquiry, &layer.senders, share);
	for_each_sender(sender, &layer.senders) {
		if (!sender->cgroup && sender->added &&
		    sender->discards[DURING] > sender->amount[DURING] / 2) {
			share.cause = CAUSE_NEIGHBOUR;
			share.mechanism = MECHANISM_DISCARD;
		}
	}
	inquiry->finding->doubt =
		layer.senders.known ?
			"The load outgrew the device, but no single cgroup or process accounts for it." :
			"The load outgrew the device, but whose load it was is not recorded.";
	if (layer.senders.known || share.cause)
		add_share(inquiry, share);
	else
		blame_group(inquiry, (struct group){}, share);
}

void blame_limit(const struct inquiry *inquiry, enum who_figure figure, struct share share)
{
	__autofree struct senders senders = cgroups_on(inquiry, share.disk, figure);
	bool running = false;

	/* A newcomer's own waits hurt nobody, so a workload that was already running comes first. */
	for_each_sender(sender, &senders)
		running |= sender->added && was_running(inquiry, share.disk, sender->cgroup);
	for_each_sender(sender, &senders)
		if (running && inquiry->felt->op != IOLAT_OP_FSYNC &&
		    !was_running(inquiry, share.disk, sender->cgroup))
			sender->added = 0;
	share.part = PART_LIMIT;
	share.cause = CAUSE_LIMIT;
	share.share = blame_groups(inquiry, &senders, share);
	/* Only the waits for io.max are known to be a limit's without their cgroup. */
	if (figure != WHO_LIMITED_NS) {
		share.cause = CAUSE_UNKNOWN;
		inquiry->finding->doubt =
			"I/O waited for its request while the device had room, as under io.cost, io.latency or a frozen queue, but the waits were not one cgroup's.";
	}
	add_share(inquiry, share);
}

struct peer_verdict peers_of(const struct inquiry *inquiry, enum window window,
			     const struct disk *disk, enum iolat_op op)
{
	__autofree struct peer_verdict *verdicts =
		compare_with_peers(inquiry->topology, &inquiry->in[window], disk, op);
	struct peer_verdict verdict = verdicts[disk->index];
	const struct disk_list *upper = &node_of(inquiry->topology, disk)->upper;
	struct peer_verdict above;

	if (verdict.parent || upper->count != 1 ||
	    !is_beneath(inquiry->topology, disk, upper->disks[0]) ||
	    node_of(inquiry->topology, upper->disks[0])->lower.count > 1)
		return verdict;
	above = peers_of(inquiry, window, upper->disks[0], op);
	return above.parent ? above : verdict;
}

static bool is_new(double now, double before, double least)
{
	return now >= least && !(now < 2 * before);
}

/* Stolen time delays every completion. Pressure delays only the layers that threads serve. */
static bool lacks_cpu(const struct inquiry *inquiry, const struct disk *disk)
{
	const struct interval *in = inquiry->in;
	const char *type = disk->identity.type ?: "";

	return is_new(stolen_share(&in[DURING], disk), stolen_share(&in[BASELINE], disk), STOLEN) ||
	       ((disk->nr_lower || !strcmp(type, "loop") || !strcmp(type, "nbd")) &&
		is_new(host_rate(&in[DURING], disk, CPU_SERIES),
		       host_rate(&in[BASELINE], disk, CPU_SERIES), CPU_PRESSURE));
}

void blame_device(const struct layer *layer, struct share share)
{
	const struct inquiry *inquiry = layer->inquiry;
	enum iolat_op op = inquiry->felt->op == IOLAT_OP_READ ? IOLAT_OP_READ : IOLAT_OP_WRITE;
	struct peer_verdict now = peers_of(inquiry, DURING, share.disk, op);
	struct peer_verdict usual = peers_of(inquiry, BASELINE, share.disk, op);
	/* A single long wait is no reason to replace a member. */
	bool compared = now.nr_peers && inquiry->felt->excess.surprise >= CERTAIN;
	/* Members that slowed together have a cause in common, which is in none of them. */
	bool together = usual.nr_peers &&
			(double)now.peers_ns >= SLOW_RATIO * (double)usual.peers_ns;

	share.cause = compared && !together ? CAUSE_MEMBER : CAUSE_DEVICE;
	if (share.cause == CAUSE_DEVICE && lacks_cpu(inquiry, share.disk)) {
		share.cause = CAUSE_HOST;
	} else {
		share.mechanism = device_mechanism(layer);
		share.subject =
			(compared && together && now.parent ? now.parent : share.disk)->label;
	}
	add_share(inquiry, share);
}
