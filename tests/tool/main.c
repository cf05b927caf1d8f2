// SPDX-License-Identifier: GPL-2.0
/* The runner, and what the tests share. */
#include <stdio.h>
#include <sys/param.h>

#include "test.h"

extern const struct CMUnitTest *const __start_unit_tests[], *const __stop_unit_tests[];

int seed(void **state)
{
	srand48(atol(getenv("SEED") ?: "1"));
	return 0;
}

uint64_t random_below(uint64_t limit)
{
	return ((uint64_t)lrand48() << 31 | lrand48()) % limit;
}

uint64_t random_ns(unsigned int bits)
{
	return random_below(UINT64_C(2) << random_below(bits));
}

struct device *add_device(struct snapshot *snapshot, const char *name, uint64_t generation)
{
	struct device *device = APPEND(snapshot->devices, snapshot->nr_devices);

	device->name = xstrdup(name);
	device->label = xstrdup(name);
	device->selected = true;
	device->generation = generation;
	device->enabled = true;
	device->tracking = true;
	device->has_phases = true;
	device->span_ns = 10 * NSEC_PER_SEC;
	for_each_op(op, ALL_OPS)
		device->op[op].threshold_ns = 500 * NSEC_PER_MSEC;
	return device;
}

static void add_bucket(struct hist *hist, unsigned int index, uint64_t count)
{
	struct hist one = {};

	hist_append(&one, index, count);
	hist_add(hist, &one);
	hist_free(&one);
}

void add_time(struct hist *hist, uint64_t ns, uint64_t count)
{
	add_bucket(hist, iolat_time_bucket(ns), count);
	hist->sum_ns += ns * count;
}

void add_io(struct device *device, enum iolat_op op, uint64_t ns, uint64_t count)
{
	struct op_stats *stats = &device->op[op];

	add_time(&stats->time[IOLAT_PHASE_TOTAL], ns, count);
	if (device->has_phases) {
		add_time(&stats->time[IOLAT_PHASE_DISK], ns - ns / 4, count);
		add_time(&stats->time[IOLAT_PHASE_QUEUE], ns / 4, count);
	}
	add_bucket(&stats->size, iolat_size_bucket(4096), count);
	stats->bytes += 4096 * count;
	stats->max_ns = MAX(stats->max_ns, ns);
	stats->outliers += ns > stats->threshold_ns ? count : 0;
}

void assert_hist_equal(const struct hist *a, const struct hist *b)
{
	assert_int_equal(a->count, b->count);
	assert_int_equal(a->sum_ns, b->sum_ns);
	assert_int_equal(a->nr_buckets, b->nr_buckets);
	assert_memory_equal(a->buckets, b->buckets, a->nr_buckets * sizeof(*a->buckets));
}

int main(void)
{
	int count = __stop_unit_tests - __start_unit_tests, failed;
	struct CMUnitTest tests[count];

	text_init();
	for (int i = 0; i < count; i++)
		tests[i] = *__start_unit_tests[i];
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	printf("unit: %d passed, %d failed\n", count - failed, failed);
	return failed != 0;
}
