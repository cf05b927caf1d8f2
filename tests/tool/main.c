// SPDX-License-Identifier: GPL-2.0
/* The runner, and what the tests share. */
#include <stdio.h>
#include <sys/wait.h>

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

/*
 * Each test has a process of its own, so that a leak or a crash names its test. In a shared one,
 * the sanitizer's record of freed memory would grow, and slow every command that a test forks.
 */
static bool passes(const char *suite, const struct CMUnitTest *test)
{
	FILE *log = tmpfile();
	int status = -1;

	fflush(stdout);
	if (!fork()) {
		dup2(fileno(log), STDOUT_FILENO);
		dup2(fileno(log), STDERR_FILENO);
		exit(_cmocka_run_group_tests(suite, test, 1, NULL, NULL));
	}
	wait(&status);
	printf("%-4s %-6s %s\n", status ? "FAIL" : "ok", suite, test->name);
	rewind(log);
	for (int c; status && (c = getc(log)) != EOF;)
		putchar(c);
	fclose(log);
	return !status;
}

/* With an argument, only the tests whose names hold that text are run. */
int main(int argc, char **argv)
{
	const char *suite = start_suite();
	int passed = 0, failed = 0;

	text_init();
	for_each_item(test, &__start_unit_tests[0],
		      (size_t)(__stop_unit_tests - __start_unit_tests))
		if (argc < 2 || strstr((*test)->name, argv[1]))
			++*(passes(suite, *test) ? &passed : &failed);
	printf("%s: %d passed, %d failed\n", suite, passed, failed);
	return failed || !passed;
}
