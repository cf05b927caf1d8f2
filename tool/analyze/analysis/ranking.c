// SPDX-License-Identifier: GPL-2.0
#include "analysis/ranking.h"
#include "model/merge.h"

/* A breakdown that has fewer of a disk's I/Os than this was on for only a part of the interval. */
#define COVERING_PERCENT 90

#define READ_FIGURES (BIT(WHO_READS) | BIT(WHO_READ_BYTES))
#define WRITE_FIGURES \
	(BIT(WHO_WRITES) | BIT(WHO_WRITE_BYTES) | BIT(WHO_DIRTIED_BYTES) | BIT(WHO_CANCELLED_BYTES))

static uint64_t or_zero(uint64_t value)
{
	return value == IO_UNKNOWN ? 0 : value;
}

static struct rank rank_of_row(struct breakdown_row *row, char *role)
{
	bool is_process = row->by == IOLAT_BY_PROCESS && row->kind == ROW_KEYED;
	bool is_user = row->by == IOLAT_BY_USER && row->kind == ROW_KEYED;
	struct who who = { .disk = row->disk, .pid = row->pid, .role = role };

	who.known = BIT(WHO_DISCARD_BYTES) | (row->figures & HAS_WAITS ? BIT(WHO_ADMIT_NS) : 0) |
		    (row->figures & HAS_LIMITS ? BIT(WHO_LIMITED_NS) : 0);
	who.value[WHO_DISCARD_BYTES] = row->discarded;
	who.value[WHO_ADMIT_NS] = row->stats.time[IOLAT_PHASE_ADMIT].sum_ns;
	who.value[WHO_LIMITED_NS] = row->stats.waits.limited_ns;
	return (struct rank){
		row,
		who,
		.title = is_user ? NULL : row->title,
		.processes = is_process ? 1 : IO_UNKNOWN,
		.uid = is_process ? row->uid :
		       is_user	  ? row->key :
				    IO_UNKNOWN,
		.span_ns = row->span_ns,
		.count = op_completions(&row->stats),
		.bytes = row->stats.bytes,
	};
}

/* The figures of the kernel's counts that go with @ops. Its waits are for all ops together. */
static unsigned int figures_of_ops(unsigned int ops)
{
	return !ops ? ~0U :
		      (ops & BIT(IOLAT_OP_READ) ? READ_FIGURES : 0) |
			       (ops & BIT(IOLAT_OP_WRITE) ? WRITE_FIGURES : 0) |
			       (ops & BIT(IOLAT_OP_DISCARD) ? WHO_DISCARD_FIGURES : 0);
}

static uint64_t sum_of(const struct who *who, unsigned int figures)
{
	uint64_t sum = 0;

	figures &= who_figures(who->kind);
	if (!figures || figures & ~who->known)
		return IO_UNKNOWN;
	for_each_who_figure(figure, figures)
		sum += who->value[figure];
	return sum;
}

static struct rank rank_of_who(const struct who_set *set, const struct who *who, enum iolat_by by,
			       unsigned int ops)
{
	/* Where discards were not recorded, the count is that of reads and writes. */
	unsigned int figures = figures_of_ops(ops) & (who->known | ~WHO_DISCARD_FIGURES);
	unsigned int bytes = counts_as_bandwidth(BIT(IOLAT_OP_DISCARD), ops) ?
				     BIT(WHO_DISCARD_BYTES) :
				     BIT(WHO_READ_BYTES) | BIT(WHO_WRITE_BYTES);
	bool is_process = who->comm && by == IOLAT_BY_PROCESS;
	struct rank rank = {
		.who = is_process ? *who : who_as_rest(who),
		.title = is_process	  ? who->comm :
			 who_is_rest(who) ? "other" :
			 who->comm	  ? NULL :
					    who->cgroup,
		.processes = is_process && who_processes(who) ? who_processes(who) : IO_UNKNOWN,
		.uid = who->comm ? who->uid : IO_UNKNOWN,
		.span_ns = who_span_ns(set, who->kind, who->host),
		.count = sum_of(who, figures & (WHO_IO_COUNTS | BIT(WHO_DISCARDS))),
		.bytes = sum_of(who, figures & bytes),
		.net_dirtied = figures & BIT(WHO_DIRTIED_BYTES) ? who_net_dirtied(set, who) : 0,
	};

	rank.who.known &= figures & who_figures(who->kind);
	return rank;
}

/* The processes of a user become one rank. */
static void add_rank(struct ranking *ranking, const struct rank *rank)
{
	ranking->has_kernel_counts = true;
	for_each_item(sum, ranking->ranks, ranking->by == IOLAT_BY_USER ? ranking->count : 0) {
		if (sum->uid == rank->uid && are_same(sum->who.host, rank->who.host)) {
			sum->who.known &= rank->who.known;
			for_each_who_figure(figure, ~0U)
				sum->who.value[figure] += rank->who.value[figure];
			sum->bytes = sum_of(&sum->who, BIT(WHO_READ_BYTES));
			sum->net_dirtied += rank->net_dirtied;
			return;
		}
	}
	*APPEND(ranking->ranks, ranking->count) = *rank;
}

static bool rows_cover(const struct sample *sample, enum iolat_by by)
{
	uint64_t in_rows = 0, in_all = 0;

	for_each_item(row, sample->rows.rows, sample->rows.count)
		in_rows += row->by == by ? op_completions(&row->stats) : 0;
	for_each_op(op, BLOCK_OPS)
		in_all += op_completions(&sample->op[op]);
	return in_rows * 100 >= in_all * COVERING_PERCENT;
}

/* The counts of a disk stand in for its rows only if those do not cover its I/O. */
static void add_counts(struct ranking *ranking, const struct selection *selection,
		       enum who_kind kind, unsigned int ops)
{
	const struct who_set *set = &selection->interval->who;

	for_each_item(who, set->list, set->count) {
		const struct entry *entry = who->disk ? selection_find(selection, who->disk->name) :
							NULL;
		struct rank rank;

		if (who->kind != kind || (who->disk && (!entry || !entry->selected ||
							rows_cover(entry->sample, ranking->by))))
			continue;
		rank = rank_of_who(set, who, ranking->by, ops);
		if (or_zero(sum_of(&rank.who, rank.who.known)))
			add_rank(ranking, &rank);
	}
}

static bool has_name_of(const struct who *who, const struct breakdown_row *row)
{
	return who->kind == WHO_PROCESS && who->comm && who->uid == row->uid &&
	       !strcmp(who->comm, row->title);
}

/*
 * The module knows no roles. The kernel's counts tell it by the pid, or if the only entries of that
 * name which add up several processes have one role.
 */
static char *role_of(const struct breakdown_row *row, const struct who_set *set)
{
	const struct who *crowd = NULL;
	bool agree = true;

	if (row->by != IOLAT_BY_PROCESS || row->kind != ROW_KEYED)
		return NULL;
	for_each_item(who, set->list, set->count) {
		if (!has_name_of(who, row) || (who->pid && who->pid != row->pid))
			continue;
		if (who->pid && who->role)
			return who->role;
		agree &= !crowd || are_same(crowd->role, who->role);
		crowd = who;
	}
	return crowd && agree ? crowd->role : NULL;
}

/* Nor does it know parents. The counts tell it if only one entry has the name and the role. */
static void find_parent(struct rank *rank, const struct who_set *set)
{
	size_t found = 0;

	for_each_item(who, set->list, set->count) {
		if (!has_name_of(who, rank->row) || !are_same(who->role, rank->who.role))
			continue;
		rank->who.parent = found ? NULL : who->parent;
		rank->who.ppid = found++ ? 0 : who->ppid;
	}
}

/* The rank that has a process of the same name and role, or NULL. Rows of one name are adjacent. */
static struct rank *find_namesake(const struct ranking *ranking, const struct breakdown_row *row,
				  const char *role)
{
	for (size_t i = ranking->count; row->kind == ROW_KEYED && i--;) {
		const struct breakdown_row *other = ranking->ranks[i].row;

		if (other->kind != ROW_KEYED || other->disk != row->disk ||
		    other->uid != row->uid || strcmp(other->title, row->title))
			break;
		if (are_same(ranking->ranks[i].who.role, role))
			return &ranking->ranks[i];
	}
	return NULL;
}

static void add_row(struct ranking *ranking, struct breakdown_row *row, const struct who_set *set,
		    bool by_name)
{
	char *role = role_of(row, set);
	struct rank *rank = by_name ? find_namesake(ranking, row, role) : NULL;
	uint64_t others = rank ? rank->processes : 0;

	if (rank) {
		row_add(rank->row, row);
		*rank = rank_of_row(rank->row, role);
		rank->processes = others + 1;
		find_parent(rank, set);
	} else {
		*APPEND(ranking->ranks, ranking->count) = rank_of_row(row, role);
	}
}

/*
 * The kind of the kernel's counts that can stand in for the rows, or NR_WHO_KINDS. Those of
 * processes are for all disks together, so they stand in for all rows or for none.
 */
static enum who_kind stand_in(const struct selection *selection, enum iolat_by by)
{
	const struct interval *interval = selection->interval;
	enum who_kind kind = by == IOLAT_BY_CGROUP ? WHO_CGROUP_DISK : WHO_PROCESS;

	if (interval->kind != INTERVAL_PAST ||
	    (kind == WHO_PROCESS && !breakdown_table[by].by_submitter))
		return NR_WHO_KINDS;
	for_each_selected(entry, selection)
		if (kind == WHO_PROCESS && rows_cover(entry->sample, by) &&
		    !sample_is_idle(entry->sample, BLOCK_OPS))
			return NR_WHO_KINDS;
	for_each_item(who, interval->who.list, interval->who.count)
		if (who->kind == kind)
			return kind;
	return NR_WHO_KINDS;
}

static double rank_value(const struct rank *rank, const struct statistic *sort)
{
	static const struct op_stats untimed;
	const struct op_stats *stats = rank->row ? &rank->row->stats : &untimed;
	const struct hist *time = &stats->time[sort->phase];
	uint64_t max_ns = time->count ? log2_last_ns(time->buckets[time->nr_buckets - 1].index) : 0;
	double span_ns = (double)(rank->span_ns ?: 1);
	uint64_t ns;

	switch (sort->kind) {
	case STAT_IOPS:
		return (double)or_zero(rank->count) / span_ns;
	case STAT_BANDWIDTH:
		return (double)(or_zero(rank->bytes) + rank->net_dirtied) / span_ns;
	case STAT_WAIT:
		ns = rank->row ? sort_waited_ns(stats->time, sort->phase) :
				 or_zero(sum_of(&rank->who, BIT(WHO_ADMIT_NS)));
		return (double)ns / span_ns;
	case STAT_MEAN:
		return (double)hist_mean(time);
	case STAT_MAX:
		return (double)max_ns;
	case STAT_OUTLIERS:
		return (double)op_outliers(stats, sort->phase);
	case STAT_PERCENTILE:
		return (double)(row_percentile_bound(time, sort->percentile, &ns) ? ns : max_ns);
	default:
		return 0;
	}
}

/* The kernel's counts may lack the figure to sort by, and then their bytes decide. */
static int compare_ranks(const void *left, const void *right, void *sort)
{
	const struct statistic by_bytes = { STAT_BANDWIDTH };
	const struct rank *a = left, *b = right;
	int order = COMPARE(rank_value(b, sort), rank_value(a, sort)) ?: COMPARE(!a->row, !b->row);

	if (order)
		return order;
	if (a->row)
		return strverscmp(a->row->disk->label, b->row->disk->label) ?:
			       rows_compare_keys(a->row, b->row);
	order = COMPARE(rank_value(b, &by_bytes), rank_value(a, &by_bytes));
	order = order ?: strverscmp(a->title ?: "", b->title ?: "");
	order = order ?: compare_texts(a->who.role, b->who.role);
	return order ?: COMPARE(a->who.pid ?: IO_UNKNOWN, b->who.pid ?: IO_UNKNOWN);
}

static void sort_ranks(struct ranking *ranking, struct statistic sort)
{
	if (ranking->ranks)
		qsort_r(ranking->ranks, ranking->count, sizeof(struct rank), compare_ranks, &sort);
}

static bool mixes_ops(const struct selection *selection, enum iolat_by by)
{
	for_each_selected(entry, selection)
		for_each_item(row, entry->sample->rows.rows, entry->sample->rows.count)
			if (row->by == by && !row->ops)
				return true;
	return false;
}

struct ranking ranking_of(const struct selection *selection, enum iolat_by by, unsigned int ops,
			  const struct statistic *sort, unsigned int flags)
{
	const struct interval *interval = selection->interval;
	bool mixed = mixes_ops(selection, by);
	struct ranking ranking = { by, .rows = selection_rows(selection, by, ops, xstrdup),
				   .mixes_ops = ops && mixed };
	enum who_kind kind = flags & RANK_ROWS_FIRST && ranking.rows.count ?
				     NR_WHO_KINDS :
				     stand_in(selection, by);

	for_each_item(row, ranking.rows.rows, kind == WHO_PROCESS ? 0 : ranking.rows.count)
		if (kind == NR_WHO_KINDS || rows_cover(interval_find(interval, row->disk), by))
			add_row(&ranking, row, &interval->who,
				by == IOLAT_BY_PROCESS && !(flags & RANK_EACH_PID));
	for_each_item(rank, ranking.ranks, mixed ? ranking.count : 0)
		rank->who.known &= ~BIT(WHO_DISCARD_BYTES);
	add_counts(&ranking, selection, kind, ops);
	/* Cgroups that have no io controller are told apart only by what their processes did. */
	if (by == IOLAT_BY_CGROUP && (!ranking.count || ranking.has_kernel_counts))
		add_counts(&ranking, selection, WHO_CGROUP, ops);
	sort_ranks(&ranking, *sort);
	return ranking;
}

/* Short processes lose their rows in the module's table, but the kernel's counts have them all. */
static bool has_lost_rows(const struct ranking *ranking)
{
	for_each_item(row, ranking->rows.rows, ranking->rows.count)
		if (row->by == IOLAT_BY_PROCESS &&
		    (row->kind == ROW_OTHER || row->kind == ROW_GONE))
			return true;
	return false;
}

struct ranking ranking_beside(const struct ranking *ranking, const struct selection *selection,
			      unsigned int ops)
{
	struct ranking beside = { IOLAT_BY_PROCESS };
	bool timed = !ranking->has_kernel_counts;

	if (timed ? has_lost_rows(ranking) : ranking->by == IOLAT_BY_CGROUP)
		add_counts(&beside, selection, WHO_PROCESS, ops);
	else if (breakdown_table[ranking->by].by_submitter && timed &&
		 (!ops || ops & BIT(IOLAT_OP_WRITE)))
		add_counts(&beside, selection, WHO_PROCESS, BIT(IOLAT_OP_WRITE));
	sort_ranks(&beside, (struct statistic){ STAT_BANDWIDTH });
	return beside;
}

void ranking_free(struct ranking *ranking)
{
	free(ranking->ranks);
	rows_free(&ranking->rows);
}

bool row_percentile_bound(const struct hist *time, uint64_t percentile, uint64_t *ns)
{
	unsigned int index;

	if (!hist_percentile_bucket(time, percentile, &index))
		return false;
	*ns = log2_last_ns(index);
	return true;
}
