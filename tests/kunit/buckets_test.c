// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>
#include <linux/log2.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "iolat_buckets.h"

#define LAST (IOLAT_TIME_BUCKETS - 1)

/* Walks the layout as the docs state it, with none of the arithmetic under test. */
static void every_edge(struct kunit *test)
{
	u64 first = 0, width = 1;
	unsigned int i;

	for (i = 0; i <= LAST; i++, first += width) {
		if (first == 32 * width)
			width *= 2;
		KUNIT_EXPECT_EQ(test, iolat_bucket_first_ns(i), first);
		KUNIT_EXPECT_EQ(test, iolat_bucket_last_ns(i), first + width - 1);
		KUNIT_EXPECT_EQ(test, iolat_time_bucket(first), i);
		KUNIT_EXPECT_EQ(test, iolat_time_bucket(first + 1), width > 1 ? i : i + 1);
		KUNIT_EXPECT_EQ(test, iolat_time_bucket(first + width - 1), i);
		KUNIT_EXPECT_EQ(test, iolat_bucket_log2(i), first ? ilog2(first) : 0);
	}
	KUNIT_EXPECT_EQ(test, first, BIT_ULL(37));
	KUNIT_EXPECT_EQ(test, IOLAT_TIME_BUCKETS, 544);
}

static void past_the_end(struct kunit *test)
{
	unsigned int bit;

	for (bit = 37; bit < 64; bit++)
		KUNIT_EXPECT_EQ(test, iolat_time_bucket(BIT_ULL(bit)), LAST);
	KUNIT_EXPECT_EQ(test, iolat_time_bucket(U64_MAX), LAST);
}

static void sizes(struct kunit *test)
{
	unsigned int i;

	for (i = 0; i < IOLAT_SIZE_BUCKETS; i++) {
		KUNIT_EXPECT_EQ(test, iolat_size_bucket(512 << i), i);
		KUNIT_EXPECT_EQ(test, iolat_size_bucket((1024 << i) - 1), i);
	}
	KUNIT_EXPECT_EQ(test, iolat_size_bucket(1), 0);
	KUNIT_EXPECT_EQ(test, iolat_size_bucket(SZ_32M), 16);
	KUNIT_EXPECT_EQ(test, iolat_size_bucket(U32_MAX), 16);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_edge),
	KUNIT_CASE(past_the_end),
	KUNIT_CASE(sizes),
	{},
};

static struct kunit_suite suite = { .name = "iolat_buckets", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("iolat unit tests");
MODULE_LICENSE("GPL");
