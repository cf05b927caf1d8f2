/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Bucket arithmetic, shared by the module and its readers.
 *
 * Times go into log-linear buckets: one for each of 0 to 15 ns, then 16 equal
 * steps per power of two up to 2^37 ns (137 s). A bucket is at most 6.25%
 * wide. The last one also takes everything slower.
 *
 * The log2 view has one bucket per power of two, with 0 in the first. Every
 * log-linear bucket lies inside one log2 bucket, so the view is an exact fold.
 *
 * Sizes go into log2 buckets from 512 B to 32 MiB and up.
 */
#ifndef _UAPI_IOLAT_BUCKETS_H
#define _UAPI_IOLAT_BUCKETS_H

#include <linux/types.h>

#define IOLAT_STEP_BITS 4
#define IOLAT_STEPS (1U << IOLAT_STEP_BITS)
#define IOLAT_LOG2_BUCKETS 37
#define IOLAT_TIME_BUCKETS ((IOLAT_LOG2_BUCKETS - IOLAT_STEP_BITS + 1) << IOLAT_STEP_BITS)
#define IOLAT_LAST_NS ((1ULL << IOLAT_LOG2_BUCKETS) - 1)

#define IOLAT_SIZE_SHIFT 9
#define IOLAT_SIZE_BUCKETS 17

/* floor(log2(value)), for a value that is not 0 */
static inline unsigned int iolat_log2(__u64 value)
{
	return 63 ^ __builtin_clzll(value);
}

static inline unsigned long iolat_time_bucket(__u64 ns)
{
	__u64 time = ns < IOLAT_LAST_NS ? ns : IOLAT_LAST_NS;
	unsigned int shift = iolat_log2(time | IOLAT_STEPS) - IOLAT_STEP_BITS;

	return (time >> shift) + (shift << IOLAT_STEP_BITS);
}

static inline __u64 iolat_bucket_first_ns(unsigned int bucket)
{
	if (bucket < IOLAT_STEPS)
		return bucket;
	return (__u64)(IOLAT_STEPS + bucket % IOLAT_STEPS) << (bucket / IOLAT_STEPS - 1);
}

static inline __u64 iolat_bucket_last_ns(unsigned int bucket)
{
	return iolat_bucket_first_ns(bucket + 1) - 1;
}

/* The log2 bucket that a log-linear bucket folds into. */
static inline unsigned int iolat_bucket_log2(unsigned int bucket)
{
	return iolat_log2(iolat_bucket_first_ns(bucket) | 1);
}

static inline unsigned long iolat_size_bucket(__u32 bytes)
{
	const __u32 first = 1U << IOLAT_SIZE_SHIFT, last = first << (IOLAT_SIZE_BUCKETS - 1);

	return (unsigned long)iolat_log2((bytes < last ? bytes : last) | first) - IOLAT_SIZE_SHIFT;
}

#endif /* _UAPI_IOLAT_BUCKETS_H */
