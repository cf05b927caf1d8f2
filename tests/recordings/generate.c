// SPDX-License-Identifier: GPL-2.0
/*
 * Makes up a recording, through the tool's own writer, and prints the I/Os in it.
 *
 * Each disk does about 7,000 reads and 3,000 writes a second, with log-normal times.
 * Reads have a second, slow mode. The last disk is 6 times slower than the others,
 * the first becomes 3 times slower halfway, and three quarters of the way through
 * one read of the second takes 2 s. No I/O waits for admission, and there is no fsync.
 *
 * With -w, io.max holds back 3 reads of the first disk in each of seconds 10 to 14, the second
 * disk is frozen in seconds 20 to 22, and in second 30 an fsync on the first takes 900 ms.
 *
 * With -p, the disks are alike, the host and its cgroups are recorded, and the plot is another:
 *
 *   60 to 84    A backup triples the reads of the first disk, which then queue.
 *   150 to 174  The third and fourth disks are 6 times slower.
 *   240 to 242  16 reads of the second disk are stuck for 2.17 s, from 240.33 on.
 *   from 330    Every disk is idle.
 *
 * With -m too, a script starts 32 cp a second, a compiler deletes what it writes, and fstrim runs.
 *
 * With -a too, the first disk has 200 flushes, 10 discards and 100 fsyncs a second, and:
 *
 *   100 to 119  Its flushes take 10 ms instead of 0.5, and its fsyncs 12 ms instead of 1.
 *   130 to 139  5 of its writes fail in each second.
 *   200 to 219  The writes of the second disk are 6 times slower. Memory pressure climbs from 0 to 19%.
 */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "model/merge.h"
#include "model/who.h"
#include "store/writer.h"
#include "base/util.h"

#define USAGE \
	"generate FILE SECONDS DISKS [-h HOST] [-s START] [-k KEEP] [-n NAME] [-r (reverse the names)] [-x SLOWDOWN] [-j SECOND:STEP (set the clock)]... [-u SECOND (in flight is unknown)] [-c SECONDS (for each commit)] [-i DISKS (more, which are idle)] [-e (add series)] [-w (add waits)] [-p (follow the plot)] [-m (add more workloads)] [-a (add the other ops)] [-o SECOND (waits and fsync are not timed)] [-K N (be killed at the Nth write)] [-F N (the disk is full from the Nth write on)]"
#define BATCHES_PER_COMMIT 600
#define STALL_NS (2 * NSEC_PER_SEC)
#define WAIT_NS (600 * NSEC_PER_MSEC)
#define FSYNC_NS (900 * NSEC_PER_MSEC)
#define STUCK_NS (2170 * NSEC_PER_MSEC)
#define STUCK_READS 16

/* At that second the wall clock is set, by so many seconds. */
struct step {
	long long second, by;
};

static struct {
	const char *host, *name;
	uint64_t start_ns, keep, seconds;
	int disks, idle_disks;
	bool series;
	bool waits;
	bool plot;
	bool more;
	bool all_ops;
	long long untimed;
	int kill_at, full_at;
	size_t commit;
	bool reverse;
	double slowdown;
	struct step *steps;
	size_t nr_steps;
	long long unknown;
} plan = { "db1",	  NULL,		 1798156800 * NSEC_PER_SEC,   .slowdown = 1,
	   .unknown = -1, .untimed = -1, .commit = BATCHES_PER_COMMIT };

static uint64_t total_ios;

/* The expected count in each bucket. */
struct shape {
	double mean[IOLAT_TIME_BUCKETS];
};

static void add_mode(struct shape *shape, double ios, double median_ns, double sigma)
{
	for (int i = 1; i < IOLAT_TIME_BUCKETS; i++)
		shape->mean[i] +=
			ios / 2 *
			(erf(log(iolat_bucket_first_ns(i + 1) / median_ns) / sigma / M_SQRT2) -
			 erf(log(iolat_bucket_first_ns(i) / median_ns) / sigma / M_SQRT2));
}

/* Close to Poisson, and quick. */
static uint64_t draw(double mean)
{
	static uint64_t state = 1;
	double uniform;

	state = state * 6364136223846793005 + 1442695040888963407;
	uniform = (state >> 11) / 0x1p53;
	return mean < 1 ? uniform < mean : MAX(mean + 0.5 + (uniform - 0.5) * sqrt(12 * mean), 0);
}

static void fill_hist(struct hist *hist, const struct shape *shape)
{
	for (int i = 0; i < IOLAT_TIME_BUCKETS; i++) {
		uint64_t count = shape->mean[i] > 1e-4 ? draw(shape->mean[i]) : 0;

		if (count) {
			hist_count(hist, i, count);
			hist->sum_ns += count * iolat_bucket_first_ns(i);
		}
	}
}

enum { USUAL, STEPPED, SLOW_DISK, CROWDED, IDLE, NR_SPEEDS };
static struct shape shapes[NR_SPEEDS][2][IOLAT_NR_PHASES];

static void make_shapes(void)
{
	static const double factors[NR_SPEEDS] = { 1, 3, 6 }, shares[] = { 1, 0.9, 0.1 };

	for (int speed = 0; speed <= SLOW_DISK; speed++) {
		for (int phase = 0; phase < IOLAT_NR_PHASES; phase++) {
			double scale = plan.slowdown * factors[speed] * shares[phase];

			add_mode(&shapes[speed][0][phase], 6500, 100000 * scale, 0.35);
			add_mode(&shapes[speed][0][phase], 500, 1500000 * scale, 0.3);
			add_mode(&shapes[speed][1][phase], 3000, 300000 * scale, 0.45);
		}
	}
	for (int phase = 0; phase < IOLAT_NR_PHASES; phase++) {
		static const double medians_ns[] = { 4000000, 200000, 3800000 };

		add_mode(&shapes[CROWDED][0][phase], 21000, medians_ns[phase], 0.35);
		add_mode(&shapes[CROWDED][1][phase], 3000, medians_ns[phase], 0.35);
	}
}

static bool backup_runs(uint64_t second)
{
	return second >= 60 && second < 85;
}

static int speed_of(int disk, uint64_t second)
{
	if (!plan.plot && disk == plan.disks - 1)
		return SLOW_DISK;
	if (!plan.plot)
		return !disk && second >= plan.seconds / 2 ? STEPPED : USUAL;
	if (second >= 330 || (disk == 1 && second == 241))
		return IDLE;
	if (!disk && backup_runs(second))
		return CROWDED;
	return (disk == 2 || disk == 3) && second >= 150 && second < 175 ? SLOW_DISK : USUAL;
}

static bool writes_are_slow(uint64_t second)
{
	return plan.all_ops && second >= 200 && second < 220;
}

static void fill_sample(struct sample *sample, uint64_t second)
{
	int disk = sample->disk->index;
	int speed = speed_of(disk, second);

	sample->inflight.known = (long long)second != plan.unknown;
	if (disk >= plan.disks || speed == IDLE)
		return;
	sample->busy_ns = MIN(300 + 300 * speed, 1000) * NSEC_PER_MSEC;
	sample->inflight =
		(struct inflight){ .known = true, .count = draw(4), .oldest_ns = draw(100000) };
	if ((long long)second == plan.unknown)
		sample->inflight = (struct inflight){};
	for (int op = 0; op < 2; op++) {
		struct op_stats *stats = &sample->op[op];

		if (op == IOLAT_OP_WRITE && disk == 1 && writes_are_slow(second))
			speed = SLOW_DISK;
		for (int phase = 0; phase < IOLAT_NR_PHASES; phase++)
			fill_hist(&stats->time[phase], &shapes[speed][op][phase]);
		hist_count(&stats->size, 3 + 2 * op, stats->time[0].count);
		stats->bytes = stats->time[0].count << (12 + 2 * op);
		total_ios += stats->time[0].count;
	}
}

static void add_time(struct hist *hist, uint64_t ns)
{
	hist_count(hist, iolat_time_bucket(ns), 1);
	hist->sum_ns += ns;
}

static void add_even_ios(struct sample *sample, enum iolat_op op, int count, uint64_t ns)
{
	while (count--)
		for (int phase = 0; phase < (op == IOLAT_OP_FSYNC ? 1 : IOLAT_NR_PHASES); phase++)
			add_time(&sample->op[op].time[phase], phase == IOLAT_PHASE_QUEUE ? 0 : ns);
}

static void add_other_ops(struct sample *sample, uint64_t second)
{
	bool slow = second >= 100 && second < 120;

	add_even_ios(sample, IOLAT_OP_FLUSH, 200, (slow ? 10000 : 500) * NSEC_PER_USEC);
	add_even_ios(sample, IOLAT_OP_DISCARD, 10, 3 * NSEC_PER_MSEC);
	add_even_ios(sample, IOLAT_OP_FSYNC, 100, (slow ? 12 : 1) * NSEC_PER_MSEC);
	sample->op[IOLAT_OP_WRITE].errors = second >= 130 && second < 140 ? 5 : 0;
}

/* The waits of the I/O so far, as the module gives them when there were none. */
static void add_no_waits(struct sample *sample)
{
	sample->figures = ALL_FIGURES;
	sample->fsync_span_ns = NSEC_PER_SEC;
	for_each_op(op, BLOCK_OPS) {
		struct hist *time = sample->op[op].time;

		hist_count(&time[IOLAT_PHASE_ADMIT], 0, time[IOLAT_PHASE_TOTAL].count);
		hist_add(&time[IOLAT_PHASE_FULL], &time[IOLAT_PHASE_TOTAL]);
	}
}

/* Count one more read, which is an outlier at least in its full time. */
static struct io add_read(struct sample *sample, uint64_t admit_ns, uint64_t total_ns)
{
	struct op_stats *stats = &sample->op[IOLAT_OP_READ];
	struct io io = io_unknown();

	add_time(&stats->time[IOLAT_PHASE_TOTAL], total_ns);
	add_time(&stats->time[IOLAT_PHASE_ADMIT], admit_ns);
	add_time(&stats->time[IOLAT_PHASE_FULL], admit_ns + total_ns);
	hist_count(&stats->size, 3, 1);
	stats->bytes += 4096;
	stats->outliers += !admit_ns;
	stats->waits.full_outliers++;
	stats->waits.limited_count += !!admit_ns;
	stats->waits.limited_ns += admit_ns;
	total_ios++;

	io.disk = sample->disk->name;
	io.ring = IOLAT_RING_FULL;
	io.flags = admit_ns ? IOLAT_IO_LIMITED : 0;
	io.bytes = 4096;
	io.admit_ns = admit_ns;
	io.total_ns = total_ns;
	io.disk_ns = total_ns;
	io.sector = 2048;
	io.error = 0;
	io.cpu = 0;
	io.cgroup_id = 7;
	io.cgroup = (char *)(plan.name ?: "/db");
	return io;
}

static struct io add_fsync(struct sample *sample)
{
	struct io io = io_unknown();

	add_time(&sample->op[IOLAT_OP_FSYNC].time[IOLAT_PHASE_TOTAL], FSYNC_NS);
	sample->op[IOLAT_OP_FSYNC].outliers++;

	io.disk = sample->disk->name;
	io.ring = IOLAT_RING_FSYNC;
	io.op = IOLAT_OP_FSYNC;
	io.total_ns = FSYNC_NS;
	io.error = 0;
	io.pid = 4242;
	io.uid = 70;
	io.inode = 12;
	io.comm = "db\xff\t";
	io.file = (char *)(plan.name ?: "data/wal");
	return io;
}

static size_t add_stuck_reads(struct sample *sample, uint64_t second, struct io *ios)
{
	size_t count = 0;

	if (second == 241)
		sample->inflight = (struct inflight){ .known = true,
						      .count = STUCK_READS,
						      .stuck = STUCK_READS,
						      .oldest_ns = STUCK_NS - NSEC_PER_SEC / 2 };
	for (int i = 0; second == 242 && i < STUCK_READS; i++, count += 2) {
		ios[count] = add_read(sample, 0, STUCK_NS);
		ios[count + 1] = ios[count];
		ios[count].ring = IOLAT_RING_TOTAL;
		add_time(&sample->op[IOLAT_OP_READ].time[IOLAT_PHASE_DISK], STUCK_NS);
		add_time(&sample->op[IOLAT_OP_READ].time[IOLAT_PHASE_QUEUE], 0);
	}
	return count;
}

/* Add the second's incidents to its samples. Returns the number of outliers put in @ios. */
static size_t add_incidents(struct sample *samples, uint64_t second, struct io *ios)
{
	size_t count = 0;

	if (plan.plot)
		return add_stuck_reads(&samples[1], second, ios);
	if (second == plan.seconds * 3 / 4) {
		ios[0] = add_read(&samples[1], 0, STALL_NS);
		ios[1] = ios[0];
		ios[0].ring = IOLAT_RING_TOTAL;
		count = 2;
	}
	if (!plan.waits)
		return count;
	for (int i = 0; second >= 10 && second < 15 && i < 3; i++)
		ios[count++] = add_read(&samples[0], WAIT_NS, 100 * NSEC_PER_USEC);
	if (second >= 20 && second < 23)
		samples[1].state =
			(struct state){ IOLAT_STATE_FROZEN, (second - 19) * NSEC_PER_SEC };
	if (second == 30)
		ios[count++] = add_fsync(&samples[0]);
	return count;
}

static uint64_t clock_at(uint64_t second)
{
	uint64_t ns = plan.start_ns + second * NSEC_PER_SEC;

	for (size_t i = 0; i < plan.nr_steps; i++)
		if (plan.steps[i].second <= (long long)second)
			ns += plan.steps[i].by * NSEC_PER_SEC;
	return ns;
}

static void add_series(struct series_set *set, uint64_t second)
{
	series_add(set, &(struct series){ "test.sum", SERIES_SUM, second, NSEC_PER_SEC });
	series_add(set, &(struct series){ "test.mean", SERIES_MEAN, 2 * second, NSEC_PER_SEC });
	series_add(set, &(struct series){ "test.max", SERIES_MAX, second, NSEC_PER_SEC });
}

/* Credit I/O of 4 KiB reads and 16 KiB writes to a process and its cgroup, in each of the views. */
static void add_owner(struct who_set *set, struct who process, const struct disk *disk,
		      uint64_t reads, uint64_t writes)
{
	struct who on_disk = { WHO_CGROUP_DISK, .disk = disk, .cgroup = process.cgroup,
			       .known = who_figures(WHO_CGROUP_DISK) };
	struct who cgroup = { WHO_CGROUP, .cgroup = process.cgroup, .known = WHO_TASK_FIGURES };

	process.known = WHO_TASK_FIGURES;
	on_disk.value[WHO_READS] = reads;
	on_disk.value[WHO_WRITES] = writes;
	on_disk.value[WHO_READ_BYTES] = reads << 12;
	on_disk.value[WHO_WRITE_BYTES] = writes << 14;
	process.value[WHO_READ_BYTES] = cgroup.value[WHO_READ_BYTES] = reads << 12;
	process.value[WHO_DIRTIED_BYTES] = cgroup.value[WHO_DIRTIED_BYTES] = writes << 14;
	who_add(set, &on_disk);
	who_add(set, &cgroup);
	who_add(set, &process);
}

static void add_more_workloads(struct who_set *set, const struct disk *disk)
{
	struct who cp = { WHO_PROCESS, .cgroup = "/", .comm = "cp", .parent = "cron", .ppid = 90 };
	struct who compiler = { WHO_PROCESS, .cgroup = "/", .comm = "compiler", .pid = 91 };
	struct who fstrim = { WHO_CGROUP_DISK, .disk = disk, .cgroup = "/fstrim" };

	compiler.role = "worker";
	cp.known = compiler.known = WHO_TASK_FIGURES;
	cp.nr_new = cp.nr_at_once = 32;
	cp.value[WHO_DIRTIED_BYTES] = 8 << 20;
	compiler.value[WHO_DIRTIED_BYTES] = compiler.value[WHO_CANCELLED_BYTES] = 500 << 20;
	fstrim.known = who_figures(WHO_CGROUP_DISK);
	fstrim.value[WHO_DISCARDS] = 10;
	fstrim.value[WHO_DISCARD_BYTES] = 885 << 20;
	who_add(set, &cp);
	who_add(set, &compiler);
	who_add(set, &fstrim);
}

static void add_who(struct interval *window, uint64_t second)
{
	struct who database = { WHO_PROCESS, .cgroup = "/db", .pid = 700, .comm = "postgres" };
	struct who backup = { WHO_PROCESS, .cgroup = "/backup", .pid = 4182,
			      .comm = (char *)(plan.name ?: "tar") };

	for (size_t i = 0; i < window->nr_samples; i++) {
		const struct sample *sample = &window->samples[i];
		uint64_t reads = op_completions(&sample->op[IOLAT_OP_READ]);
		uint64_t copied = !i && backup_runs(second) ? 14000 : 0;

		if (copied)
			add_owner(&window->who, backup, sample->disk, copied, 0);
		if (reads)
			add_owner(&window->who, database, sample->disk, reads - copied,
				  op_completions(&sample->op[IOLAT_OP_WRITE]));
	}
	if (plan.more)
		add_more_workloads(&window->who, window->samples[0].disk);
	who_add_cover(&window->who, &(struct who_cover){ .span_ns = { NSEC_PER_SEC, NSEC_PER_SEC,
								      NSEC_PER_SEC } });
}

/* The backup raises the use of both CPUs from 20% to 50%, and I/O pressure from 5% to 60%. */
static void add_host(struct interval *window, uint64_t second)
{
	static char *const names[] = { "pressure.io.some_ns", "pressure.memory.some_ns",
				       "pressure.cpu.some_ns" };
	uint64_t percents[] = { backup_runs(second) ? 60 : 5,
				writes_are_slow(second) ? second - 200 : 0, 1 };
	struct host_cpus cpus = {};

	for (int cpu = 0; cpu < 2; cpu++) {
		hist_count(&cpus.ticks[CPU_ALL], cpu, 100);
		hist_count(&cpus.ticks[CPU_BUSY], cpu, backup_runs(second) ? 50 : 20);
		hist_count(&cpus.ticks[CPU_IOWAIT], cpu, backup_runs(second) ? 30 : 2);
	}
	cpu_set_add(&window->cpus, &cpus);
	cpus_free(&cpus);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		series_add(&window->series,
			   &(struct series){ names[i], SERIES_SUM, percents[i] * NSEC_PER_SEC / 100,
					     NSEC_PER_SEC });
}

static struct batch make_batch(const struct catalog *catalog, uint64_t second)
{
	uint64_t start_ns = clock_at(second);
	struct interval window = { start_ns, start_ns + NSEC_PER_SEC, NSEC_PER_SEC };
	struct batch batch;
	struct io ios[2 * STUCK_READS];
	size_t nr_ios;

	for (size_t i = 0; i < catalog->count; i++) {
		fill_sample(interval_sample(&window, catalog->disks[i]), second);
		if (plan.all_ops && !i)
			add_other_ops(&window.samples[i], second);
		add_no_waits(&window.samples[i]);
	}
	if (plan.series)
		add_series(&window.series, second);
	nr_ios = add_incidents(window.samples, second, ios);
	if (plan.plot) {
		add_who(&window, second);
		add_host(&window, second);
	}
	for (size_t i = 0; (long long)second == plan.untimed && i < catalog->count; i++)
		sample_keep(&window.samples[i], HAS_STATE);
	batch = batch_of(&window, catalog);
	batch.origin =
		(struct origin){ plan.reverse ? "boot 2" : plan.host, "6.12", IOLAT_VERSION };
	for (size_t i = 0; i < nr_ios; i++) {
		ios[i].time_ns = start_ns + NSEC_PER_SEC / 2;
		batch_add_io(&batch, catalog->disks[ios[i].disk != catalog->disks[0]->name],
			     &ios[i]);
	}
	interval_free(&window);
	return batch;
}

static void make_disks(struct catalog *catalog)
{
	for (int i = 0; i < plan.disks + plan.idle_disks; i++) {
		struct disk *disk = catalog_add(catalog);

		disk->host = xstrdup(plan.host);
		disk->identity =
			(struct identity){ xstrdup("nvme"), xstrdup(plan.name ?: "Model A") };
		disk->name = xformat("nvme%dn1", plan.reverse ? plan.disks - 1 - i : i);
		disk->label = xstrdup(plan.name && i == 1 ? plan.name : disk->name);
		disk->wwid = xformat("eui.%s.%d", plan.host, i);
		disk->phases = REQUEST_PHASES;
		disk->stuck_threshold_ns = NSEC_PER_SEC;
		for_each_op(op, ALL_OPS)
			disk->threshold_ns[op] = 500 * NSEC_PER_MSEC;
	}
}

static void add_step(const char *text)
{
	struct step *step = APPEND(plan.steps, plan.nr_steps);

	if (sscanf(text, "%lld:%lld", &step->second, &step->by) != 2)
		fail("usage: " USAGE);
}

static void read_plan(int argc, char **argv)
{
	for (int letter; (letter = getopt(argc, argv, "h:s:k:n:rx:j:u:c:i:ewpmao:K:F:")) != -1;) {
		if (letter == 'h')
			plan.host = optarg;
		else if (letter == 's')
			plan.start_ns = llround(atof(optarg) * 1000) * NSEC_PER_MSEC;
		else if (letter == 'k')
			plan.keep = atoll(optarg);
		else if (letter == 'n')
			plan.name = optarg;
		else if (letter == 'x')
			plan.slowdown = atof(optarg);
		else if (letter == 'j')
			add_step(optarg);
		else if (letter == 'u')
			plan.unknown = atoll(optarg);
		else if (letter == 'c')
			plan.commit = MIN(atoi(optarg), BATCHES_PER_COMMIT);
		else if (letter == 'i')
			plan.idle_disks = atoi(optarg);
		else if (letter == 'e')
			plan.series = true;
		else if (letter == 'w')
			plan.waits = true;
		else if (letter == 'm')
			plan.more = true;
		else if (letter == 'a')
			plan.all_ops = true;
		else if (letter == 'p')
			plan.plot = true;
		else if (letter == 'o')
			plan.untimed = atoll(optarg);
		else if (letter == 'K')
			plan.kill_at = atoi(optarg);
		else if (letter == 'F')
			plan.full_at = atoi(optarg);
		else
			plan.reverse = true;
	}
	if (argc - optind != 3 || atoi(argv[optind + 2]) < 2)
		fail("usage: " USAGE);
	plan.seconds = atoll(argv[optind + 1]);
	plan.disks = atoi(argv[optind + 2]);
}

/* SQLite writes through this. The write at which the disk fills up gets half of its bytes in. */
static ssize_t faulty_pwrite(int fd, const void *bytes, size_t size, off64_t offset)
{
	static int writes;

	if (++writes == plan.kill_at)
		raise(SIGKILL);
	if (plan.full_at && writes > plan.full_at) {
		errno = ENOSPC;
		return -1;
	}
	return pwrite64(fd, bytes, writes == plan.full_at ? (size + 1) / 2 : size, offset);
}

static void plant_faults(void)
{
	sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);

	if (vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)faulty_pwrite))
		fail("cannot replace SQLite's pwrite64()");
}

int main(int argc, char **argv)
{
	static struct batch batches[BATCHES_PER_COMMIT];
	struct catalog catalog = {};
	struct writer writer;
	size_t count = 0;

	read_plan(argc, argv);
	if (plan.kill_at || plan.full_at)
		plant_faults();
	make_shapes();
	make_disks(&catalog);
	writer_open(&writer, argv[optind], plan.keep * NSEC_PER_SEC);
	for (uint64_t second = 0; second < plan.seconds; second++) {
		batches[count++] = make_batch(&catalog, second);
		if (count == plan.commit || second == plan.seconds - 1) {
			writer_commit(&writer, batches, count);
			count = 0;
		}
	}
	writer_close(&writer);
	catalog_free(&catalog);
	printf("%" PRIu64 "\n", total_ios);
	return 0;
}
