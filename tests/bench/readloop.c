// SPDX-License-Identifier: GPL-2.0
/*
 * Print the ns that one direct 4 KiB read of a device takes, as the best of
 * three rounds. On the guest's exact clock, that is a count of instructions.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "marks.h"

#define BLOCK 4096
#define READS 10000
#define ROUNDS 3

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static double one_round(int fd)
{
	static _Alignas(BLOCK) char buffer[BLOCK];
	double start = now_ns();

	mark(MARK_BEGIN);
	for (int i = 0; i < READS; i++)
		if (pread(fd, buffer, BLOCK, i % 1024 * BLOCK) != BLOCK)
			err(1, "read");
	mark(MARK_END);
	return (now_ns() - start) / READS;
}

int main(int argc, char **argv)
{
	double best, ns;
	int fd;

	if (argc != 2)
		errx(2, "usage: readloop DEVICE");
	fd = open(argv[1], O_RDONLY | O_DIRECT);
	if (fd < 0)
		err(1, "%s", argv[1]);

	/* Let iolat see that the device is busy, and give it per-CPU memory. */
	one_round(fd);
	usleep(500000);
	best = one_round(fd);
	for (int round = 1; round < ROUNDS; round++) {
		ns = one_round(fd);
		best = ns < best ? ns : best;
	}
	printf("%.1f\n", best);
	return 0;
}
