// SPDX-License-Identifier: GPL-2.0
/*
 * Finding out which cgroups and processes caused I/O, in a thread of its own. Reading /proc/PID/io
 * takes a lock that the process holds during execve(), where it can wait for a disk that hangs.
 */
#include <sys/eventfd.h>

#include "source/full.h"
#include "source/processes.h"

/* A reading that takes longer than this gets a notice. */
#define HELD_UP_NS (5 * NSEC_PER_SEC)

struct census {
	struct reader reader;
	const char *cgroups; /* where they are mounted */
	struct titles *titles;

	/* Only the caller's thread uses these two. */
	uint64_t asked_ns; /* when it last asked a thread that had answered everything */
	bool said_held_up;

	/* The reader's lock guards the rest. */
	pthread_cond_t answer;
	uint64_t asked, answered;
};

/* Returns the number of the latest request, or 0 if that has been answered. */
static uint64_t open_request(struct census *census)
{
	GUARD(&census->reader.lock);
	return census->asked == census->answered ? 0 : census->asked;
}

static void answer(struct census *census, uint64_t request, struct who_set *found)
{
	GUARD(&census->reader.lock);
	who_set_move(&census->reader.found, found);
	census->answered = request;
	pthread_cond_signal(&census->answer);
}

/* Between two requests, the thread counts exits. */
static void *run(void *data)
{
	struct census *census = data;
	struct processes processes;
	struct io_stat io_stat;

	pthread_setname_np(pthread_self(), "iolat-census");
	io_stat_open(&io_stat, census->cgroups);
	processes_open(&processes, "/proc", exits_open(), census->titles);
	while (reader_sleep(&census->reader, exits_fd(&processes.exits), NULL)) {
		uint64_t request = open_request(census);
		struct who_set found = {};

		if (!request) {
			processes_take_exits(&processes);
			continue;
		}
		io_stat_read(&io_stat, &found);
		who_set_sort(&found);
		processes_read(&processes, &found);
		answer(census, request, &found);
	}
	processes_close(&processes);
	io_stat_close(&io_stat);
	reader_free(&census->reader);
	return NULL;
}

struct reader *census_start(struct titles *titles, struct messages *messages)
{
	struct census *census = must(malloc(sizeof(*census)));

	*census = (struct census){ .cgroups = cgroup_mount(),
				   titles,
				   .answer = PTHREAD_COND_INITIALIZER };
	/* The thread keeps a file open for each process and cgroup. */
	allow_many_files();
	if (reader_start(&census->reader, run, messages))
		return &census->reader;
	titles_close(titles);
	reader_free(&census->reader);
	return NULL;
}

void census_ask(struct reader *reader, uint64_t patience_ns, bool last, struct messages *messages)
{
	struct timespec due = timespec_of(monotonic_ns() + patience_ns);
	struct census *census = (struct census *)reader;
	bool idle;

	GUARD(&reader->lock);
	idle = census->answered == census->asked++;
	census->said_held_up &= !idle;
	if (idle)
		census->asked_ns = monotonic_ns();
	eventfd_write(reader->wake, 1);
	for (bool waiting = idle || last; waiting && census->answered != census->asked;)
		waiting = !pthread_cond_clockwait(&census->answer, &reader->lock, CLOCK_MONOTONIC,
						  &due);
	/* A thread that answers late, interval after interval, is slow but not held up. */
	if (reader->found.nr_covers)
		census->asked_ns = monotonic_ns();

	if (census->answered != census->asked &&
	    (last || (!census->said_held_up && monotonic_ns() - census->asked_ns >= HELD_UP_NS))) {
		add_notice(messages, "the reading of processes and cgroups is held up, %s",
			   last ? "so the last intervals lack them" :
				  "as by a disk that hangs; a later interval gets their counts");
		census->said_held_up = true;
	}
}
