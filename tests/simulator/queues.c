// SPDX-License-Identifier: GPL-2.0
/*
 * Running a scenario. An I/O waits for io.max, for a tag, in the queue and for a server, and each
 * of those is first come, first served. So all of its times are known once it reaches its disk,
 * and it is set aside until the second in which it completes is recorded.
 */
#include "model/who.h"
#include "simulator.h"
#include "store/writer.h"

#define THRESHOLD_NS (500 * NSEC_PER_MSEC)
#define OUTLIERS_PER_SECOND 64
/* io.max grants its budget in slices, and a cloud volume in finer ones. */
#define LIMIT_SLICE 0.1
#define CEILING_SLICE 0.01
/* Poisson arrivals are turned away while this many are outstanding, as by a pool of connections. */
#define POOL 128
#define NORMALS 8192
#define SIZES IOLAT_NR_ALL_PHASES

struct request {
	double sent, released, tagged, issued, done;
	uint32_t bytes;
	uint8_t load, disk, op;
	bool failed;
};

struct event {
	double time;
	double sent; /* set if io.max releases an I/O, and 0 if a new one is sent */
	int load;
};

/* A histogram that is being counted. */
struct tally {
	uint32_t counts[IOLAT_TIME_BUCKETS];
	uint64_t used[IOLAT_TIME_BUCKETS / 64 + 1];
	uint64_t sum_ns;
};

static struct {
	const struct scenario *scenario;
	struct record *record;
	uint64_t random;
	struct event events[4096]; /* a heap */
	int nr_events;
	struct queue {
		double done[MAX_TAGS]; /* a ring of the latest completions, in order */
		unsigned int count;
		double gates[2], blocked_until, busy_until, drift;
	} queues[MAX_DEVICES];
	struct sender {
		double done[POOL];
		unsigned int count;
		double gate, level, period, phase, burst_end;
		uint64_t figures[MAX_DEVICES][NR_WHO_FIGURES];
	} senders[MAX_WORKLOADS];
} run;

static struct tally tallies[MAX_DEVICES][IOLAT_NR_OPS][SIZES + 1];
static struct {
	struct request *list;
	size_t count;
} completions[MAX_SECONDS];

static double draw(void)
{
	return uniform(&run.random);
}

static double draw_normal(void)
{
	static float table[NORMALS];

	for (uint64_t i = 0, state = 1; !table[NORMALS - 1]; i++) {
		double radius = sqrt(-2 * log(uniform(&state)));

		table[i] = (float)(radius * cos(2 * M_PI * uniform(&state)));
	}
	return table[(int)(draw() * NORMALS)];
}

static void push(struct event event)
{
	int i = run.nr_events++;

	if (i == ARRAY_SIZE(run.events))
		fail("too many events");
	for (; i && run.events[(i - 1) / 2].time > event.time; i = (i - 1) / 2)
		run.events[i] = run.events[(i - 1) / 2];
	run.events[i] = event;
}

static struct event pop(void)
{
	struct event *heap = run.events, first = *heap, last = heap[--run.nr_events];
	int i = 0;

	for (int child; (child = 2 * i + 1) < run.nr_events; i = child) {
		child += heap[child + 1].time < heap[child].time;
		if (heap[child].time >= last.time)
			break;
		heap[i] = heap[child];
	}
	heap[i] = last;
	return first;
}

/* How far something that grows over @ramp from @start has come. */
static double ramped(double time, double start, double ramp)
{
	return time < start + ramp ? MAX((time - start) / ramp, 0.05) : 1;
}

/* Returns when a budget that is granted in slices lets through something that takes @cost of it. */
static double pace(double *gate, double now, double cost, double slice, double end)
{
	double at = MAX(*gate, floor(now / slice) * slice);

	*gate = at + cost;
	return MAX(now, MIN(floor(at / slice + 1e-6) * slice, end));
}

/* The time from which fewer than @count I/Os are outstanding. */
static double room_at(const struct queue *queue, int count)
{
	return queue->done[(queue->count - count) % MAX_TAGS];
}

static bool during(const struct fault *fault, double time)
{
	return time >= fault->start && time < fault->end;
}

/* Let a fault of the disk act on an I/O, which begins its service at @start and needs @time. */
static void suffer(const struct fault *fault, struct request *io, double *start, double *time)
{
	double *gate = &run.queues[io->disk].gates[fault - run.scenario->faults];
	double level = ramped(*start, fault->start, fault->ramp);

	if (fault->kind == OUTAGE) {
		if (fault->state == IOLAT_STATE_FROZEN && during(fault, io->tagged))
			io->tagged = fault->end;
		if (fault->state && (during(fault, io->issued) || io->issued < io->tagged))
			io->issued = fault->end;
		if (*start + *time >= fault->start)
			*start = MAX(*start, fault->end);
	} else if (!during(fault, *start)) {
		return;
	} else if (fault->kind == SLOW || fault->kind == MEMBER) {
		*time *= 1 + (fault->amount - 1) * level;
	} else if (fault->kind == TAIL && draw() < fault->share * level) {
		*time += fault->amount * (0.5 + draw());
	} else if (fault->kind == IOPS_CEILING || fault->kind == THROUGHPUT_CEILING) {
		double cost = (fault->kind == IOPS_CEILING ? 1 : io->bytes) / fault->amount;

		*start = pace(gate, *start, cost, CEILING_SLICE, fault->end);
	} else if (fault->kind == ERRORS) {
		io->failed = draw() < fault->share;
	}
}

static void serve(struct request *io, const struct workload *load)
{
	const struct device *disk = &run.scenario->devices[io->disk];
	struct queue *queue = &run.queues[io->disk];
	double time = (disk->service + io->bytes / disk->bandwidth) * queue->drift, start;
	unsigned int i;

	time = load->discard_time ?: time * (io->op == IOLAT_OP_WRITE ? disk->write_cost : 1);
	time *= expf((float)(disk->sigma * (draw_normal() - disk->sigma / 2)));
	if (disk->rare_share && draw() < disk->rare_share)
		time += disk->rare_time * (0.5 + draw());
	io->tagged = MAX(io->released, room_at(queue, disk->tags));
	io->issued = MAX(io->tagged + 5e-7, room_at(queue, disk->depth));
	start = MAX(MAX(io->issued, queue->blocked_until), room_at(queue, disk->servers));
	for_each(fault, run.scenario->faults, run.scenario->nr_faults)
		if (fault->disk == io->disk && fault->kind < LIMIT)
			suffer(fault, io, &start, &time);
	io->done = start + time;
	if (load->discard_time)
		queue->blocked_until = io->done;
	for (i = queue->count++; queue->done[(i - 1) % MAX_TAGS] > io->done; i--)
		queue->done[i % MAX_TAGS] = queue->done[(i - 1) % MAX_TAGS];
	queue->done[i % MAX_TAGS] = io->done;
}

/* Count an I/O as in flight at the end of each second between two times. */
static void fly(int device, double from, double to)
{
	for (int second = (int)from; second < MIN((int)to, run.scenario->seconds); second++) {
		struct inflight *inflight = &run.record->seconds[second].samples[device].inflight;
		uint64_t age_ns = (int64_t)((second + 1 - from) * 1e9);

		inflight->count++;
		inflight->stuck += age_ns >= NSEC_PER_SEC;
		inflight->oldest_ns = MAX(inflight->oldest_ns, age_ns);
	}
}

static void occupy(int device, double from, double to)
{
	double *until = &run.queues[device].busy_until;

	for (double at = MAX(from, *until); at < to && at < run.scenario->seconds; at = (int)at + 1)
		run.record->seconds[(int)at].samples[device].busy_ns +=
			(int64_t)((MIN(to, (int)at + 1) - at) * 1e9);
	*until = MAX(*until, to);
}

/* io.stat counts an I/O when it is sent. */
static void charge(uint64_t *figures, const struct request *io)
{
	if (io->op == IOLAT_OP_DISCARD) {
		figures[WHO_DISCARDS]++;
		figures[WHO_DISCARD_BYTES] += io->bytes;
		return;
	}
	figures[io->op == IOLAT_OP_READ ? WHO_READS : WHO_WRITES]++;
	figures[io->op == IOLAT_OP_READ ? WHO_READ_BYTES : WHO_WRITE_BYTES] += io->bytes;
}

/* Send an I/O that io.max has let through. Returns when it completes. */
static double submit(int index, double sent, double now)
{
	const struct workload *load = &run.scenario->workloads[index];
	int top = load->device, members = run.scenario->devices[top].members;
	struct request io = { sent, now, .bytes = load->bytes << (draw() < 0.125), .load = index };
	double flying;

	io.disk = top + (members ? 1 + (int)(draw() * members) : 0);
	io.op = load->discard_time ? IOLAT_OP_DISCARD : draw() < load->write_share;
	serve(&io, load);
	charge(run.senders[index].figures[io.disk], &io);
	occupy(io.disk, io.tagged, io.done);
	/* An I/O that waits for a tag is not in flight, but one at a frozen queue is. */
	flying = io.tagged;
	for_each(fault, run.scenario->faults, run.scenario->nr_faults)
		if (fault->state == IOLAT_STATE_FROZEN && fault->disk == io.disk &&
		    during(fault, now))
			flying = now;
	fly(io.disk, !members && flying == now ? sent : flying, io.done);
	if (members) {
		charge(run.senders[index].figures[top], &io);
		occupy(top, now, io.done);
		fly(top, sent, io.done);
	}
	if (io.done < run.scenario->seconds)
		*APPEND(completions[(int)io.done].list, completions[(int)io.done].count) = io;
	if (load->steady)
		*APPEND(run.record->felt[index], run.record->nr_felt[index]) =
			(struct felt){ (float)sent, (float)(io.done - sent), io.failed };
	return io.done;
}

/* Plan a workload's next arrival, or the next I/O of one of its threads. */
static void plan(int index, double now)
{
	const struct workload *load = &run.scenario->workloads[index];
	double pause = load->threads ?: 1 / ramped(now, load->start, load->ramp);

	now += 2e-6 - logf((float)draw()) * pause / (load->rate * run.senders[index].level);
	if (now < load->end)
		push((struct event){ now, 0, index });
}

static void handle(struct event event)
{
	const struct workload *load = &run.scenario->workloads[event.load];
	struct sender *sender = &run.senders[event.load];
	double now = event.time, until = now, *slot = &sender->done[sender->count % POOL];

	if (!event.sent && !load->threads) {
		plan(event.load, now);
		if (*slot > now)
			return;
	}
	if (!event.sent && load->limit && now >= load->limit_start && now < load->limit_end)
		until = pace(&sender->gate, now, 1 / load->limit, LIMIT_SLICE, load->limit_end);
	if (until > now) {
		push((struct event){ until, now, event.load });
	} else {
		until = submit(event.load, event.sent ?: now, now);
		if (load->threads)
			plan(event.load, until);
	}
	if (!event.sent) {
		*slot = until;
		sender->count++;
	}
}

static void count(struct tally *tally, unsigned int bucket, uint64_t ns)
{
	tally->counts[bucket]++;
	tally->used[bucket / 64] |= UINT64_C(1) << bucket % 64;
	tally->sum_ns += ns;
}

/* Move a tally into an empty histogram. */
static void take(struct hist *hist, struct tally *tally)
{
	struct iolat_bucket buckets[IOLAT_TIME_BUCKETS];
	size_t used = 0;

	for_each(word, tally->used, ARRAY_SIZE(tally->used)) {
		for (; *word; *word &= *word - 1) {
			unsigned int i = 64 * (word - tally->used) + __builtin_ctzll(*word);

			buckets[used++] = (struct iolat_bucket){ i, tally->counts[i] };
			hist->count += tally->counts[i];
			tally->counts[i] = 0;
		}
	}
	hist_reserve(hist, used);
	hist->nr_buckets = used;
	memcpy(hist->buckets, buckets, used * sizeof(*buckets));
	hist->sum_ns = tally->sum_ns;
	tally->sum_ns = 0;
}

static void add_outlier(const struct request *request, const struct sample *sample,
			const uint64_t *ns, bool limited, enum iolat_ring ring)
{
	struct io_list *list = &run.record->outliers;
	struct io *io;

	if (sample_outliers(sample, ring) > OUTLIERS_PER_SECOND)
		return;
	io = APPEND(list->ios, list->count);
	*io = io_unknown();
	io->disk = io->label = sample->disk->name;
	io->ring = ring;
	io->time_ns = wall_ns(request->done);
	io->op = request->op;
	io->flags = limited ? IOLAT_IO_LIMITED : 0;
	io->bytes = request->bytes;
	io->error = request->failed ? 5 : 0;
	io->total_ns = ns[IOLAT_PHASE_TOTAL];
	io->admit_ns = ns[IOLAT_PHASE_ADMIT];
	io->disk_ns = sample->disk->nr_lower ? IO_UNKNOWN : ns[IOLAT_PHASE_DISK];
	io->cgroup = xstrdup(run.scenario->workloads[request->load].cgroup);
}

/* io.max acts on the top device. A volume has no tags, and its total time has the disk's waits. */
static void complete(const struct request *io, struct sample *sample)
{
	int device = sample->disk->index;
	bool top = device == run.scenario->workloads[io->load].device;
	bool limited = top && io->released > io->sent;
	double began = device == io->disk ? io->tagged : io->released;
	uint64_t *figures = run.senders[io->load].figures[device], ns[IOLAT_NR_ALL_PHASES];
	struct tally *tally = tallies[device][io->op];
	struct op_stats *stats = &sample->op[io->op];

	ns[IOLAT_PHASE_DISK] = (int64_t)((io->done - io->issued) * 1e9);
	ns[IOLAT_PHASE_QUEUE] = (int64_t)((io->issued - began) * 1e9);
	ns[IOLAT_PHASE_ADMIT] = (int64_t)((began - (top ? io->sent : io->released)) * 1e9);
	ns[IOLAT_PHASE_TOTAL] = ns[IOLAT_PHASE_DISK] + ns[IOLAT_PHASE_QUEUE];
	ns[IOLAT_PHASE_FULL] = ns[IOLAT_PHASE_ADMIT] + ns[IOLAT_PHASE_TOTAL];
	for_each_phase(phase, sample->disk->phases | WAIT_PHASES)
		count(&tally[phase], iolat_time_bucket(ns[phase]), ns[phase]);
	count(&tally[SIZES], iolat_size_bucket(io->bytes), 0);
	stats->bytes += io->bytes;
	stats->errors += io->failed;
	figures[WHO_ADMIT_NS] += ns[IOLAT_PHASE_ADMIT];
	if (limited) {
		uint64_t limited_ns = (int64_t)((io->released - io->sent) * 1e9);

		stats->waits.limited_count++;
		stats->waits.limited_ns += limited_ns;
		figures[WHO_LIMITED_COUNT]++;
		figures[WHO_LIMITED_NS] += limited_ns;
	}
	if (ns[IOLAT_PHASE_TOTAL] >= THRESHOLD_NS) {
		stats->outliers++;
		add_outlier(io, sample, ns, limited, IOLAT_RING_TOTAL);
	}
	if (ns[IOLAT_PHASE_FULL] >= THRESHOLD_NS) {
		stats->waits.full_outliers++;
		add_outlier(io, sample, ns, limited, IOLAT_RING_FULL);
	}
}

/* Enter what a workload did in a second under each of the three kinds of entry. */
static void add_who(struct who_set *set, int index, int second)
{
	static const uint64_t nothing[NR_WHO_FIGURES];
	const struct workload *load = &run.scenario->workloads[index];
	int job = load->job_seconds ? (second + index) / load->job_seconds : 0;
	struct who task = { WHO_CGROUP, .cgroup = (char *)load->cgroup,
			    .known = who_figures(WHO_CGROUP) };
	char child[80];

	if (load->job_seconds) {
		sprintf(child, "%s/job-%d.scope", load->cgroup, load->pid + job);
		task.cgroup = child;
	}
	for (int i = 0; i <= run.scenario->devices[load->device].members; i++) {
		uint64_t *figures = run.senders[index].figures[load->device + i];
		struct who who = { WHO_CGROUP_DISK, NULL,
				   run.record->catalog.disks[load->device + i], task.cgroup,
				   .known = who_figures(WHO_CGROUP_DISK) | WHO_DISCARD_FIGURES };

		if (!memcmp(figures, nothing, sizeof(nothing)))
			continue;
		if (!i) {
			task.value[WHO_READ_BYTES] = figures[WHO_READ_BYTES];
			task.value[WHO_DIRTIED_BYTES] = figures[WHO_WRITE_BYTES];
		}
		memcpy(who.value, figures, sizeof(nothing));
		memset(figures, 0, sizeof(nothing));
		who_add(set, &who);
	}
	if (!memcmp(task.value, nothing, sizeof(nothing)))
		return;
	who_add(set, &task);
	task.kind = WHO_PROCESS;
	task.pid = load->pid + job;
	task.comm = (char *)load->comm;
	task.parent = load->job_seconds ? "make" : "systemd";
	task.ppid = load->job_seconds ? 900 : 1;
	task.nr_at_once = 1;
	task.nr_new = load->job_seconds ? !((second + index) % load->job_seconds) :
					  load->start && second == (int)load->start;
	who_add(set, &task);
}

/* The host has no trouble of its own, so all seconds share these figures, and none owns them. */
static void add_host(struct interval *interval)
{
	static struct series series[] = {
		{ "pressure.cpu.some_ns", SERIES_SUM, NSEC_PER_SEC / 100, NSEC_PER_SEC },
		{ "pressure.memory.some_ns", SERIES_SUM, 0, NSEC_PER_SEC },
	};
	static struct iolat_bucket all = { 0, 100 }, busy = { 0, 20 };
	static struct host_cpus cpus = { .ticks = { { &all, 1, 100 }, { &busy, 1, 20 } } };

	interval->series = (struct series_set){ series, ARRAY_SIZE(series) };
	interval->cpus = (struct cpu_set){ &cpus, 1 };
	who_add_cover(&interval->who, &(struct who_cover){ .span_ns = { NSEC_PER_SEC, NSEC_PER_SEC,
									NSEC_PER_SEC } });
}

static void record_second(struct interval *interval, int second)
{
	for_each(io, completions[second].list, completions[second].count) {
		int top = run.scenario->workloads[io->load].device;

		complete(io, &interval->samples[io->disk]);
		if (top != io->disk)
			complete(io, &interval->samples[top]);
	}
	free(completions[second].list);
	memset(&completions[second], 0, sizeof(*completions));
	for_each(sample, interval->samples, interval->nr_samples) {
		for_each_op(op, BLOCK_OPS) {
			struct tally *tally = tallies[sample->disk->index][op];
			struct op_stats *stats = &sample->op[op];

			if (!stats->bytes)
				continue;
			for_each_phase(phase, sample->disk->phases | WAIT_PHASES)
				take(&stats->time[phase], &tally[phase]);
			take(&stats->size, &tally[SIZES]);
			/* A recording knows a maximum only by its bucket. */
			stats->max_ns = hist_upper_bound(&stats->time[IOLAT_PHASE_TOTAL], 0);
			stats->full_max_ns = hist_upper_bound(&stats->time[IOLAT_PHASE_FULL], 0);
		}
	}
	for_each(fault, run.scenario->faults, run.scenario->nr_faults)
		if (fault->state && during(fault, second + 1))
			interval->samples[fault->disk].state =
				(struct state){ fault->state,
						interval->end_ns - wall_ns(fault->start) };
	for (int i = 0; i < run.scenario->nr_workloads; i++)
		add_who(&interval->who, i, second);
	add_host(interval);
}

/* Loads drift by a quarter and double for up to 3 s now and then, and disks drift by a tenth. */
static void add_noise(int second)
{
	for (int i = 0; i < run.scenario->nr_workloads; i++) {
		struct sender *sender = &run.senders[i];

		if (!run.scenario->workloads[i].steady)
			continue;
		if (draw() < 0.01)
			sender->burst_end = second + 3 * draw();
		sender->level = (1 + 0.25 * sin(sender->phase + second / sender->period)) *
				(second < sender->burst_end ? 2 : 1);
	}
	for (int i = 0; i < run.scenario->nr_devices; i++)
		run.queues[i].drift = 1 + 0.1 * sin(i + second / 150.0);
}

/* With a @prefix, the disks are those of one host among several. */
void catalog_add_host(struct catalog *catalog, const struct scenario *scenario, const char *prefix)
{
	for_each(device, scenario->devices, scenario->nr_devices) {
		struct disk *disk = catalog_add(catalog);

		disk->host = xstrdup(prefix ?: "db1");
		disk->host_index = disk->index / scenario->nr_devices;
		disk->name = prefix ? xformat("%s:%s", prefix, device->name) :
				      xstrdup(device->name);
		disk->label = xstrdup(disk->name);
		disk->wwid = xformat("naa.%zu", disk->index);
		disk->identity.type = xstrdup(device->members > 1 ? "raid0" :
					      device->members	  ? "lvm" :
								    "scsi");
		disk->identity.model = device->members ? NULL : xformat("Model %d", device->model);
		disk->phases = device->members ? TOTAL_PHASE : REQUEST_PHASES;
		disk->stuck_threshold_ns = NSEC_PER_SEC;
		for_each_op(op, ALL_OPS)
			disk->threshold_ns[op] = THRESHOLD_NS;
		for_each(member, device + 1, device->members)
			*APPEND(disk->lower, disk->nr_lower) =
				prefix ? xformat("%s:%s", prefix, member->name) :
					 xstrdup(member->name);
	}
}

static struct interval empty_second(const struct catalog *catalog, int second)
{
	struct interval interval = { wall_ns(second), wall_ns(second + 1), NSEC_PER_SEC,
				     must(calloc(catalog->count, sizeof(struct sample))),
				     catalog->count };

	for_each(sample, interval.samples, interval.nr_samples) {
		sample->disk = catalog->disks[sample - interval.samples];
		sample->span_ns = sample->fsync_span_ns = NSEC_PER_SEC;
		sample->inflight.known = true;
		sample->figures = ALL_FIGURES;
		for_each_op(op, ALL_OPS)
			sample->op[op].threshold_ns = THRESHOLD_NS;
	}
	return interval;
}

struct record simulate(const struct scenario *scenario)
{
	struct record record = { scenario };

	memset(&run, 0, sizeof(run));
	run.scenario = scenario;
	run.record = &record;
	run.random = scenario->random;
	catalog_add_host(&record.catalog, scenario, NULL);
	record.seconds = must(calloc(scenario->seconds, sizeof(*record.seconds)));
	for (int second = 0; second < scenario->seconds; second++)
		record.seconds[second] = empty_second(&record.catalog, second);
	for (int i = 0; i < scenario->nr_workloads; i++) {
		const struct workload *load = &scenario->workloads[i];

		run.senders[i].level = 1;
		run.senders[i].period = 20 + 300 * draw();
		run.senders[i].phase = 2 * M_PI * draw();
		for (int thread = 0; thread < MAX(load->threads, 1); thread++)
			plan(i, load->start + load->ramp * thread / MAX(load->threads, 1));
	}
	for (int second = 0; second < scenario->seconds; second++) {
		add_noise(second);
		while (run.nr_events && run.events->time < second + 1)
			handle(pop());
		record_second(&record.seconds[second], second);
	}
	/* What io.max still holds at the end is in flight too. */
	for_each(event, run.events, run.nr_events)
		if (event->sent)
			fly(scenario->workloads[event->load].device, event->sent, event->time);
	return record;
}

void record_write(const struct record *record, const char *path)
{
	static struct batch batches[MAX_SECONDS];
	int seconds = record->scenario->seconds;
	struct writer writer;

	for (int i = 0; i < seconds; i++) {
		batches[i] = batch_of(&record->seconds[i], &record->catalog);
		batches[i].origin = (struct origin){ "boot", "6.12", IOLAT_VERSION };
	}
	for_each(io, record->outliers.ios, record->outliers.count)
		for_each(disk, record->catalog.disks, record->catalog.count)
			if ((*disk)->name == io->disk)
				batch_add_io(&batches[(io->time_ns - EPOCH_NS) / NSEC_PER_SEC],
					     *disk, io);
	writer_open(&writer, path, 0);
	writer_commit(&writer, batches, seconds);
	writer_close(&writer);
}

void record_free(struct record *record)
{
	for_each(interval, record->seconds, record->scenario->seconds) {
		interval->series = (struct series_set){};
		interval->cpus = (struct cpu_set){};
		interval_free(interval);
	}
	for_each(interval, record->minutes, ARRAY_SIZE(record->minutes))
		interval_free(interval);
	for_each(felt, record->felt, MAX_WORKLOADS)
		free(*felt);
	free(record->seconds);
	io_list_free(&record->outliers);
	catalog_free(&record->catalog);
}
