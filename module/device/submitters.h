/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which process submitted each bio. A bio has no spare field, so a table remembers that while any
 * device that is being counted has a breakdown by process or by user.
 *
 * The key of the table is the address of a bio's vector, which the pieces of a split bio and the
 * clones that a stack makes all share. So one entry serves them all, on every layer, even if
 * a kernel thread passes them on. For the same reason no completion can free an entry. The next
 * bio with that vector overwrites it, or else a bio that needs the room, and an entry is evicted
 * later if none of its I/O has completed. I/O that has lost its entry has no known process.
 *
 * There is no lock. A writer claims an entry by swapping its key, and a reader checks the key again.
 */
#ifndef _IOLAT_SUBMITTERS_H
#define _IOLAT_SUBMITTERS_H

#include "device/device.h"
#include "device/direct.h"

#define IOLAT_BY_SUBMITTER (BIT(IOLAT_BY_PROCESS) | BIT(IOLAT_BY_USER))

/* These four are for the I/O path. */
void iolat_current_process(struct iolat_process *process);
/* The current task submits @bio. With @parked, io.max will hand it to a kernel thread. */
void iolat_submitter_note(const struct bio *bio, bool parked);
/* For a bio that is completing. Returns false if its process is not known. */
bool iolat_submitter_find(const struct bio *bio, struct iolat_process *process);
/* Likewise. Returns false unless the bio is known to be a direct I/O to a file; see direct.h. */
bool iolat_submitter_file(const struct bio *bio, struct iolat_direct_file *file);

bool iolat_process_exists(const struct iolat_process *process);

/*
 * Call this under iolat_lock when a device starts or stops, and when its breakdowns change.
 * It can fail only if the device comes to need the table.
 */
int iolat_submitters_update(struct iolat_dev *dev);

#endif /* _IOLAT_SUBMITTERS_H */
