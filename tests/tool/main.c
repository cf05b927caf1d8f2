// SPDX-License-Identifier: GPL-2.0
/* The runner, and what the tests share. */
#include <stdio.h>

#include "fake.h"

extern const struct CMUnitTest *const __start_unit_tests[], *const __stop_unit_tests[];

int seed(void **state)
{
	fake_reset();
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

void assert_hist_equal(const struct hist *a, const struct hist *b)
{
	assert_int_equal(a->count, b->count);
	assert_int_equal(a->sum_ns, b->sum_ns);
	assert_int_equal(a->nr_buckets, b->nr_buckets);
	assert_memory_equal(a->buckets, b->buckets, a->nr_buckets * sizeof(*a->buckets));
}

int main(void)
{
	const char *name = start_suite();
	int count = __stop_unit_tests - __start_unit_tests, failed;
	struct CMUnitTest tests[count];

	text_init();
	for (int i = 0; i < count; i++)
		tests[i] = *__start_unit_tests[i];
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	printf("%s: %d passed, %d failed\n", name, count - failed, failed);
	return failed != 0;
}
