/* SPDX-License-Identifier: GPL-2.0 */
/* What the I/O path in module/stats needs of the kernel, with threads for CPUs. */
#ifndef IOLAT_TESTS_BENCH_KERNEL_H
#define IOLAT_TESTS_BENCH_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#include <linux/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

typedef struct {
	int counter;
} atomic_t, refcount_t, raw_spinlock_t;
typedef struct {
	s64 counter;
} atomic64_t, atomic_long_t;
struct rcu_head {
	void *next;
};

/* Outliers are no part of this. */
#define _IOLAT_OUTLIERS_H
#define IOLAT_OUTLIER_SLOTS 1
struct iolat_outlier_ring {
	void *slots;
};
struct iolat_caller {
	u32 pid;
};

/* Nor is the work that the I/O path asks for. */
#define _IOLAT_KICK_H
#define iolat_kick(kick) ((void)sizeof(kick))
struct cpumask;

#define noinline __attribute__((__noinline__))
#define __percpu
#define __rcu
#define DIV_ROUND_UP howmany
#define DECLARE_BITMAP(name, bits) unsigned long name[howmany(bits, 64)]
#define ____cacheline_aligned __attribute__((aligned(64)))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define min MIN
#define OPTIMIZER_HIDE_VAR(var) __asm__("" : "+r"(var))
/* Only the slow path reads the clock, and no benchmark here takes it. */
#define ktime_get_mono_fast_ns() (abort(), 0)
#define __fls(word) (63UL ^ __builtin_clzl(word))
/* Only a sanitizer of the kernel cares. */
#define data_race(expression) (expression)
#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
/* This orders what the kernel's does. */
#define smp_load_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define rcu_dereference_sched READ_ONCE
#define rcu_dereference_protected(p, condition) ((void)(condition), (p))
#define test_bit(bit, word) (READ_ONCE(*(word)) >> (bit)&1)
#define test_and_set_bit(bit, word) \
	(__atomic_fetch_or(word, 1UL << (bit), __ATOMIC_SEQ_CST) >> (bit)&1)

#define atomic64_read(v) READ_ONCE((v)->counter)
#define atomic64_add(n, v) __atomic_add_fetch(&(v)->counter, n, __ATOMIC_RELAXED)
#define atomic64_inc(v) atomic64_add(1, v)
#define atomic64_inc_return_relaxed atomic64_inc
#define atomic_inc_return atomic64_inc
#define atomic_read atomic64_read
#define atomic64_try_cmpxchg_relaxed(v, old, new)                                    \
	__atomic_compare_exchange_n(&(v)->counter, old, new, true, __ATOMIC_RELAXED, \
				    __ATOMIC_RELAXED)

/* The copies of two CPUs are this far apart. */
#define STRIDE 8192
extern unsigned int nr_cpus;
extern __thread ptrdiff_t cpu_offset;
#define per_cpu_ptr(p, cpu) ((typeof(p))((char *)(p) + (cpu)*STRIDE))
#define for_each_possible_cpu(cpu) for ((cpu) = 0; (cpu) < nr_cpus; (cpu)++)
#define this_cpu_add(x, n) (*(typeof(x) *)((char *)&(x) + cpu_offset) += (n))
#define this_cpu_inc(x) this_cpu_add(x, 1)

#endif
