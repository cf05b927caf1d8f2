// SPDX-License-Identifier: GPL-2.0
/* Adding up and looking up the cgroups and processes that caused I/O. */
#include "model/keyed.h"
#include "model/who.h"

/* The names that an entry owns. */
static const size_t names[] = { WHO_AT(cgroup), WHO_AT(comm),	  WHO_AT(role),	 WHO_AT(parent),
				WHO_AT(call),	WHO_AT(function), WHO_AT(mount), WHO_AT(file) };

unsigned int who_figures(enum who_kind kind)
{
	static const unsigned int figures[NR_WHO_KINDS] = {
		[WHO_CGROUP_DISK] = WHO_DISK_FIGURES | WHO_WAIT_FIGURES,
		[WHO_CGROUP] = WHO_TASK_FIGURES,
		[WHO_PROCESS] = WHO_TASK_FIGURES,
		[WHO_BLOCKED] = WHO_BLOCKED_FIGURES,
		[WHO_FILE] = WHO_BLOCKED_FIGURES,
		[WHO_REFAULTS] = BIT(WHO_REFAULT_BYTES),
	};

	return figures[kind];
}

bool who_is_rest(const struct who *who)
{
	return !who->cgroup && !who->comm;
}

struct who who_as_rest(const struct who *who)
{
	struct who rest = { who->kind, who->host, who->disk, .wait = who->wait,
			    .known = who->known };

	memcpy(rest.value, who->value, sizeof(rest.value));
	return rest;
}

int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

char *process_title(const char *comm, const char *role)
{
	return xformat("%s%s%s", comm, role ? ": " : "", role ?: "");
}

uint64_t who_processes(const struct who *who)
{
	uint64_t count = MAX(who->nr_new, who->nr_at_once);

	return who->pid ? 1 : who->comm && count ? MAX(count, 2) : 0;
}

/* How far one figure of an entry exceeds another. */
static uint64_t excess(const struct who *who, enum who_figure figure, enum who_figure other)
{
	return who->value[figure] - MIN(who->value[figure], who->value[other]);
}

/* The cgroup of a process that has exited may be unknown. */
static bool cleans_up_after(const struct who *cleaner, const struct who *who)
{
	if (!cleaner->comm || compare_texts(cleaner->host, who->host) ||
	    (cleaner->cgroup && who->cgroup && strcmp(cleaner->cgroup, who->cgroup)))
		return false;
	return (who->parent && !strcmp(who->parent, cleaner->comm)) ||
	       (who->ppid > 1 && who->ppid == cleaner->ppid);
}

uint64_t who_net_dirtied(const struct who_set *set, const struct who *who)
{
	uint64_t own = excess(who, WHO_DIRTIED_BYTES, WHO_CANCELLED_BYTES);
	double share = 1;

	for (size_t i = 0; own && who->comm && i < set->count; i++) {
		uint64_t cancelled = excess(&set->list[i], WHO_CANCELLED_BYTES, WHO_DIRTIED_BYTES);
		uint64_t family = 0;

		if (!cancelled || !cleans_up_after(&set->list[i], who))
			continue;
		for (size_t n = 0; n < set->count; n++)
			if (cleans_up_after(&set->list[i], &set->list[n]))
				family += excess(&set->list[n], WHO_DIRTIED_BYTES,
						 WHO_CANCELLED_BYTES);
		share -= (double)cancelled / (double)MAX(family, own);
	}
	return share == 1 ? own : (uint64_t)((double)own * MAX(share, 0));
}

static int compare_who(const void *left, const void *right)
{
	const struct who *a = left, *b = right;
	int order = COMPARE(a->kind, b->kind) ?: compare_texts(a->host, b->host);

	order = order ?:
			COMPARE(a->disk ? a->disk->index + 1 : 0, b->disk ? b->disk->index + 1 : 0);
	order = order ?: COMPARE(a->wait, b->wait);
	/* A process can have an empty name, and is no remainder for that. */
	order = order ?: COMPARE(!a->comm, !b->comm);
	order = order ?: compare_texts(a->comm, b->comm);
	order = order ?: compare_texts(a->role, b->role);
	order = order ?: COMPARE(a->uid, b->uid);
	order = order ?: compare_texts(a->cgroup, b->cgroup);
	order = order ?: compare_texts(a->call, b->call);
	order = order ?: compare_texts(a->function, b->function);
	order = order ?: compare_texts(a->mount, b->mount);
	return order ?: compare_texts(a->file, b->file);
}

struct who *who_find(const struct who_set *set, const struct who *who)
{
	return SEARCH(who, set->list, set->count, compare_who);
}

static void merge(struct who *sum, const struct who *who)
{
	sum->known &= who->known;
	for_each_who_figure(figure, ~0U)
		sum->value[figure] += who->value[figure];
	sum->nr_new += who->nr_new;
	sum->nr_at_once = MAX(sum->nr_at_once, who->nr_at_once);
	/* Two new processes with one pid have had it in turn. */
	if (sum->pid != who->pid || sum->nr_new > 1)
		sum->pid = 0;
	if (sum->ppid != who->ppid)
		sum->ppid = 0;
	if (sum->ppid) {
		sum->parent = sum->parent ?: xstrdup(who->parent);
	} else if (compare_texts(sum->parent, who->parent)) {
		free(sum->parent);
		sum->parent = NULL;
	}
}

struct who *who_add(struct who_set *set, const struct who *who)
{
	size_t count = set->count;
	struct who *sum = SEARCH_OR_ADD(who, set->list, set->count, compare_who);

	if (set->count == count) {
		merge(sum, who);
		return sum;
	}
	*sum = *who;
	for_each_item(name, names, ARRAY_SIZE(names))
		who_name(sum, *name) = xstrdup(who_name(who, *name));
	return sum;
}

static struct who_cover *find_cover(const struct who_set *set, const char *host)
{
	for (size_t i = 0; i < set->nr_covers; i++)
		if (!compare_texts(set->covers[i].host, host))
			return &set->covers[i];
	return NULL;
}

void who_add_cover(struct who_set *set, const struct who_cover *cover)
{
	struct who_cover *sum = find_cover(set, cover->host) ?: APPEND(set->covers, set->nr_covers);

	sum->host = cover->host;
	sum->lacks |= cover->lacks;
	for (size_t kind = 0; kind < NR_WHO_KINDS; kind++)
		sum->span_ns[kind] += cover->span_ns[kind];
}

void who_set_add(struct who_set *set, const struct who_set *other)
{
	for (size_t i = 0; i < other->count; i++)
		who_add(set, &other->list[i]);
	for (size_t i = 0; i < other->nr_covers; i++)
		who_add_cover(set, &other->covers[i]);
}

void who_set_move(struct who_set *set, struct who_set *other)
{
	if (set->list || set->covers) {
		who_set_add(set, other);
		who_set_free(other);
	} else {
		*set = *other;
		*other = (struct who_set){};
	}
}

void who_set_sort(struct who_set *set)
{
	size_t kept = 0;

	SORT(set->list, set->count, compare_who);
	for_each_item(who, set->list, set->count) {
		if (kept && !compare_who(&set->list[kept - 1], who)) {
			merge(&set->list[kept - 1], who);
			who_free(who);
		} else {
			set->list[kept++] = *who;
		}
	}
	set->count = kept;
}

uint64_t who_span_ns(const struct who_set *set, enum who_kind kind, const char *host)
{
	const struct who_cover *cover = find_cover(set, host);

	return cover ? cover->span_ns[kind] : 0;
}

void who_say_lacks(const struct who_set *set, unsigned int *said, struct messages *messages)
{
	static const char *const words[NR_WHO_LACKS] = {
		[LACKS_PROCESSES] =
			"the I/O of other users' processes is missing; reading it needs root, the host's PID namespace, and a kernel with /proc/PID/io",
		[LACKS_EXITS] =
			"the last I/O of processes that exited is missing; it needs root and taskstats in the host's namespaces, and a flood of exits can overrun it",
		[LACKS_IO_STAT] =
			"the I/O of cgroups on each disk is missing; it needs the io controller of cgroup v2, enabled below the host's root cgroup",
		[LACKS_WAITS] =
			"the time that cgroups lost to limits is missing; it needs root, and a module that times waits",
	};

	for (size_t i = 0; i < set->nr_covers; i++) {
		const struct who_cover *cover = &set->covers[i];

		for_each_member(enum who_lack, lack, cover->lacks & ~*said, NR_WHO_LACKS)
			add_notice(messages, "%s%s%s", cover->host ?: "", cover->host ? ": " : "",
				   words[lack]);
		*said |= cover->lacks;
	}
}

void who_free(struct who *who)
{
	for_each_item(name, names, ARRAY_SIZE(names))
		free(who_name(who, *name));
}

void who_set_free(struct who_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		who_free(&set->list[i]);
	free(set->list);
	free(set->covers);
	*set = (struct who_set){};
}
