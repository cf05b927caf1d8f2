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

/* With an argument, only the tests whose names hold that text are run. */
int main(int argc, char **argv)
{
	const char *name = start_suite();
	struct CMUnitTest tests[__stop_unit_tests - __start_unit_tests];
	int count = 0, failed;

	text_init();
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
		if (argc < 2 || strstr(__start_unit_tests[i]->name, argv[1]))
			tests[count++] = *__start_unit_tests[i];
	failed = _cmocka_run_group_tests(name, tests, count, NULL, NULL);
	printf("%s: %d passed, %d failed\n", name, count - failed, failed);
	return failed || !count;
}
