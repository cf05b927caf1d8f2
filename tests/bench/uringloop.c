// SPDX-License-Identifier: GPL-2.0
/* As readloop.c, for reads that io_uring submits in batches. */
#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "marks.h"

#define BLOCK 4096
#define BATCH 32
#define BATCHES 300
#define ROUNDS 3

static struct io_uring ring;

/* The blocks are not adjacent, so no two reads merge. */
static void one_batch(int fd)
{
	static _Alignas(BLOCK) char buffer[BATCH][BLOCK];
	struct io_uring_cqe *done;

	for (int i = 0; i < BATCH; i++)
		io_uring_prep_read(io_uring_get_sqe(&ring), fd, buffer[i], BLOCK, 2 * i * BLOCK);
	if (io_uring_submit_and_wait(&ring, BATCH) != BATCH)
		errx(1, "io_uring took only a part of the batch");
	for (int i = 0; i < BATCH; i++) {
		if (io_uring_wait_cqe(&ring, &done) || done->res != BLOCK)
			errx(1, "a read failed");
		io_uring_cqe_seen(&ring, done);
	}
}

static double one_round(int fd)
{
	struct timespec from, to;

	clock_gettime(CLOCK_MONOTONIC, &from);
	mark(MARK_BEGIN);
	for (int i = 0; i < BATCHES; i++)
		one_batch(fd);
	mark(MARK_END);
	clock_gettime(CLOCK_MONOTONIC, &to);
	return ((to.tv_sec - from.tv_sec) * 1e9 + to.tv_nsec - from.tv_nsec) / (BATCH * BATCHES);
}

int main(int argc, char **argv)
{
	double best = 1e18, ns;
	int fd;

	if (argc != 2)
		errx(2, "usage: uringloop DEVICE");
	fd = open(argv[1], O_RDONLY | O_DIRECT);
	if (fd < 0 || io_uring_queue_init(BATCH, &ring, 0))
		errx(1, "cannot read %s with io_uring", argv[1]);

	one_round(fd);
	usleep(500000);
	for (int round = 0; round < ROUNDS; round++) {
		ns = one_round(fd);
		best = ns < best ? ns : best;
	}
	printf("%.1f\n", best);
	return 0;
}
