// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

/* iolat.ko exports nothing, so the code under test is compiled in. */
#include "stats/block.c"
#include "stats/budget.c"
#include "stats/counters.c"
#include "stats/read.c"
#include "stats/reserve.c"
#include "stats/shared.c"
#include "stats/tally.c"

#define NOW BIT_ULL(60)
#define THRESHOLD 1000

struct fixture {
	struct iolat_counters *counters;
	struct iolat_op_counters *op;
	struct iolat_totals totals;
	struct iolat_block_totals scratch;
};

static atomic_t promotion_requests;

/* No work item runs here, so each test fills the reserve when it wants that. */
void iolat_kick(struct iolat_kick *kick)
{
	if (kick == &iolat_promotion_kick)
		atomic_inc(&promotion_requests);
}

void iolat_kick_init(struct iolat_kick *kick, void (*run)(void), unsigned long delay)
{
}

void iolat_kick_exit(struct iolat_kick *kick)
{
}

static int set_up(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	f->counters = iolat_counters_alloc();
	f->op = &f->counters->op[IOLAT_OP_WRITE];
	test->priv = f;
	iolat_reserve_fill();
	return 0;
}

static void tear_down(struct kunit *test)
{
	iolat_counters_put(((struct fixture *)test->priv)->counters);
	iolat_reserve_exit();
	rcu_barrier();
	KUNIT_EXPECT_EQ(test, iolat_percpu_bytes(), 0);
}

static void tally_io(struct iolat_op_counters *op, const struct iolat_sample *io, u64 threshold_ns)
{
	rcu_read_lock_sched();
	iolat_tally_io(op, io, threshold_ns);
	rcu_read_unlock_sched();
}

/* This sets the limit as iolat_update_fast_path() does, and reads @io as request.c does. */
static bool tally_fast(struct iolat_op_counters *op, const struct iolat_sample *io, u64 threshold)
{
	struct iolat_block *block = iolat_op_block(op);
	u16 sectors = io->size >> IOLAT_SIZE_SHIFT;
	bool taken;

	block->fast_limit_ns = min3(threshold, (u64)atomic64_read(&op->max_ns), IOLAT_LAST_NS) + 1;
	rcu_read_lock_sched();
	taken = iolat_tally_request(block, &io->start_ns, io->issue_ns, io->end_ns, io->bytes,
				    &sectors);
	rcu_read_unlock_sched();
	return taken;
}

static void record(struct fixture *f, s64 total, s64 disk)
{
	struct iolat_sample io = {
		.start_ns = NOW - total,
		.issue_ns = NOW - disk,
		.end_ns = NOW,
		.bytes = 4096,
		.size = 4096,
	};

	tally_io(f->op, &io, THRESHOLD);
}

/* Give the op a new block, or none, as promote.c does. */
static void move(struct iolat_op_counters *op, bool to_block)
{
	iolat_op_set_block(op, to_block ? iolat_block_alloc(U64_MAX) : NULL);
	if (!op->retired)
		return;
	synchronize_rcu();
	iolat_op_fold(op);
}

/* A row that was not read must not show what it held before. */
static const u64 *read_sums(struct fixture *f)
{
	memset(&f->totals, 0xa5, sizeof(f->totals));
	memset(&f->scratch, 0xa5, sizeof(f->scratch));
	iolat_op_read(f->op, &f->totals, &f->scratch);
	return f->totals.sum;
}

static u64 count_of(struct fixture *f, enum iolat_phase phase)
{
	read_sums(f);
	return iolat_hist_count(&f->totals.time[phase]);
}

static u64 time_of(struct fixture *f, enum iolat_phase phase)
{
	read_sums(f);
	return f->totals.time[phase].sum_ns;
}

/* This looks at the last reading. */
static u64 bucket(struct fixture *f, enum iolat_phase phase, unsigned int index)
{
	return iolat_hist_bucket(&f->totals.time[phase], index);
}

/* The second round fills a block and overflows it, and the third follows a fold. */
static void edges_land_in_their_buckets(struct kunit *test)
{
	struct fixture *f = test->priv;
	unsigned int i, round;

	for (round = 1; round <= 3; round++) {
		for (i = 0; i < IOLAT_TIME_BUCKETS; i++) {
			record(f, iolat_bucket_first_ns(i), 0);
			record(f, iolat_bucket_last_ns(i), iolat_bucket_last_ns(i));
		}
		read_sums(f);
		for (i = 0; i < IOLAT_TIME_BUCKETS; i++) {
			KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_TOTAL, i), 2 * round);
			KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_FULL, i), 2 * round);
		}
		for (i = 1; i < IOLAT_TIME_BUCKETS; i++) {
			KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_DISK, i), round);
			KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_QUEUE, i), round);
		}
		KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_QUEUE, 0),
				(IOLAT_TIME_BUCKETS + 1) * round);
		KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_ADMIT, 0),
				2 * IOLAT_TIME_BUCKETS * round);
		if (round > 1)
			KUNIT_EXPECT_TRUE(test, iolat_block_is_full(iolat_op_block(f->op)));
		move(f->op, true);
	}
}

static u64 random_time(struct rnd_state *random)
{
	u64 bits = (u64)prandom_u32_state(random) << 32 | prandom_u32_state(random);

	return bits >> (25 + prandom_u32_state(random) % 39);
}

/* The fast path counts every request that it takes exactly as the shared counters do. */
static void both_ways_agree(struct kunit *test)
{
	struct iolat_totals *other = kunit_kzalloc(test, sizeof(*other), GFP_KERNEL);
	struct fixture *f = test->priv;
	struct iolat_op_counters *op = &f->counters->op[IOLAT_OP_READ];
	unsigned int i, phase, taken[2] = {};
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (i = 0; i < 20000; i++) {
		u64 threshold = i % 2 ? U64_MAX : random_time(&random);
		struct iolat_sample io = {
			.start_ns = i % 13 ? NOW - random_time(&random) : 0,
			.issue_ns = i % 11 ? NOW + 8 - random_time(&random) : 0,
			.end_ns = NOW,
			.size = random_time(&random) << IOLAT_SIZE_SHIFT,
		};

		if (!(i % 2000))
			move(op, true);
		if (!(i % 5))
			io.issue_ns = io.start_ns;
		/* Earlier completions took some of the bytes. The size at issue wraps at 32 MiB. */
		io.bytes = i % 7 || io.size >= SZ_32M ? io.size : round_down(io.size / 3, 512);
		tally_io(f->op, &io, threshold);
		if (tally_fast(op, &io, threshold))
			taken[io.issue_ns == io.start_ns]++;
		else
			tally_io(op, &io, threshold);
	}
	KUNIT_EXPECT_GT(test, taken[false], 200);
	KUNIT_EXPECT_GT(test, taken[true], 200);

	iolat_op_read(op, other, &f->scratch);
	KUNIT_EXPECT_MEMEQ(test, read_sums(f), other->sum, sizeof(other->sum));
	KUNIT_EXPECT_GT(test, other->sum[IOLAT_SUM_SIZELESS], 0);
	KUNIT_EXPECT_EQ(test, iolat_updates(other->sum), 20000);
	for (phase = 0; phase < IOLAT_NR_ALL_PHASES; phase++)
		for (i = 0; i < IOLAT_TIME_BUCKETS; i++)
			KUNIT_EXPECT_EQ(test, bucket(f, phase, i),
					iolat_hist_bucket(&other->time[phase], i));
	KUNIT_EXPECT_EQ(test, atomic64_read(&op->max_ns), atomic64_read(&f->op->max_ns));
}

/* Only the slots tell the fast path that a part is negative, or too short for its arithmetic. */
static void the_fast_path_refuses_odd_times(struct kunit *test)
{
	static const struct {
		s64 queue, disk;
	} odd[] = { { -1100, 1200 }, { 1200, -1100 }, { -100, 100 }, { 100, -100 }, { 100, 0 },
		    { 0, 0 },	     { 0, 15 },	      { 15, 100 },   { 100, 1 },    { 0, -100 } };
	struct iolat_sample io = { .end_ns = NOW, .bytes = 4096, .size = 4096 };
	struct fixture *f = test->priv;
	unsigned int i;

	record(f, 1, 1);
	move(f->op, true);
	for (i = 0; i < 12; i++) {
		record(f, BIT(i), BIT(i));
		record(f, 2 * BIT(i), BIT(i));
	}
	for (i = 0; i < ARRAY_SIZE(odd); i++) {
		io.issue_ns = NOW - odd[i].disk;
		io.start_ns = io.issue_ns - odd[i].queue;
		KUNIT_EXPECT_FALSE_MSG(test, tally_fast(f->op, &io, U64_MAX), "case %u", i);
	}
	io.issue_ns = NOW - 16;
	io.start_ns = NOW - 32;
	KUNIT_EXPECT_TRUE(test, tally_fast(f->op, &io, 32));
	KUNIT_EXPECT_FALSE(test, tally_fast(f->op, &io, 31));
	KUNIT_EXPECT_FALSE(test, iolat_tally_request(&iolat_no_block, &io.start_ns, io.issue_ns,
						     NOW, 4096, &(u16){ 8 }));
}

static void stamps_out_of_order(struct kunit *test)
{
	struct fixture *f = test->priv;

	record(f, -5, -5);
	record(f, 10, 500);
	KUNIT_EXPECT_EQ(test, time_of(f, IOLAT_PHASE_TOTAL), 10);
	KUNIT_EXPECT_EQ(test, time_of(f, IOLAT_PHASE_DISK), 10);
	KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_TOTAL, 0), 1);
	KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_QUEUE, 0), 2);
}

static void very_slow_keeps_its_exact_time(struct kunit *test)
{
	struct fixture *f = test->priv;

	record(f, BIT_ULL(53) + 1, 1);
	record(f, 2, 1);
	KUNIT_EXPECT_EQ(test, time_of(f, IOLAT_PHASE_TOTAL), BIT_ULL(53) + 3);
	KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_TOTAL, IOLAT_TIME_BUCKETS - 1), 1);
	KUNIT_EXPECT_EQ(test, atomic64_read(&f->op->max_ns), BIT_ULL(53) + 1);
}

static void outlier_exceeds_threshold(struct kunit *test)
{
	struct fixture *f = test->priv;

	record(f, THRESHOLD, 1);
	KUNIT_EXPECT_EQ(test, read_sums(f)[IOLAT_SUM_OUTLIERS], 0);
	record(f, THRESHOLD + 1, 1);
	KUNIT_EXPECT_EQ(test, read_sums(f)[IOLAT_SUM_OUTLIERS], 1);
}

static void a_wait_is_in_admit_and_full(struct kunit *test)
{
	struct iolat_sample io = {
		.start_ns = NOW - 10,
		.end_ns = NOW,
		.admit_ns = 5000,
		.limited_ns = 3000,
	};
	struct fixture *f = test->priv;

	tally_io(f->op, &io, THRESHOLD);
	move(f->op, true);
	tally_io(f->op, &io, THRESHOLD);
	record(f, 7, 3);

	KUNIT_EXPECT_EQ(test, count_of(f, IOLAT_PHASE_TOTAL), 3);
	KUNIT_EXPECT_EQ(test, time_of(f, IOLAT_PHASE_TOTAL), 27);
	KUNIT_EXPECT_EQ(test, time_of(f, IOLAT_PHASE_ADMIT), 10000);
	KUNIT_EXPECT_EQ(test, time_of(f, IOLAT_PHASE_FULL), 10027);
	KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_TOTAL, 10), 2);
	KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_ADMIT, 0), 1);
	KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_FULL, 7), 1);
	KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_FULL, iolat_time_bucket(5010)), 2);
	KUNIT_EXPECT_EQ(test, f->totals.sum[IOLAT_SUM_LIMITED_NS], 6000);
	KUNIT_EXPECT_EQ(test, f->totals.sum[IOLAT_SUM_WAITED_OUTLIERS], 2);
	KUNIT_EXPECT_EQ(test, atomic64_read(&f->op->waited_max_ns), 5010);
}

static void missing_stamps(struct kunit *test)
{
	struct iolat_sample untimed = { .end_ns = NOW, .bytes = 512, .size = 512, .failed = true };
	struct iolat_sample never_issued = { .start_ns = NOW - 7, .end_ns = NOW };
	struct fixture *f = test->priv;

	tally_io(f->op, &untimed, THRESHOLD);
	tally_io(f->op, &never_issued, THRESHOLD);
	KUNIT_EXPECT_EQ(test, read_sums(f)[IOLAT_SUM_UNTIMED], 1);
	KUNIT_EXPECT_EQ(test, f->totals.sum[IOLAT_SUM_ERRORS], 1);
	KUNIT_EXPECT_EQ(test, f->totals.sum[IOLAT_SUM_BYTES], 512);
	KUNIT_EXPECT_EQ(test, f->totals.sum[IOLAT_SUM_SIZE], 1);
	KUNIT_EXPECT_EQ(test, count_of(f, IOLAT_PHASE_TOTAL), 1);
	KUNIT_EXPECT_EQ(test, count_of(f, IOLAT_PHASE_DISK), 0);
}

/* A reader skips the CPUs that have counted nothing, and must not take this for nothing. */
static void an_empty_io_of_no_time_is_read(struct kunit *test)
{
	struct iolat_sample io = { .start_ns = NOW, .end_ns = NOW };
	struct fixture *f = test->priv;

	record(f, 5, 5);
	move(f->op, true);
	tally_io(f->op, &io, THRESHOLD);
	KUNIT_EXPECT_EQ(test, count_of(f, IOLAT_PHASE_TOTAL), 2);
}

static void counts_outgrow_32_bits(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct iolat_tally *tally;
	unsigned int i, cpu;

	record(f, 9, 9);
	for (i = 0; i < 5; i++) {
		move(f->op, true);
		record(f, 9, 9);
		for_each_online_cpu(cpu) {
			tally = per_cpu_ptr(iolat_op_block(f->op)->tally, cpu);
			tally->bucket[9] += 3U << 30;
			tally->nr_slow += 3U << 30;
			tally->sum[IOLAT_SUM_SIZELESS] += 3U << 30;
		}
	}
	KUNIT_EXPECT_EQ(test, count_of(f, IOLAT_PHASE_TOTAL),
			num_online_cpus() * (15ULL << 30) + 6);
}

static void a_retired_block_is_read_until_it_is_folded(struct kunit *test)
{
	struct fixture *f = test->priv;

	record(f, 100, 50);
	move(f->op, true);
	record(f, 900, 50);
	iolat_op_set_block(f->op, NULL);
	record(f, 100, 50);
	KUNIT_EXPECT_EQ(test, time_of(f, IOLAT_PHASE_TOTAL), 1100);
	iolat_op_fold(f->op);
	KUNIT_EXPECT_EQ(test, time_of(f, IOLAT_PHASE_TOTAL), 1100);
	KUNIT_EXPECT_EQ(test, bucket(f, IOLAT_PHASE_TOTAL, iolat_time_bucket(900)), 1);
	KUNIT_EXPECT_EQ(test, iolat_percpu_bytes(), 0);
}

static void record_each_row(struct fixture *f, unsigned int op)
{
	unsigned int row;

	f->op = &f->counters->op[op];
	for (row = 0; row < IOLAT_TIME_ROWS; row++)
		record(f, iolat_bucket_first_ns(row * IOLAT_STEPS), BIT_ULL(40));
}

/* The first pages of the pool hold the rows of two such ops, and most of those of a third. */
static void io_without_a_row_is_untimed(struct kunit *test)
{
	const unsigned int lacking = 3 * IOLAT_TIME_ROWS - IOLAT_FIRST_PAGES * IOLAT_PAGE_ROWS;
	struct fixture *f = test->priv;
	unsigned int op;

	iolat_reserve_exit();
	for (op = 0; op < 3; op++)
		record_each_row(f, op);
	KUNIT_EXPECT_EQ(test, count_of(f, IOLAT_PHASE_TOTAL), IOLAT_TIME_ROWS - lacking);
	KUNIT_EXPECT_EQ(test, f->totals.sum[IOLAT_SUM_UNTIMED], lacking);
	KUNIT_EXPECT_EQ(test, f->totals.sum[IOLAT_SUM_BYTES], IOLAT_TIME_ROWS * 4096);

	iolat_reserve_fill();
	record_each_row(f, 2);
	KUNIT_EXPECT_EQ(test, count_of(f, IOLAT_PHASE_TOTAL), 2 * IOLAT_TIME_ROWS - lacking);
	KUNIT_EXPECT_EQ(test, f->totals.sum[IOLAT_SUM_UNTIMED], lacking);
}

static void only_shared_counters_ask_for_a_block(struct kunit *test)
{
	struct fixture *f = test->priv;
	unsigned int i;

	atomic_set(&promotion_requests, 0);
	for (i = 0; i < 4 * PROMOTION_PERIOD; i++) {
		if (i == 2 * PROMOTION_PERIOD)
			move(f->op, true);
		record(f, 1, 1);
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&promotion_requests), 2);
}

static void percpu_memory_stops_at_the_limit(struct kunit *test)
{
	u64 one = 4096 * num_possible_cpus();
	struct fixture *f = test->priv;

	KUNIT_EXPECT_TRUE(test, !iolat_block_alloc(one - 1));
	iolat_op_set_block(f->op, iolat_block_alloc(one));
	KUNIT_EXPECT_EQ(test, iolat_percpu_bytes(), one);
	KUNIT_EXPECT_TRUE(test, !iolat_block_alloc(2 * one - 1));
}

#define STORM_ROUNDS 2000
#define STORM_IOS 50

struct storm {
	struct work_struct work;
	struct fixture *fixture;
};

static void record_in_interrupt(void *fixture)
{
	record(fixture, 20, 10);
}

static void storm(struct work_struct *work)
{
	struct fixture *f = container_of(work, struct storm, work)->fixture;
	unsigned int round, i;

	for (round = 0; round < STORM_ROUNDS; round++) {
		smp_call_function(record_in_interrupt, f, 0);
		for (i = 0; i < STORM_IOS; i++)
			record(f, 20, 10);
		cond_resched();
	}
	smp_call_function(record_in_interrupt, f, 1);
}

/* Two CPUs record and interrupt each other, while the counters keep moving. */
static void nothing_is_lost_under_contention(struct kunit *test)
{
	const u64 expected = 2 * (STORM_ROUNDS * (STORM_IOS + 1) + 1);
	struct storm *storms = kunit_kcalloc(test, 2, sizeof(*storms), GFP_KERNEL);
	struct fixture *f = test->priv;
	unsigned int cpu, moves;
	u64 count, last = 0;

	KUNIT_ASSERT_EQ(test, num_online_cpus(), 2);
	for (cpu = 0; cpu < 2; cpu++) {
		storms[cpu].fixture = f;
		INIT_WORK(&storms[cpu].work, storm);
		queue_work_on(cpu, system_long_wq, &storms[cpu].work);
	}
	for (moves = 0; work_busy(&storms[0].work) || work_busy(&storms[1].work); moves++) {
		move(f->op, moves % 3 != 2);
		count = count_of(f, IOLAT_PHASE_TOTAL);
		KUNIT_EXPECT_GE(test, count, last);
		last = count;
		schedule_timeout_uninterruptible(1);
	}
	for (cpu = 0; cpu < 2; cpu++)
		flush_work(&storms[cpu].work);

	KUNIT_EXPECT_EQ(test, count_of(f, IOLAT_PHASE_TOTAL), expected);
	KUNIT_EXPECT_EQ(test, time_of(f, IOLAT_PHASE_TOTAL), 20 * expected);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(edges_land_in_their_buckets),
	KUNIT_CASE(both_ways_agree),
	KUNIT_CASE(the_fast_path_refuses_odd_times),
	KUNIT_CASE(stamps_out_of_order),
	KUNIT_CASE(very_slow_keeps_its_exact_time),
	KUNIT_CASE(outlier_exceeds_threshold),
	KUNIT_CASE(a_wait_is_in_admit_and_full),
	KUNIT_CASE(missing_stamps),
	KUNIT_CASE(an_empty_io_of_no_time_is_read),
	KUNIT_CASE(counts_outgrow_32_bits),
	KUNIT_CASE(a_retired_block_is_read_until_it_is_folded),
	KUNIT_CASE(io_without_a_row_is_untimed),
	KUNIT_CASE(only_shared_counters_ask_for_a_block),
	KUNIT_CASE(percpu_memory_stops_at_the_limit),
	KUNIT_CASE(nothing_is_lost_under_contention),
	{},
};

static struct kunit_suite suite = {
	.name = "iolat_counters",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};
kunit_test_suite(suite);
