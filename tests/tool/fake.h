/* SPDX-License-Identifier: GPL-2.0 */
/* A source that gives what a test has put into it, and a way to run whole commands on it. */
#ifndef IOLAT_TEST_FAKE_H
#define IOLAT_TEST_FAKE_H

#include "source/source.h"
#include "test.h"

/* 2026-12-25 09:00:00.005 UTC, where the total ends and the first interval starts. */
#define FAKE_NOW_NS (1798189200 * NSEC_PER_SEC + 5 * NSEC_PER_MSEC)

struct fake {
	struct catalog catalog;
	struct interval counts; /* the total has these samples, and so has every interval */
	struct io_list ios; /* both the outliers and the stuck I/O; not owned */
	bool past; /* act as a recording of three intervals of ten seconds, and not as a module */
	const char *notice; /* left when the source is opened */
	const char *error; /* if set, the source fails with it after @good_calls */
	unsigned int good_calls; /* opening the source is the first call */
	void (*before_interval)(void); /* if set, it may change the counts */
	const char *version; /* of the module, if it is not to be "fake" */
	uint32_t untracked;
	bool switched_off;
	bool unloaded;
	bool privileged;
	bool terminal; /* the command's output is a terminal */
};

extern struct fake fake;
/* If set, this adds what only iolat-analyze knows to each interval. */
extern void (*fake_extension)(const struct query *query, struct interval *interval);

void fake_reset(void);
/* Add an idle disk. The address of its sample holds until the next disk is added. */
struct sample *fake_disk(const char *name);
struct sample *fake_sample(const char *name);
/* Put a disk on another. As a bio-based device, it then has only a total time. */
void fake_stack(const char *upper, const char *lower);
/* Add a volume on a disk that has one outlier, and an idle disk. */
void fake_volume(void);
struct source *fake_open(const struct query *query, struct messages *messages);

/* What a command did. The texts hold until the next command is run. */
struct outcome {
	int status;
	char *out;
	char *err;
};

/* Run iolat in a child process, with arguments that single spaces separate. */
struct outcome run_iolat(const char *arguments);
/* The command must succeed and print expected/@name.txt. UPDATE=1 rewrites that file. */
void check_output(const char *name, const char *arguments);
/* The command must print nothing but an error that has @words in it. */
void check_failure(const char *arguments, int status, const char *words);
void assert_contains(const char *text, const char *part);

#endif
