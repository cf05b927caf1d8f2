/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that writes, so that sampling goes on while the disk is stalled. */
#ifndef IOLAT_TOOL_STORE_QUEUE_H
#define IOLAT_TOOL_STORE_QUEUE_H

#include <pthread.h>

#include "store/writer.h"

struct queue {
	struct writer *writer;
	pthread_t thread;
	pthread_mutex_t lock; /* protects the members below, and is never held while writing */
	pthread_cond_t closed;
	struct batch *batches;
	size_t count;
	size_t bytes; /* of the queued batches and of those being written */
	bool closing;
};

/* The thread owns @writer until queue_finish(). */
void queue_start(struct queue *queue, struct writer *writer);
bool queue_is_full(struct queue *queue);
void queue_put(struct queue *queue, const struct batch *batch);
/* Wait until everything is written. */
void queue_finish(struct queue *queue);

#endif
