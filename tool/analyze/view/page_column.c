// SPDX-License-Identifier: GPL-2.0
/*
 * Packing intervals into the columns of the report's page. A column is a string of numbers, which
 * form records. The page is told the names of each record's numbers, so a new one is added only here.
 */
#include "model/merge.h"
#include "view/page.h"

/* The most processes that a column names, and about how many digits an entry's figures take. */
#define MAX_PROCESSES 32
#define WHO_DIGITS 24
/* The page reads this value as NaN. */
#define UNKNOWN UINT64_MAX

/* A host's record has the time that each kind covers under that kind's name. */
static const char *const who_kinds[NR_WHO_KINDS] = {
	[WHO_CGROUP_DISK] = "onDisks", [WHO_CGROUP] = "cgroups", [WHO_PROCESS] = "processes",
	[WHO_BLOCKED] = "waits",       [WHO_FILE] = "files",
};

/* Five bits for each base64 digit, lowest first. The sixth bit says that another digit follows. */
static void put_number(FILE *out, uint64_t value)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

	for (; value >= 32; value >>= 5)
		fputc_unlocked(digits[32 + value % 32], out);
	fputc_unlocked(digits[value], out);
}

/* The page learns a record's names in the order of their first use. Adding 1 turns UNKNOWN into 0. */
static void put(const struct page *page, const char *record, const char *name, uint64_t value)
{
	json_object *names = json_object_object_get(page->records, record) ?:
				     json_add(page->records, record, json_object_new_object());

	if (!json_object_object_get(names, name))
		json_add_bool(names, name, true);
	put_number(page->out, value + 1);
}

/*
 * A bucket is stored as the difference from the previous count, times 4. It has 2 added if the
 * count fell, and 1 if empty buckets precede it, in which case their number follows.
 */
static void put_hist(FILE *out, const struct hist *hist)
{
	uint64_t next = 0, previous = 0;

	put_number(out, hist->sum_ns);
	for_each_item(bucket, hist->buckets, hist->nr_buckets) {
		uint64_t count = bucket->count, gap = bucket->index - next;
		uint64_t change = count < previous ? 4 * (previous - count) + 2 :
						     4 * (count - previous);

		put_number(out, change + !!gap);
		if (gap)
			put_number(out, gap);
		next += gap + 1;
		previous = count;
	}
}

static void put_op(const struct page *page, const struct sample *sample, enum iolat_op op)
{
	const struct op_stats *stats = &sample->op[op];
	const struct hist *total = &stats->time[IOLAT_PHASE_TOTAL];

	put(page, "op", "phases", sample_phases(sample, op));
	put(page, "op", "max", op_longest_ns(stats, IOLAT_PHASE_TOTAL));
	put(page, "op", "waited", judge_waits(sample, op) != WAIT_NONE);
	put(page, "op", "limited", stats->waits.limited_count > 0);
	for_each_counter(counter) {
		/* The page learns from "phases" whether the waits are known. */
		bool known = !(counter->figures & ~(sample->figures | WAIT_FIGURES));

		if (counter->page_key)
			put(page, "op", counter->page_key,
			    known ? counter_get(counter, stats) : UNKNOWN);
	}
	/* Each phase begins with 1 more than its buckets, or is just 0 if it repeats the total. */
	for_each_item(time, &stats->time[0], IOLAT_NR_ALL_PHASES) {
		size_t size = time->nr_buckets * sizeof(*time->buckets);
		bool repeats = time != total && time->sum_ns == total->sum_ns &&
			       time->nr_buckets == total->nr_buckets &&
			       (!size || !memcmp(time->buckets, total->buckets, size));

		put_number(page->out, repeats ? 0 : time->nr_buckets + 1);
		if (!repeats)
			put_hist(page->out, time);
	}
}

static bool may_hide_stuck_io(const struct sample *sample)
{
	return !inflight_is_sure(&sample->inflight) || sample->inflight.has_gaps;
}

static void put_sample(const struct page *page, const struct sample *sample)
{
	put(page, "sample", "id", sample->disk->index);
	put(page, "sample", "idle", sample->placeholder);
	put(page, "sample", "off", sample->off);
	put(page, "sample", "unsure", may_hide_stuck_io(sample));
	put(page, "sample", "stuck", sample->inflight.stuck);
	put(page, "sample", "oldest", sample->inflight.oldest_ns);
	put(page, "sample", "stopped", sample->state.kind);
	put(page, "sample", "stoppedFor", sample->state.ns);
	for_each_op(op, sample->placeholder ? 0 : ALL_OPS)
		put_op(page, sample, op);
}

/*
 * The number of selected disks that have no lane and may hide stuck I/O. A disk with no sample did
 * not exist then, except in format 1, which has no samples of idle disks and no optional figures.
 */
static size_t count_unsure(const struct page *page, const struct interval *interval)
{
	bool lists_idle = false;
	size_t count = 0;

	for (size_t i = 0; i < interval->nr_samples; i++)
		lists_idle |= interval->samples[i].figures;
	for_each_entry(entry, page->disks) {
		const struct sample *sample = interval_find(interval, entry->disk);

		if (entry->selected && !page->has_lane[entry->disk->index])
			count += sample ? may_hide_stuck_io(sample) : !lists_idle;
	}
	return count;
}

size_t page_host_number(const struct page *page, const char *host)
{
	size_t i = 0;

	while (host && i < page->nr_hosts && strcmp(page->hosts[i]->host, host) != 0)
		i++;
	return i;
}

/* Times are in CPU ticks or in microseconds. What was not measured has a span of 0. */
static void put_host(const struct page *page, const struct interval *interval, size_t host)
{
	static const char *const resources[] = { "io", "memory", "cpu" };
	const char *prefix = host_prefix(page->hosts[host]);
	struct host_cpus cpus = {};
	struct who_cover cover = {};

	for_each_item(resource, &resources[0], ARRAY_SIZE(resources)) {
		__autofree char *name = xformat("%s%spressure.%s.some_ns", prefix ?: "",
						prefix ? ":" : "", *resource);
		struct series stalled =
			*(series_find(&interval->series, name) ?: &(struct series){});

		put(page, "host", *resource, stalled.value / NSEC_PER_USEC);
		put(page, "host", format_number("%sSpan", *resource).text,
		    stalled.span_ns / NSEC_PER_USEC);
	}

	for_each_item(each, interval->cpus.hosts, interval->cpus.count)
		if (page_host_number(page, each->host) == host)
			cpus = *each;
	put(page, "host", "ticks", cpus.ticks[CPU_ALL].count);
	put(page, "host", "busy", cpus.ticks[CPU_BUSY].count + cpus.ticks[CPU_STEAL].count);
	put(page, "host", "stolen", cpus.ticks[CPU_STEAL].count);
	put(page, "host", "iowait", cpus.ticks[CPU_IOWAIT].count);

	for_each_item(each, interval->who.covers, interval->who.nr_covers)
		if (page_host_number(page, each->host) == host)
			cover = *each;
	put(page, "host", "lacksProcesses", cover.lacks & BIT(LACKS_PROCESSES));
	put(page, "host", "lacksExits", cover.lacks & BIT(LACKS_EXITS));
	put(page, "host", "lacksIoStat", cover.lacks & BIT(LACKS_IO_STAT));
	put(page, "host", "lacksWaits", cover.lacks & BIT(LACKS_WAITS));
	for (int kind = 0; kind <= WHO_FILE; kind++)
		put(page, "host", who_kinds[kind], cover.span_ns[kind] / NSEC_PER_USEC);
}

/* It has only the names that are known, so a remainder has none. */
static json_object *owner_of(const struct page *page, const struct who *who)
{
	json_object *owner = must(json_object_new_object());

	json_add_text(owner, "kind", who_kinds[who->kind]);
	json_add_number(owner, "host", page_host_number(page, who->host));
	json_add_if_known(owner, "disk", who->disk, who->disk ? who->disk->index : 0);
	json_add_if_known(owner, "pid", who->pid, who->pid);
	json_add_if_known(owner, "ppid", who->ppid, who->ppid);
	json_add_text(owner, "parent", who->parent);
	json_add_text(owner, "comm", who->comm);
	json_add_text(owner, "role", who->role);
	json_add_text(owner, "cgroup", who->cgroup);
	json_add_container(owner, who->cgroup);
	json_add_text(owner, "wait", who->kind == WHO_BLOCKED ? wait_table[who->wait].name : NULL);
	json_add_text(owner, "place", who->kind == WHO_FILE ? who->file : who->function);
	json_object_object_foreach(owner, key, value)
		if (!value)
			json_object_object_del(owner, key);
	return owner;
}

/*
 * The bytes that naming the entry adds to the page, which spends six on each <, and one on a comma.
 * With @number, the name is indeed added, and that gets its place in the list.
 */
static size_t name_owner(const struct page *page, const struct who *who, uint64_t *number)
{
	json_object *owner = owner_of(page, who);
	__autofree char *text = text_safe_json(json_text(owner));
	size_t bytes = !json_object_object_get(page->owner_numbers, text);

	for (const char *c = text; bytes && *c; c++)
		bytes += *c == '<' ? 6 : 1;
	if (number && bytes) {
		json_add_number(page->owner_numbers, text, json_object_array_length(page->owners));
		json_add(page->owners, NULL, json_object_get(owner));
	}
	if (number)
		*number = json_object_get_int(json_object_object_get(page->owner_numbers, text));
	json_object_put(owner);
	return bytes;
}

/* The remainders are not counted, since naming fewer would not make them fewer. */
static bool fits_column(const struct page *page, const struct who_set *set)
{
	size_t bytes = 0;

	for_each_item(who, set->list, set->count)
		if (!who_is_rest(who))
			bytes += WHO_DIGITS + name_owner(page, who, NULL);
	return bytes <= PAGE_WHO_BYTES;
}

/* As many of the busiest as fit a column. The others are added to the remainders. */
static struct who_set choose_who(const struct page *page, const struct who_set *all)
{
	struct who_set shown = {}, chosen;

	for (size_t i = 0; i < all->count; i++) {
		struct who who = all->list[i];

		if (!who_kinds[who.kind])
			continue;
		/* Blocked time is shown for all disks, mounts and calls together. */
		if (who.kind >= WHO_BLOCKED) {
			who.disk = NULL;
			who.mount = NULL;
			who.call = NULL;
		}
		/* A name that would take half of the room joins the remainder, and evicts no other. */
		if (name_owner(page, &who, NULL) > PAGE_WHO_BYTES / 2)
			who = who_as_rest(&who);
		if (page_host_number(page, who.host) < page->nr_hosts &&
		    (!who.disk || page->has_lane[who.disk->index]))
			who_add(&shown, &who);
	}
	for (size_t processes = MAX_PROCESSES;; processes /= 2) {
		chosen = busiest_of(&shown, processes);
		if (fits_column(page, &chosen))
			break;
		who_set_free(&chosen);
	}
	who_set_free(&shown);
	return chosen;
}

/*
 * The thousandths of an entry's dirtied bytes that were not deleted before their writeback. They
 * may be deleted in a later column, so this goes by the whole range if that has the entry.
 */
static uint64_t kept_share(const struct page *page, const struct who_set *set,
			   const struct who *who)
{
	const struct who_set *whole = &page->disks->interval->who;
	const struct who *sum = who_find(whole, who);
	double net = (double)(sum ? who_net_dirtied(whole, sum) : who_net_dirtied(set, who));

	return (uint64_t)(1000 * net / (double)MAX((sum ?: who)->value[WHO_DIRTIED_BYTES], 1));
}

static uint64_t figure_of(const struct who *who, enum who_figure figure)
{
	return who->known & BIT(figure) ? who->value[figure] : UNKNOWN;
}

/* Returns the bytes of its name, if that is new. */
static size_t put_who(struct page *page, const struct who_set *set, const struct who *who)
{
	uint64_t owner;
	size_t bytes = name_owner(page, who, &owner);

	put(page, "who", "owner", owner);
	put(page, "who", "nrNew", who->nr_new);
	put(page, "who", "nrAtOnce", who->nr_at_once);
	put(page, "who", "readBytes", figure_of(who, WHO_READ_BYTES));
	put(page, "who", "writeBytes", figure_of(who, WHO_WRITE_BYTES));
	put(page, "who", "discardBytes", figure_of(who, WHO_DISCARD_BYTES));
	put(page, "who", "dirtiedBytes", figure_of(who, WHO_DIRTIED_BYTES));
	put(page, "who", "cancelledBytes", figure_of(who, WHO_CANCELLED_BYTES));
	put(page, "who", "keptThousandths", kept_share(page, set, who));
	put(page, "who", "reads", figure_of(who, WHO_READS));
	put(page, "who", "writes", figure_of(who, WHO_WRITES));
	put(page, "who", "discards", figure_of(who, WHO_DISCARDS));
	put(page, "who", "admit", figure_of(who, WHO_ADMIT_NS));
	put(page, "who", "blocked", figure_of(who, WHO_BLOCKED_NS));
	put(page, "who", "samples", figure_of(who, WHO_SAMPLES));
	return bytes;
}

/* A column is its own record, those of the hosts, those of its owners, and then its samples. */
size_t page_pack(struct page *page, const struct interval *interval, json_object *parent,
		 const char *key)
{
	struct who_set set = choose_who(page, &interval->who);
	size_t size, other_bytes = strlen("\"\",");
	__autofree char *text = NULL;

	page->out = must(open_memstream(&text, &size));
	put(page, "column", "start", PAGE_TIME(interval->start_ns));
	put(page, "column", "end", PAGE_TIME(interval->end_ns));
	put(page, "column", "span", PAGE_TIME(interval->span_ns));
	put(page, "column", "unsure", count_unsure(page, interval));
	put(page, "column", "nrWho", set.count);
	for (size_t host = 0; host < page->nr_hosts; host++)
		put_host(page, interval, host);
	for_each_item(who, set.list, set.count)
		other_bytes += put_who(page, &set, who);
	for_each_item(sample, interval->samples, interval->nr_samples)
		if (page->has_lane[sample->disk->index])
			put_sample(page, sample);
	must(fclose(page->out) ? NULL : text);
	if (parent)
		json_add(parent, key, json_object_new_string(text));
	who_set_free(&set);
	return size + other_bytes;
}
