// SPDX-License-Identifier: GPL-2.0
#include "model/blocked.h"

const struct wait_info wait_table[NR_WAITS] = {
	[WAIT_OTHER] = { "other", "elsewhere" },
	[WAIT_READ] = { "read", "for pages to be read" },
	[WAIT_DIRECT] = { "direct", "for direct I/O" },
	[WAIT_WRITEBACK] = { "writeback", "for pages to be written" },
	[WAIT_JOURNAL] = { "journal", "for the journal" },
	[WAIT_DIRTY_THROTTLE] = { "dirty_throttle", "at the limit on dirty pages" },
	[WAIT_FROZEN] = { "frozen", "at a frozen filesystem" },
	[WAIT_LOCK] = { "lock", "for a filesystem's lock" },
	[WAIT_ADMIT] = { "admit", "for admission to the device" },
	[WAIT_MEMORY] = { "memory", "for memory" },
	[WAIT_REMOTE] = { "remote", "for a remote filesystem" },
};

bool has_blocked(const struct who_set *set, enum who_kind kind)
{
	for_each_item(cover, set->covers, set->nr_covers)
		if (cover->span_ns[kind])
			return true;
	return false;
}

static int compare_keys(const struct who *a, const struct who *b, unsigned int by)
{
	int order = compare_texts(a->host, b->host);

	if (by & BY_WAIT) {
		order = order ?: COMPARE(a->wait, b->wait);
		order = order ?: compare_texts(a->function, b->function);
	}
	if (by & BY_FILE) {
		order = order ?: COMPARE(who_is_rest(a), who_is_rest(b));
		order = order ?: compare_texts(a->file, b->file);
		order = order ?: compare_texts(a->mount, b->mount);
	}
	if (by & BY_WORKLOAD) {
		order = order ?: compare_texts(a->cgroup, b->cgroup);
		order = order ?: compare_texts(a->comm, b->comm);
		order = order ?: compare_texts(a->role, b->role);
	}
	return order;
}

/* Among equals the largest comes first, but a remainder, which names nobody, last. */
static int compare_sums(const void *left, const void *right, void *by)
{
	const struct blocked_sum *a = left, *b = right;
	int order = compare_keys(a->most, b->most, *(const unsigned int *)by);

	order = order ?: COMPARE(who_is_rest(a->most), who_is_rest(b->most));
	return order ?: COMPARE(b->ns, a->ns) ?: COMPARE(a->most, b->most);
}

static void add_up(struct blocked_sums *sums, unsigned int by)
{
	struct blocked_sum *sum = sums->list;

	if (!sums->count)
		return;
	qsort_r(sums->list, sums->count, sizeof(*sum), compare_sums, &by);
	for_each_item(next, sums->list + 1, sums->count - 1) {
		if (compare_keys(sum->most, next->most, by)) {
			*++sum = *next;
			continue;
		}
		sum->ns += next->ns;
		sum->hung_ns += next->hung_ns;
		sum->young_ns += next->young_ns;
		sum->samples += next->samples;
	}
	sums->count = sum - sums->list + 1;
}

struct blocked_sums blocked_sums(const struct who_set *set, struct blocked_filter filter,
				 unsigned int by)
{
	struct blocked_sums sums = {};

	for_each_item(who, set->list, set->count)
		if (who->kind == filter.kind && filter.waits & BIT(who->wait) &&
		    (!filter.wants || filter.wants(who, filter.data)))
			*APPEND(sums.list, sums.count) =
				(struct blocked_sum){ who, (double)who->value[WHO_BLOCKED_NS],
						      (double)who->value[WHO_HUNG_NS],
						      (double)who->value[WHO_YOUNG_NS],
						      (double)who->value[WHO_SAMPLES] };
	add_up(&sums, by | BY_WORKLOAD);
	add_up(&sums, by);
	SORT_DOWN(sums.list, sums.count, ns);
	return sums;
}

struct blocked_sum blocked_total(const struct who_set *set, struct blocked_filter filter)
{
	__autofree struct blocked_sums sums = blocked_sums(set, filter, 0);

	return sums.count ? *sums.list : (struct blocked_sum){};
}
