/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of facts: mount points, the kernel's messages, and the names of containers. A file need
 * not have it, and release 0.2 ignores it, so it needs no format of its own.
 */
#ifndef IOLAT_TOOL_STORE_FACTS_H
#define IOLAT_TOOL_STORE_FACTS_H

#include "store/db.h"

/* In the table, this kind holds the entries of model/containers.h. */
#define FACT_CONTAINER 16

void facts_create_table(const struct db *db);
/* Add a fact, or update the one with the same start. @device is HOST_DEVICE if it has no disk. */
void facts_write(const struct db *db, unsigned int kind, uint64_t device, const struct fact *fact);
/* Delete the facts that go with a level whose rows before @end_ns have been deleted. */
void facts_expire(const struct db *db, unsigned int level, uint64_t end_ns);

/* This does not own @fact, which has no disk. */
typedef void fact_fn(unsigned int kind, uint64_t device, const struct fact *fact, void *data);
/* Pass on the facts of a range. Returns false if damage hid some. */
bool facts_read(const struct db *db, uint64_t from_ns, uint64_t to_ns, fact_fn *on_fact,
		void *data);

#endif
