/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A seeded simulator of disks and their workloads, which judges the diagnosis.
 *
 * scenario.c draws a host and its faults, and queues.c runs that and records it. replay.c offers
 * the record to diagnose(), and judge.c compares the findings with the faults and with what the
 * workloads felt. Times are in seconds from the start of the record, unless they end in _ns.
 */
#ifndef IOLAT_TESTS_SIMULATOR_H
#define IOLAT_TESTS_SIMULATOR_H

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "diagnosis/findings.h"

#define MAX_DEVICES 12
#define MAX_WORKLOADS 24
#define MAX_TAGS 256
#define MAX_SECONDS 3600
/* The wall clock at the start of every record, which is a whole hour. */
#define EPOCH_NS (1798156800 * NSEC_PER_SEC)

#define for_each(item, array, count) \
	for (typeof(*(array)) *item = (array); (item) - (array) < (long)(count); (item)++)

enum kind {
	SLOW,
	TAIL,
	MEMBER,
	IOPS_CEILING,
	THROUGHPUT_CEILING,
	OUTAGE,
	ERRORS,
	LIMIT,
	/* From here on, a fault is a workload. */
	SMALL_IOS,
	LARGE_IOS,
	SHORT_JOBS,
	DISCARDS,
	OVERLOAD,
	NR_FAULT_KINDS,
	TWO_DISKS = NR_FAULT_KINDS,
	ONE_DISK,
	HEALTHY,
	NR_KINDS
};

struct kind_info {
	const char *name;
	enum cause cause;
	const char *mechanism; /* NULL if none is expected */
};

extern const struct kind_info kind_table[NR_KINDS];

/* A disk, or else a volume or an array, which spreads its I/O over the @members that follow it. */
struct device {
	char name[16];
	int model;
	int members;
	int servers; /* how many I/Os it serves at once */
	int depth; /* how many it accepts; the rest wait in the queue */
	int tags;
	double service; /* the mean time of a read, without its transfer */
	double bandwidth; /* of one server */
	double write_cost;
	double sigma; /* of the logarithm of the service time */
	double rare_share, rare_time; /* the tail that it has when it is healthy */
};

/* An I/O as its sender felt it. */
struct felt {
	float sent, time;
	bool failed;
};

struct workload {
	char cgroup[48];
	const char *comm;
	int pid;
	int device;
	bool steady; /* it runs throughout, drifts and bursts, and can be a victim */
	double start, end, ramp;
	int threads; /* of a closed loop; 0 for Poisson arrivals */
	double rate; /* of Poisson arrivals, or of the thinking of all threads together */
	uint32_t bytes;
	double write_share;
	double discard_time; /* if set, it only discards, and each blocks the disk for that long */
	int job_seconds; /* if set, it is a new process in a new child cgroup that often */
	double limit, limit_start, limit_end; /* io.max, in IOPS */
};

struct fault {
	enum kind kind;
	double size; /* from 0, which is barely felt, to 1 */
	double start, end, ramp;
	int top, disk;
	double amount; /* a factor, a time or a ceiling */
	double share; /* of the I/Os that it hits */
	enum iolat_state state;
	char culprit[48];
};

struct scenario {
	uint64_t random;
	enum kind kind;
	bool bystander; /* a harmless job starts with the faults, and outlasts them */
	int seconds;
	int from, to; /* the range that is asked about */
	struct device devices[MAX_DEVICES];
	struct workload workloads[MAX_WORKLOADS];
	struct fault faults[2];
	int nr_devices, nr_workloads, nr_faults;
};

/* The first minute of a record has no fault. */
struct record {
	const struct scenario *scenario;
	struct catalog catalog;
	struct interval *seconds;
	struct interval minutes[MAX_SECONDS / 60]; /* each is merged when it is first needed */
	struct io_list outliers;
	struct felt *felt[MAX_WORKLOADS];
	size_t nr_felt[MAX_WORKLOADS];
};

/* The ways to look at a case. WORSE is another run, and the others are views of the same one. */
enum variant { PLAIN, WORSE, MINUTES, LONG_RANGE, HOSTS, NR_VARIANTS };

/* HALF_RIGHT is the true culprit with another cause, or one job in place of its parent. */
enum outcome { RIGHT, HALF_RIGHT, UNKNOWN, MISSED, WRONG, NR_OUTCOMES };

struct judgement {
	enum outcome outcome;
	bool scored; /* a victim felt a fault, or in a healthy hour felt nothing */
	bool hides_outage;
	bool expects_mechanism, has_mechanism;
};

/* splitmix64, as a number between 0 and 1 that is neither. */
static inline double uniform(uint64_t *state)
{
	uint64_t bits = *state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return ((int64_t)((bits ^ bits >> 31) >> 12) + 0.5) * 0x1p-52;
}

static inline uint64_t wall_ns(double time)
{
	return EPOCH_NS + (int64_t)(time * 1e9);
}

enum kind kind_of(unsigned int number);
/* The same seed and number give the same host, with larger faults if it is to be @worse. */
void scenario_draw(struct scenario *scenario, uint64_t seed, unsigned int number, bool worse);
void scenario_print(const struct scenario *scenario);

void catalog_add_host(struct catalog *catalog, const struct scenario *scenario, const char *prefix);
struct record simulate(const struct scenario *scenario);
void record_write(const struct record *record, const char *path);
void record_free(struct record *record);

/* Diagnose a view of the record and judge the findings, which are also printed if @show is set. */
struct judgement replay(struct record *record, enum variant variant, bool show);
struct judgement judge(const struct record *record, const struct findings *findings);

#endif
