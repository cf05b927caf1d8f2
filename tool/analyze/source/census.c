// SPDX-License-Identifier: GPL-2.0
/*
 * Finding out which cgroups and processes caused I/O, in a thread of its own. Reading /proc/PID/io
 * takes a lock that the process holds during execve(), where it can wait for a disk that hangs.
 */
#include <poll.h>
#include <sys/eventfd.h>

#include "source/full.h"
#include "source/processes.h"

/* A reading that takes longer than this gets a notice. */
#define HELD_UP_NS (5 * NSEC_PER_SEC)

static struct reader census = { PTHREAD_MUTEX_INITIALIZER };
static int requests; /* an eventfd, which counts those that the thread has not taken up */
/* The reader's lock guards these two. */
static pthread_cond_t answered = PTHREAD_COND_INITIALIZER;
static uint64_t nr_unanswered;

/* Between two requests, the thread counts exits. */
static void *run(void *cgroups)
{
	struct pollfd fds[] = { { requests, POLLIN }, { exits_open(), POLLIN } };

	pthread_setname_np(pthread_self(), "iolat-census");
	for (eventfd_t count = 0;;) {
		struct who_set found = {};

		io_stat_read(cgroups, &found);
		who_set_sort(&found);
		processes_read(&found);

		pthread_mutex_lock(&census.lock);
		/* Nobody has asked for the first reading, from which the next counts. */
		if (count)
			who_set_move(&census.found, &found);
		nr_unanswered -= count;
		pthread_cond_signal(&answered);
		pthread_mutex_unlock(&census.lock);
		who_set_free(&found);

		while (poll(fds, ARRAY_SIZE(fds), -1) < 0 || !fds[0].revents ||
		       eventfd_read(requests, &count))
			processes_take_exits();
	}
	return NULL;
}

int census_start(void)
{
	/* The thread keeps a file open for each process and cgroup. */
	allow_many_files();
	requests = eventfd(0, EFD_CLOEXEC);
	return requests < 0 ? -errno : thread_start(run, (void *)cgroup_mount(), 0);
}

struct reader *census_ask(uint64_t patience_ns, bool last, struct messages *messages)
{
	static uint64_t asked_ns; /* since when the thread has owed an answer */
	static bool said_held_up;
	struct timespec due = timespec_of(monotonic_ns() + patience_ns);
	bool idle;

	GUARD(&census.lock);
	idle = !nr_unanswered++;
	said_held_up &= !idle;
	if (idle)
		asked_ns = monotonic_ns();
	eventfd_write(requests, 1);
	for (bool waiting = idle || last; waiting && nr_unanswered;)
		waiting = !pthread_cond_clockwait(&answered, &census.lock, CLOCK_MONOTONIC, &due);
	/* A thread that answers late, interval after interval, is slow but not held up. */
	if (census.found.nr_covers)
		asked_ns = monotonic_ns();

	if (nr_unanswered && (last || (!said_held_up && monotonic_ns() - asked_ns >= HELD_UP_NS))) {
		add_notice(messages, "the reading of processes and cgroups is held up, %s",
			   last ? "so the last intervals lack them" :
				  "as by a disk that hangs; a later interval gets their counts");
		said_held_up = true;
	}
	return &census;
}
