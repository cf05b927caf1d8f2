// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"
#include "source/processes.h"

char *root;

void put(const char *name, const char *format, ...)
{
	__autofree char *path = NULL;
	va_list args;
	FILE *file;

	root = root ?: must(mkdtemp(xstrdup("/tmp/iolat-unit.XXXXXX")));
	path = xformat("%s/%s", root, name);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = must(fopen(path, "w"));
	va_start(args, format);
	vfprintf(file, format, args);
	va_end(args);
	fclose(file);
}

void keep_until_exit(const void *reader, size_t size)
{
	static void **kept;
	static size_t count;

	*APPEND(kept, count) = memcpy(must(malloc(size)), reader, size);
}

void open_proc(void)
{
	proc_folder = open(root, O_RDONLY | O_DIRECTORY);
	allow_many_files();
	titles_open();
}

void put_title(uint32_t pid, const char *comm, const char *title)
{
	__autofree char *name = xformat("%u/comm", pid), *arguments = xformat("%u/cmdline", pid);

	put(name, "%s\n", comm);
	put(arguments, "%s%c--password=secret%c", title, 0, 0);
}

void await_role(uint32_t pid, uint64_t born_ns, const char *comm, const char *role)
{
	for (int ms = 0; ms < 30000 && !are_same(titles_role(pid, born_ns, comm), role); ms++)
		usleep(1000);
	assert_string_equal(titles_role(pid, born_ns, comm) ?: "", role ?: "");
}

static int remove_one(const char *path, const struct stat *file, int type, struct FTW *walk)
{
	return remove(path);
}

void remove_tree(const char *name)
{
	__autofree char *path = xformat("%s/%s", root, name);

	assert_int_equal(nftw(path, remove_one, 8, FTW_DEPTH), 0);
	if (!*name) {
		free(root);
		root = NULL;
	}
}
