// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/blame.h"

/* Fewer samples than the first divide no time. The second measures one to within a tenth. */
#define MIN_SAMPLES 5
#define AMPLE_SAMPLES 100

/* In these, a call waits for block I/O that already has its request. */
#define OWN_IO_WAITS (BIT(WAIT_WRITEBACK) | BIT(WAIT_DIRECT) | BIT(WAIT_READ))

/* Whose entries to add up. A member that is NULL does not narrow that. */
struct scope {
	const struct inquiry *inquiry;
	const char *cgroup;
	bool subtree; /* the cgroup's descendants count too */
	const char *comm;
	const char *role; /* empty for the processes that have none */
	const struct disk_list *stack; /* a wait on no known disk may have been on these */
	bool placed; /* only entries that have a mount */
	const struct share *syncs_beside; /* only calls that sync, of others than this culprit */
};

/* Every role of its program counts as the culprit. */
static bool is_culprit(const struct share *culprit, const struct who *who)
{
	return culprit->cause != CAUSE_CACHE && is_within(who->cgroup, culprit->cgroup) &&
	       (!culprit->comm || are_same(who->comm, culprit->comm));
}

static bool is_in_scope(const struct who *who, const void *data)
{
	const struct scope *scope = data;

	return are_same(who->host, host_prefix(scope->inquiry->timeline->host)) &&
	       (!scope->cgroup || are_same(who->cgroup, scope->cgroup) ||
		(scope->subtree && is_within(who->cgroup, scope->cgroup))) &&
	       (!scope->comm || are_same(who->comm, scope->comm)) &&
	       (!scope->role || are_same(who->role, scope->role)) &&
	       (!scope->placed || who->mount) &&
	       (!scope->syncs_beside ||
		(strstr(who->call ?: "", "sync") && !is_culprit(scope->syncs_beside, who))) &&
	       (!scope->stack ||
		(who->disk ? disk_list_has(scope->stack, who->disk) : who->wait != WAIT_REMOTE));
}

static struct blocked_sums sums_of(const struct scope *scope, enum who_kind kind,
				   unsigned int waits, unsigned int by)
{
	return blocked_sums(&scope->inquiry->in[DURING].who,
			    (struct blocked_filter){ kind, waits, is_in_scope, scope }, by);
}

static double seconds_in(const struct inquiry *inquiry, enum window window, enum who_kind kind)
{
	return seconds_of(&inquiry->in[window], kind, inquiry->timeline->host);
}

/* The times are for each second, and NAN if the window was not sampled. */
static struct blocked_sum rates_of(const struct scope *scope, enum window window,
				   unsigned int waits)
{
	struct blocked_sum sum =
		blocked_total(&scope->inquiry->in[window].who,
			      (struct blocked_filter){ WHO_BLOCKED, waits, is_in_scope, scope });
	double seconds = seconds_in(scope->inquiry, window, WHO_BLOCKED);

	sum.ns = ratio(sum.ns, seconds);
	sum.hung_ns = ratio(sum.hung_ns, seconds);
	return sum;
}

/* What a wait gained in each second. A rise of less than double may be drift, and a hang never is. */
static double added_in(const struct scope *scope, enum wait wait)
{
	struct blocked_sum now = rates_of(scope, DURING, BIT(wait));
	double usual_ns = fmax(rates_of(scope, BASELINE, BIT(wait)).ns, 0);

	return fmax(now.ns >= SLOW_RATIO * usual_ns ? now.ns - usual_ns : 0, now.hung_ns);
}

static const char *file_of(struct scope scope, unsigned int waits)
{
	__autofree struct blocked_sums files = {};

	scope.placed = true;
	files = sums_of(&scope, WHO_FILE, waits, BY_FILE);
	return files.count ? keep(scope.inquiry->finding, xstrdup(files.list->most->file)) : NULL;
}

/* The scope of the workload that an entry belongs to. */
static struct scope workload_of(const struct inquiry *inquiry, const struct who *who)
{
	return (struct scope){ inquiry, who->cgroup, .comm = who->comm, .role = who->role ?: "" };
}

/* The workload as a victim of the wait that grew most. It must have been seen blocked. */
static struct victim victim_of(const struct scope *scope)
{
	struct finding *finding = scope->inquiry->finding;
	struct blocked_sum now = rates_of(scope, DURING, STORAGE_WAITS);
	struct blocked_time time = { now.ns, rates_of(scope, BASELINE, STORAGE_WAITS).ns,
				     now.samples, now.most->wait };
	struct victim victim = { keep(finding, xstrdup(scope->cgroup)), .figure = "blocked", true,
				 time.ns, time.baseline_ns };
	const struct who *most;

	for_each_wait(wait, STORAGE_WAITS) {
		double added_ns = added_in(scope, wait);

		if (added_ns > time.added_ns) {
			time.added_ns = added_ns;
			time.wait = wait;
		}
	}
	time.comm = keep(finding, xstrdup(now.most->comm));
	time.role = keep(finding, xstrdup(now.most->role));
	time.file = file_of(*scope, BIT(time.wait));
	most = rates_of(scope, DURING, BIT(time.wait)).most;
	victim.disk = most->disk;
	victim.op = time.wait == WAIT_READ || strstr(most->call ?: "", "read") ? IOLAT_OP_READ :
										 IOLAT_OP_WRITE;
	victim.op = strstr(most->call ?: "", "sync") ? IOLAT_OP_FSYNC : victim.op;
	victim.loss = time.added_ns;
	victim.blocked = time;
	return victim;
}

/* A workload is held up if one wait that it did not use to have is most of its blocked time. */
static bool is_held_up(const struct inquiry *inquiry, const struct blocked_time *time)
{
	return time->added_ns > time->ns / 2 &&
	       time->added_ns * seconds_in(inquiry, DURING, WHO_BLOCKED) >= HANG_NS;
}

/* A workload that the page cache serves does no I/O in the baseline, so its age has to tell. */
static bool is_resident(const struct scope *scope)
{
	const struct who_set *before = &scope->inquiry->in[BASELINE].who;

	for_each_item(who, before->list, before->count)
		if (who->comm && is_in_scope(who, scope))
			return true;
	return !rates_of(scope, DURING, ~0U).young_ns;
}

double cgroup_bytes(const struct inquiry *inquiry, enum window window, const char *cgroup,
		    enum who_figure figure)
{
	enum who_kind kind = figure == WHO_REFAULT_BYTES ? WHO_REFAULTS : WHO_CGROUP;
	const struct who key = { kind, host_prefix(inquiry->timeline->host),
				 .cgroup = (char *)cgroup };
	const struct who *who = who_find(&inquiry->in[window].who, &key);

	return ratio(who ? (double)who->value[figure] : 0, seconds_in(inquiry, window, kind));
}

/* A new reader reads pages that it never had, and those are no refaults. */
static bool lost_its_cache(const struct inquiry *inquiry, const char *cgroup)
{
	double now = cgroup_bytes(inquiry, DURING, cgroup, WHO_REFAULT_BYTES);
	double usual = fmax(cgroup_bytes(inquiry, BASELINE, cgroup, WHO_REFAULT_BYTES), 0);
	double more_read = cgroup_bytes(inquiry, DURING, cgroup, WHO_READ_BYTES) -
			   cgroup_bytes(inquiry, BASELINE, cgroup, WHO_READ_BYTES);

	return now > SLOW_RATIO * usual && !(now - usual < more_read / 2);
}

static void find_culprit_file(const struct inquiry *inquiry)
{
	const struct share *culprit = &inquiry->finding->culprit;
	struct scope scope = { inquiry, culprit->cgroup, true, culprit->comm, culprit->role };

	if (culprit->cgroup && culprit->cause != CAUSE_CACHE)
		inquiry->finding->culprit_file = file_of(scope, ~0U);
}

/*
 * A workload's own load can slow I/O that it does not wait for, such as its readahead. Samples show
 * that, unless it was blocked for so long already that the time had no room to double.
 */
static bool went_unfelt(const struct inquiry *inquiry, const struct blocked_time *time)
{
	return inquiry->finding->culprit.cause == CAUSE_OVERLOAD &&
	       inquiry->episode->worst_ns < NOTICEABLE_NS && time->samples >= AMPLE_SAMPLES &&
	       time->ns < SLOW_RATIO * time->baseline_ns && time->ns < NSEC_PER_SEC / 2;
}

void add_blocked_harm(const struct inquiry *inquiry)
{
	struct scope all = { inquiry, .stack = inquiry->episode->stack };
	__autofree struct blocked_sums workloads =
		sums_of(&all, WHO_BLOCKED, STORAGE_WAITS, BY_WORKLOAD);
	struct finding *finding = inquiry->finding;
	struct share *culprit = &finding->culprit;
	const struct interval *in = &inquiry->in[DURING];
	const struct blocked_time *worst;

	for_each_item(sum, workloads.list, workloads.count) {
		struct scope scope = workload_of(inquiry, sum->most);
		struct victim *known = NULL, victim;

		scope.stack = all.stack;
		for_each_item(other, finding->victims, finding->nr_victims)
			known = are_same(other->workload, scope.cgroup) ? other : known;
		/* Where a checkpointer hurts its own program, the other roles tell how much. */
		if (!scope.cgroup || (known && known->blocked.samples) ||
		    (is_culprit(culprit, sum->most) &&
		     (!known || culprit->cause == CAUSE_NEIGHBOUR ||
		      (culprit->role && are_same(culprit->role, scope.role)))))
			continue;
		victim = victim_of(&scope);
		if (known)
			known->blocked = victim.blocked;
		else if (culprit->cause && victim.ns >= SLOW_RATIO * victim.baseline_ns &&
			 is_held_up(inquiry, &victim.blocked) && is_resident(&scope))
			*APPEND(finding->victims, finding->nr_victims) = victim;
	}
	find_culprit_file(inquiry);
	if (finding->nr_victims == 1 && went_unfelt(inquiry, &finding->victims->blocked))
		finding->nr_victims = 0;

	/* A writer's harm may have come through the filesystem, more than through the queue. */
	worst = finding->nr_victims ? &finding->victims->blocked : NULL;
	if (culprit->cause == CAUSE_NEIGHBOUR && culprit->mechanism == MECHANISM_QUEUEING &&
	    worst && wait_rules[worst->wait].by_writers && is_held_up(inquiry, worst) &&
	    cgroup_rate(in, culprit->disk, culprit->cgroup, BIT(WHO_WRITE_BYTES)) >
		    cgroup_rate(in, culprit->disk, culprit->cgroup, BIT(WHO_READ_BYTES)))
		culprit->mechanism = wait_rules[worst->wait].mechanism;
}

/* A call that takes a path has no known mount. If all other calls waited on one, use that mount. */
static const struct who *place_of(struct scope scope, enum wait wait)
{
	struct scope anyone = { scope.inquiry, .placed = true };
	__autofree struct blocked_sums all = sums_of(&anyone, WHO_BLOCKED, BIT(wait), BY_FILE);

	scope.placed = true;
	return rates_of(&scope, DURING, BIT(wait)).most ?: all.count == 1 ? all.list->most : NULL;
}

static bool writes_doubled(const struct inquiry *inquiry, const struct disk *disk)
{
	return disk &&
	       work_in(inquiry, DURING, disk, BIT(IOLAT_OP_WRITE)).bandwidth >
		       SLOW_RATIO *
			       fmax(work_in(inquiry, BASELINE, disk, BIT(IOLAT_OP_WRITE)).bandwidth,
				    0);
}

double divide_by_samples(const struct inquiry *inquiry, const struct disk *disk, struct share *rest)
{
	struct share writer = { .disk = disk };
	struct scope others = { inquiry, .stack = inquiry->episode->stack,
				.syncs_beside = &writer };
	struct blocked_sum now;
	double whole = rest->share;
	double faster = time_in(inquiry, BASELINE, disk, IOLAT_OP_WRITE, STAT_MEAN) /
			time_in(inquiry, DURING, disk, IOLAT_OP_WRITE, STAT_MEAN);

	if (writes_doubled(inquiry, disk))
		blame_writer(inquiry, &writer);
	now = rates_of(&others, DURING, STORAGE_WAITS);
	/* Slower calls are also fewer, so the time need not double. It must only rise beyond chance. */
	if (!writer.subject || now.samples < MIN_SAMPLES ||
	    !(now.ns * (1 - 2 / sqrt(now.samples)) >=
	      DRIFT * rates_of(&others, BASELINE, STORAGE_WAITS).ns))
		return 0;
	/* A cgroup names nobody if a victim lives in it too. */
	if (is_within(now.most->cgroup, writer.cgroup))
		writer.subject = writer.process;
	for_each_wait(wait, BIT(WAIT_JOURNAL) | BIT(WAIT_ADMIT)) {
		writer.part = (enum part)wait;
		writer.mechanism = wait_rules[wait].mechanism ?: MECHANISM_QUEUEING;
		writer.share = whole * rates_of(&others, DURING, BIT(wait)).ns / now.ns;
		rest->share -= writer.share;
		add_share(inquiry, writer);
	}
	/* As far as each write took no longer than before, a call may only have flushed more data. */
	return whole * rates_of(&others, DURING, OWN_IO_WAITS).ns / now.ns * fmax(1 - faster, 0);
}

/* The limit on dirty pages is shared among all disks, but a journal has only its own disk's writes. */
static struct share owner_of(const struct scope *felt, enum wait wait, const struct who *place)
{
	const struct inquiry *inquiry = felt->inquiry;
	const struct wait_rule *rule = &wait_rules[wait];
	struct share share = { (enum part)wait, place ? place->disk : NULL, rule->cause,
			       rule->mechanism };

	if (rule->cause == CAUSE_CACHE)
		share.subject = share.cgroup = keep(inquiry->finding, xstrdup(felt->cgroup));
	else if (place)
		share.subject =
			keep(inquiry->finding, xformat("%s%s%s", place->host ?: "",
						       place->host ? ":" : "", place->mount));
	if (rule->by_writers && (wait != WAIT_JOURNAL || writes_doubled(inquiry, share.disk)))
		blame_writer(inquiry, &share);
	return share;
}

/* Was a workload that is held up hurt, or did it get what a newcomer or a writer must expect? */
static bool is_hurt(const struct scope *scope, enum wait wait, const struct share *culprit)
{
	bool hung = rates_of(scope, DURING, BIT(wait)).hung_ns > 0;

	if (wait == WAIT_FROZEN || (wait == WAIT_REMOTE && hung))
		return true;
	/* Commits that slow by themselves may have a disk that slowed too little to prove it. */
	if (wait == WAIT_JOURNAL && !hung && culprit->cause == CAUSE_FILESYSTEM)
		return false;
	return is_resident(scope) &&
	       (wait != WAIT_READ || lost_its_cache(scope->inquiry, scope->cgroup));
}

static void add_shares(const struct scope *scope)
{
	const struct share *culprit = &scope->inquiry->finding->culprit;

	for_each_wait(wait, STORAGE_WAITS) {
		struct share share = { (enum part)wait };

		share = share.part == culprit->part ? *culprit : share;
		share.share = added_in(scope, wait);
		add_share(scope->inquiry, share);
	}
}

/* A writer that holds up only itself gets a notice, since nothing else would name its limit. */
static void settle(const struct inquiry *inquiry, const struct scope *felt)
{
	struct finding *finding = inquiry->finding;
	struct share *culprit = &finding->culprit;
	double sum = 0;

	finding->notice = !finding->nr_victims;
	if (finding->notice) {
		culprit->cause = culprit->cgroup ? CAUSE_OVERLOAD : culprit->cause;
		add_shares(felt);
	}
	SORT_DOWN(finding->victims, finding->nr_victims, loss);
	finding->felt = finding->notice ? victim_of(felt) : *finding->victims;
	for_each_item(share, finding->shares, finding->nr_shares)
		sum += share->share;
	for_each_item(share, finding->shares, finding->nr_shares) {
		share->share /= sum;
		/* A cgroup names nobody if a victim lives in it too. */
		if (share->process && is_within(finding->felt.workload, share->cgroup) &&
		    !finding->notice)
			share->subject = culprit->subject = share->process;
	}
	SORT_DOWN(finding->shares, finding->nr_shares, share);
	finding->disk = culprit->disk;
	if (finding->disk)
		disk_list_add(&finding->touched, finding->disk);
	finding->op = finding->felt.op;
	finding->harm = seconds_in(inquiry, DURING, WHO_BLOCKED) *
			log2(1 + finding->felt.ns / fmax(finding->felt.baseline_ns, 1e6));
	find_culprit_file(inquiry);
}

bool judge_holdup(const struct inquiry *inquiry)
{
	enum wait wait = inquiry->episode->wait;
	__autofree struct blocked_sums workloads =
		sums_of(&(struct scope){ inquiry }, WHO_BLOCKED, BIT(wait), BY_WORKLOAD);
	struct finding *finding = inquiry->finding;
	struct scope felt = { inquiry }; /* the first workload that was held up */

	for_each_item(sum, workloads.list, workloads.count) {
		struct scope scope = workload_of(inquiry, sum->most);
		struct victim victim = victim_of(&scope);
		const struct who *place;
		struct share owner;

		if (!scope.comm || victim.blocked.wait != wait ||
		    !is_held_up(inquiry, &victim.blocked))
			continue;
		place = place_of(scope, wait);
		owner = owner_of(&scope, wait, place);
		if (!felt.comm) {
			felt = scope;
			finding->culprit = owner;
		}
		if (is_culprit(&owner, sum->most) || !is_hurt(&scope, wait, &owner) ||
		    (finding->nr_victims && owner.subject &&
		     !are_same(owner.subject, finding->culprit.subject)))
			continue;
		if (!finding->nr_victims) {
			finding->culprit = owner;
			finding->mount = place ? keep(finding, xstrdup(place->mount)) : NULL;
		}
		*APPEND(finding->victims, finding->nr_victims) = victim;
		add_shares(&scope);
	}
	if (!finding->nr_victims && !(felt.comm && wait == WAIT_DIRTY_THROTTLE))
		return false;
	settle(inquiry, &felt);
	return true;
}
