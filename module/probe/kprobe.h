/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_KPROBE_H
#define _IOLAT_KPROBE_H

#include <linux/kprobes.h>

#include "probe/probe.h"

/*
 * Where the block layer has no tracepoint, iolat probes a function. A kprobe is slow, so ordinary
 * I/O passes none. The exception is a zoned disk, whose every I/O passes the zone probe of waits.c.
 */

/* What a probe keeps from the entry of a function until its return. */
struct iolat_call {
	void *object;
	u64 start_ns;
	u32 dev_id;
	u32 dev_serial;
};

/* The calls of disks, and those of owners, are counted in this many buckets. */
#define IOLAT_SLOT_BUCKETS 256

/**
 * struct iolat_kprobe - a probe on a kernel function; the handlers are part of the I/O path
 * @symbol: the function
 * @module: the module that holds it, unless that is built in; or NULL
 * @required: its set is useless without it
 * @kinds: a bit for each kind of device on which its feature is blind without it
 * @enter: is given the first two arguments, and returns true if @leave is to be called.
 *	For that, it must have got a slot from iolat_call_take_slot().
 * @leave: is given the function's result; or NULL, and then @call is always NULL
 * @calls: how many slots are taken: in all, by each disk, and by each owner on a disk
 * @attached: @kretprobe is registered
 * @kretprobe: the kernel's probe, of which only the kprobe is used if there is no @leave
 */
struct iolat_kprobe {
	const char *symbol;
	const char *module;
	bool required;
	unsigned int kinds;
	bool (*enter)(void *first, void *second, struct iolat_call *call);
	void (*leave)(struct iolat_call *call, unsigned long result);

	struct {
		atomic_t all, of_disk[IOLAT_SLOT_BUCKETS], of_owner[IOLAT_SLOT_BUCKETS];
	} calls;
	bool attached;
	struct kretprobe kretprobe;
};

/*
 * The clock for @enter. A kprobe that is not optimized is a breakpoint, which x86 treats as an
 * NMI, so that handler may not even read a seqcount.
 */
#define iolat_kprobe_now_ns ktime_get_mono_fast_ns

/* For @enter. Returns false if the disk or the current task's owner has used up its share. */
bool iolat_call_take_slot(struct iolat_call *call, const struct iolat_dev *dev);

#define IOLAT_MAX_KPROBES 8

/* Probes that are switched together. Those in a module follow it as it comes and goes. */
struct iolat_kprobe_set {
	struct iolat_kprobe *probes;
	unsigned int count;
	bool attached;
	u64 missed_at_ns; /* when one of them was last found to have missed a call, or 0 */
};

#define IOLAT_DEFINE_KPROBE_SET(var, array)                    \
	static_assert(ARRAY_SIZE(array) <= IOLAT_MAX_KPROBES); \
	struct iolat_kprobe_set var = { .probes = array, .count = ARRAY_SIZE(array) }

/* The probes for io.max, for frozen queues and NVMe failover, and for fsync. */
extern struct iolat_kprobe_set iolat_limit_kprobes, iolat_wait_kprobes, iolat_fsync_kprobes;

/* Hold iolat_features_lock. No handler of the set is running once it has been detached. */
int iolat_kprobes_attach(struct iolat_kprobe_set *set);
void iolat_kprobes_detach(struct iolat_kprobe_set *set);

/* These two take no lock. Is the set attached, but with no probe on @function? */
bool iolat_kprobes_lack(const struct iolat_kprobe_set *set, const void *function);
/* The set is still blind if it is attached without a probe that devices of this kind need. */
u64 iolat_kprobe_set_blind_until(const struct iolat_kprobe_set *set, enum iolat_kind kind);

/*
 * Switching ftrace or kprobes off silences every kprobe, and tells no module. So the canary is
 * a probe on a function of iolat's own. This calls that function, and returns the state that
 * iolat_note_sight() keeps. It also updates each set's @missed_at_ns. It changes no code and
 * involves no other CPU.
 */
extern struct iolat_kprobe_set iolat_canary_kprobes;
u64 iolat_kprobes_blind_until(void);

void iolat_kprobes_init(struct iolat_kprobe_set *const *all, unsigned int count);
void iolat_kprobes_exit(void);

#endif /* _IOLAT_KPROBE_H */
