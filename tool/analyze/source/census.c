// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "model/who_set.h"
#include "source/census.h"
#include "source/cgroup.h"
#include "source/io_stat.h"
#include "source/processes.h"
#include "source/reader.h"

/* A reading that takes longer than this gets a notice. */
#define HELD_UP_NS (5 * NSEC_PER_SEC)

/* What the thread found between two requests. */
struct scan {
	struct who_set who;
	struct cgroup_ios ios;
};

struct census {
	pthread_t thread;
	int wake; /* an eventfd */
	const char *cgroups; /* where they are mounted */
	struct titles *titles;

	/* Only the caller's thread uses these. */
	struct messages *messages;
	uint64_t asked_ns; /* when it last asked a thread that had answered everything */
	bool said_held_up;

	/* The lock guards the rest. It is never held during a read. */
	pthread_mutex_t lock;
	pthread_cond_t answer;
	uint64_t asked, answered;
	bool stopping;
	struct scan *scans; /* more than one if some came too late for their intervals */
	size_t nr_scans;
};

static void answer(struct census *census, uint64_t asked, struct processes *processes,
		   struct io_stat *io_stat)
{
	struct scan found = {};
	struct who_cover cover = io_stat_read(io_stat, &found.ios);

	who_add_cover(&found.who, &cover);
	processes_read(processes, &found.who);

	pthread_mutex_lock(&census->lock);
	*APPEND(census->scans, census->nr_scans) = found;
	census->answered = asked;
	pthread_cond_signal(&census->answer);
	pthread_mutex_unlock(&census->lock);
}

/* Count exits until the caller wants something. Returns its latest request, or 0 to stop. */
static uint64_t await_request(struct census *census, struct processes *processes)
{
	struct pollfd fds[] = { { census->wake, POLLIN }, { exits_fd(&processes->exits), POLLIN } };
	uint64_t asked;
	eventfd_t count;

	while (poll(fds, ARRAY_SIZE(fds), -1) <= 0 || !fds[0].revents)
		processes_take_exits(processes);
	eventfd_read(census->wake, &count);
	pthread_mutex_lock(&census->lock);
	asked = census->stopping ? 0 : census->asked;
	pthread_mutex_unlock(&census->lock);
	return asked;
}

static void *run(void *data)
{
	struct census *census = data;
	struct processes processes;
	struct io_stat io_stat;

	pthread_setname_np(pthread_self(), "iolat-census");
	io_stat_open(&io_stat, census->cgroups);
	processes_open(&processes, "/proc", exits_open(), census->titles);
	for (uint64_t asked; (asked = await_request(census, &processes));)
		answer(census, asked, &processes, &io_stat);
	processes_close(&processes);
	io_stat_close(&io_stat);
	return NULL;
}

struct census *census_start(struct titles *titles, struct messages *messages)
{
	struct census *census = must(malloc(sizeof(*census)));
	struct rlimit files;
	int error;

	*census = (struct census){
		.wake = eventfd(0, EFD_CLOEXEC),
		.cgroups = cgroup_mount(),
		.titles = titles_share(titles),
		.messages = messages,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.answer = PTHREAD_COND_INITIALIZER,
	};
	error = census->wake < 0 ? errno : 0;
	/* The thread keeps a file open for each process and cgroup, and the usual limit is 1024. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	error = error ?: reader_start(&census->thread, NULL, run, census);
	if (!error)
		return census;

	set_error(messages, "cannot start a thread: %s", strerror(error));
	procfile_forget(&census->wake);
	titles_close(census->titles);
	free(census);
	return NULL;
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE((*(const struct disk *const *)left)->devt,
		       (*(const struct disk *const *)right)->devt);
}

static int compare_ios(const void *left, const void *right)
{
	return compare_who(&((const struct cgroup_io *)left)->who,
			   &((const struct cgroup_io *)right)->who);
}

static void add_cgroup_ios(struct interval *interval, struct cgroup_ios *ios)
{
	__autofree const struct disk **disks = NULL;
	size_t count = 0;

	for (size_t i = 0; ios->count && i < interval->nr_samples; i++)
		*APPEND(disks, count) = interval->samples[i].disk;
	if (disks)
		qsort(disks, count, sizeof(struct disk *), compare_numbers);
	for (size_t i = 0; disks && i < ios->count; i++) {
		const struct disk wanted = { .devt = ios->list[i].devt }, *key = &wanted;
		const struct disk **found =
			bsearch(&key, disks, count, sizeof(struct disk *), compare_numbers);

		ios->list[i].who.disk = found ? *found : NULL;
	}
	if (disks)
		qsort(ios->list, ios->count, sizeof(*ios->list), compare_ios);
	for_each_item(io, ios->list, ios->count)
		if (io->who.disk)
			who_add(&interval->who, &io->who);
}

/* Add the scans to @interval, and free them. */
static void add_scans(struct interval *interval, struct scan *scans, size_t count)
{
	for (struct scan *scan = scans; count--; scan++) {
		add_cgroup_ios(interval, &scan->ios);
		who_set_add(&interval->who, &scan->who);
		who_set_free(&scan->who);
		cgroup_ios_free(&scan->ios);
	}
	free(scans);
}

void census_take(struct census *census, struct interval *interval, uint64_t patience_ns, bool last)
{
	struct timespec due = timespec_of(monotonic_ns() + patience_ns);
	bool waiting, answered;
	struct scan *scans;
	size_t nr_scans;

	pthread_mutex_lock(&census->lock);
	waiting = census->answered == census->asked++;
	if (waiting) {
		census->asked_ns = monotonic_ns();
		census->said_held_up = false;
	}
	eventfd_write(census->wake, 1);
	for (waiting |= last; waiting && census->answered != census->asked;)
		waiting = !pthread_cond_clockwait(&census->answer, &census->lock, CLOCK_MONOTONIC,
						  &due);
	answered = census->answered == census->asked;
	scans = census->scans;
	nr_scans = census->nr_scans;
	census->scans = NULL;
	census->nr_scans = 0;
	pthread_mutex_unlock(&census->lock);

	/* A thread that answers late, interval after interval, is slow but not held up. */
	if (nr_scans)
		census->asked_ns = monotonic_ns();
	if (!answered &&
	    (last || (!census->said_held_up && monotonic_ns() - census->asked_ns >= HELD_UP_NS))) {
		add_notice(census->messages, "the reading of processes and cgroups is held up, %s",
			   last ? "so the last intervals lack them" :
				  "as by a disk that hangs; a later interval gets their counts");
		census->said_held_up = true;
	}
	add_scans(interval, scans, nr_scans);
}

void census_stop(struct census *census)
{
	struct interval unused = {};

	if (!census)
		return;
	pthread_mutex_lock(&census->lock);
	census->stopping = true;
	pthread_mutex_unlock(&census->lock);
	eventfd_write(census->wake, 1);

	if (!reader_join(census->thread))
		return;
	add_scans(&unused, census->scans, census->nr_scans);
	interval_free(&unused);
	close(census->wake);
	titles_close(census->titles);
	free(census);
}
