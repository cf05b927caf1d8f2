/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IOLAT_TEST_H
#define IOLAT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
/* The tool has a fail() of its own. */
#undef fail
#undef fail_msg

#include "model/interval.h"

/* How many random cases a property is tried on. */
#define ROUNDS 300

/* Each file lists its tests in a section, where main() finds them. */
#define TEST(name)                                                                        \
	static void name(void **state);                                                   \
	static const struct CMUnitTest entry_##name = cmocka_unit_test_setup(name, seed); \
	static const struct CMUnitTest *const pointer_##name                              \
		__attribute__((used, section("unit_tests"))) = &entry_##name;             \
	static void name(void **state)

/* Prepare the program that a suite tests, and return the name of the suite. */
const char *start_suite(void);
/* Every test starts with an empty fake source, and from the same seed, which $SEED changes. */
int seed(void **state);
uint64_t random_below(uint64_t limit);
/* Spread evenly over the powers of two, up to 2^@bits. */
uint64_t random_ns(unsigned int bits);

/* An idle sample of ten seconds, with thresholds of 500 ms. */
struct sample idle_sample(const struct disk *disk);
/* Count I/Os of 4 KiB as the module would, three quarters of their time on the disk. */
void add_io(struct sample *sample, enum iolat_op op, uint64_t ns, uint64_t count);
/* The same for I/Os that first waited, if the sample has waits. */
void add_waiting_io(struct sample *sample, enum iolat_op op, uint64_t admit_ns, uint64_t ns,
		    uint64_t count);
void add_time(struct hist *hist, uint64_t ns, uint64_t count);
void assert_hist_equal(const struct hist *a, const struct hist *b);

#endif
