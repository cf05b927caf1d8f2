// SPDX-License-Identifier: GPL-2.0
#include "analysis/layers.h"
#include "analysis/waits.h"
#include "model/blocked.h"
#include "model/busiest.h"
#include "model/merge.h"
#include "view/json.h"
#include "view/page_column.h"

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

struct named {
	const char *name;
	uint64_t value;
};

/* The first record of a kind also gives the page its names. Adding 1 turns UNKNOWN into 0. */
static void put_record(const struct page_packer *packer, const char *kind, const struct named *list)
{
	json_object *names = NULL;

	if (!json_object_object_get(packer->records, kind))
		names = json_add(packer->records, kind, json_object_new_array());
	for (; list->name; list++) {
		put_number(packer->out, list->value + 1);
		if (names)
			json_add_text(names, NULL, list->name);
	}
}

/*
 * A bucket is stored as the difference from the previous count, times 4. It has 2 added if the
 * count fell, and 1 if empty buckets precede it, in which case their number follows.
 */
static void put_hist(FILE *out, const struct hist *hist)
{
	uint64_t next = 0, previous = 0;

	put_number(out, hist->nr_buckets);
	put_number(out, hist->sum_ns);
	for (size_t i = 0; i < hist->nr_buckets; i++) {
		uint64_t count = hist->buckets[i].count, gap = hist->buckets[i].index - next;
		uint64_t change = count < previous ? 4 * (previous - count) + 2 :
						     4 * (count - previous);

		put_number(out, change + !!gap);
		if (gap)
			put_number(out, gap);
		next += gap + 1;
		previous = count;
	}
}

static bool hists_are_equal(const struct hist *a, const struct hist *b)
{
	return a->sum_ns == b->sum_ns && a->nr_buckets == b->nr_buckets &&
	       (!a->nr_buckets ||
		!memcmp(a->buckets, b->buckets, a->nr_buckets * sizeof(*a->buckets)));
}

/* Room for every word of struct op_stats, which is more than its counters take. */
#define MAX_OP_FIGURES (sizeof(struct op_stats) / sizeof(uint64_t))

static void put_op(const struct page_packer *packer, const struct sample *sample, enum iolat_op op)
{
	const struct op_stats *stats = &sample->op[op];
	struct named record[MAX_OP_FIGURES] = {
		{ "phases", sample_phases(sample, op) },
		{ "max", op_longest_ns(stats, IOLAT_PHASE_TOTAL) },
		{ "waited", judge_waits(sample, op) != WAIT_NONE },
		{ "limited", stats->waits.limited_count > 0 },
	};
	struct named *next = record;
	FILE *out = packer->out;

	while (next->name)
		next++;
	for_each_counter(counter) {
		/* The page learns from "phases" whether the waits are known. */
		bool known = !(counter->figures & ~(sample->figures | WAIT_FIGURES));

		if (counter->page_key)
			*next++ = (struct named){ counter->page_key,
						  known ? counter_get(counter, stats) : UNKNOWN };
	}
	put_record(packer, "op", record);
	put_hist(out, &stats->time[IOLAT_PHASE_TOTAL]);
	/* Where nothing waited, the full time need not repeat the total. */
	for_each_phase(phase, ~TOTAL_PHASE) {
		bool same = hists_are_equal(&stats->time[phase], &stats->time[IOLAT_PHASE_TOTAL]);

		put_number(out, same);
		if (!same)
			put_hist(out, &stats->time[phase]);
	}
}

static bool may_hide_stuck_io(const struct sample *sample)
{
	return !inflight_is_sure(&sample->inflight) || sample->inflight.has_gaps;
}

static void put_sample(const struct page_packer *packer, const struct sample *sample)
{
	const struct named record[] = {
		{ "id", sample->disk->index },
		{ "idle", sample->placeholder },
		{ "off", sample->off },
		{ "unsure", may_hide_stuck_io(sample) },
		{ "stuck", sample->inflight.stuck },
		{ "oldest", sample->inflight.oldest_ns },
		{ "stopped", sample->state.kind },
		{ "stoppedFor", sample->state.ns },
		{},
	};

	put_record(packer, "sample", record);
	for_each_op(op, sample->placeholder ? 0 : ALL_OPS)
		put_op(packer, sample, op);
}

/*
 * The number of selected disks that have no lane and may hide stuck I/O. A disk with no sample did
 * not exist then, except in format 1, which has no samples of idle disks and no optional figures.
 */
static size_t count_unsure(const struct page_packer *packer, const struct interval *interval)
{
	bool lists_idle = false;
	size_t count = 0;

	for (size_t i = 0; i < interval->nr_samples; i++)
		lists_idle |= interval->samples[i].figures;
	for_each_entry(entry, packer->disks) {
		const struct sample *sample = interval_find(interval, entry->disk);

		if (entry->selected && !packer->has_lane[entry->disk->index])
			count += sample ? may_hide_stuck_io(sample) : !lists_idle;
	}
	return count;
}

size_t page_host_number(const struct page_packer *packer, const char *host)
{
	size_t i = 0;

	while (host && i < packer->nr_hosts && strcmp(packer->hosts[i]->host, host) != 0)
		i++;
	return i;
}

static struct series pressure_of(const struct interval *interval, const char *host,
				 const char *resource)
{
	__autofree char *name =
		xformat("%s%spressure.%s.some_ns", host ?: "", host ? ":" : "", resource);

	return *(series_find(&interval->series, name) ?: &(struct series){});
}

/* Times are in CPU ticks or in microseconds. What was not measured has a span of 0. */
static void put_host(const struct page_packer *packer, const struct interval *interval, size_t host)
{
	const char *name = host_prefix(packer->hosts[host]);
	struct series io = pressure_of(interval, name, "io"),
		      cpu = pressure_of(interval, name, "cpu");
	struct series memory = pressure_of(interval, name, "memory");
	struct host_cpus cpus = {};
	struct who_cover cover = {};

	for (size_t i = 0; i < interval->cpus.count; i++)
		if (page_host_number(packer, interval->cpus.hosts[i].host) == host)
			cpus = interval->cpus.hosts[i];
	for (size_t i = 0; i < interval->who.nr_covers; i++)
		if (page_host_number(packer, interval->who.covers[i].host) == host)
			cover = interval->who.covers[i];

	const struct named record[] = {
		{ "ticks", cpus.ticks[CPU_ALL].count },
		{ "busy", cpus.ticks[CPU_BUSY].count + cpus.ticks[CPU_STEAL].count },
		{ "stolen", cpus.ticks[CPU_STEAL].count },
		{ "iowait", cpus.ticks[CPU_IOWAIT].count },
		{ "ioSpan", io.span_ns / NSEC_PER_USEC },
		{ "ioStalled", io.value / NSEC_PER_USEC },
		{ "memorySpan", memory.span_ns / NSEC_PER_USEC },
		{ "memoryStalled", memory.value / NSEC_PER_USEC },
		{ "cpuSpan", cpu.span_ns / NSEC_PER_USEC },
		{ "cpuStalled", cpu.value / NSEC_PER_USEC },
		{ "lacksProcesses", cover.lacks & BIT(LACKS_PROCESSES) },
		{ "lacksExits", cover.lacks & BIT(LACKS_EXITS) },
		{ "lacksIoStat", cover.lacks & BIT(LACKS_IO_STAT) },
		{ "lacksWaits", cover.lacks & BIT(LACKS_WAITS) },
		{ who_kinds[WHO_CGROUP_DISK], cover.span_ns[WHO_CGROUP_DISK] / NSEC_PER_USEC },
		{ who_kinds[WHO_CGROUP], cover.span_ns[WHO_CGROUP] / NSEC_PER_USEC },
		{ who_kinds[WHO_PROCESS], cover.span_ns[WHO_PROCESS] / NSEC_PER_USEC },
		{ who_kinds[WHO_BLOCKED], cover.span_ns[WHO_BLOCKED] / NSEC_PER_USEC },
		{ who_kinds[WHO_FILE], cover.span_ns[WHO_FILE] / NSEC_PER_USEC },
		{},
	};

	put_record(packer, "host", record);
}

static void add_name(json_object *owner, const char *key, const char *name)
{
	if (name)
		json_add_text(owner, key, name);
}

/* A remainder has no name. */
static json_object *owner_of(const struct page_packer *packer, const struct who *who)
{
	json_object *owner = must(json_object_new_object());

	json_add_text(owner, "kind", who_kinds[who->kind]);
	json_add_number(owner, "host", page_host_number(packer, who->host));
	if (who->disk)
		json_add_number(owner, "disk", who->disk->index);
	if (who->pid)
		json_add_number(owner, "pid", who->pid);
	if (who->ppid)
		json_add_number(owner, "ppid", who->ppid);
	add_name(owner, "parent", who->parent);
	add_name(owner, "comm", who->comm);
	add_name(owner, "role", who->role);
	add_name(owner, "cgroup", who->cgroup);
	if (*container_of_cgroup(who->cgroup).title)
		json_add_container(owner, who->cgroup);
	add_name(owner, "wait", who->kind == WHO_BLOCKED ? wait_table[who->wait].name : NULL);
	add_name(owner, "place", who->kind == WHO_FILE ? who->file : who->function);
	return json_printable(owner);
}

/* Returns 0 if the page has the name already. It spends six bytes on each <, and one on a comma. */
static size_t new_name_bytes(const struct page_packer *packer, const struct who *who)
{
	json_object *owner = owner_of(packer, who);
	const char *text = json_text(owner);
	size_t bytes = !json_object_object_get(packer->owner_numbers, text);

	for (; bytes && *text; text++)
		bytes += *text == '<' ? 6 : 1;
	json_object_put(owner);
	return bytes;
}

/* The remainders are not counted, since naming fewer would not make them fewer. */
static bool fits_column(const struct page_packer *packer, const struct who_set *set)
{
	size_t bytes = 0;

	for (size_t i = 0; i < set->count; i++)
		if (!who_is_rest(&set->list[i]))
			bytes += WHO_DIGITS + new_name_bytes(packer, &set->list[i]);
	return bytes <= PAGE_WHO_BYTES;
}

/* As many of the busiest as fit a column. The others are added to the remainders. */
static struct who_set choose_who(const struct page_packer *packer, const struct who_set *all)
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
		if (new_name_bytes(packer, &who) > PAGE_WHO_BYTES / 2)
			who = who_as_rest(&who);
		if (page_host_number(packer, who.host) < packer->nr_hosts &&
		    (!who.disk || packer->has_lane[who.disk->index]))
			who_add(&shown, &who);
	}
	chosen = busiest_of(&shown, MAX_PROCESSES);
	for (size_t processes = MAX_PROCESSES; !fits_column(packer, &chosen);) {
		processes /= 2;
		who_set_free(&chosen);
		chosen = busiest_of(&shown, processes);
	}
	who_set_free(&shown);
	return chosen;
}

/* Returns the place of the entry's owner in the page's list, after adding it if it is new. */
static size_t number_owner(struct page_packer *packer, const struct who *who)
{
	json_object *owner = owner_of(packer, who);
	json_object *number = json_object_object_get(packer->owner_numbers, json_text(owner));

	if (!number) {
		number = json_object_new_uint64(json_object_array_length(packer->owners));
		json_add(packer->owner_numbers, json_text(owner), number);
		json_add(packer->owners, NULL, json_object_get(owner));
	}
	json_object_put(owner);
	return json_object_get_int(number);
}

/*
 * The thousandths of an entry's dirtied bytes that were not deleted before their writeback. They
 * may be deleted in a later column, so this goes by the whole range if that has the entry.
 */
static uint64_t kept_share(const struct page_packer *packer, const struct who_set *set,
			   const struct who *who)
{
	const struct who_set *whole = &packer->disks->interval->who;
	const struct who *sum = who_find(whole, who);
	double net = (double)(sum ? who_net_dirtied(whole, sum) : who_net_dirtied(set, who));

	return (uint64_t)(1000 * net / (double)MAX((sum ?: who)->value[WHO_DIRTIED_BYTES], 1));
}

static uint64_t figure_of(const struct who *who, enum who_figure figure)
{
	return who->known & BIT(figure) ? who->value[figure] : UNKNOWN;
}

static void put_who(struct page_packer *packer, const struct who_set *set, const struct who *who)
{
	const struct named record[] = {
		{ "owner", number_owner(packer, who) },
		{ "nrNew", who->nr_new },
		{ "nrAtOnce", who->nr_at_once },
		{ "readBytes", figure_of(who, WHO_READ_BYTES) },
		{ "writeBytes", figure_of(who, WHO_WRITE_BYTES) },
		{ "discardBytes", figure_of(who, WHO_DISCARD_BYTES) },
		{ "dirtiedBytes", figure_of(who, WHO_DIRTIED_BYTES) },
		{ "cancelledBytes", figure_of(who, WHO_CANCELLED_BYTES) },
		{ "keptThousandths", kept_share(packer, set, who) },
		{ "reads", figure_of(who, WHO_READS) },
		{ "writes", figure_of(who, WHO_WRITES) },
		{ "discards", figure_of(who, WHO_DISCARDS) },
		{ "admit", figure_of(who, WHO_ADMIT_NS) },
		{ "blocked", figure_of(who, WHO_BLOCKED_NS) },
		{ "samples", figure_of(who, WHO_SAMPLES) },
		{},
	};

	put_record(packer, "who", record);
}

/* A column is its own record, those of the hosts, those of its owners, and then its samples. */
size_t page_pack(struct page_packer *packer, const struct interval *interval, json_object *parent,
		 const char *key)
{
	struct who_set set = choose_who(packer, &interval->who);
	const struct named record[] = {
		{ "start", PAGE_TIME(interval->start_ns) },
		{ "end", PAGE_TIME(interval->end_ns) },
		{ "span", PAGE_TIME(interval->span_ns) },
		{ "unsure", count_unsure(packer, interval) },
		{ "nrWho", set.count },
		{},
	};
	size_t size, other_bytes = strlen("\"\",");
	__autofree char *text = NULL;

	packer->out = must(open_memstream(&text, &size));
	put_record(packer, "column", record);
	for (size_t host = 0; host < packer->nr_hosts; host++)
		put_host(packer, interval, host);
	for (size_t i = 0; i < set.count; i++) {
		other_bytes += new_name_bytes(packer, &set.list[i]);
		put_who(packer, &set, &set.list[i]);
	}
	for (size_t i = 0; i < interval->nr_samples; i++)
		if (packer->has_lane[interval->samples[i].disk->index])
			put_sample(packer, &interval->samples[i]);
	must(fclose(packer->out) ? NULL : text);
	if (parent)
		json_add(parent, key, json_object_new_string(text));
	who_set_free(&set);
	return size + other_bytes;
}

void page_packer_start(struct page_packer *packer, const struct selection *disks, json_object *data)
{
	json_object *hosts = json_add(data, "hosts", json_object_new_array());

	*packer = (struct page_packer){
		.disks = disks,
		.has_lane = must(calloc(disks->topology.nr_nodes + 1, sizeof(bool))),
		.records = json_add(data, "records", json_object_new_object()),
		.owners = json_add(data, "owners", json_object_new_array()),
		.owner_numbers = must(json_object_new_object()),
	};
	for (size_t i = 0; i < disks->interval->nr_samples; i++) {
		const struct entry *entry =
			selection_find(disks, disks->interval->samples[i].disk->name);

		if (!entry->selected)
			continue;
		packer->has_lane[entry->disk->index] =
			entry->named ||
			!sample_is_idle(entry->sample, ALL_OPS | STUCK_BIT | STATE_BIT);
		if (page_host_number(packer, entry->disk->host) == packer->nr_hosts) {
			*APPEND(packer->hosts, packer->nr_hosts) = entry->disk;
			json_add_text(hosts, NULL, entry->disk->host);
		}
	}
}

void page_packer_free(struct page_packer *packer)
{
	json_object_put(packer->owner_numbers);
	free(packer->has_lane);
	free(packer->hosts);
}
