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

void allow_many_files(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

struct procfiles procfiles_open(const char *folder)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	return (struct procfiles){
		.folder = folder ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1,
		.keep_below = (int)MIN(limit.rlim_cur, MAX_KEPT) - SPARE_DESCRIPTORS,
		.text = must(malloc(FIRST_ROOM)),
		.room = FIRST_ROOM,
	};
}

void procfiles_close(struct procfiles *files)
{
	procfile_forget(&files->folder);
	free(files->text);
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
static char *read_text(struct procfiles *files, int fd, bool in_one_piece)
{
	size_t size = 0;

	while (fd >= 0) {
		ssize_t got = pread(fd, files->text + size, files->room - size, (off_t)size);

		if (got < 0)
			break;
		size += got;
		if (size == files->room) {
			files->room *= 2;
			files->text = must(realloc(files->text, files->room));
		} else if (!got || in_one_piece) {
			files->text[size] = '\0';
			return files->text;
		}
	}
	return NULL;
}

char *procfile_reread(struct procfiles *files, int *kept, const char *format, ...)
{
	__autofree char *path = !kept || *kept < 0 ? FORMATTED(format) : NULL;
	int once = -1, *fd = kept ?: &once;
	char *text;

	if (path)
		*fd = openat(files->folder, path, O_RDONLY | O_CLOEXEC);
	text = read_text(files, *fd, kept);
	if (!kept || !text || *fd >= files->keep_below)
		procfile_forget(fd);
	return text;
}

DIR *procfile_list(const struct procfiles *files, const char *format, ...)
{
	__autofree char *path = FORMATTED(format);
	int fd = openat(files->folder, path, O_RDONLY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder)
		procfile_forget(&fd);
	return folder;
}

bool procfiles_show_all(struct procfiles *proc, const char *file)
{
	struct stat space;

	return procfile_read(proc, "1/%s", file) &&
	       (fstatat(proc->folder, "self/ns/pid", &space, 0) ||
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
