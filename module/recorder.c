// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/smp.h>

#include "recorder.h"

/* In place of a slot's number while it is written. It is above every real one. */
#define WRITING U64_MAX

static struct iolat_event *slot_of(struct iolat_recorder *recorder, u64 seq)
{
	return &recorder->slots[seq % IOLAT_RECORDER_SLOTS];
}

/* For the I/O path. */
void iolat_recorder_add(struct iolat_recorder *recorder, const struct iolat_io *io)
{
	u64 seq = atomic64_inc_return(&recorder->last_seq);
	struct iolat_event *slot = slot_of(recorder, seq);
	u64 old = READ_ONCE(slot->seq);

	if (old > seq || cmpxchg(&slot->seq, old, WRITING) != old)
		return;
	slot->cpu = raw_smp_processor_id();
	slot->io = *io;
	/* Pairs with copy_event(). */
	smp_store_release(&slot->seq, seq);
}

/* Returns the number that the slot held. The copy is whole if that is @seq. */
static u64 copy_event(struct iolat_recorder *recorder, u64 seq, struct iolat_event *event)
{
	struct iolat_event *slot = slot_of(recorder, seq);
	/* Pairs with iolat_recorder_add(). */
	u64 held = smp_load_acquire(&slot->seq);

	if (held != seq)
		return held;
	/* A writer may be lapping us. */
	*event = data_race(*slot);
	/* If so, it has changed the number first. */
	smp_rmb();
	return READ_ONCE(slot->seq);
}

unsigned int iolat_recorder_read(struct iolat_recorder *recorder, u64 after, u64 last,
				 struct iolat_event *events)
{
	unsigned int count = 0;
	bool waited = false;
	u64 seq, held;

	if (after >= last)
		return 0;

	for (seq = last - min_t(u64, last - after, IOLAT_RECORDER_SLOTS) + 1; seq <= last; seq++) {
		held = copy_event(recorder, seq, &events[count]);
		if ((held < seq || held == WRITING) && !waited) {
			/* Its writer has taken the number, and is about to finish. */
			usleep_range(200, 400);
			waited = true;
			held = copy_event(recorder, seq, &events[count]);
		}
		count += held == seq;
	}
	return count;
}
