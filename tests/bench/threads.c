// SPDX-License-Identifier: GPL-2.0
/*
 * The module's own recording code on real cores, where cache lines matter. All
 * threads count into one op: per CPU, and then on the shared atomic counters. As a
 * control they count into an op each, which shows what the cores cost one another.
 * The last two cases add one cgroup, whose cell is per CPU and then shared.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "kernel.h"
#include "stats/cell.c"
#include "stats/tally.c"

#define SAMPLES 10000000
#define ROUNDS 5
#define NOW (1ULL << 50)

enum mode { PER_CPU, SHARED, APART, CGROUP, SHARED_CGROUP, NR_MODES };

struct worker {
	pthread_t thread;
	int index;
	int cpu;
	bool apart;
	double ns;
};

__thread ptrdiff_t cpu_offset;
unsigned int nr_cpus;
struct iolat_block iolat_no_block;
static struct iolat_op_counters op;
static struct iolat_block block;
static struct iolat_pool pool;
static struct iolat_cell cell;
static struct iolat_cell_counts *cell_percpu;
static bool has_cgroup;
static pthread_barrier_t start;

/* The times below need few rows, so these places do not collide. */
bool iolat_shared_claim(struct iolat_shared *shared, enum iolat_stored hist, unsigned int row)
{
	WRITE_ONCE(shared->place[hist][row], 1 + hist * 16 + row % 16);
	return true;
}

static noinline void count(struct iolat_op_counters *into, u64 total, u64 disk)
{
	struct iolat_sample io = { NOW - total, NOW - disk, NOW, 4096, 4096 };
	static const u16 sectors = 8;

	if (!iolat_tally_request(into->block ?: &iolat_no_block, &io.start_ns, io.issue_ns, NOW,
				 io.bytes, &sectors))
		iolat_tally_io(into, &io, IOLAT_LAST_NS);
	if (has_cgroup)
		iolat_cell_add_ordinary(&cell, cell_percpu, io.bytes, total);
}

static void *work(void *data)
{
	struct worker *worker = data;
	struct iolat_op_counters own = op;
	u64 random = worker->index + 1;
	struct timespec from, to;
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(worker->cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		err(1, "sched_setaffinity");
	cpu_offset = worker->index * STRIDE;

	pthread_barrier_wait(&start);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &from);
	for (int i = 0; i < SAMPLES; i++) {
		random = random * 6364136223846793005 + 1;
		count(worker->apart ? &own : &op, 100000 + (random >> 47), 80000 + (random >> 50));
	}
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &to);
	worker->ns = ((to.tv_sec - from.tv_sec) * 1e9 + to.tv_nsec - from.tv_nsec) / SAMPLES;
	return NULL;
}

static bool all_were_counted(u64 samples)
{
	u64 in_op = op.shared.updates.counter, in_cell = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		in_op += iolat_updates(per_cpu_ptr(block.tally, cpu)->sum);
	iolat_cell_read(&cell, &in_cell, IOLAT_CELL_UPDATES + 1);
	return in_op == samples && in_cell == (has_cgroup ? samples : 0);
}

static void set_up(int threads, enum mode mode)
{
	nr_cpus = threads;
	has_cgroup = mode >= CGROUP;
	cell_percpu = mode == CGROUP ? calloc(threads, STRIDE) : NULL;
	cell = (struct iolat_cell){ .percpu = cell_percpu };
	block = (struct iolat_block){ calloc(threads, STRIDE), IOLAT_LAST_NS };
	for (int hist = 0; hist < IOLAT_NR_STORED; hist++)
		for (int row = 0; row < IOLAT_TIME_ROWS; row++)
			block.slot[hist][iolat_slot_index(row)] = IOLAT_NO_SLOT;
	/* The control must count nothing in shared counters, so every row has its slot at once. */
	for (int hist = IOLAT_STORED_TOTAL; hist <= IOLAT_STORED_QUEUE; hist++)
		for (int row = 0; row < 16; row++)
			iolat_block_claim(&block, hist, row);
	for (int i = 0; i < IOLAT_FIRST_PAGES; i++)
		pool.page[i] = &pool.first[i];
	op = (struct iolat_op_counters){ mode != SHARED ? &block : NULL, .shared.pool = &pool };
}

/* The mean over the threads, in ns for a sample. */
static double one_round(const cpu_set_t *cpus, int threads, enum mode mode)
{
	struct worker workers[threads];
	double ns = 0;

	set_up(threads, mode);
	pthread_barrier_init(&start, NULL, threads);
	for (int i = 0, cpu = 0; i < threads; i++, cpu++) {
		while (!CPU_ISSET(cpu, cpus))
			cpu++;
		workers[i] = (struct worker){ .index = i, .cpu = cpu, .apart = mode == APART };
		pthread_create(&workers[i].thread, NULL, work, &workers[i]);
	}
	for (int i = 0; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		ns += workers[i].ns / threads;
	}
	if (!all_were_counted((u64)threads * SAMPLES))
		errx(1, "samples were lost");
	pthread_barrier_destroy(&start);
	free(block.tally);
	free(cell_percpu);
	return ns;
}

static double best(const cpu_set_t *cpus, int threads, enum mode mode)
{
	double least = 1e9;

	for (int round = 0; round < ROUNDS; round++) {
		double ns = one_round(cpus, threads, mode);

		least = MIN(least, ns);
	}
	return least;
}

int main(void)
{
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	printf("ns for a sample, on this machine's %d CPUs\n", CPU_COUNT(&cpus));
	printf("  threads   per CPU    shared     apart    cgroup  shared cgroup\n");
	for (int threads = 1;; threads = MIN(2 * threads, CPU_COUNT(&cpus))) {
		printf("  %7d", threads);
		for (int mode = 0; mode < NR_MODES; mode++)
			printf(" %9.1f", best(&cpus, threads, mode));
		printf("\n");
		if (threads == CPU_COUNT(&cpus))
			return 0;
	}
}
