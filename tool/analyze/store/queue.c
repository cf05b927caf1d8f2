// SPDX-License-Identifier: GPL-2.0
#include <malloc.h>
#include <sys/mman.h>

#include "model/keyed.h"
#include "store/writer.h"

#define COMMIT_NS (5 * NSEC_PER_SEC)
#define MAX_BYTES (64 << 20)

static void *write_batches(void *data)
{
	struct write_queue *queue = data;

	for (uint64_t began_ns = monotonic_ns();;) {
		struct timespec due = timespec_of(began_ns + COMMIT_NS);
		struct batch *batches;
		size_t count, bytes;
		bool last = !sem_clockwait(&queue->closing, CLOCK_MONOTONIC, &due);

		began_ns = monotonic_ns();
		pthread_mutex_lock(&queue->lock);
		batches = queue->batches;
		count = queue->count;
		bytes = queue->bytes;
		queue->batches = NULL;
		queue->count = 0;
		pthread_mutex_unlock(&queue->lock);

		writer_commit(queue->writer, batches, count);
		free(batches);
		queue->bytes -= bytes;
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

void queue_start(struct write_queue *queue, struct writer *writer)
{
	*queue = (struct write_queue){ writer, PTHREAD_MUTEX_INITIALIZER };
	sem_init(&queue->closing, 0, 0);
	stay_clear_of_the_disk();
	if (pthread_create(&queue->thread, NULL, write_batches, queue))
		fail("cannot start a thread");
}

bool queue_is_full(struct write_queue *queue)
{
	return queue->bytes > MAX_BYTES;
}

void queue_put(struct write_queue *queue, const struct batch *batch)
{
	GUARD(&queue->lock);
	*APPEND(queue->batches, queue->count) = *batch;
	queue->bytes += batch->bytes;
}

void queue_finish(struct write_queue *queue)
{
	sem_post(&queue->closing);
	pthread_join(queue->thread, NULL);
}
