// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "source/procfile.h"

int thread_start(pthread_t *joinable, void *(*run)(void *data), void *data, size_t stack_size)
{
	pthread_attr_t attributes;
	sigset_t all, before;
	pthread_t thread;
	int error;

	pthread_attr_init(&attributes);
	if (!joinable)
		pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (stack_size)
		pthread_attr_setstacksize(&attributes, stack_size);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(joinable ?: &thread, &attributes, run, data);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return error;
}

bool reader_start(struct reader *reader, void *(*run)(void *reader), struct messages *messages)
{
	int error;

	*reader = (struct reader){ eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				   PTHREAD_MUTEX_INITIALIZER };
	error = reader->wake < 0 ? errno : thread_start(NULL, run, reader, 0);
	return !error || set_error(messages, "cannot start a thread: %s", strerror(error));
}

bool reader_sleep(struct reader *reader, int fd, const struct timespec *timeout)
{
	struct pollfd fds[] = { { reader->wake, POLLIN }, { fd, POLLIN } };
	bool woken = ppoll(fds, ARRAY_SIZE(fds), timeout, NULL) > 0 && fds[0].revents;

	GUARD(&reader->lock);
	if (woken)
		eventfd_read(reader->wake, &(eventfd_t){ 0 });
	return !reader->stopping;
}

static const struct disk *real_disk(const struct interval *interval, const struct disk *like)
{
	for_each_item(sample, interval->samples, like ? interval->nr_samples : 0)
		if (like->name ? !strcmp(sample->disk->name, like->name) :
				 sample->disk->devt == like->devt)
			return sample->disk;
	return NULL;
}

void reader_take(struct reader *reader, struct interval *interval)
{
	const struct disk *last = NULL, *real = NULL;
	struct who_set found = {};

	pthread_mutex_lock(&reader->lock);
	who_set_move(&found, &reader->found);
	pthread_mutex_unlock(&reader->lock);

	for_each_item(who, found.list, found.count) {
		if (who->disk != last)
			real = real_disk(interval, who->disk);
		last = who->disk;
		who->disk = real;
	}
	KEEP_IF(who, found.list, found.count, who->disk || who->kind != WHO_CGROUP_DISK,
		who_free(who));
	who_set_sort(&found);
	who_set_move(&interval->who, &found);
}

void reader_stop(struct reader *reader)
{
	GUARD(&reader->lock);
	reader->stopping = true;
	eventfd_write(reader->wake, 1);
}

void reader_free(struct reader *reader)
{
	who_set_free(&reader->found);
	procfile_forget(&reader->wake);
	free(reader);
}

const struct disk *stand_in(struct catalog *disks, const char *name, dev_t devt)
{
	struct disk *disk;

	for_each_item(known, disks->disks, disks->count)
		if ((*known)->devt == devt && are_same((*known)->name, name))
			return *known;
	disk = catalog_add(disks);
	disk->name = xstrdup(name);
	disk->devt = devt;
	return disk;
}
