/* SPDX-License-Identifier: GPL-2.0 */
/* Tables that are arrays sorted by a key, and locking those that threads share. */
#ifndef IOLAT_TOOL_MODEL_KEYED_H
#define IOLAT_TOOL_MODEL_KEYED_H

#include <pthread.h>

#include "base/util.h"

/* This is for items whose first member is the key. */
static inline int compare_id(const void *key, const void *item)
{
	return COMPARE(*(const uint64_t *)key, *(const uint64_t *)item);
}

/* SEARCH() and SEARCH_OR_ADD() for items whose first member is "uint64_t id". A new item gets its id. */
#define FIND_ID(number, array, count) \
	((typeof(array))SEARCH(&(uint64_t){ number }, array, count, compare_id))
#define GET_ID(number, array, count)                                                 \
	({                                                                           \
		uint64_t id_ = (number);                                             \
		typeof(array) item_ = SEARCH_OR_ADD(&id_, array, count, compare_id); \
		item_->id = id_;                                                     \
		item_;                                                               \
	})

static inline void unlock_guard(pthread_mutex_t **lock)
{
	pthread_mutex_unlock(*lock);
}

#define __autounlock __attribute__((cleanup(unlock_guard), unused))
/* Hold a mutex to the end of the scope, as the kernel's guard() does. */
#define GUARD(lock) __autounlock pthread_mutex_t *guard_ = (pthread_mutex_lock(lock), (lock))

#endif
