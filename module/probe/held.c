// SPDX-License-Identifier: GPL-2.0
/* The table of bios that have been held back. */
#include <linux/hash.h>

#include "probe/held.h"

#define WAYS IOLAT_WAYS
#define KEY_CLAIMED ((void *)1)
/* The table has one entry for this many of the parameter max_bios. */
#define BIOS_PER_ENTRY 4

/* An entry that has not changed for this long has been left behind. */
#define MOVING_PATIENCE_NS (300 * NSEC_PER_SEC)
#define DONE_PATIENCE_NS (30 * NSEC_PER_SEC)
/* A flag is cleared once nothing has needed it for this long. */
#define FLAG_PATIENCE HZ

struct entry {
	struct iolat_noted_bio noted;
	u64 changed_ns; /* when it entered its state */
	u64 limited_ns; /* the time for which it was parked before that */
	enum iolat_held_state state;
};

struct set {
	const void *key[WAYS];
	struct entry entry[WAYS];
} ____cacheline_aligned;

unsigned long iolat_held_flags __read_mostly;
struct iolat_kick iolat_held_kick;

/* This is not __ro_after_init, as kmemleak does not look for pointers in that section. */
static struct set *sets __read_mostly;
static unsigned int nr_sets __ro_after_init;
static unsigned long in_use_at, paths_changing_at;

/* Returns true if the flag was clear. The flags are read far more often than they are written. */
static bool renew_flag(unsigned long *flags, unsigned int bit, unsigned long *needed_at)
{
	unsigned long now = jiffies;

	if (READ_ONCE(*needed_at) != now)
		WRITE_ONCE(*needed_at, now);
	/* Either expire_flag() sees the new time, or this sees the flag cleared. */
	smp_mb();
	return !test_bit(bit, flags) && !test_and_set_bit(bit, flags);
}

static void expire_flag(unsigned long *flags, unsigned int bit, unsigned long *needed_at,
			unsigned long now)
{
	unsigned long at = READ_ONCE(*needed_at);

	if (!test_bit(bit, flags) || time_before(now, at + FLAG_PATIENCE))
		return;
	clear_bit(bit, flags);
	/* Pairs with renew_flag(). */
	smp_mb__after_atomic();
	if (READ_ONCE(*needed_at) != at)
		set_bit(bit, flags);
}

void iolat_held_use(struct iolat_dev *dev)
{
	renew_flag(&dev->flags, IOLAT_HAS_HELD, &dev->held_at);
	if (renew_flag(&iolat_held_flags, IOLAT_HELD_IN_USE, &in_use_at))
		iolat_kick(&iolat_held_kick);
}

void iolat_held_paths_are_changing(void)
{
	if (renew_flag(&iolat_held_flags, IOLAT_HELD_PATHS_CHANGING, &paths_changing_at))
		iolat_kick(&iolat_held_kick);
}

static struct set *set_of(const void *bio)
{
	return &sets[hash_ptr(bio, 32) & (nr_sets - 1)];
}

static bool has_key(struct set *set, unsigned int way, const void *key)
{
	/* Pairs with iolat_held_add(). */
	return smp_load_acquire(&set->key[way]) == key;
}

static void free_entry(struct set *set, const struct entry *entry, const void *key)
{
	cmpxchg(&set->key[entry - set->entry], key, NULL);
}

static bool is_on(const struct entry *entry, const struct iolat_dev *dev)
{
	return entry->noted.dev_serial == dev->serial;
}

/* A driver can pass a bio down as it is, so the bio can have an entry on each device. */
static struct entry *find(const struct iolat_dev *dev, const void *bio)
{
	struct set *set = set_of(bio);
	unsigned int way;

	for (way = 0; way < WAYS; way++)
		if (has_key(set, way, bio) && is_on(&set->entry[way], dev))
			return &set->entry[way];
	return NULL;
}

static u64 limited_until(const struct entry *entry, u64 ns)
{
	bool parked = READ_ONCE(entry->state) == IOLAT_HELD_PARKED;

	return READ_ONCE(entry->limited_ns) +
	       (parked ? iolat_elapsed(READ_ONCE(entry->changed_ns), ns) : 0);
}

static void set_state(struct entry *entry, enum iolat_held_state state, u64 now)
{
	WRITE_ONCE(entry->limited_ns, limited_until(entry, now));
	WRITE_ONCE(entry->changed_ns, now);
	WRITE_ONCE(entry->state, state);
}

static bool is_with_throttle(const struct entry *entry)
{
	return entry->state == IOLAT_HELD_PARKED || entry->state == IOLAT_HELD_RELEASED;
}

/* Take a free entry, or else one whose bio has completed, or else one that evict.c chooses. */
static struct entry *claim(struct set *set, struct iolat_dev *dev, const struct bio *bio)
{
	struct iolat_occupant all[WAYS + 1];
	struct entry *entry;
	unsigned int way;
	const void *key;

	for (way = 0; way < WAYS; way++)
		if (!READ_ONCE(set->key[way]) && !cmpxchg(&set->key[way], NULL, KEY_CLAIMED))
			return &set->entry[way];

	for (way = 0; way < WAYS; way++) {
		/* Pairs with iolat_held_add(). */
		key = smp_load_acquire(&set->key[way]);
		if (key != KEY_CLAIMED && READ_ONCE(set->entry[way].state) == IOLAT_HELD_DONE &&
		    cmpxchg(&set->key[way], key, KEY_CLAIMED) == key)
			return &set->entry[way];
		all[way].bio = key == KEY_CLAIMED ? NULL : key;
		all[way].dev_serial = READ_ONCE(set->entry[way].noted.dev_serial);
	}

	all[WAYS] = (struct iolat_occupant){ bio, dev->serial };
	way = iolat_choose_victim(all);
	if (way == WAYS || cmpxchg(&set->key[way], all[way].bio, KEY_CLAIMED) != all[way].bio)
		return NULL;
	entry = &set->entry[way];
	dev = iolat_noted_dev(&entry->noted);
	if (dev)
		iolat_account_untimed_wait(dev, iolat_noted_op(&entry->noted));
	return entry;
}

bool iolat_held_add(struct iolat_dev *dev, struct bio *bio, u64 start_ns,
		    enum iolat_held_state state)
{
	struct entry *entry = find(dev, bio);
	struct set *set = set_of(bio);

	/* A bio gets BIO_TRACE_COMPLETION once it has been queued. Until then it has no past. */
	if (entry && iolat_noted_is(&entry->noted, bio) && entry->state != IOLAT_HELD_DONE &&
	    bio_flagged(bio, BIO_TRACE_COMPLETION)) {
		set_state(entry, state, start_ns);
		return true;
	}
	if (entry)
		free_entry(set, entry, bio);

	entry = claim(set, dev, bio);
	if (!entry) {
		iolat_account_untimed_wait(dev, iolat_op_of(bio));
		return false;
	}
	*entry = (struct entry){ .noted.start_ns = start_ns,
				 .changed_ns = start_ns,
				 .state = state };
	iolat_note_bio(&entry->noted, dev, bio);
	/* Whoever finds the key must see the entry filled in. */
	smp_store_release(&set->key[entry - set->entry], bio);
	return true;
}

void iolat_held_move_on(struct iolat_dev *dev, const void *bio)
{
	struct entry *entry = find(dev, bio);

	if (entry)
		set_state(entry, IOLAT_HELD_MOVING, ktime_get_ns());
}

/* The last of these calls for a bio ends the time that is credited to io.max. */
void iolat_held_passed_limit(struct iolat_dev *dev, struct bio *bio, u64 now)
{
	struct entry *entry = find(dev, bio);
	bool last = bio_flagged(bio, IOLAT_BIO_PAST_LIMITS);

	if (!entry || !iolat_noted_is(&entry->noted, bio) || !is_with_throttle(entry))
		return;
	/* The remainder of a split bio has the flag all along, so an earlier call seemed the last. */
	WRITE_ONCE(entry->state, IOLAT_HELD_PARKED);
	set_state(entry, last ? IOLAT_HELD_RELEASED : IOLAT_HELD_PARKED, now);
}

void iolat_held_remove(struct iolat_dev *dev, const void *bio)
{
	struct entry *entry = find(dev, bio);

	if (entry)
		free_entry(set_of(bio), entry, bio);
}

/*
 * A zone's write plug can fail a bio with no event, which leaves its entry behind. Each bio reaches
 * the plug once, so an entry that is already at the zone belongs to an earlier bio at this address.
 * block_bio_queue evicts most such entries, but does not fire for a piece that was split off a bio.
 */
void iolat_held_reached_zone(struct iolat_dev *dev, const void *bio)
{
	struct entry *entry = find(dev, bio);

	if (entry && entry->state == IOLAT_HELD_AT_ZONE)
		free_entry(set_of(bio), entry, bio);
}

/* An NVMe namespace that has no path keeps new bios in a list, with no event. */
static bool may_lack_a_path(struct iolat_dev *dev)
{
	return dev->kind == IOLAT_KIND_HEAD && iolat_dev_is_live(dev) &&
	       (test_bit(IOLAT_HELD_PATHS_CHANGING, &iolat_held_flags) ||
		READ_ONCE(dev->state) == IOLAT_STATE_NO_PATH);
}

/* Nothing changes a bio while it is parked. */
static bool is_release(const struct entry *entry, const struct bio *bio)
{
	return is_with_throttle(entry) && iolat_noted_is(&entry->noted, bio) &&
	       entry->noted.sector == bio->bi_iter.bi_sector &&
	       entry->noted.size == bio->bi_iter.bi_size;
}

/* The bio is either new, or has just been released by io.max. */
void iolat_held_queued(struct bio *bio, struct request_queue *q)
{
	struct set *set = set_of(bio);
	bool released = false;
	struct iolat_dev *dev;
	struct entry *entry;

	rcu_read_lock_sched();
	dev = iolat_dev_by_id(q->id);
	for (entry = set->entry; entry < set->entry + WAYS; entry++) {
		if (!has_key(set, entry - set->entry, bio))
			continue;
		if (dev && is_on(entry, dev) && is_release(entry, bio)) {
			set_state(entry, IOLAT_HELD_MOVING, ktime_get_ns());
			released = true;
		} else {
			free_entry(set, entry, bio);
		}
	}
	if (!released && dev && may_lack_a_path(dev)) {
		iolat_held_use(dev);
		iolat_held_add(dev, bio, ktime_get_ns(), IOLAT_HELD_MOVING);
	}
	rcu_read_unlock_sched();
}

void iolat_held_got_request(struct iolat_dev *dev, const struct bio *bio)
{
	struct entry *entry = find(dev, bio);

	if (entry && is_with_throttle(entry) && iolat_noted_is(&entry->noted, bio))
		set_state(entry, IOLAT_HELD_MOVING, iolat_stamp_ns(bio, ktime_get_ns()));
}

/* A request has waited as long as the oldest of its bios. @stamp_ns ends a wait for io.max. */
static void add_wait(const struct entry *entry, u64 stamp_ns, struct iolat_sample *io)
{
	u64 ns = iolat_elapsed(entry->noted.start_ns, io->start_ns);

	if (!io->start_ns || ns < IOLAT_MIN_WAIT_NS)
		return;
	io->admit_ns = max(io->admit_ns, ns);
	io->limited_ns = max(io->limited_ns, min(limited_until(entry, stamp_ns), ns));
}

/* A piece that was split off a bio has waited with that bio, which cannot end before it. */
static void end_piece(struct iolat_dev *dev, struct bio *bio, u64 stamp_ns, struct iolat_sample *io)
{
	struct entry *entry = find(dev, bio);
	int links;

	if (entry && iolat_noted_is(&entry->noted, bio) && entry->state != IOLAT_HELD_DONE) {
		add_wait(entry, stamp_ns, io);
		if (bio_flagged(bio, BIO_CHAIN))
			set_state(entry, IOLAT_HELD_DONE, stamp_ns);
		else
			free_entry(set_of(bio), entry, bio);
	}

	/* A filesystem chains bios too, but the parent is then submitted after the piece. */
	for (links = 0; links < IOLAT_MAX_CHAIN && iolat_bio_is_chained(bio); links++) {
		bio = bio->bi_private;
		entry = find(dev, bio);
		if (entry && iolat_noted_is(&entry->noted, bio))
			add_wait(entry, stamp_ns, io);
	}
}

bool iolat_held_may_have(struct iolat_dev *dev, const struct request *rq)
{
	return rq->bio->bi_next || iolat_bio_is_chained(rq->bio) || find(dev, rq->bio);
}

void iolat_held_end_request(struct iolat_dev *dev, struct request *rq, struct iolat_sample *io)
{
	u64 stamp_ns = io->start_ns ? io->start_ns - io->admit_ns : io->end_ns;
	struct bio *bio;

	for (bio = rq->bio; bio; bio = bio->bi_next)
		end_piece(dev, bio, stamp_ns, io);
}

void iolat_held_end_bio(struct iolat_dev *dev, const void *bio, struct iolat_sample *io)
{
	struct entry *entry = find(dev, bio);

	if (!entry)
		return;
	add_wait(entry, io->start_ns, io);
	free_entry(set_of(bio), entry, bio);
}

/* This is given a copy of an entry, and its device or NULL. It returns false to free the entry. */
typedef bool visit_fn(const struct entry *copy, struct iolat_dev *dev, u64 now);

static void visit_all(visit_fn *visit, u64 now)
{
	struct entry copy;
	unsigned int way;
	struct set *set;
	const void *key;

	for (set = sets; set < sets + nr_sets; set++) {
		rcu_read_lock_sched();
		for (way = 0; way < WAYS; way++) {
			/* Pairs with iolat_held_add(). */
			key = smp_load_acquire(&set->key[way]);
			if (!key || key == KEY_CLAIMED)
				continue;
			/* The entry may be changing. */
			copy = data_race(set->entry[way]);
			/* The copy is valid only if the same bio was still there afterwards. */
			smp_rmb();
			if (READ_ONCE(set->key[way]) == key &&
			    READ_ONCE(set->entry[way].noted.start_ns) == copy.noted.start_ns &&
			    !visit(&copy, iolat_noted_dev(&copy.noted), now))
				free_entry(set, &set->entry[way], key);
		}
		rcu_read_unlock_sched();
		cond_resched();
	}
}

static bool is_waiting(const struct entry *entry)
{
	return is_with_throttle(entry) || entry->state == IOLAT_HELD_AT_QUEUE;
}

static bool scan_entry(const struct entry *entry, struct iolat_dev *dev, u64 now)
{
	bool parked = entry->state == IOLAT_HELD_PARKED;

	if (is_waiting(entry))
		iolat_noted_in_flight(&entry->noted, now, parked ? IOLAT_IO_LIMITED : 0);
	if (dev && parked)
		atomic_inc(&dev->parked);
	return true;
}

void iolat_held_scan(void)
{
	visit_all(scan_entry, ktime_get_ns());
}

static bool sweep_entry(const struct entry *entry, struct iolat_dev *dev, u64 now)
{
	u64 patience = entry->state == IOLAT_HELD_DONE ? DONE_PATIENCE_NS : MOVING_PATIENCE_NS;

	if (!dev || !iolat_dev_is_live(dev))
		return false;
	/* A bio can make no progress while its device is not running. */
	if (!is_waiting(entry) && iolat_elapsed(entry->changed_ns, now) > patience &&
	    iolat_elapsed(READ_ONCE(dev->stopped_at_ns), now) > patience) {
		/* No event tells whether the plug has failed the bio, or still has it. */
		if (entry->state == IOLAT_HELD_AT_ZONE)
			iolat_account_untimed_wait(dev, iolat_noted_op(&entry->noted));
		return false;
	}
	iolat_held_use(dev);
	return true;
}

void iolat_held_sweep(void)
{
	/* However long the sweep takes, a flag that it renews must outlast it. */
	unsigned long now = jiffies;
	struct iolat_dev *dev;
	unsigned int id;

	if (iolat_held_in_use())
		visit_all(sweep_entry, ktime_get_ns());
	iolat_for_each_dev(dev, id) {
		if (iolat_dev_is_live(dev) && READ_ONCE(dev->state) == IOLAT_STATE_NO_PATH)
			iolat_held_use(dev);
		expire_flag(&dev->flags, IOLAT_HAS_HELD, &dev->held_at, now);
	}
	expire_flag(&iolat_held_flags, IOLAT_HELD_PATHS_CHANGING, &paths_changing_at, now);
	expire_flag(&iolat_held_flags, IOLAT_HELD_IN_USE, &in_use_at, now);
}

int __init iolat_held_init(void)
{
	nr_sets = DIV_ROUND_UP(iolat_params.max_bios, BIOS_PER_ENTRY * WAYS);
	sets = iolat_vzalloc(array_size(nr_sets, sizeof(*sets)));
	return sets ? 0 : -ENOMEM;
}

void iolat_held_exit(void)
{
	vfree(sets);
}
