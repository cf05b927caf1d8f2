/* SPDX-License-Identifier: GPL-2.0 */
/* Threads that read /proc, where a file can hang for as long as the task that it describes. */
#ifndef IOLAT_TOOL_SOURCE_READER_H
#define IOLAT_TOOL_SOURCE_READER_H

#include <pthread.h>
#include <signal.h>

#include "base/util.h"

/* As pthread_create(), but signals stay with the caller's thread. */
static inline int reader_start(pthread_t *thread, const pthread_attr_t *attributes,
			       void *(*run)(void *data), void *data)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(thread, attributes, run, data);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

/* Returns false for a thread that is held up. That keeps its memory, and ends with the program. */
static inline bool reader_join(pthread_t thread)
{
	struct timespec due = timespec_of(monotonic_ns() + 200 * NSEC_PER_MSEC);

	if (!pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &due))
		return true;
	pthread_detach(thread);
	return false;
}

#endif
