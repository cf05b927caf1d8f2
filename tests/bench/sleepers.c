// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: sleepers IDLE READERS FILE
 *
 * Start threads that sleep for ever, and threads that read the file directly, over and over. A line
 * is printed once all have started.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BLOCK 4096

static void *work(void *file)
{
	static char buffer[BLOCK] __attribute__((aligned(BLOCK)));

	while (file && pread(*(int *)file, buffer, BLOCK, 0) == BLOCK)
		;
	if (file)
		err(1, "read");
	pause();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_attr_t small;
	pthread_t thread;
	int file;

	if (argc != 4)
		errx(2, "usage: sleepers IDLE READERS FILE");
	file = open(argv[3], O_RDONLY | O_DIRECT);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&small, 0);
	for (int i = -atoi(argv[1]); i < atoi(argv[2]); i++)
		if (pthread_create(&thread, &small, work, i < 0 ? NULL : &file))
			errx(1, "cannot start a thread");
	puts("started");
	fflush(stdout);
	pause();
}
