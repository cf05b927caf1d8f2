// SPDX-License-Identifier: GPL-2.0
/* Drawing a host, its workloads and its faults. No draw depends on the size of a fault. */
#include "simulator.h"

/* Every I/O is simulated, so a fault that fills a fast disk is cut short after this many. */
#define FAULT_IOS 15000
#define HEALTHY_EVERY 10

const struct kind_info kind_table[NR_KINDS] = {
	[SLOW] = { "slow", CAUSE_DEVICE, "service_time" },
	[TAIL] = { "tail", CAUSE_DEVICE, "tail" },
	[MEMBER] = { "member", CAUSE_DEVICE, "service_time" },
	[IOPS_CEILING] = { "iops-ceiling", CAUSE_DEVICE, "iops_ceiling" },
	[THROUGHPUT_CEILING] = { "bw-ceiling", CAUSE_DEVICE, "throughput_ceiling" },
	[OUTAGE] = { "outage", CAUSE_OUTAGE },
	[ERRORS] = { "errors", CAUSE_ERRORS },
	[LIMIT] = { "limit", CAUSE_LIMIT },
	[SMALL_IOS] = { "small-ios", CAUSE_NEIGHBOUR, "queueing" },
	[LARGE_IOS] = { "large-ios", CAUSE_NEIGHBOUR, "queueing" },
	[SHORT_JOBS] = { "short-jobs", CAUSE_NEIGHBOUR, "queueing" },
	[DISCARDS] = { "discards", CAUSE_NEIGHBOUR, "discard" },
	[OVERLOAD] = { "overload", CAUSE_OVERLOAD, "queueing" },
	[TWO_DISKS] = { "two-disks" },
	[ONE_DISK] = { "two-on-one" },
	[HEALTHY] = { "healthy" },
};

static struct scenario *s;

static bool chance(double share)
{
	return uniform(&s->random) < share;
}

static double between(double low, double high)
{
	return low + (high - low) * uniform(&s->random);
}

static int below(int end)
{
	return (int)between(0, end);
}

/* The point at @share of the way from @low to @high, on a logarithmic scale. */
static double sweep(double low, double high, double share)
{
	return low * pow(high / low, share);
}

static double spread(double low, double high)
{
	return sweep(low, high, uniform(&s->random));
}

static const struct device *disk_under(int top)
{
	return &s->devices[top + !!s->devices[top].members];
}

static int servers_of(int top)
{
	return disk_under(top)->servers * MAX(s->devices[top].members, 1);
}

/* The IOPS at which a device is full. One I/O in eight has twice the usual size. */
static double capacity(int top, uint32_t bytes, double write_share)
{
	const struct device *disk = disk_under(top);

	return servers_of(top) / (disk->service + 1.125 * bytes / disk->bandwidth) /
	       (1 + write_share * (disk->write_cost - 1));
}

static struct device draw_disk(double most_iops)
{
	struct device disk = { .model = s->nr_devices, .servers = 1 << below(4) };

	disk.servers = MIN(disk.servers, MAX(most_iops / 200, 1));
	disk.service = spread(MAX(20e-6, disk.servers / most_iops), 10e-3);
	disk.bandwidth = 1e9 * pow(20e-6 / disk.service, 0.3);
	disk.tags = 32 << below(4);
	disk.depth = chance(0.5) ? disk.tags : disk.servers << below(3);
	disk.write_cost = spread(0.5, 2);
	disk.sigma = between(0.1, 0.8);
	disk.rare_share = chance(0.3) ? spread(0.0002, 0.003) : 0;
	disk.rare_time = fmin(disk.service * spread(5, 50), 0.15);
	return disk;
}

static int add_disk(struct device disk)
{
	sprintf(disk.name, "sd%c", 'a' + s->nr_devices);
	s->devices[s->nr_devices] = disk;
	return s->nr_devices++;
}

static struct workload *add_workload(int top, const char *comm, double start, double end)
{
	struct workload *load = &s->workloads[s->nr_workloads++];

	*load = (struct workload){ .comm = comm, .pid = 1000 * s->nr_workloads, .device = top };
	sprintf(load->cgroup, "/system.slice/%s.service", comm);
	load->start = start;
	load->end = end;
	load->bytes = 4096;
	load->write_share = chance(0.5) ? 0 : chance(0.5) ? 0.3 : 1;
	return load;
}

/* Give a workload that rate, or less if it would use more than @most of its device. */
static void set_rate(struct workload *load, double rate, double most)
{
	load->rate = fmin(rate, most * capacity(load->device, load->bytes, load->write_share));
}

static struct workload *add_steady(int top, const char *comm, uint32_t bytes, double rate)
{
	struct workload *load = add_workload(top, comm, 0, INFINITY);

	load->steady = true;
	load->bytes = bytes;
	load->threads = chance(0.5) ? 1 << below(5) : 0;
	set_rate(load, rate, 0.2);
	return load;
}

/* Add a disk, a volume, an array or twins that suit the mask of @kinds. Returns their main user. */
static struct workload *add_stack(unsigned int kinds, double rate)
{
	static const char *const names[][4] = { { "orders", "search", "shard1", "shard2" },
						{ "billing", "mail", "queue1", "queue2" } };
	const char *const *comms = names[!!s->nr_devices];
	bool ceiling = kinds & (BIT(IOPS_CEILING) | BIT(THROUGHPUT_CEILING));
	bool filled = kinds & (BIT(SMALL_IOS) | BIT(SHORT_JOBS) | BIT(OVERLOAD));
	bool peers = kinds & BIT(MEMBER) || (!(kinds & BIT(SLOW)) && !ceiling && chance(0.2));
	int members = peers ? (chance(0.5) ? 2 + below(3) : 0) : chance(0.4), top = s->nr_devices;
	uint32_t bytes = (kinds & BIT(THROUGHPUT_CEILING) ? 65536 : 4096) << below(3);
	struct device disk = draw_disk(filled ? 5000.0 / MAX(members, 1) : 1e6);
	struct workload *user, *other;

	if (members) {
		sprintf(s->devices[top].name, members > 1 ? "md%d" : "dm-%d", top);
		s->devices[s->nr_devices++].members = members;
	}
	for (int i = 0; i < (members ?: peers ? 3 : 1); i++)
		add_disk(disk);
	user = add_steady(top, comms[0], bytes, ceiling ? fmax(rate, 60) : rate);
	/* A workload that shares its disk evenly would be a neighbour, and not overloaded. */
	if (chance(0.5)) {
		double share = spread(0.05, kinds & BIT(OVERLOAD) ? 0.1 : 1);

		other = add_steady(top, comms[1], 4096 << below(3), 0);
		set_rate(other, user->rate * share, 0.08);
	}
	for (int i = 1; peers && !members && i < 3; i++) {
		other = add_steady(top + i, comms[1 + i], bytes, 0);
		other->write_share = user->write_share;
		set_rate(other, user->rate * spread(0.5, 1.5), 0.2);
	}
	return user;
}

/* Add a small job beside @user, a backup under its own limit, or a burst on a disk of its own. */
static void add_harmless(const struct workload *user, int number, double start, double end)
{
	static const char *const comms[] = { "indexer", "scanner", "deploy", "rsync" };
	struct workload *load = add_workload(user->device, comms[number], start, end);
	double sort = between(0, 1);

	if (sort < 0.6) {
		load->threads = 1;
		set_rate(load, user->rate * spread(0.3, 3), 0.1);
		return;
	}
	load->threads = 1 << below(5);
	load->rate = INFINITY;
	load->bytes = 16384 << below(4);
	if (sort < 0.8) {
		load->limit = fmin(spread(5, 50), 0.03 * capacity(load->device, load->bytes, 0));
		load->limit_end = INFINITY;
	} else {
		load->device = add_disk(draw_disk(300));
		load->end = fmin(end, start + spread(3, 40));
	}
}

/* Add the workloads that are a fault. */
static void add_load(struct fault *fault, const struct workload *user)
{
	bool second = fault != s->faults, closed = chance(0.6) || fault->kind == LARGE_IOS;
	int lanes = fault->kind == SHORT_JOBS ? 1 + below(3) : 1;
	struct workload *load = add_workload(fault->top, second ? "export" : "backup", 0, 0);
	double full, threads = servers_of(fault->top) * sweep(0.7, 24, fault->size) / lanes;

	if (fault->kind == OVERLOAD) {
		*load = *user;
		load->steady = false;
		load->limit = 0;
	} else if (fault->kind == LARGE_IOS) {
		load->bytes = 262144 << below(3);
		threads = servers_of(fault->top) * sweep(0.5, 6, fault->size);
	} else if (fault->kind == SHORT_JOBS) {
		sprintf(load->cgroup, "%s", second ? "/batch.slice" : "/ci.slice");
		load->comm = "cc1";
		load->bytes = 4096 << below(6);
		load->job_seconds = 1 + below(3);
	}
	full = capacity(fault->top, load->bytes, load->write_share);
	load->threads = closed ? MIN(MAX(lround(threads), 1), MAX_TAGS) : 0;
	load->rate = closed ? INFINITY : full * sweep(0.4, 1.5, fault->size) / lanes;
	if (fault->kind == DISCARDS) {
		load->comm = "fstrim";
		load->bytes = 1 << (24 + below(4));
		load->discard_time = fmin(disk_under(fault->top)->service * 200, 0.2);
		load->discard_time = fmax(load->discard_time, 0.02) * sweep(0.05, 1, fault->size);
		load->threads = 1;
		load->rate = spread(5, 100);
		full = load->rate;
	}
	fault->end = fmin(fault->end, fault->start + fmax(FAULT_IOS / full, 5));
	fault->ramp = fmin(fault->ramp, fault->end - fault->start);
	load->start = fault->start;
	load->end = fault->end;
	load->ramp = fault->ramp;
	memcpy(fault->culprit, load->cgroup, sizeof(load->cgroup));
	for (int i = 1; i < lanes; i++) {
		s->workloads[s->nr_workloads] = *load;
		s->workloads[s->nr_workloads++].pid += 1000 * i;
	}
}

/* What the steady workloads send to a device in a second, in I/Os or in bytes. */
static double offered(int top, bool in_bytes)
{
	double sum = 0;

	for_each(load, s->workloads, s->nr_workloads)
		if (load->steady && load->device == top)
			sum += 1 /
			       (1 / load->rate +
				(load->threads ? disk_under(top)->service / load->threads : 0)) *
			       (in_bytes ? 1.125 * load->bytes : 1);
	return sum;
}

static void add_fault(enum kind kind, struct workload *user, double start, bool worse)
{
	static const enum iolat_state states[] = { IOLAT_STATE_RUNNING, IOLAT_STATE_RUNNING,
						   IOLAT_STATE_BLOCKED, IOLAT_STATE_FROZEN };
	struct fault *fault = &s->faults[s->nr_faults++];
	double size = between(0, 1), length = spread(5, 150);
	double service = disk_under(user->device)->service;
	int members = s->devices[user->device].members;

	size = worse ? (1 + size) / 2 : size;
	*fault = (struct fault){ kind, size, start, start + length, .top = user->device };
	fault->disk = fault->top + (members ? 1 + below(members) : 0);
	memcpy(fault->culprit, s->devices[fault->disk].name, sizeof(s->devices->name));
	if (length > 20 && chance(0.3) && (kind <= MEMBER || kind >= SMALL_IOS))
		fault->ramp = length * between(0.3, 1);

	/* No service time nears a second, since a disk that does nothing for so long has stopped. */
	if (kind == SLOW || kind == MEMBER) {
		fault->amount = sweep(1.5, fmin(40, 0.1 / service), size);
	} else if (kind == TAIL) {
		fault->share = spread(0.01, 0.08);
		fault->amount = sweep(3 * service, fmin(300 * service, 0.3), size);
	} else if (kind == IOPS_CEILING || kind == THROUGHPUT_CEILING) {
		fault->amount = offered(fault->top, kind != IOPS_CEILING) * sweep(1.5, 0.25, size);
	} else if (kind == OUTAGE) {
		fault->end = start + sweep(2, 60, size);
		fault->state = states[below(ARRAY_SIZE(states))];
	} else if (kind == ERRORS) {
		fault->share = sweep(0.002, 0.5, size);
	} else if (kind == LIMIT) {
		fault->amount = user->limit = user->rate * sweep(1.5, 0.2, size);
		user->limit_start = start;
		user->limit_end = fault->end;
		memcpy(fault->culprit, user->cgroup, sizeof(user->cgroup));
	} else {
		add_load(fault, user);
	}
}

static void draw_healthy_hour(void)
{
	const struct workload *user = add_stack(0, chance(0.2) ? spread(0.02, 1) : spread(1, 20));

	s->seconds = s->to = MAX_SECONDS;
	for (int i = below(5) - 1; i >= 0; i--) {
		double start = between(60, MAX_SECONDS);

		add_harmless(user, i, start, start + spread(5, 600));
	}
}

static void draw_incident(bool worse)
{
	bool two = s->kind >= NR_FAULT_KINDS, bystander = chance(0.4);
	enum kind first = two ? (enum kind)below(NR_FAULT_KINDS) : s->kind;
	enum kind second = (first + 1 + below(NR_FAULT_KINDS - 1)) % NR_FAULT_KINDS;
	unsigned int kinds = BIT(first) | (s->kind == ONE_DISK ? BIT(second) : 0);
	struct workload *user = add_stack(kinds, spread(15, 200));
	double start = between(65, 100), end;

	add_fault(first, user, start, worse);
	if (two) {
		struct workload *other =
			s->kind == ONE_DISK ? user : add_stack(BIT(second), spread(15, 200));

		add_fault(second, other, start + between(-2, 2), worse);
	}
	s->bystander = bystander;
	if (bystander)
		add_harmless(user, 0, start + between(-3, 3), INFINITY);
	end = fmax(s->faults[0].end, s->faults[1].end);
	/* Some faults last to the end of the record, and some ranges hold little but the fault. */
	s->seconds = s->to = (int)end + (chance(0.1) && !bystander ? 0 : 20 + below(20));
	if (chance(0.2)) {
		s->from = (int)start - below(10);
		s->to = MIN(s->seconds, (int)end + 5);
	}
}

enum kind kind_of(unsigned int number)
{
	return number % HEALTHY_EVERY ? (number - number / HEALTHY_EVERY) % HEALTHY : HEALTHY;
}

void scenario_draw(struct scenario *scenario, uint64_t seed, unsigned int number, bool worse)
{
	s = scenario;
	*s = (struct scenario){ seed << 32 | number, kind_of(number) };
	s->random = (uint64_t)(uniform(&s->random) * 0x1p63);
	if (s->kind == HEALTHY)
		draw_healthy_hour();
	else
		draw_incident(worse);
}

void scenario_print(const struct scenario *scenario)
{
	printf("%d s from 00:00 UTC, of which %d to %d are asked about\n", scenario->seconds,
	       scenario->from, scenario->to);
	for_each(disk, scenario->devices, scenario->nr_devices) {
		if (disk->members)
			printf("%s: above the next %d\n", disk->name, disk->members);
		else
			printf("%s: %.3g ms, sigma %.2f, %d servers, depth %d, %d tags, %.2g%% take %.3g ms more\n",
			       disk->name, 1e3 * disk->service, disk->sigma, disk->servers,
			       disk->depth, disk->tags, 100 * disk->rare_share,
			       1e3 * disk->rare_time);
	}
	for_each(load, scenario->workloads, scenario->nr_workloads)
		printf("%s on %s: from %.1f to %.1f, %d threads, rate %.3g, %u KiB, %.0f%% writes, limit %.3g\n",
		       load->cgroup, scenario->devices[load->device].name, load->start, load->end,
		       load->threads, load->rate, load->bytes >> 10, 100 * load->write_share,
		       load->limit);
}
