// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "model/merge.h"
#include "source/procfile.h"

int thread_start(void *(*run)(void *data), void *data, size_t stack_size)
{
	pthread_attr_t attributes;
	sigset_t all, before;
	pthread_t thread;
	int error;

	pthread_attr_init(&attributes);
	if (stack_size)
		pthread_attr_setstacksize(&attributes, stack_size);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&thread, &attributes, run, data);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return -error;
}

void reader_take(struct reader *reader, struct interval *interval)
{
	const struct sample *sample = NULL;
	const struct disk *last = NULL;
	struct who_set found = {};

	pthread_mutex_lock(&reader->lock);
	who_set_move(&found, &reader->found);
	pthread_mutex_unlock(&reader->lock);

	for_each_item(who, found.list, found.count) {
		if (who->disk != last)
			sample = interval_find_name(interval, who->disk);
		last = who->disk;
		who->disk = sample ? sample->disk : NULL;
	}
	KEEP_IF(who, found.list, found.count, who->disk || who->kind != WHO_CGROUP_DISK,
		who_free(who));
	who_set_sort(&found);
	who_set_move(&interval->who, &found);
}

const struct disk *stand_in(const char *name, dev_t devt)
{
	static __thread struct catalog disks;
	struct disk *disk;

	for_each_item(known, disks.disks, disks.count)
		if ((*known)->devt == devt && are_same((*known)->name, name))
			return *known;
	disk = catalog_add(&disks);
	disk->name = xstrdup(name);
	disk->devt = devt;
	return disk;
}
