// SPDX-License-Identifier: GPL-2.0
#include "diagnosis/blame.h"

/* A child cgroup is named in place of its parent if it has this share of the parent's amount. */
#define NEARLY_ALL 0.8

bool is_root_cgroup(const char *cgroup)
{
	return are_same(cgroup, "/");
}

bool is_within(const char *cgroup, const char *ancestor)
{
	return cgroup && ancestor && starts_with(cgroup, ancestor) &&
	       strchr("/", cgroup[strlen(ancestor)]);
}

double cgroup_rate(const struct interval *interval, const struct disk *disk, const char *cgroup,
		   unsigned int figures)
{
	double sum = cgroup ? 0 : NAN;

	for_each_item(who, interval->who.list, interval->who.count)
		if (who->kind == WHO_CGROUP_DISK && who->disk == disk &&
		    is_within(who->cgroup, cgroup))
			for_each_who_figure(figure, figures)
				sum += (double)who->value[figure];
	return ratio(sum, seconds_of(interval, WHO_CGROUP_DISK, disk));
}

bool was_running(const struct inquiry *inquiry, const struct disk *disk, const char *cgroup)
{
	return cgroup && !is_root_cgroup(cgroup) &&
	       cgroup_rate(&inquiry->in[BASELINE], disk, cgroup, WHO_IO_COUNTS) > 0;
}

static struct sender *sender_of(struct senders *all, const struct who *who, bool by_role)
{
	for_each_sender(sender, all)
		if (are_same(sender->cgroup, who->cgroup) &&
		    are_same(sender->process ? sender->process->comm : NULL, who->comm) &&
		    (!by_role || !sender->process || are_same(sender->process->role, who->role)))
			return sender;
	*APPEND(all->list, all->count) = (struct sender){ who->cgroup, who->comm ? who : NULL };
	return &all->list[all->count - 1];
}

/*
 * A rate that a workload also had while all was well did no harm. But one that built up before the
 * episode, and ended with it, had only been filling the device. Where short jobs come and go, the
 * new ones add only what exceeds those that they replaced.
 */
static void find_added(const struct inquiry *inquiry, struct senders *all, enum window last)
{
	double gone = 0, come = 0;

	for_each_sender(sender, all) {
		gone += sender->amount[DURING] || sender->amount[JUST_AFTER] ?
				0 :
				sender->amount[BASELINE];
		come += sender->amount[BASELINE] ? 0 : sender->amount[DURING];
	}
	for_each_sender(sender, all) {
		const double *amount = sender->amount;
		double harmless = amount[BASELINE] || sender->process ?
					  0 :
					  ratio(gone * amount[DURING], come);

		for (enum window window = BASELINE; window <= last; window++)
			if (window != JUST_BEFORE || !inquiry->in[JUST_AFTER].span_ns ||
			    amount[window] > amount[DURING])
				harmless = fmax(harmless, amount[window]);
		sender->added = fmax(amount[DURING] - DRIFT * harmless, 0);
	}
}

double cost_of(const struct layer *layer, enum iolat_op op, double count, double bytes)
{
	return layer->cost_ns[op] / NSEC_PER_SEC * fmax(count, bytes / layer->cost_bytes[op]);
}

/* The amount is @figure, or with a @layer the cost of the I/O. */
static struct senders senders_on(const struct inquiry *inquiry, const struct disk *disk,
				 const struct layer *layer, enum who_figure figure)
{
	/* The counters since the module was loaded do not say whose I/O they had. */
	bool comparable = !inquiry->in[BASELINE].span_ns ||
			  seconds_of(&inquiry->in[BASELINE], WHO_CGROUP_DISK, disk);
	struct senders all = {};

	for_each_window(window) {
		const struct who_set *set = &inquiry->in[window].who;
		double seconds = seconds_of(&inquiry->in[window], WHO_CGROUP_DISK, disk);

		for_each_item(who, set->list, seconds ? set->count : 0) {
			double value[NR_WHO_FIGURES], discards = 0;
			struct sender *sender;

			if (who->kind != WHO_CGROUP_DISK || who->disk != disk)
				continue;
			for (size_t n = 0; n < NR_WHO_FIGURES; n++)
				value[n] = (double)who->value[n] / seconds;
			value[WHO_ADMIT_NS] = fmax(value[WHO_ADMIT_NS] - value[WHO_LIMITED_NS], 0);
			if (layer) {
				discards = cost_of(layer, IOLAT_OP_DISCARD, value[WHO_DISCARDS],
						   value[WHO_DISCARD_BYTES]);
				value[figure] = cost_of(layer, IOLAT_OP_READ, value[WHO_READS],
							value[WHO_READ_BYTES]) +
						cost_of(layer, IOLAT_OP_WRITE, value[WHO_WRITES],
							value[WHO_WRITE_BYTES]);
			}
			sender = sender_of(&all, who, false);
			sender->discards[window] += discards;
			sender->amount[window] += discards + value[figure];
			all.known |= window == DURING && comparable;
		}
	}
	return all;
}

struct senders cgroups_on(const struct inquiry *inquiry, const struct disk *disk,
			  enum who_figure figure)
{
	struct senders all = senders_on(inquiry, disk, NULL, figure);

	find_added(inquiry, &all, BASELINE);
	return all;
}

/* The remainder has what the cgroups leave of the discards, or everything if they are unknown. */
void find_senders(struct layer *layer)
{
	struct senders all = senders_on(layer->inquiry, layer->disk, layer, 0);
	struct sender *rest;
	double whole = 0;

	if (!all.known)
		all.count = 0;
	rest = sender_of(&all, &(struct who){}, false);
	for_each_window(window) {
		struct work work =
			work_in(layer->inquiry, window, layer->disk, BIT(IOLAT_OP_DISCARD));
		double cost = fmax(
			cost_of(layer, IOLAT_OP_DISCARD, work.count, work.bytes) / work.seconds, 0);

		for_each_sender(sender, &all)
			cost = sender->discards[window] ? 0 : cost;
		rest->discards[window] += cost;
		rest->amount[window] += all.known ? cost : layer->in[window].load;
	}
	find_added(layer->inquiry, &all, JUST_AFTER);
	for_each_sender(sender, &all)
		whole += sender->amount[DURING];
	for_each_sender(sender, &all)
		if (all.known && sender->amount[BASELINE] < sender->added / 10)
			layer->newcomers += sender->added / whole;
	layer->added = whole ? added_by(&all) / whole : 0;
	layer->senders = all;
}

/* The root cgroup is charged for each cgroup that lacks the io controller, and so any entry. */
static bool is_charged_to(const struct inquiry *inquiry, const struct who *process,
			  const char *cgroup)
{
	const struct who_set *set = &inquiry->in[DURING].who;

	if (cgroup && !is_root_cgroup(cgroup))
		return is_within(process->cgroup, cgroup);
	for_each_item(who, set->list, cgroup ? set->count : 0)
		if (who->kind == WHO_CGROUP_DISK && are_same(who->host, process->host) &&
		    !is_root_cgroup(who->cgroup) && is_within(process->cgroup, who->cgroup))
			return false;
	/* A kernel thread does the I/O of others. */
	return process->ppid != 2 && !starts_with(process->comm ?: "", "kworker/") &&
	       !starts_with(process->comm ?: "", "jbd2/");
}

/*
 * Pages are written back long after they are dirtied. That time overlaps the baseline, so what a
 * process dirties after the episode is the better measure of its harmless rate.
 */
struct senders processes_in(const struct inquiry *inquiry, const char *cgroup, bool writes,
			    const struct who *program)
{
	const struct disk *host = inquiry->timeline->host;
	bool early = writes && inquiry->in[JUST_AFTER].span_ns;
	struct senders all = {};

	for_each_window(window) {
		const struct interval *in = early && window == DURING ? &inquiry->dirtying :
									&inquiry->in[window];
		double seconds = seconds_of(in, WHO_PROCESS, host);

		for_each_item(who, in->who.list, seconds ? in->who.count : 0) {
			struct sender *sender;

			if (who->kind != WHO_PROCESS || !are_same(who->host, host_prefix(host)) ||
			    !is_charged_to(inquiry, who, cgroup) ||
			    (program && !(are_same(who->cgroup, program->cgroup) &&
					  are_same(who->comm, program->comm))))
				continue;
			sender = sender_of(&all, who, program);
			sender->windows |= BIT(window);
			sender->amount[window] += (double)(writes ? who_net_dirtied(&in->who, who) :
								    who->value[WHO_READ_BYTES]) /
						  seconds;
		}
	}
	find_added(inquiry, &all, JUST_AFTER);
	for_each_sender(sender, &all)
		if (early && !sender->amount[JUST_AFTER])
			sender->added = sender->amount[DURING];
	return all;
}

double added_by(const struct senders *senders)
{
	double sum = 0;

	for_each_sender(sender, senders)
		sum += sender->added;
	return sum;
}

/* The root cgroup has the kernel's own I/O, and is no parent of the workloads below it. */
static struct sender sum_within(const struct senders *senders, const char *cgroup)
{
	struct sender sum = { cgroup };

	for_each_sender(sender, senders) {
		if (!is_within(sender->cgroup, cgroup))
			continue;
		sum.added += sender->added;
		sum.discards[DURING] += sender->discards[DURING];
		for_each_window(window)
			sum.amount[window] += sender->amount[window];
	}
	return sum;
}

/* The sum of the child of @parent that added most, or else a zeroed one. "" has "/" as a child. */
static struct sender largest_child(const struct inquiry *inquiry, const struct senders *senders,
				   const char *parent)
{
	size_t length = strlen(parent);
	struct sender best = {};

	for_each_sender(sender, senders) {
		__autofree char *child = NULL;
		const char *path = sender->cgroup;

		if (!sender->added || !path || (length && !is_within(path, parent)) ||
		    !path[length])
			continue;
		child = xformat("%.*s", (int)(strchrnul(path + length + 1, '/') - path), path);
		if (sum_within(senders, child).added > best.added)
			best = sum_within(senders, keep(inquiry->finding, xstrdup(child)));
	}
	return best;
}

struct group take_group(const struct inquiry *inquiry, struct senders *senders, double whole)
{
	struct sender child = largest_child(inquiry, senders, "");
	struct group group = {};
	double before = 0, enough = 0;

	for_each_sender(sender, senders)
		if (is_root_cgroup(child.cgroup) || !is_root_cgroup(sender->cgroup))
			before += sender->amount[BASELINE];
	while (child.cgroup && child.added >= enough) {
		group = (struct group){ child.cgroup, child.added / whole,
					before ? child.amount[BASELINE] / before : 0,
					child.discards[DURING] > child.amount[DURING] / 2 };
		/* A parent that holds the victims too is named only if no child has a majority. */
		enough = (group.share_before > 1 - NEARLY_ALL ? 0.5 : NEARLY_ALL) * child.added;
		child = largest_child(inquiry, senders, child.cgroup);
	}
	for_each_sender(sender, senders)
		if (is_within(sender->cgroup, group.cgroup))
			sender->added = 0;
	return group;
}
