// SPDX-License-Identifier: GPL-2.0
/* The table that tells which process submitted a bio. */
#include <linux/cred.h>
#include <linux/hash.h>
#include <linux/pid_namespace.h>

#include "device/account.h"

#define WAYS 8
#define KEY_CLAIMED ((void *)1)
/* The table has one entry for this many of the parameter max_bios. */
#define BIOS_PER_ENTRY 4
/* For eviction, an entry seems this much older once some of its I/O has completed. */
#define COMPLETED_AGE (10 * HZ)

/* A process's key is its pid under the low bits of its start time, and fits a double exactly. */
#define PID_BITS 22
#define START_SHIFT 14
#define KEY_BITS 53

struct entry {
	struct iolat_process process;
	unsigned long data; /* the first page and the direction, which a clone has too */
	unsigned long noted_at;
	struct iolat_direct_file file;
	bool was_parked;
	bool completed;
};

struct set {
	const void *key[WAYS];
	struct entry entry[WAYS];
} ____cacheline_aligned;

struct iolat_submitters {
	unsigned int mask;
	struct rcu_head rcu;
	struct set sets[];
};

static struct iolat_submitters __rcu *submitters __read_mostly;

DEFINE_PER_CPU(struct iolat_extent, iolat_last_extent);

static __always_inline u64 key_of_process(const struct task_struct *leader)
{
	return (leader->start_time >> START_SHIFT << PID_BITS | leader->tgid) &
	       (BIT_ULL(KEY_BITS) - 1);
}

/* A thread, even one of io_uring, stands for its process. The name needs no lock. */
void iolat_current_process(struct iolat_process *process)
{
	const struct task_struct *leader = READ_ONCE(current->group_leader);

	process->key = key_of_process(leader);
	process->pid = current->tgid;
	/* overlayfs does its I/O under the subjective credentials of whoever mounted it. */
	process->uid = __kuid_val(current_real_cred()->uid);
	memcpy(process->comm, leader->comm, sizeof(process->comm));
}

/* This builds no struct iolat_process, which would cost each bio a stack frame and its canary. */
static __always_inline bool is_current_process(const struct iolat_process *process)
{
	const struct task_struct *leader = READ_ONCE(current->group_leader);
	const u64 *comm = (const u64 *)leader->comm;

	/* Another bio may be evicting the entry. */
	return data_race(process->key == key_of_process(leader) &&
			 process->uid == __kuid_val(current_real_cred()->uid) &&
			 process->comm_words[0] == comm[0] && process->comm_words[1] == comm[1]);
}

bool iolat_process_exists(const struct iolat_process *process)
{
	struct task_struct *leader;
	bool exists;

	rcu_read_lock();
	leader = pid_task(find_pid_ns(READ_ONCE(process->pid), &init_pid_ns), PIDTYPE_PID);
	exists = leader && key_of_process(leader) == READ_ONCE(process->key);
	rcu_read_unlock();
	return exists;
}

/* A flush or a discard has no vector. Its pieces have the key of the bio that they came from. */
static noinline const void *key_without_vector(const struct bio *bio)
{
	unsigned int links = IOLAT_MAX_CHAIN;

	while (links-- && bio->bi_flags & BIT(BIO_CLONED) && iolat_bio_is_chained(bio))
		bio = bio->bi_private;
	return bio;
}

static __always_inline const void *key_of_bio(const struct bio *bio)
{
	return bio->bi_io_vec ?: key_without_vector(bio);
}

static __always_inline struct set *set_of(struct iolat_submitters *table, const void *key)
{
	return &table->sets[hash_ptr(key, 32) & table->mask];
}

/* Returns WAYS if the key is not there. */
static __always_inline unsigned int find(struct set *set, const void *key)
{
	unsigned int way = 0;

	/* Pairs with write_entry(). */
	while (way < WAYS && smp_load_acquire(&set->key[way]) != key)
		way++;
	return way;
}

static unsigned int choose_victim(struct set *set)
{
	unsigned long age, oldest = 0, now = jiffies;
	unsigned int way, victim = 0;
	const void *key;

	for (way = 0; way < WAYS; way++) {
		key = READ_ONCE(set->key[way]);
		if (!key)
			return way;
		age = max_t(long, now - READ_ONCE(set->entry[way].noted_at), 0) +
		      READ_ONCE(set->entry[way].completed) * COMPLETED_AGE;
		if (key != KEY_CLAIMED && age >= oldest) {
			oldest = age;
			victim = way;
		}
	}
	return victim;
}

/*
 * Set *@file if the current task has just mapped the sectors of @bio. A bio that borrows its vector
 * gets no file, since io_uring lends one registered buffer to I/Os of many files at once.
 */
static void match_extent(const struct bio *bio, struct iolat_direct_file *file)
{
	struct iolat_extent *extent = this_cpu_ptr(&iolat_last_extent);
	sector_t offset = bio->bi_iter.bi_sector - extent->start;

	if (extent->task != current || offset >= extent->sectors ||
	    extent->queue != iolat_bio_queue((struct bio *)bio))
		return;
	if (!(bio->bi_flags & BIT(BIO_CLONED)))
		*file = extent->file;
	/* The extent is used up. */
	if (offset + bio_sectors(bio) >= extent->sectors)
		extent->task = NULL;
}

/* @way is that of the key's own entry, or WAYS. */
static noinline void write_entry(struct set *set, unsigned int way, const struct bio *bio,
				 unsigned long data, bool parked)
{
	struct entry new = { .data = data, .noted_at = jiffies, .was_parked = parked };
	const void *key = key_of_bio(bio), *old = key;
	unsigned int tries;

	iolat_current_process(&new.process);
	match_extent(bio, &new.file);
	for (tries = 0; tries < WAYS; tries++) {
		if (way < WAYS && old != KEY_CLAIMED &&
		    cmpxchg(&set->key[way], old, KEY_CLAIMED) == old) {
			set->entry[way] = new;
			/*
			 * Whoever finds the key must see the entry filled in. A kernel thread of
			 * io_uring does not know whom it serves, so its bio gets no entry.
			 */
			smp_store_release(&set->key[way], iolat_is_io_uring_kthread() ? NULL : key);
			return;
		}
		way = choose_victim(set);
		old = READ_ONCE(set->key[way]);
	}
}

/* Is the current task only passing on the I/O for which @entry was made? */
static __always_inline bool is_passed_on(const struct entry *entry, const struct bio *bio,
					 unsigned long data)
{
	return unlikely(current->flags & PF_KTHREAD) && READ_ONCE(entry->data) == data &&
	       (READ_ONCE(entry->was_parked) || bio->bi_flags & BIT(BIO_CLONED));
}

static __always_inline void renew(struct entry *entry, unsigned long data, bool parked)
{
	WRITE_ONCE(entry->data, data);
	WRITE_ONCE(entry->noted_at, jiffies);
	WRITE_ONCE(entry->was_parked, parked);
	WRITE_ONCE(entry->completed, false);
}

/*
 * A clone, or a bio that io.max has released, is still the entry's I/O and keeps its file. Any other
 * bio claims the entry anew, or its file could end up with a bio that is evicting the entry.
 */
static noinline void renew_with_file(struct set *set, unsigned int way, const struct bio *bio,
				     unsigned long data, bool parked)
{
	struct entry *entry = &set->entry[way];

	if (READ_ONCE(entry->data) == data &&
	    (bio->bi_flags & BIT(BIO_CLONED) || is_passed_on(entry, bio, data)))
		renew(entry, data, parked);
	else
		write_entry(set, way, bio, data, parked);
}

void iolat_submitter_note(const struct bio *bio, bool parked)
{
	struct iolat_submitters *table = rcu_dereference_sched(submitters);
	unsigned long data = op_is_write(bio_op(bio));
	struct entry *entry;
	unsigned int way;
	struct set *set;
	const void *key;

	if (!table)
		return;
	if (bio->bi_io_vec && bio_has_data((struct bio *)bio))
		data |= (unsigned long)bio->bi_io_vec->bv_page;
	key = key_of_bio(bio);
	set = set_of(table, key);
	way = find(set, key);

	/* An entry that keeps its process also keeps its key, as a piece may be completing. */
	entry = &set->entry[way];
	if (unlikely(way == WAYS ||
		     !(is_current_process(&entry->process) || is_passed_on(entry, bio, data)))) {
		write_entry(set, way, bio, data, parked);
		return;
	}
	if (unlikely(READ_ONCE(entry->file.inode)) ||
	    unlikely(__this_cpu_read(iolat_last_extent.task) == current))
		renew_with_file(set, way, bio, data, parked);
	else
		renew(entry, data, parked);
}

/* Copy @size bytes at @offset of the bio's entry. Returns NULL if it has none. */
static __always_inline struct entry *read_entry(const struct bio *bio, void *to, size_t offset,
						size_t size)
{
	struct iolat_submitters *table = rcu_dereference_sched(submitters);
	const void *key;
	unsigned int way;
	struct set *set;

	if (!table || !bio)
		return NULL;
	key = key_of_bio(bio);
	set = set_of(table, key);
	way = find(set, key);
	if (way == WAYS)
		return NULL;

	/* Another bio may be evicting the entry. */
	data_race(memcpy(to, (void *)&set->entry[way] + offset, size));
	/* That bio changes the key first. */
	smp_rmb();
	return READ_ONCE(set->key[way]) == key ? &set->entry[way] : NULL;
}

bool iolat_submitter_find(const struct bio *bio, struct iolat_process *process)
{
	struct entry *entry =
		read_entry(bio, process, offsetof(struct entry, process), sizeof(*process));

	if (entry)
		WRITE_ONCE(entry->completed, true);
	return entry;
}

bool iolat_submitter_file(const struct bio *bio, struct iolat_direct_file *file)
{
	return read_entry(bio, file, offsetof(struct entry, file), sizeof(*file)) && file->inode;
}

struct iolat_submitters *iolat_submitters_alloc(void)
{
	unsigned int nr_sets = DIV_ROUND_UP(iolat_params.max_bios, BIOS_PER_ENTRY * WAYS);
	struct iolat_submitters *table = iolat_vzalloc(struct_size(table, sets, nr_sets));

	if (table)
		table->mask = nr_sets - 1;
	return table;
}

static void free_table(struct rcu_head *rcu)
{
	vfree(container_of(rcu, struct iolat_submitters, rcu));
}

void iolat_submitters_replace(struct iolat_submitters *table)
{
	struct iolat_submitters *old = iolat_dereference(submitters);

	rcu_assign_pointer(submitters, table);
	if (old)
		call_rcu(&old->rcu, free_table);
}
