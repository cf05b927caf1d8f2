/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model behind "iolat why". docs/why.md explains it to operators.
 *
 * 1. A device's baseline histogram predicts how long its I/O takes. An episode is a stretch of time
 *    in which I/O took longer than that, by a large factor and by more than chance (spread.c,
 *    marks.c and episodes.c).
 * 2. The added time is followed down the stack, and divided at each layer into parts (shares.c).
 * 3. A healthy device that is kept busy does at least as much work as it did in its baseline. So
 *    time that added work accounts for belongs to whoever added it, and the rest to the device
 *    (capacity.c). Work that goes on harmlessly after the episode added nothing (senders.c).
 * 4. The subject with most of the added time is the culprit. Without one, the cause is unknown.
 * 5. The episode is an incident if a workload that was already running was hurt (harm.c).
 */
#ifndef IOLAT_TOOL_DIAGNOSIS_MODEL_H
#define IOLAT_TOOL_DIAGNOSIS_MODEL_H

#include "model/host.h"
#include "base/extras.h"
#include "model/interval.h"

/* I/O is slow if its mean or its p99 has doubled. This leaves a tenth for the error of both. */
#define SLOW_RATIO 1.8
/* The log-likelihood ratio that rules out chance, even among all the seconds of a day. */
#define CERTAIN 15.0
/* One that is no proof by itself, but counts beside others. */
#define SUGGESTIVE 3.0
/* A healthy workload's rate drifts by this factor, so only what it sends beyond that is added. */
#define DRIFT 1.2
/* Fewer I/Os than this predict nothing. */
#define MIN_IOS 10

/* A person notices a wait of the first length, and a client may time out after the second. */
#define NOTICEABLE_NS 100e6
#define HANG_NS 1e9
/* Slow I/O that returns within this time is one episode, and a shorter surge is only a burst. */
#define BURST_NS 5.5e9
/* A baseline is at most this long. */
#define BASELINE_NS 300e9
/* Slow I/O that nobody would notice is a finding once it has lasted this long. */
#define LASTING_NS 3.5e9
/* Tasks are short of memory if they wait for it for this share of the time. */
#define MEMORY_PRESSURE 0.2
#define MEMORY_SERIES "pressure.memory.some_ns"
#define CPU_SERIES "pressure.cpu.some_ns"

/* Where the evidence is gradual, so is the verdict: 0 up to @none, and 1 from @all on. */
static inline double ramp(double value, double none, double all)
{
	return fmin(fmax((value - none) / (all - none), 0), 1);
}

/* A figure that is unknown is NAN, so that every comparison with it is false. */
static inline double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : NAN;
}

#define DATA_OPS (BIT(IOLAT_OP_READ) | BIT(IOLAT_OP_WRITE))

/* What a disk did at a set of ops, by measure.c. The times are sums. */
struct work {
	double seconds;
	double count;
	double bytes;
	double iops; /* this and the next are NAN for an empty interval */
	double bandwidth;
	double errors;
	double felt_ns; /* the full time, or else the total */
	double limited_ns; /* the part of that which is due to io.max */
	double total_ns;
	double service_ns; /* the disk time, or else the total */
	double worst_ns; /* the slowest that completed, not counting waits for io.max */
};

/* A disk with no sample in the interval gets an empty one. */
const struct sample *sample_in(const struct interval *interval, const struct disk *disk);
struct work work_of(const struct interval *interval, const struct disk *disk, unsigned int ops);

/* The histogram of a phase, or of the total time if the sample lacks that phase. */
const struct hist *hist_of(const struct sample *sample, enum iolat_op op, enum iolat_phase phase);
/* The histogram of the full time, but of the total time while io.max causes any waits. */
const struct hist *unlimited_hist(const struct sample *sample, enum iolat_op op);
/* The age of the oldest I/O in flight, or 0 if none was seen. */
double waiting_ns(const struct sample *sample);

/* For how long the entries of a kind were gathered on @disk's host, or 0. */
double seconds_of(const struct interval *interval, enum who_kind kind, const struct disk *disk);
/* The amount of a series of @disk's host in each nanosecond, so for a time its share. */
double host_rate(const struct interval *interval, const struct disk *disk, const char *name);
/* The same for the series "@driver.DISK.@name". It exists only while it applies, and is 0 otherwise. */
double disk_rate(const struct interval *interval, const struct disk *disk, const char *driver,
		 const char *name);
double swap_rate(const struct interval *interval, const struct disk *disk);
/* The share of the CPUs' time that the hypervisor took. */
double stolen_share(const struct interval *interval, const struct disk *disk);

#endif
