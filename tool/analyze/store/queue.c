// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "model/keyed.h"
#include "store/writer.h"

#define COMMIT_NS (5 * NSEC_PER_SEC)
#define MAX_BYTES (64 << 20)

static struct writer writer;
static pthread_t thread;
static sem_t closing;
static atomic_size_t all_bytes; /* of the queued batches and of those being written */
/* The lock guards the queued batches, and is never held while writing. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct batch *queued;
static size_t nr_queued;

static void *write_batches(void *unused)
{
	for (uint64_t began_ns = monotonic_ns();;) {
		struct timespec due = timespec_of(began_ns + COMMIT_NS);
		struct batch *batches;
		size_t count, bytes;
		bool last = !sem_clockwait(&closing, CLOCK_MONOTONIC, &due);

		began_ns = monotonic_ns();
		pthread_mutex_lock(&lock);
		batches = queued;
		count = nr_queued;
		bytes = all_bytes;
		queued = NULL;
		nr_queued = 0;
		pthread_mutex_unlock(&lock);

		writer_commit(&writer, batches, count);
		free(batches);
		all_bytes -= bytes;
		if (last)
			return NULL;
	}
}

/*
 * The sampling thread must need nothing from the stalled disk. Its code is locked
 * in memory, where that is allowed. Its heap is mapped ahead, since a writer that
 * is stalled in a page fault keeps the address space from changing. All threads share
 * that heap, because one that waited to grow its own would hold up the page faults of the others.
 */
static void stay_clear_of_the_disk(void)
{
	char *heap;

	mlockall(MCL_CURRENT);
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, -1);
	heap = malloc(4 * (size_t)MAX_BYTES);
	/* Touch the allocation, so that the compiler cannot drop it. */
	if (heap)
		explicit_bzero(heap, 1);
	free(heap);
}

void queue_start(const char *path, uint64_t keep_ns)
{
	writer_open(&writer, path, keep_ns);
	sem_init(&closing, 0, 0);
	stay_clear_of_the_disk();
	if (pthread_create(&thread, NULL, write_batches, NULL))
		fail("cannot start a thread");
}

bool queue_is_full(void)
{
	return all_bytes > MAX_BYTES;
}

void queue_put(const struct batch *batch)
{
	GUARD(&lock);
	*APPEND(queued, nr_queued) = *batch;
	all_bytes += batch->bytes;
}

void queue_finish(void)
{
	sem_post(&closing);
	pthread_join(thread, NULL);
	writer_close(&writer);
}
