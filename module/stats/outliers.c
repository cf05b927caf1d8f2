// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/smp.h>

#include "stats/kick.h"
#include "stats/outliers.h"

/* A slot has this number while it is being written. It is above every real number. */
#define WRITING U64_MAX

struct iolat_kick iolat_outlier_kick;

static struct iolat_outlier *slot_of(struct iolat_outlier_ring *ring, u64 seq)
{
	return &ring->slots[seq % IOLAT_OUTLIER_SLOTS];
}

/* For the I/O path. */
void iolat_outliers_add(struct iolat_outlier_ring *ring, const struct iolat_io *io,
			const struct iolat_caller *caller)
{
	u64 seq = atomic64_inc_return(&ring->last_seq);
	struct iolat_outlier *slot = slot_of(ring, seq);
	u64 old = READ_ONCE(slot->seq);

	if (old <= seq && cmpxchg(&slot->seq, old, WRITING) == old) {
		/* If the slot's last writer has left a caller, this sees the array. */
		struct iolat_caller *callers = READ_ONCE(ring->callers);

		WRITE_ONCE(ring->cpus[slot - ring->slots], raw_smp_processor_id());
		slot->io = *io;
		if (callers)
			callers[slot - ring->slots] = *caller;
		/* Pairs with copy_event(). */
		smp_store_release(&slot->seq, seq);
	}
	iolat_kick(&iolat_outlier_kick);
}

/* Returns the number that the slot held. The copy is consistent if that number is @seq. */
static u64 copy_event(struct iolat_outlier_ring *ring, u64 seq, struct iolat_event *event)
{
	struct iolat_outlier *slot = slot_of(ring, seq);
	/* Pairs with iolat_outliers_add(). */
	u64 held = smp_load_acquire(&slot->seq);
	struct iolat_caller *callers = READ_ONCE(ring->callers);

	if (held != seq)
		return held;
	/* A writer that has gone round the ring may be overwriting the slot. */
	event->outlier = data_race(*slot);
	event->cpu = READ_ONCE(ring->cpus[slot - ring->slots]);
	if (callers)
		/* The same holds for the caller. */
		event->caller = data_race(callers[slot - ring->slots]);
	/* Such a writer changes the number first. */
	smp_rmb();
	return READ_ONCE(slot->seq);
}

unsigned int iolat_outliers_read(struct iolat_outlier_ring *ring, u64 after, u64 last,
				 struct iolat_event *events)
{
	unsigned int count = 0;
	bool waited = false;
	u64 seq, held;

	if (after >= last)
		return 0;

	for (seq = last - min_t(u64, last - after, IOLAT_OUTLIER_SLOTS) + 1; seq <= last; seq++) {
		held = copy_event(ring, seq, &events[count]);
		if ((held < seq || held == WRITING) && !waited) {
			/* The outlier's writer has taken the number, and is about to finish. */
			usleep_range(200, 400);
			waited = true;
			held = copy_event(ring, seq, &events[count]);
		}
		count += held == seq;
	}
	return count;
}
