/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading the text files of /proc and cgroupfs, thousands of times a second. A file there can hang
 * for as long as the task that it describes, so threads read those. Nobody could wait for their end,
 * so they last until the program ends. A program has one reader of each kind, whose state is static.
 */
#ifndef IOLAT_TOOL_SOURCE_PROCFILE_H
#define IOLAT_TOOL_SOURCE_PROCFILE_H

#include <dirent.h>

#include "model/keyed.h"
#include "model/who.h"

/* A descriptor of /proc, where every relative path starts. It is opened before any thread runs. */
extern int proc_folder;
/* Only descriptors below this number stay open. allow_many_files() sets it. */
extern int kept_below;

/* These return NULL and set errno if they fail. A text lasts until its thread reads the next. */
DIR *procfile_list(const char *format, ...) PRINTF(1, 2);
/*
 * Read a file that the kernel prints in one piece, through the descriptor at @kept. Opening costs
 * more than reading, so the file is opened only if that is -1, and stays open if there is room.
 */
PRINTF(2, 3) char *procfile_reread(int *kept, const char *format, ...);
/* Read any file to its end, and close it. */
#define procfile_read(...) procfile_reread(NULL, __VA_ARGS__)
void procfile_forget(int *fd);
/* Raise the limit on open files, which is usually 1024, as far as is allowed. */
void allow_many_files(void);
/*
 * Can that file be read for every process of the host? With hidepid, or in a PID namespace, the
 * others are not even listed.
 */
bool procfiles_show_all(const char *file);

/* Find the number that follows the first @key. Returns false if @text is NULL or lacks the key. */
bool number_after(const char *text, const char *key, uint64_t *number);
/* Returns 0 if the time is unknown. */
uint64_t cpu_time_ns(clockid_t clock);

/* Start a thread that gets no signals. @stack_size may be 0. Returns 0 or a negative errno. */
int thread_start(void *(*run)(void *data), void *data, size_t stack_size);

/* What a thread has found for the next interval. */
struct reader {
	pthread_mutex_t lock; /* it is never held during a read */
	struct who_set found;
};

/* Move the entries to @interval, but for the cgroups on disks of which it has no sample. */
void reader_take(struct reader *reader, struct interval *interval);
/* The disk for an entry, by its @name or else its number. reader_take() finds the real one. */
const struct disk *stand_in(const char *name, dev_t devt);

#endif
