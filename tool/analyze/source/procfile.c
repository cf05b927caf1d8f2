// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "source/procfile.h"

#define FIRST_ROOM 8192
/* Each open file holds a page of kernel memory. */
#define MAX_KEPT 8192
#define SPARE_DESCRIPTORS 256
/* The kernel's PROC_PID_INIT_INO. */
#define HOST_PID_NAMESPACE 0xeffffffc

int proc_folder = -1, kept_below;

void allow_many_files(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	kept_below = MIN(getdtablesize(), MAX_KEPT) - SPARE_DESCRIPTORS;
}

void procfile_forget(int *fd)
{
	int error = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = error;
}

/* A file that is printed @in_one_piece has ended when a read leaves room in the buffer. */
static char *read_text(int fd, bool in_one_piece)
{
	static __thread char *text;
	static __thread size_t room;
	ssize_t got = 0;

	for (size_t size = 0; fd >= 0 && got >= 0; size += got) {
		if (size == room) {
			room = 2 * room ?: FIRST_ROOM;
			text = must(realloc(text, room));
		}
		got = pread(fd, text + size, room - size, (off_t)size);
		if (!got || (got > 0 && in_one_piece && size + got < room)) {
			text[size + got] = '\0';
			return text;
		}
	}
	return NULL;
}

char *procfile_reread(int *kept, const char *format, ...)
{
	__autofree char *path = !kept || *kept < 0 ? FORMATTED(format) : NULL;
	int once = -1, *fd = kept ?: &once;
	char *text;

	if (path)
		*fd = openat(proc_folder, path, O_RDONLY | O_CLOEXEC);
	text = read_text(*fd, kept);
	if (!kept || !text || *fd >= kept_below)
		procfile_forget(fd);
	return text;
}

DIR *procfile_list(const char *format, ...)
{
	__autofree char *path = FORMATTED(format);
	int fd = openat(proc_folder, path, O_RDONLY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder)
		procfile_forget(&fd);
	return folder;
}

bool procfiles_show_all(const char *file)
{
	struct stat space;

	return procfile_read("1/%s", file) && (fstatat(proc_folder, "self/ns/pid", &space, 0) ||
					       space.st_ino == HOST_PID_NAMESPACE);
}

bool number_after(const char *text, const char *key, uint64_t *number)
{
	const char *found = text ? strstr(text, key) : NULL;

	if (found)
		*number = strtoull(found + strlen(key), NULL, 10);
	return found;
}

uint64_t cpu_time_ns(clockid_t clock)
{
	struct timespec time;

	return clock_gettime(clock, &time) ? 0 : time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}
